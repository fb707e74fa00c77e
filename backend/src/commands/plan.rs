use crate::{
    failure::{At, Failure, Outcome},
    input::Input,
    render::entropy,
    store::{self, Stored},
    terminal,
};
use shared::{
    cluster::Cluster,
    pki::{self, Replaced},
    plan::{self, Action, NodeChange},
    syntax::shell,
};
use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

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
    let bundle = bundle_at(&options.old, options.secrets.as_deref())?;
    let old = running(&options.old, bundle.as_ref())?;
    let input = Input::read(&options.new)?;
    if bundle
        .as_ref()
        .is_some_and(|old| old.earlier.lock.is_none() && old.is_described_by(input.path.as_deref()))
    {
        let message = "this bundle has no cluster.lock, so nothing says what cluster.yaml held when it was rendered. Compare with a copy from then.";
        return Err(Failure::Refused(message.to_owned()));
    }
    let analysis = input.analyse_after(Some(&old), false);
    let replaced = match bundle.as_ref().zip(analysis.accepted()) {
        Some((bundle, cluster)) => replaced_secrets(bundle, &options.new, cluster)?,
        None => Replaced::new(),
    };
    // The steps are run from the bundle's folder.
    let source = input
        .path
        .as_ref()
        .and_then(|path| path.canonicalize().ok())
        .unwrap_or_else(|| options.new.clone());
    let mut render = format!(
        "kubeloom render {} -o .",
        shell::word(&source.to_string_lossy())
    );
    if let Some(folder) = &options.secrets {
        let folder = folder.canonicalize().at(folder)?;
        render += &format!(" --secrets {}", shell::word(&folder.to_string_lossy()));
    }
    let plan = plan::plan(&old, &analysis, &input.text, &render, &replaced);
    if options.json {
        terminal::print_json(&plan)?;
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
        .try_for_each(|node| terminal::print(describe(node)))?;
    let place = if store::is_zip(&options.old) {
        "the unpacked zip, whose folder is the bundle from then on"
    } else {
        "the bundle's folder"
    };
    terminal::print(format_args!(
        "Steps, from {place}:\n{}",
        terminal::steps(&plan.steps)
    ))
}

fn bundle_at(path: &Path, secrets: Option<&Path>) -> Outcome<Option<Stored>> {
    let is_bundle = path.is_dir() || store::is_zip(path);
    is_bundle.then(|| Stored::open(path, secrets)).transpose()
}

/// A trial issue shows what a render would renew, and what `new` has renewed already.
fn replaced_secrets(old: &Stored, new: &Path, cluster: &Cluster) -> Outcome<Replaced> {
    let Some(ca) = old.ca_key() else {
        return Ok(Replaced::new());
    };
    let successor = bundle_at(new, None)?.filter(|new| new.ca_key() == Some(ca));
    let Stored {
        secrets, earlier, ..
    } = successor.as_ref().unwrap_or(old);
    let issued = pki::issue(cluster, secrets, earlier.lock.as_ref(), entropy()?)?;
    Ok(pki::replaced(&old.secrets, &issued.into_secrets()))
}

/// For a bundle, that is what was last rendered into it, whatever its cluster.yaml says by now.
fn running(path: &Path, bundle: Option<&Stored>) -> Outcome<Cluster> {
    if let Some(cluster) = bundle.and_then(|bundle| bundle.earlier.cluster.clone()) {
        return Ok(cluster);
    }
    let input = Input::read(path)?;
    let analysis = input.analyse();
    if analysis.accepted().is_none() {
        terminal::show(&input, &analysis.diagnostics)?;
    }
    analysis.cluster.ok_or(Failure::Reported)
}

fn describe(node: &NodeChange) -> String {
    let (sign, verb) = match node.action {
        Action::Add => ('+', "is added"),
        Action::Change => ('~', "changes"),
        Action::Remove => ('-', "is removed"),
    };
    let mut text = format!("{sign} {} {verb}\n", node.name);
    let lists = [
        ("restarts", &node.restarts),
        ("starts", &node.starts),
        ("stops", &node.stops),
        ("is issued", &node.certificates),
    ];
    for (label, names) in lists {
        let shown: Vec<&str> = names
            .iter()
            .map(String::as_str)
            .filter(|name| name.ends_with(".service") || name.ends_with(".crt"))
            .collect();
        if !shown.is_empty() {
            let _ = writeln!(text, "    {label}: {}", shown.join(", "));
        }
    }
    for path in node.files.iter().filter(|_| node.action == Action::Change) {
        let _ = writeln!(text, "    {path}");
        for line in node
            .diffs
            .iter()
            .filter(|diff| diff.path == *path)
            .flat_map(|diff| diff.unified.lines())
        {
            let _ = writeln!(text, "      {line}");
        }
    }
    text + "\n"
}
