//! The worker's tasks: reading an earlier bundle, planning against it, and adding keys to a new one.

use crate::{
    task::{Earlier, Finished, HostChange, Keys, Plan, Step},
    words::sentence,
};
use lifecycle::{
    bundle::{
        Contents, Described, Inheritance, archive, {self},
    },
    lock::Lock,
    pki::{
        Entropy, {self},
    },
    plan::Running,
    views::{
        Shipping, {self},
    },
};
use shared::{
    Context, cluster::Cluster, components::ClusterExt, description, diagnostic::Diagnostic,
    render::File, syntax::shell,
};
use std::io::{
    Cursor, {self},
};

const STEPS: &str = "STEPS.md";

fn read(zip: &[u8]) -> Result<Contents, String> {
    Contents::of_zip(Cursor::new(zip)).map_err(|cause| sentence(&cause))
}

fn cluster_of(contents: &Contents) -> Result<&Cluster, &'static str> {
    let cluster = contents.earlier.cluster.as_ref();
    cluster.ok_or("The bundle's description cannot be read.")
}

pub fn inspect(zip: &[u8]) -> Result<Option<Earlier>, String> {
    if archive::Reader::open(Cursor::new(zip))
        .is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
    {
        return Ok(None);
    }
    let contents = read(zip)?;
    Ok(Some(Earlier {
        name: cluster_of(&contents)?.name(),
        keys: match &contents.earlier.lock {
            _ if pki::has_keys(&contents.secrets) => Keys::Held,
            Some(_) => Keys::Lost,
            None => Keys::NeverMade,
        },
        description: contents.description.unwrap_or_default(),
    }))
}

/// Gives the folder's name too.
pub fn zip_folder(files: Vec<(String, Vec<u8>)>) -> Result<(String, Vec<u8>), String> {
    let mut folders = files
        .iter()
        .filter_map(|(path, _)| Some(path.split_once('/')?.0));
    let folder = folders.next().unwrap_or_default();
    if folders.any(|other| other != folder) {
        return Err("Give a bundle's folder by itself.".to_owned());
    }
    let write = || {
        let mut zip = archive::Archive::new(Vec::new(), folder);
        for (path, bytes) in &files {
            zip.add_bytes(path.get(folder.len() + 1..).unwrap_or(path), bytes)?;
        }
        zip.finish()
    };
    let zip = write().map_err(|cause| format!("The folder cannot be read: {cause}."))?;
    Ok((folder.to_owned(), zip))
}

/// Each zip gets a folder of its own, so that no old bundle is ever taken for the new one.
fn unpack(file: &str, folder: &str) -> String {
    let place = file
        .strip_suffix(".zip")
        .map_or_else(|| format!("{file}.files"), str::to_owned);
    let inside = format!("{place}/{folder}");
    let [file, place, inside] = [file, &place, inside.trim_end_matches('/')].map(shell::word);
    format!("unzip -qn {file} -d {place} && cd {inside}")
}

/// `installed` is a zip with its file's name, and `file` the name that the new one gets.
pub fn plan(
    installed: (&str, &[u8]),
    latest: &[u8],
    text: &str,
    file: &str,
    entropy: Entropy,
) -> Result<Plan, String> {
    let (contents, latest) = (read(installed.1)?, read(latest)?);
    let old = cluster_of(&contents)?;
    let context = Context {
        earlier: Some(old),
        ..Context::default()
    };
    let analysis = shared::analyse_in(text, context);
    // A trial issue shows what is due for renewal, and tells of lost keys before a plan is read.
    let cluster = analysis.accepted().unwrap_or(old);
    let issued = pki::issue(
        cluster,
        &latest.secrets,
        latest.earlier.authorities(),
        entropy,
    )
    .map_err(lost_keys)?;
    let replaced = pki::replaced(&contents.secrets, &issued);
    let zip = archive::Reader::open(Cursor::new(installed.1)).map_err(|cause| cause.to_string())?;
    let folder = zip.folder.clone();
    let running = Running::new(old, contents.earlier.lock.as_ref(), zip.into_files());
    let plan = lifecycle::plan::plan(running, &analysis, text, &replaced);
    let (mut steps, mut go_on) = (Vec::new(), unpack(file, &cluster.name()));
    if plan.stages.iter().any(|stage| stage.rule.before_render) {
        let (title, command, depth) = match installed.0.ends_with('/') {
            true => (
                "Begin in the installed bundle's folder.",
                format!("cd ./{}", shell::word(&folder)),
                0,
            ),
            false => (
                "Unpack the installed bundle, and begin in its folder.",
                unpack(installed.0, &folder),
                1,
            ),
        };
        steps.push(Step::new(title, [command]));
        go_on = format!(
            "cd {} && {go_on}",
            "../".repeat(depth + folder.matches('/').count())
        );
    }
    let go_on = Step::new(
        "Unpack the new bundle, which has the same keys, and go on from its folder.",
        [go_on],
    );
    steps.extend(Shipping::default().steps(&plan, go_on));
    let is_refused = plan.diagnostics.iter().any(Diagnostic::is_error);
    // The form shows the description's own warnings already.
    let known = shared::analyse(text).diagnostics;
    let remarks = plan
        .diagnostics
        .iter()
        .filter(|remark| !known.contains(remark));
    Ok(Plan {
        text: analysis.accepted().filter(|_| !is_refused).map_or_else(
            || text.to_owned(),
            |cluster| {
                description::with_pins(text, cluster)
                    .unwrap_or_else(|_| description::pinned(cluster))
            },
        ),
        remarks: remarks
            .map(|remark| {
                (
                    remark.is_error(),
                    format!("{} {}", sentence(&remark.message), remark.help),
                )
            })
            .collect(),
        hosts: plan.nodes.iter().map(HostChange::from).collect(),
        steps,
    })
}

