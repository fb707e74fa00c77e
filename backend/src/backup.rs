//! One file from which a cluster comes back: a tar of its description, lock, keys, charts and a snapshot, encrypted with age.

use crate::{
    apply::{
        Request, {self},
    },
    archives::{self, Archives},
    failure::{At, Failure, Outcome},
    fleet::{
        Fleet, header, {self},
    },
    operator::{Operator, Problem, Progress, Question},
    report,
    rollout::{InstallOptions, Rollout},
    store::{
        Stored, {self},
    },
    target::{
        Place, Wanted, {self},
    },
};
use age::{Decryptor, Encryptor, Identity};
use base64::{Engine, engine::general_purpose::STANDARD};
use lifecycle::{
    bundle::{Contents, DESCRIPTION, LOCK},
    pki,
    plan::{
        Traits,
        procedure::{
            SNAPSHOT_TO_RESTORE, Trait, {self},
        },
        {self},
    },
};
use shared::{
    artifact::{CHARTS_FOLDER, STATE_DIR},
    cluster::Settings,
    components::{ClusterExt, etcd, general::KUBERNETES_VERSION},
    description,
    diagnostic::Code,
};
use std::{
    fs,
    io::{
        BufReader, Read, Seek, Write, {self},
    },
    path::Path,
};

const SNAPSHOT: &str = "snapshot.db";

/// Gives the snapshot's size.
pub fn backup(
    place: &Place,
    output: &Path,
    encryptor: Encryptor,
    operator: &dyn Operator,
) -> Outcome<u64> {
    let stored = place.open()?;
    let (cluster, lock) = target::rendered(&stored)?;
    pki::verify(&stored.contents.secrets, Some(&lock.authorities))?;
    if etcd::is_external(cluster) {
        return Err(Failure::Refused("this cluster's data is in an etcd of your own. Back that up with its tools, and keep a copy of the folder.".to_owned()));
    }
    // Edits that were never applied are not this cluster.
    let is_applied = |text: &&String| {
        shared::analyse(text)
            .accepted()
            .is_some_and(|it| description::pinned(it) == description::pinned(cluster))
    };
    let text = stored
        .contents
        .description
        .as_ref()
        .filter(is_applied)
        .unwrap_or(&lock.rendered);
    let secrets = stored
        .contents
        .secrets
        .iter()
        .map(|(path, text)| (format!("secrets/{path}"), text.clone()));
    let texts = [
        (DESCRIPTION.to_owned(), text.clone()),
        (LOCK.to_owned(), lock.file().contents),
    ]
    .into_iter()
    .chain(secrets);
    let texts = texts.map(|(path, text)| (path, text.into_bytes()));
    let files = texts.chain(archives::read(&place.folder, cluster)?);

    let file = tempfile::NamedTempFile::new_in(store::folder_of(output)).at(output)?;
    let mut snapshot = fetch_snapshot(&stored, operator)?;
    let bytes = snapshot.metadata()?.len();
    let write = || {
        let mut archive = tar::Builder::new(encryptor.wrap_output(file.as_file())?);
        for (path, bytes) in files {
            archive.append_data(&mut header(0o600, bytes.len() as u64), path, &*bytes)?;
        }
        snapshot.rewind()?;
        archive.append_data(&mut header(0o600, bytes), SNAPSHOT, snapshot)?;
        archive.into_inner()?.finish()?.sync_all()
    };
    write().at(output)?;
    file.persist(output).at(output)?;
    Ok(bytes)
}

