//! For each host: the files that change, the certificates that are reissued and the units that restart.

use super::{Running, procedure::Trait, roles};
use crate::{
    given::{
        Common, Given, RULE, Record, UNIT, {self},
    },
    pki::Replaced,
};
use serde::Serialize;
use shared::{
    cluster::{Cluster, Host},
    contract::{Care, Survey},
    render,
};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Add,
    #[default]
    Change,
    Remove,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct NodeChange {
    pub name: String,
    pub action: Kind,
    /// Paths on the host: files, programs and certificates.
    pub files: Vec<String>,
    pub restarts: Vec<String>,
    pub starts: Vec<String>,
    pub stops: Vec<String>,
    /// The firewall's ports, as `8080/tcp`.
    pub opens: Vec<String>,
    pub closes: Vec<String>,
    /// Those that are issued, by their names in `secrets/nodes/<node>/`.
    pub certificates: Vec<String>,
    /// For plain files and programs of a host that changes. Secrets have none.
    pub diffs: Vec<Diff>,
    /// For a host that is removed: what a copy of its keys can still do, and what ends that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<&'static str>,
    /// It holds for each of a pool's members, and is named `pools.NAME`.
    #[serde(skip)]
    pub is_pool: bool,
    #[serde(skip)]
    pub survey: Survey,
}

impl NodeChange {
    /// Mirrors and their certificates are files of containerd's. Logins and proxies restart it.
    pub fn may_change_pulls(&self) -> bool {
        let is_setting = |path: &String| path.starts_with("/etc/containerd/");
        let is_runtime = |unit: &String| unit == "containerd.service";
        self.action == Kind::Change
            && (self.files.iter().any(is_setting) || self.restarts.iter().any(is_runtime))
    }

    pub fn traits(&self) -> Vec<Trait> {
        let all = [
            (Trait::Changed, self.action != Kind::Remove),
            (Trait::Leaving, self.action == Kind::Remove),
            (Trait::Joining, self.survey.joins),
            (Trait::Moving, self.survey.moves),
            (Trait::Expired, self.survey.expired),
            (Trait::Upgrading, self.survey.upgrade),
            (Trait::Draining, self.survey.drain),
        ];
        all.into_iter()
            .filter_map(|(it, holds)| holds.then_some(it))
            .collect()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub path: String,
    pub unified: String,
}

/// `replaced` names the secrets that change although the description does not say so, as in a renewal.
pub fn between(old: &mut Running, new: &Cluster, replaced: &Replaced) -> Vec<NodeChange> {
    let mut old_hosts: BTreeMap<&String, Host> = old
        .cluster
        .hosts_and_pools()
        .map(|host| (&host.node.name, host))
        .collect();
    let (common, mut changes, mut differ) = (Common::of(new), Vec::new(), Differ::default());
    for host in new.hosts_and_pools() {
        let (name, given) = (
            &host.node.name,
            common.given(host, &render::host_files(host)),
        );
        let before = old_hosts.remove(name);
        let record = before.map(|before| old.record(before)).unwrap_or_default();
        let (secrets, certificates) = new_secrets(before, host, replaced);
        let action = before.map_or(Kind::Add, |_| Kind::Change);
        let mut change = NodeChange {
            certificates,
            is_pool: host.node.pool.is_some(),
            ..compare(name, action, &record, &given, secrets)
        };
        change.survey.moves =
            before.is_some_and(|before| before.node.addresses != host.node.addresses);
        if let Some(before) = before.filter(|_| !change.files.is_empty()) {
            change.diffs = differ.diffs(&change.files, &record, &old.given(before), &given);
        }
        changes.push(change);
    }
    for (name, host) in old_hosts {
        let removal = compare(
            name,
            Kind::Remove,
            &old.record(host),
            &Given::default(),
            BTreeSet::new(),
        );
        changes.push(NodeChange {
            keys: Some(keys_left_behind(host)),
            is_pool: host.node.pool.is_some(),
            ..removal
        });
    }
    changes.retain(|change| !change.files.is_empty());
    changes
}

/// Kubernetes cannot revoke a certificate.
pub fn keys_left_behind(host: Host) -> &'static str {
    match roles(host)[..] {
        [Trait::Worker] => {
            "A copy of its keys can read Services and Nodes, and act as a later node of its name, until they expire. `kubeloom secrets rotate --only ca` ends that."
        }
        [Trait::Etcd] => {
            "A copy of its keys can read and write all of etcd, though not decrypt Secrets, until they expire. `kubeloom secrets rotate --only ca,etcd-ca` ends that."
        }
        _ => {
            "A copy of its keys can do anything in the cluster, and decrypt its snapshots. `kubeloom secrets rotate` ends that."
        }
    }
}