/// The server's zip with `secrets/` and the lock added. `earlier` is the bundle whose keys are kept.
pub fn finish(
    rendered: &[u8],
    earlier: Option<&[u8]>,
    file: &str,
    steps: &[Step],
    entropy: Entropy,
) -> Result<(Finished, Vec<u8>), String> {
    let new = read(rendered)?;
    let old = earlier.map(read).transpose()?.unwrap_or_default();
    let cluster = cluster_of(&new)?;
    let issued =
        bundle::keys_and_lock(cluster, &old.secrets, &old.earlier, entropy).map_err(lost_keys)?;
    let text = new.description.as_deref().unwrap_or_default();
    let described = Described {
        source: text,
        pinned: text,
    };
    let steps = (!steps.is_empty()).then(|| {
        let start = format!("# From the installed bundle to this one\n\nRun these in order, starting in the folder that holds `{file}`. Stop if one fails.\n");
        File::new(STEPS, start + &views::steps_page(steps))
    });
    let inherit = |zip| Inheritance::open(Cursor::new(zip), &old, described, true);
    let (zip, set_aside) = (earlier.map(inherit).transpose())
        .and_then(|inheritance| {
            assemble(
                rendered,
                &cluster.name(),
                &issued.files,
                steps,
                &old,
                inheritance,
            )
        })
        .map_err(|cause| format!("The zip could not be written: {cause}."))?;
    let lock = issued.files.iter().find(|file| file.path == bundle::LOCK);
    let lock = Lock::read(lock.map_or("", |file| &file.contents))?;
    let name = cluster.name();
    let command = format!("{} && kubeloom open .", unpack(file, &name));
    let unpack = Step::new("Unpack it.", [unpack(file, &name)]);
    let finished = Finished {
        name,
        command,
        description: text.to_owned(),
        authority: lock
            .authorities
            .get("ca")
            .map(|prints| prints.join(" "))
            .unwrap_or_default(),
        missing: issued.missing.into_iter().collect(),
        set_aside,
        steps: [unpack]
            .into_iter()
            .chain(views::readme::next_steps(cluster))
            .collect(),
    };
    Ok((finished, zip))
}

/// The new zip, and the paths in it of the files that were set aside.
fn assemble(
    rendered: &[u8],
    name: &str,
    keys: &[File],
    steps: Option<File>,
    old: &Contents,
    mut inheritance: Option<Inheritance<Cursor<&[u8]>>>,
) -> io::Result<(Vec<u8>, Vec<String>)> {
    let mut zip = archive::Archive::new(Vec::new(), name);
    let mut rendered = archive::Reader::open(Cursor::new(rendered))?;
    // Among the checksums, the steps count as kubeloom's own, and go with the next render.
    let mut own = bundle::checksums(steps.as_slice());
    for list in &mut own {
        let line = list.contents.lines().last().unwrap_or_default();
        list.contents = format!(
            "{}{line}\n",
            String::from_utf8_lossy(&rendered.read(&list.path)?)
        );
    }
    own.extend(steps);
    let is_servers = |path: &&str| own.iter().all(|file| file.path != *path);
    for path in Vec::from_iter(rendered.paths().filter(is_servers).map(str::to_owned)) {
        let inheritance = inheritance.as_mut().filter(|old| old.has(&path));
        if inheritance.is_none() && !old.git_files.contains_key(&path) {
            zip.copy(&mut rendered, &path, &path)?;
            continue;
        }
        let file = File::new(&path, String::from_utf8_lossy(&rendered.read(&path)?));
        match inheritance {
            Some(old) => old
                .give_way_to(&file)
                .and_then(|()| zip.copy(&mut rendered, &path, &path))?,
            None => zip.add(&old.with_users_lines(file))?,
        }
    }
    for file in own.iter().chain(keys).chain(&bundle::checksums(keys)) {
        inheritance
            .as_mut()
            .map(|old| old.give_way_to(file))
            .transpose()?;
        zip.add(file)?;
    }
    let set_aside = inheritance.map(|old| old.hand_over(&mut zip)).transpose()?;
    Ok((zip.finish()?, set_aside.unwrap_or_default()))
}

fn lost_keys(cause: pki::Error) -> String {
    format!(
        "The earlier bundle's keys cannot be used: {cause}. Drop a whole copy of it, or rebuild them with `kubeloom secrets recover`."
    )
}
