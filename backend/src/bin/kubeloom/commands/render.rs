use crate::terminal::{
    say, {self},
};
use crate::words::count;
use lifecycle::{
    bundle::Described,
    pki::{
        Issuer, {self},
    },
    plan,
};
use operations::{
    failure::{Failure, Outcome},
    input::Input,
    lineage::{
        Lineage, {self},
    },
    render::entropy,
    save,
    store::{
        Stored, {self},
    },
};
use shared::description;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    file: PathBuf,
    /// The bundle's folder, or a name that ends in .zip
    #[arg(short, long, value_name = "DIR|FILE.zip")]
    output: PathBuf,
    /// Make no keys, and leave any that are there as they are
    #[arg(long, conflicts_with_all = ["new_secrets", "secrets"])]
    no_secrets: bool,
    /// Start another cluster with new CAs, though a lock or the given bundle has others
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
    let source = lineage::source_of(&input, &options.output)?;
    let stored = Stored::claim(&options.output, options.secrets.as_deref())?;
    let Lineage { earlier, secrets } = match options.new_secrets {
        true => Lineage::anew(&stored, source.as_ref())?,
        false => Lineage::of(&stored, source.as_ref(), &input)?,
    };
    let old = earlier.cluster.as_ref();
    let analysis = input.analyse_after(old, options.force);
    terminal::show(&input, &analysis.diagnostics)?;
    let cluster = analysis.accepted().ok_or(Failure::Reported)?;
    if let Some(old) = old.filter(|_| !options.force) {
        terminal::show(&input, &plan::refusals(old, &analysis, &input.text)).map_err(|_| {
            Failure::Refused("this change would break the running cluster. If it was never installed, pass `--force`.".to_owned())
        })?;
    }

    let issuer = match options.no_secrets {
        true => None,
        false => Some(Issuer::open(
            cluster,
            &secrets,
            earlier.authorities(),
            entropy()?,
        )?),
    };
    let pinned = &description::pinned_text(&input.text, cluster)
        .map_err(|problem| Failure::Refused(problem.message))?;
    save::pin_linked_description(&stored, &input, pinned)?;
    let source = &input.text;
    save::write(
        &stored,
        cluster,
        Described { source, pinned },
        earlier,
        issuer.as_ref(),
    )?;

    let keys = match (options.no_secrets, pki::has_keys(&secrets)) {
        (true, _) if stored.has_keys() && store::is_zip(&stored.path) => {
            "which still holds the keys that it had"
        }
        (true, _) => "without making keys",
        (false, true) => "under its existing CAs",
        (false, false) => "with new keys, which exist nowhere else: back them up",
    };
    let hosts = count(cluster.nodes.len(), "host");
    say(format_args!(
        "Rendered {hosts} to {}, {keys}.\nIts README.md has the next commands.",
        stored.path.display()
    ));
    if options.secrets.is_some() {
        let folder = store::real_path(&stored.secrets_path());
        let folder = folder.display();
        say(format_args!(
            "Give `--secrets {folder}` to pack.sh there, or `-e secrets={folder}` to a playbook."
        ));
    }
    Ok(())
}
