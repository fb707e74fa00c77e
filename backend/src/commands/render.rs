use super::save;
use crate::{
    failure::{Failure, Outcome},
    input::Input,
    render::entropy,
    store::{self, Stored},
    terminal::{self, count, say},
};
use shared::{
    bundle::{self, File},
    cluster::Cluster,
    description, edit,
    pki::Issuer,
    plan,
};
use std::path::PathBuf;

const UNRENDERED: &str = "cluster.unrendered.yaml";

#[derive(clap::Args)]
pub struct Options {
    file: PathBuf,
    /// The bundle's folder, or a name that ends in .zip
    #[arg(short, long, value_name = "DIR|FILE.zip")]
    output: PathBuf,
    /// Make no keys, and leave any that are there as they are
    #[arg(long, conflicts_with_all = ["new_secrets", "secrets"])]
    no_secrets: bool,
    /// Start another cluster with new CAs, where the lock names keys that are not at hand
    #[arg(long)]
    new_secrets: bool,
    /// Keep the keys in this folder instead of the bundle's secrets/
    #[arg(long, value_name = "DIR")]
    secrets: Option<PathBuf>,
    /// Render a change that would break a running cluster, for one that was never installed
    #[arg(long)]
    force: bool,
}

pub fn run(options: &Options) -> Outcome {
    let input = Input::read(&options.file)?;
    let mut stored = Stored::open(&options.output, options.secrets.as_deref())?;
    if options.new_secrets {
        forget_keys(&mut stored)?;
    }
    let earlier = stored
        .earlier
        .cluster
        .as_ref()
        .filter(|_| !options.new_secrets);
    let analysis = input.analyse_after(earlier, options.force);
    terminal::show(&input, &analysis.diagnostics)?;
    let cluster = analysis.accepted().ok_or(Failure::Reported)?;
    if let Some(old) = earlier.filter(|_| !options.force) {
        terminal::show(&input, &plan::refusals(old, &analysis, &input.text)).map_err(|_| {
            Failure::Refused("this change would break the running cluster. If it was never installed, pass `--force`.".to_owned())
        })?;
    }

    let open_issuer = || {
        Ok::<_, Failure>(Issuer::open(
            cluster,
            &stored.secrets,
            stored.earlier.lock.as_ref(),
            entropy()?,
        )?)
    };
    let issuer = (!options.no_secrets).then(open_issuer).transpose()?;
    let own = own_description(&input, &stored, cluster);
    save::write(&stored, cluster, issuer.as_ref(), own.as_slice())?;
    if own.is_some_and(|file| file.path == UNRENDERED) {
        say(format_args!(
            "warning: the bundle's cluster.yaml had edits that were never rendered. They are now in {UNRENDERED}."
        ));
    }

    let keys = match (&issuer, stored.ca_key().is_some()) {
        (None, true) if store::is_zip(&stored.path) => "which still holds the keys that it had",
        (None, _) => "without making keys",
        (Some(_), true) => "under its existing CAs",
        (Some(_), false) => "with new keys, which exist nowhere else: back them up",
    };
    let hosts = count(cluster.nodes.len(), "host");
    say(format_args!(
        "Rendered {hosts} to {}, {keys}.\nIts README.md has the next commands.",
        stored.path.display()
    ));
    Ok(())
}

/// Keys that are at hand are never thrown away: the user must move them first.
fn forget_keys(stored: &mut Stored) -> Outcome {
    if stored.secrets.keys().any(|path| !path.starts_with("user/")) {
        let message = format!(
            "{} holds a cluster's keys. Move it away first, or render into a new folder.",
            stored.secrets_path().display()
        );
        return Err(Failure::Refused(message));
    }
    stored.earlier.lock = None;
    Ok(())
}

/// A bundle's own cluster.yaml, when it is the input, keeps its comments and only gains the pins.
/// When it is not, what it says beyond the last render is set aside.
fn own_description(input: &Input, stored: &Stored, cluster: &Cluster) -> Option<File> {
    if stored.is_described_by(input.path.as_deref()) {
        let pinned = edit::set_all(&input.text, cluster.pins()).ok()?;
        return Some(File::new(bundle::DESCRIPTION, pinned));
    }
    let text = stored
        .description
        .as_ref()
        .filter(|text| **text != input.text)?;
    let is_rendered = match (&stored.earlier.lock, &stored.earlier.cluster) {
        (Some(lock), Some(rendered)) => {
            let is_same =
                |written: &Cluster| description::pinned(written) == description::pinned(rendered);
            *text == lock.rendered || shared::analyse(text).accepted().is_some_and(is_same)
        }
        (_, rendered) => rendered.is_some(),
    };
    (!is_rendered).then(|| File::new(UNRENDERED, text))
}