/// Their paths on the host, and the names of the certificates among them.
fn new_secrets(
    old: Option<Host>,
    new: Host,
    replaced: &Replaced,
) -> (BTreeSet<String>, Vec<String>) {
    let before = old.map(given::secret_sources).unwrap_or_default();
    let (mut paths, mut certificates) = (BTreeSet::new(), Vec::new());
    for (path, source) in given::secret_sources(new) {
        let file = source.0.path_in_bundle().unwrap_or_default();
        if before.get(&path) != Some(&source)
            || replaced.contains(&format!("nodes/{}/{file}", new.node.name))
        {
            paths.insert(path);
            certificates
                .extend(Some(file).filter(|file| source.1.is_some() && file.ends_with(".crt")));
        }
    }
    (paths, certificates)
}

fn compare(
    name: &str,
    action: Kind,
    old: &Record,
    new: &Given,
    mut files: BTreeSet<String>,
) -> NodeChange {
    let paths = old
        .keys()
        .chain(new.record.keys())
        .filter(|item| item.starts_with('/'));
    files.extend(
        paths
            .filter(|path| old.get(*path) != new.record.get(*path))
            .cloned(),
    );
    let only_in = |one: &Record, other: &Record, prefix: &str| {
        let items = one.keys().filter(|item| !other.contains_key(*item));
        Vec::from_iter(
            items
                .filter_map(|item| item.strip_prefix(prefix))
                .map(str::to_owned),
        )
    };
    let starts = only_in(&new.record, old, UNIT);
    let touched: BTreeSet<&str> = files
        .iter()
        .filter_map(|path| new.restarts.get(path))
        .flat_map(|units| units.split(' '))
        .collect();
    let restarts = |unit: &&String| {
        unit.ends_with(".service") && touched.contains(unit.as_str()) && !starts.contains(unit)
    };
    let takes = |wanted: Care| {
        new.handovers.iter().any(|(path, care, alike)| {
            let is_other = |running: &String| {
                !running
                    .split(['.', '-', '+'])
                    .zip(alike.split('.'))
                    .all(|(a, b)| a == b)
            };
            // `binDir` may change too. Only a version has a dot in its mark.
            let name = &path[path.rfind('/').unwrap_or(0)..];
            let is_program =
                |(item, mark): &(&String, &String)| item.ends_with(name) && mark.contains('.');
            *care == wanted
                && old
                    .iter()
                    .find(is_program)
                    .is_some_and(|(_, mark)| is_other(mark))
        })
    };
    NodeChange {
        name: name.to_owned(),
        action,
        restarts: new.units.iter().filter(restarts).cloned().collect(),
        survey: Survey {
            joins: action == Kind::Add || starts.iter().any(|unit| unit == "etcd.service"),
            upgrade: takes(Care::Upgrade),
            drain: takes(Care::Drain),
            ..Survey::default()
        },
        files: files.into_iter().collect(),
        starts,
        stops: only_in(old, &new.record, UNIT),
        opens: only_in(&new.record, old, RULE),
        closes: only_in(old, &new.record, RULE),
        ..NodeChange::default()
    }
}

/// Many hosts see the same change, so each is worked out once. It is known by the path and its two marks.
#[derive(Default)]
struct Differ(BTreeMap<[Option<String>; 3], String>);

impl Differ {
    /// `old` may have been edited or rendered anew since `record` was made, and then has nothing true to show.
    fn diffs(&mut self, paths: &[String], record: &Record, old: &Given, new: &Given) -> Vec<Diff> {
        let diff = |path: &String| {
            let texts =
                [old, new].map(|given| given.texts.get(path).map(|text| text.contents.as_str()));
            if texts == [None, None] || old.record.get(path) != record.get(path) {
                return None;
            }
            let [before, after] = texts.map(Option::unwrap_or_default);
            let unified = || {
                similar::TextDiff::from_lines(before, after)
                    .unified_diff()
                    .context_radius(2)
                    .to_string()
            };
            let key =
                [Some(path), record.get(path), new.record.get(path)].map(Option::<&String>::cloned);
            Some(Diff {
                path: path.clone(),
                unified: self.0.entry(key).or_insert_with(unified).clone(),
            })
        };
        paths.iter().filter_map(diff).collect()
    }
}
