//! For each host: the files that change, the certificates that are reissued and the units that restart.

use crate::{
    artifact::{Artifacts, Credential, Source},
    bundle,
    cluster::{Cluster, Host},
    pki::Replaced,
};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Add,
    Change,
    Remove,
}

#[derive(Clone, Debug, Serialize)]
pub struct NodeChange {
    pub name: String,
    pub action: Action,
    /// Paths on the host: files, programs and certificates.
    pub files: Vec<String>,
    pub restarts: Vec<String>,
    pub starts: Vec<String>,
    pub stops: Vec<String>,
    /// Those that are issued, by their names in `secrets/nodes/<node>/`.
    pub certificates: Vec<String>,
    /// For plain files and programs of a host that changes. Secrets have none.
    pub diffs: Vec<Diff>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub path: String,
    pub unified: String,
}

#[derive(PartialEq)]
enum Contents {
    Text(String),
    /// By its path in the bundle, since it is large and the same for all.
    Common(String),
    /// What decides a secret's contents. The contents themselves are never looked at.
    Secret(Credential, Option<crate::artifact::Request>),
}

#[derive(Default)]
struct State {
    contents: BTreeMap<String, Contents>,
    restarts: BTreeMap<String, BTreeSet<String>>,
    units: Vec<String>,
}

impl State {
    fn of(host: Host) -> Self {
        let artifacts = Artifacts::of(host);
        let files = artifacts
            .files
            .iter()
            .map(|(path, file)| match &file.source {
                Source::Own(body) => (path, Contents::Text(body.write())),
                Source::Common(source) => (path, Contents::Common(source.clone())),
            });
        let secrets = artifacts.secrets.iter().map(|(path, file)| {
            let request = artifacts
                .requests
                .iter()
                .find(|r| file.credential == Credential::Issued(format!("{}.crt", r.name)));
            (
                path,
                Contents::Secret(file.credential.clone(), request.cloned()),
            )
        });
        let binaries = artifacts.binaries.iter().map(|(path, binary)| {
            let version = binary
                .download
                .as_ref()
                .map_or("of your own", |download| &download.version);
            (path, Contents::Text(format!("version {version}\n")))
        });
        let hosts_block = bundle::hosts_entries(host)
            .map(|[address, name]| format!("{address} {name}\n"))
            .collect();
        Self {
            contents: (files
                .chain(secrets)
                .chain(binaries)
                .map(|(path, contents)| (path.clone(), contents)))
            .chain([("/etc/hosts".to_owned(), Contents::Text(hosts_block))])
            .collect(),
            restarts: bundle::restarts(&artifacts)
                .into_iter()
                .map(|(path, units)| (path.to_owned(), units.clone()))
                .collect(),
            units: artifacts.units.clone(),
        }
    }
}

/// The hosts of `new` whose keys, as they were issued for `old`, no longer do.
pub fn hosts_with_other_secrets(old: &Cluster, new: &Cluster) -> Vec<String> {
    let secrets = |host: Host| {
        let contents = State::of(host).contents.into_values();
        Vec::from_iter(contents.filter(|contents| matches!(contents, Contents::Secret(..))))
    };
    let before: BTreeMap<&String, Host> = old.hosts().map(|host| (&host.node.name, host)).collect();
    let differs =
        |host: &Host| before.get(&host.node.name).map(|old| secrets(*old)) != Some(secrets(*host));
    new.hosts()
        .filter(differs)
        .map(|host| host.node.name.clone())
        .collect()
}

fn unified(old: &str, new: &str) -> String {
    similar::TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(2)
        .to_string()
}

pub fn between(old: &Cluster, new: &Cluster, replaced: &Replaced) -> Vec<NodeChange> {
    let common = |cluster| -> BTreeMap<String, String> {
        bundle::component_files(cluster)
            .map(|file| (file.path, file.contents))
            .collect()
    };
    let (old_common, new_common) = (common(old), common(new));
    let common_diffs: BTreeMap<&String, String> = new_common
        .iter()
        .filter(|(path, text)| old_common.get(*path) != Some(text))
        .map(|(path, text)| {
            (
                path,
                unified(old_common.get(path).map_or("", String::as_str), text),
            )
        })
        .collect();

    let mut old_hosts: BTreeMap<&str, Host> = old
        .hosts()
        .map(|host| (host.node.name.as_str(), host))
        .collect();
    let mut changes = Vec::new();
    for host in new.hosts() {
        let before = old_hosts.remove(host.node.name.as_str()).map(State::of);
        let action = if before.is_some() {
            Action::Change
        } else {
            Action::Add
        };
        changes.push(compare(
            &host.node.name,
            action,
            &before.unwrap_or_default(),
            &State::of(host),
            &common_diffs,
            replaced,
        ));
    }
    for (name, host) in old_hosts {
        changes.push(compare(
            name,
            Action::Remove,
            &State::of(host),
            &State::default(),
            &common_diffs,
            replaced,
        ));
    }
    changes.retain(|change| !change.files.is_empty());
    changes
}

fn compare(
    name: &str,
    action: Action,
    old: &State,
    new: &State,
    common_diffs: &BTreeMap<&String, String>,
    replaced: &Replaced,
) -> NodeChange {
    let only_in = |a: &State, b: &State| {
        a.units
            .iter()
            .filter(|unit| !b.units.contains(unit))
            .cloned()
            .collect()
    };
    let (mut files, mut certificates, mut diffs, mut restarts) =
        (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
    for path in old
        .contents
        .keys()
        .chain(new.contents.keys())
        .collect::<BTreeSet<_>>()
    {
        let (before, after) = (old.contents.get(path), new.contents.get(path));
        let common_diff = match after {
            Some(Contents::Common(source)) => common_diffs.get(source),
            _ => None,
        };
        let is_replaced = matches!(after, Some(Contents::Secret(credential, _)) if credential
            .path_in_bundle()
            .is_some_and(|file| replaced.contains(&format!("nodes/{name}/{file}"))));
        if before == after && common_diff.is_none() && !is_replaced {
            continue;
        }
        files.push(path.clone());
        restarts.extend(new.restarts.get(path).into_iter().flatten());
        if let Some(Contents::Secret(_, Some(request))) = after {
            certificates.push(format!("{}.crt", request.name));
        }
        if action == Action::Change {
            let diff = match (before, after) {
                (Some(Contents::Text(before)), Some(Contents::Text(after))) => {
                    Some(unified(before, after))
                }
                (None, Some(Contents::Text(after))) => Some(unified("", after)),
                (Some(Contents::Text(before)), None) => Some(unified(before, "")),
                _ => common_diff.cloned(),
            };
            diffs.extend(diff.map(|unified| Diff {
                path: path.clone(),
                unified,
            }));
        }
    }
    let is_running_service = |unit: &&String| {
        unit.ends_with(".service") && old.units.contains(unit) && restarts.contains(unit)
    };
    NodeChange {
        name: name.to_owned(),
        action,
        files,
        restarts: new
            .units
            .iter()
            .filter(is_running_service)
            .cloned()
            .collect(),
        starts: only_in(new, old),
        stops: only_in(old, new),
        certificates,
        diffs,
    }
}