/// From the first member that gives one, into a file that has no name.
fn fetch_snapshot(stored: &Stored, operator: &dyn Operator) -> Outcome<fs::File> {
    let ((cluster, lock), mut fleet) = (target::rendered(stored)?, Fleet::new(operator));
    let members = cluster.etcd_members();
    let mut problems = fleet.connect(&members);
    let mut reports = Vec::from_iter(report::gather(&fleet, &members, false, |_| {
        target::scripts()
    }));
    // A member that is cut off from the others gives a snapshot too, but an old one.
    reports.sort_by_cached_key(|(name, _)| !is_member_healthy(&fleet, name));
    for (name, report) in reports {
        if let Some(problem) = report.mistaken(&name, lock) {
            problems.push(problem);
            continue;
        }
        let answer = fleet.run(&name, &fleet::installer(&name, ["--snapshot"]));
        problems.extend(answer.problems(&name, Code::EtcdMemberLost));
        let (mut file, mut written) = (tempfile::tempfile()?, Ok(()));
        let mut append = |line: &str| {
            if written.is_ok() {
                written = STANDARD
                    .decode(line)
                    .map_err(io::Error::other)
                    .and_then(|bytes| file.write_all(&bytes));
            }
        };
        let script =
            format!(r#"base64 -w 65536 "$(ls -t {STATE_DIR}/snapshots/etcd-*.db | head -n 1)""#);
        if answer.ok && fleet.stream(&name, &script, (&mut io::empty(), 0), &mut append) {
            written?;
            return Ok(file);
        }
    }
    problems
        .into_iter()
        .for_each(|problem| fleet.report(problem));
    Err(Failure::Refused(
        "no member of etcd gave a snapshot, so nothing was written.".to_owned(),
    ))
}

fn is_member_healthy(fleet: &Fleet, name: &str) -> bool {
    let is_sign = |event: &_| matches!(event, shared::contract::Event::Probe { name, healthy: true, .. } if name == "etcd");
    fleet
        .run(name, &fleet::installer(name, ["--status"]))
        .events
        .iter()
        .any(is_sign)
}

/// A backup that has been read to its end, and so is known to be whole.
pub struct Backup {
    contents: Contents,
    archives: Archives,
    snapshot: fs::File,
    made: u64,
}

impl Backup {
    /// `identities` is told whether the file wants a passphrase.
    pub fn open(
        path: &Path,
        identities: impl FnOnce(bool) -> Outcome<Vec<Box<dyn Identity>>>,
    ) -> Outcome<Self> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Failure::Refused(format!(
                "{} cannot be opened as a backup: {cause}",
                path.display()
            ))
        };
        let decryptor = Decryptor::new_buffered(BufReader::new(fs::File::open(path).at(path)?))
            .map_err(|cause| unreadable(&cause))?;
        let identities = identities(decryptor.is_scrypt())?;
        let plain = decryptor
            .decrypt(identities.iter().map(AsRef::as_ref))
            .map_err(|cause| unreadable(&cause))?;
        Self::read(plain).map_err(|cause| unreadable(&cause))
    }

    fn read(plain: impl Read) -> io::Result<Self> {
        let (mut archive, mut files, mut snapshot, mut made) = (
            tar::Archive::new(plain),
            Archives::new(),
            tempfile::tempfile()?,
            None,
        );
        for entry in archive.entries()? {
            let mut entry = entry?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if name == SNAPSHOT {
                made = Some(entry.header().mtime()?);
                io::copy(&mut entry, &mut snapshot)?;
            } else if name.split('/').all(|part| !["", ".."].contains(&part)) {
                entry.read_to_end(files.entry(name).or_default())?;
            }
        }
        io::copy(&mut archive.into_inner(), &mut io::sink())?;
        let archives = files
            .extract_if(.., |name, _| Path::new(name).starts_with(CHARTS_FOLDER))
            .collect();
        let contents = Contents::read(files, true).map_err(io::Error::other)?;
        let made = made
            .filter(|_| contents.earlier.lock.is_some())
            .ok_or_else(|| io::Error::other("it holds no cluster"))?;
        Ok(Self {
            contents,
            archives,
            snapshot,
            made,
        })
    }

    /// What the folder has of this cluster stays, a description with other addresses above all.
    fn unpack(&self, place: &Place) -> Outcome {
        let stored = Stored::claim(&place.folder, place.secrets.as_deref())?;
        let (ours, theirs) = (&self.contents, &stored.contents);
        let is_other = ours
            .earlier
            .lock
            .as_ref()
            .zip(theirs.earlier.lock.as_ref())
            .is_some_and(|(a, b)| !a.is_same_cluster(b));
        if is_other
            || pki::holds_other_keys(
                &theirs.secrets,
                &ours
                    .secrets
                    .iter()
                    .filter(|(path, _)| path.starts_with("ca/"))
                    .map(|(a, b)| (a.clone(), b.clone()))
                    .collect(),
            )
        {
            return Err(Failure::Refused(format!(
                "{} holds another cluster. Name a new folder.",
                place.folder.display()
            )));
        }
        let lock = ours.earlier.lock.as_ref().map(|lock| lock.file().contents);
        for (name, text) in [(LOCK, &lock), (DESCRIPTION, &ours.description)] {
            if let Some(text) = text.as_ref().filter(|_| !place.folder.join(name).exists()) {
                store::write_private(&place.folder.join(name), text)?;
            }
        }
        for (name, bytes) in &self.archives {
            let path = place.folder.join(name);
            if !path.exists() {
                fs::create_dir_all(store::folder_of(&path))
                    .and_then(|()| fs::write(&path, bytes))
                    .at(&path)?;
            }
        }
        let mut missing = ours
            .secrets
            .iter()
            .filter(|(path, _)| !theirs.secrets.contains_key(*path));
        missing.try_for_each(|(path, text)| {
            store::write_private(&stored.secrets_path().join(path), text)
        })
    }
}

