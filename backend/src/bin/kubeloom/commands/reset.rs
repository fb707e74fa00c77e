use crate::host_flags::Access;
use operations::{failure::Outcome, reset, rollout::InstallOptions};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    dir: PathBuf,
    /// Take only this node out of the cluster and uninstall it; repeat it for more
    #[arg(long = "node", value_name = "NAME")]
    nodes: Vec<String>,
    /// Go on without asking
    #[arg(long, short, alias = "allow-removal")]
    yes: bool,
    #[command(flatten)]
    access: Access,
}

pub fn run(
    Options {
        dir,
        nodes,
        yes,
        access,
    }: Options,
) -> Outcome {
    let options = InstallOptions {
        timeout_seconds: 600,
        ..InstallOptions::default()
    };
    reset::reset(
        &access.place(&dir),
        &nodes,
        &options,
        &access.reach.console(yes, yes),
    )
}
