//! The worker's tasks: reading an earlier bundle, planning against it, and adding keys to a new one.

use crate::{
    problems::sentence,
    task::{Earlier, Finished, HostChange, Plan, Step},
};
use shared::{
    Context,
    bundle::{self, archive},
    description,
    diagnostic::Diagnostic,
    pki::{self, Entropy, Secrets},
    plan::{Action, NodeChange},
};
use std::io::{self, Cursor};

/// What a bundle's zip says of its cluster.
#[derive(Default)]
struct Contents {
    description: String,
    earlier: bundle::Earlier,
    secrets: Secrets,
}

impl Contents {
    fn read(zip: &[u8]) -> Result<Self, String> {
        let secrets = format!("{}/", bundle::SECRETS);
        let is_wanted = |path: &str| {
            [bundle::DESCRIPTION, bundle::LOCK].contains(&path) || path.starts_with(&secrets)
        };
        let mut files = archive::read(Cursor::new(zip), is_wanted)
            .map_err(|cause| format!("The zip is damaged, or is not a bundle: {cause}."))?;
        let description = files
            .remove(bundle::DESCRIPTION)
            .ok_or("The bundle has no `cluster.yaml`.")?;
        let lock = files.remove(bundle::LOCK);
        let earlier = bundle::Earlier::read(lock.as_deref(), Some(&description))
            .map_err(|cause| cause + ".")?;
        let secret = |(path, contents): (String, String)| {
            Some((path.strip_prefix(&secrets)?.to_owned(), contents))
        };
        Ok(Self {
            description,
            earlier,
            secrets: files.into_iter().filter_map(secret).collect(),
        })
    }

    fn cluster(&self) -> Result<&shared::cluster::Cluster, &'static str> {
        self.earlier
            .cluster
            .as_ref()
            .ok_or("The bundle's description cannot be read.")
    }
}

pub fn static_files() -> Vec<(String, String)> {
    bundle::static_files()
        .map(|file| (file.path, file.contents))
        .collect()
}

pub fn inspect(zip: &[u8]) -> Result<Earlier, String> {
    let contents = Contents::read(zip)?;
    Ok(Earlier {
        name: contents.cluster()?.name(),
        has_keys: contents.earlier.lock.is_some()
            || contents.secrets.keys().any(|path| path.starts_with("ca/")),
        description: contents.description,
    })
}

pub fn plan(zip: &[u8], text: &str, entropy: Entropy) -> Result<Plan, String> {
    let contents = Contents::read(zip)?;
    let old = contents.cluster()?;
    let context = Context {
        earlier: Some(old),
        ..Context::default()
    };
    let analysis = shared::analyse_in(text, context);
    // A trial issue shows what is due for renewal, and tells of lost keys before a plan is read.
    let (cluster, lock) = (
        analysis.accepted().unwrap_or(old),
        contents.earlier.lock.as_ref(),
    );
    let issued = pki::issue(cluster, &contents.secrets, lock, entropy).map_err(lost_keys)?;
    let replaced = pki::replaced(&contents.secrets, &issued.into_secrets());
    let name = analysis.cluster.as_ref().unwrap_or(old).name();
    let unpack = format!("unzip {name}.zip -d new && cd new/{name}");
    let plan = shared::plan::plan(old, &analysis, text, &unpack, &replaced);
    let is_refused = plan.diagnostics.iter().any(Diagnostic::is_error);
    // The form shows the description's own warnings already.
    let known = shared::analyse(text).diagnostics;
    let remarks = plan
        .diagnostics
        .iter()
        .filter(|remark| !known.contains(remark));
    let step = |mut step: bundle::Step| {
        if step.commands == [unpack.as_str()] {
            step.title =
                "Unpack the new bundle, which has the same keys, and go on from its folder."
                    .to_owned();
        }
        shown(step)
    };
    Ok(Plan {
        text: analysis
            .accepted()
            .filter(|_| !is_refused)
            .map_or_else(|| text.to_owned(), description::pinned),
        remarks: remarks
            .map(|remark| {
                (
                    remark.is_error(),
                    format!("{} {}", sentence(&remark.message), remark.help),
                )
            })
            .collect(),
        hosts: plan.nodes.into_iter().map(host_change).collect(),
        steps: plan.steps.into_iter().map(step).collect(),
    })
}

/// The server's zip with `secrets/` and the lock added. `earlier` is the bundle whose keys are kept.
pub fn finish(
    rendered: &[u8],
    earlier: Option<&[u8]>,
    entropy: Entropy,
) -> Result<(Finished, Vec<u8>), String> {
    let new = Contents::read(rendered)?;
    let old = earlier.map(Contents::read).transpose()?.unwrap_or_default();
    let cluster = new.cluster()?;
    let issued =
        pki::issue(cluster, &old.secrets, old.earlier.lock.as_ref(), entropy).map_err(lost_keys)?;
    let assemble = || -> io::Result<Vec<u8>> {
        let mut zip = archive::Archive::new(Vec::new(), &cluster.name());
        zip.copy_from(Cursor::new(rendered))?;
        issued.files.iter().try_for_each(|file| zip.add(file))?;
        zip.finish()
    };
    let zip = assemble().map_err(|cause| format!("The zip could not be written: {cause}."))?;
    let lock = issued.files.iter().find(|file| file.path == bundle::LOCK);
    let mut lock = bundle::Lock::read(lock.map_or("", |file| &file.contents))?;
    let name = cluster.name();
    let unpack = bundle::Step::new("Unpack it.", [format!("unzip {name}.zip && cd {name}")]);
    let finished = Finished {
        name,
        authority: lock.authorities.remove("ca").unwrap_or_default(),
        missing: issued.missing.into_iter().collect(),
        steps: [unpack]
            .into_iter()
            .chain(bundle::next_steps(cluster))
            .map(shown)
            .collect(),
    };
    Ok((finished, zip))
}

fn lost_keys(cause: pki::Error) -> String {
    format!(
        "The earlier bundle's keys cannot be used: {cause}. Drop a whole copy of it, or rebuild them with `kubeloom secrets recover`."
    )
}

fn shown(step: bundle::Step) -> Step {
    Step {
        purpose: step.title,
        commands: step.commands.join("\n"),
    }
}

fn host_change(change: NodeChange) -> HostChange {
    let diff = |path: &String| {
        change
            .diffs
            .iter()
            .find(|diff| diff.path == *path)
            .map(|diff| diff.unified.clone())
    };
    let files = change
        .files
        .iter()
        .map(|path| (path.clone(), diff(path).unwrap_or_default()));
    let lists = [
        ("Restarts", &change.restarts),
        ("Starts", &change.starts),
        ("Stops", &change.stops),
        ("New certificates", &change.certificates),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    HostChange {
        action: match change.action {
            Action::Add => "added",
            Action::Change => "changed",
            Action::Remove => "removed",
        }
        .to_owned(),
        restarts: change.restarts.len(),
        effects: lists
            .map(|(title, names)| format!("{title}: `{}`", names.join("`, `")))
            .collect(),
        files: files.collect(),
        name: change.name,
    }
}