pub fn restore(
    backup: &Backup,
    place: &Place,
    options: &InstallOptions,
    operator: &dyn Operator,
) -> Outcome {
    let saved =
        backup.contents.earlier.cluster.as_ref().ok_or_else(|| {
            Failure::Refused("the backup's description cannot be read".to_owned())
        })?;
    let (name, version, bytes) = (
        saved.name(),
        saved.get(&KUBERNETES_VERSION).to_string(),
        backup.snapshot.metadata()?.len(),
    );
    operator.tell(Progress::Backup {
        cluster: &name,
        version: &version,
        nodes: saved.nodes.len(),
        made: backup.made,
        bytes,
    });
    if !operator.agrees(Question::LoseData(&name)) {
        return Err(Failure::Refused("nothing was changed.".to_owned()));
    }
    backup.unpack(place)?;
    let wanted = Wanted::read(place, true, operator)?;
    let (cluster, mut fleet) = (&wanted.cluster, Fleet::new(operator));
    let hosts = Vec::from_iter(cluster.hosts());
    fleet.reach(&hosts);
    if let Some(host) = [cluster.etcd_members(), cluster.apiservers()]
        .concat()
        .iter()
        .find(|host| !fleet.has(&host.node.name))
    {
        let help = format!(
            "If the machines have other addresses now, write those into {}, and run this again.",
            place.folder.join(DESCRIPTION).display()
        );
        fleet.report(Problem::on(
            &host.node.name,
            Code::HostUnreachable,
            "a restore takes every control plane and etcd host",
            help,
        ));
        return Err(Failure::Reported);
    }
    fleet.lock(&hosts)?;
    let reports = report::gather(&fleet, &hosts, true, |host| wanted.part(host));
    let is_listed = |name: &&String| {
        cluster
            .etcd_members()
            .iter()
            .any(|it| it.node.name == **name)
    };
    if let Some(name) = report::members(&reports)
        .into_keys()
        .find(|name| !is_listed(name))
    {
        return Err(Failure::Refused(format!(
            "etcd now has the member `{name}`, which would go on with today's data. List it in {}, and run this again.",
            place.folder.join(DESCRIPTION).display()
        )));
    }
    let mut checked = options.clone();
    checked
        .arguments
        .extend(procedure::Action::InstallForRestore.arguments("", procedure::Gate::Done));
    let request = Request {
        place: place.clone(),
        nodes: Vec::new(),
        is_dry_run: false,
        is_forced: true,
        options: checked,
    };
    apply::check(&request, &wanted, &fleet, &hosts, &reports)?;
    wanted.save()?;
    for member in cluster.etcd_members() {
        let (mut snapshot, node) = (&backup.snapshot, &member.node.name);
        snapshot.rewind()?;
        let script = format!(
            "echo rm -f {SNAPSHOT_TO_RESTORE} >on-exit; mkdir -p {STATE_DIR}; umask 077; cat >{SNAPSHOT_TO_RESTORE}"
        );
        let mut said = String::new();
        if !fleet.stream(node, &script, (&mut snapshot, bytes), &mut |line| {
            said += line
        }) {
            return Err(Failure::Refused(format!(
                "the snapshot did not get to {node}, and no host was changed. {said}"
            )));
        }
    }
    let absent = hosts.iter().filter(|host| !fleet.has(&host.node.name));
    let traits: Traits = absent
        .map(|host| (host.node.name.clone(), vec![Trait::Absent]))
        .collect();
    Rollout {
        fleet: &fleet,
        options,
    }
    .run(&plan::stages(procedure::RESTORE, cluster, cluster, &traits))?;
    place.note_whether_it_runs(true)?;
    operator.tell(Progress::Done {
        changed: hosts.len() - traits.len(),
        kubectl: &apply::kubectl(&wanted, &fleet),
    });
    fleet.verdict()
}
