use crate::terminal;
use lifecycle::{
    pki::{
        Replaced, {self},
    },
    plan::{
        Running, {self},
    },
    views::{Shipping, Step},
};
use operations::{
    failure::{Failure, Outcome},
    input::Input,
    lineage::{
        Lineage, {self},
    },
    render::entropy,
    store::{
        Stored, {self},
    },
};
use shared::{cluster::Cluster, syntax::shell};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// What runs now: a bundle or a description
    old: PathBuf,
    /// What should run: a description or a bundle
    new: PathBuf,
    /// The folder of the running cluster's keys, if not the bundle's secrets/
    #[arg(long, value_name = "DIR")]
    secrets: Option<PathBuf>,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Outcome {
    let is_bundle = options.old.is_dir() || store::is_zip(&options.old);
    let open = || Stored::open(&options.old, options.secrets.as_deref());
    let bundle = is_bundle.then(open).transpose()?;
    // For a bundle, that is what was last rendered into it, whatever its cluster.yaml says by now.
    let described;
    let old = match bundle.as_ref().map(Stored::running).transpose()?.flatten() {
        Some(running) => running,
        None => {
            described = read_description(&options.old)?;
            Running::described(&described)
        }
    };
    let input = Input::read(&options.new)?;
    let is_lockless = |old: &Stored| old.contents.earlier.lock.is_none();
    if bundle
        .as_ref()
        .is_some_and(|old| is_lockless(old) && old.is_described_by(input.path.as_deref()))
    {
        let message = "this bundle has no cluster.lock, so nothing says what cluster.yaml held when it was rendered. Compare with a copy from then.";
        return Err(Failure::Refused(message.to_owned()));
    }
    let analysis = input.analyse_after(Some(old.cluster), false);
    let replaced = match bundle.as_ref().zip(analysis.accepted()) {
        Some((bundle, cluster)) => replaced_secrets(bundle, &input, cluster)?,
        None => Replaced::new(),
    };
    // The steps are run from the bundle's folder.
    let whole = |path: &Path| {
        path.canonicalize()
            .unwrap_or_else(|_| path.to_owned())
            .to_string_lossy()
            .into_owned()
    };
    let secrets = options.secrets.as_deref().map(whole);
    let mut render = format!("kubeloom render {} -o .", shell::word(&whole(&options.new)));
    render.extend(
        secrets
            .iter()
            .map(|folder| format!(" --secrets {}", shell::word(folder))),
    );
    let plan = plan::plan(old, &analysis, &input.text, &replaced);
    let render = Step::new(
        "Render the new bundle over the old one, which keeps its keys.",
        [render],
    );
    let steps = Shipping {
        secrets: secrets.as_deref(),
    }
    .steps(&plan, render);
    if options.json {
        let mut json = serde_json::json!(plan);
        json["steps"] = serde_json::json!(steps);
        terminal::print_json(&json)?;
        return if plan.diagnostics.iter().any(|problem| problem.is_error()) {
            Err(Failure::Reported)
        } else {
            Ok(())
        };
    }
    terminal::show(&input, &plan.diagnostics)?;
    if plan.nodes.is_empty() {
        return terminal::print("No host changes.\n");
    }
    plan.nodes
        .iter()
        .try_for_each(|node| terminal::print(terminal::describe(node)))?;
    let place = if store::is_zip(&options.old) {
        "the unpacked zip, whose folder is the bundle from then on"
    } else {
        "the bundle's folder"
    };
    terminal::print(format_args!(
        "Steps, from {place}:\n{}",
        terminal::steps(&steps)
    ))
}

/// A trial issue shows what a render would renew, and what the new bundle has renewed already.
fn replaced_secrets(old: &Stored, new: &Input, cluster: &Cluster) -> Outcome<Replaced> {
    let source = lineage::source_of(new, &old.path)?;
    let Lineage { earlier, secrets } = Lineage::of(old, source.as_ref(), new)?;
    if !old.has_keys() {
        if earlier.lock.is_some() {
            terminal::say(
                "warning: this cluster's keys are not at hand, so the plan leaves out renewed certificates, and its steps need them. Name their folder with `--secrets DIR`.",
            );
        }
        return Ok(Replaced::new());
    }
    let issued = pki::issue(cluster, &secrets, earlier.authorities(), entropy()?)?;
    Ok(pki::replaced(&old.contents.secrets, &issued))
}

fn read_description(path: &Path) -> Outcome<Cluster> {
    let input = Input::read(path)?;
    let analysis = input.analyse();
    if analysis.accepted().is_none() {
        terminal::show(&input, &analysis.diagnostics)?;
    }
    analysis.cluster.ok_or(Failure::Reported)
}
