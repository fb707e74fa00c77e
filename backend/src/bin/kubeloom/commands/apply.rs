use crate::host_flags::{Access, Install};
use lifecycle::pki::Root;
use operations::{
    apply::{
        Request, {self},
    },
    failure::Outcome,
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A bundle, or a folder that holds only a cluster.yaml
    dir: PathBuf,
    /// Check the hosts, show the plan, and stop
    #[arg(long)]
    dry_run: bool,
    /// Go on without asking
    #[arg(long, short)]
    yes: bool,
    /// Remove the hosts that have left the description, with their data, without asking
    #[arg(long)]
    allow_removal: bool,
    /// Change only this node; repeat it for more
    #[arg(long = "node", value_name = "NAME")]
    nodes: Vec<String>,
    /// Make a change that is refused for a running cluster, or go back to an older bundle
    #[arg(long)]
    force: bool,
    /// Replace this authority on the hosts, as after `secrets adopt`
    #[arg(long, value_name = "NAME", value_parser = super::rotate::root())]
    replace_authority: Vec<Root>,
    #[command(flatten)]
    install: Install,
    #[command(flatten)]
    access: Access,
}

pub fn run(options: Options) -> Outcome {
    let mut install = options.install.options()?;
    if options.force {
        install
            .arguments
            .extend(["--force", "--allow-older"].map(str::to_owned));
    }
    for name in options.replace_authority {
        install
            .arguments
            .extend(["--replace-authority".to_owned(), name.to_string()]);
    }
    let request = Request {
        place: options.access.place(&options.dir),
        nodes: options.nodes,
        is_dry_run: options.dry_run,
        is_forced: options.force,
        options: install,
    };
    apply::apply(
        &request,
        &options
            .access
            .reach
            .console(options.yes, options.allow_removal),
    )
}
