//! From the draft to the description and its remarks.

use super::{Draft, Key, Settings, Target, nodes::DraftNode};
use crate::{Import, Remark, host_list::Row, source};
use serde_json::{Map, Value, json};
use shared::{
    cluster::Role,
    components::table,
    diagnostic::{Code, Diagnostic},
    kind, limits,
    path::Path,
    value::flag_text,
};
use std::collections::BTreeSet;

impl Draft<'_> {
    pub fn finish(mut self) -> Import {
        let has_too_many = self.nodes.all.len() > limits::NODES;
        if !has_too_many {
            self.apply_templates();
        }
        let is_too_large = has_too_many || self.is_full();
        let mut description = None;
        if !is_too_large {
            self.prune();
            self.hoist();
            self.apply_assumptions();
            self.list_wanting();
            description = Some(self.description()).filter(|found| !shared::value::is_empty(found));
        }
        let is_explained =
            !self.refusals.is_empty() || self.remarks.values().any(|(remark, _)| remark.is_error());
        let closing = [
            is_too_large.then(|| {
                Diagnostic::error(
                    Code::TooLarge,
                    "these files describe more than 10,000 nodes or 8 MiB of settings",
                )
                .help("Import one cluster at a time.")
            }),
            (description.is_none() && !is_too_large && !is_explained).then(|| {
                Diagnostic::error(
                    Code::WrongFile,
                    "nothing about a cluster could be read from these files",
                )
                .help(source::KINDS)
            }),
            (self.remarks.len() > limits::DIAGNOSTICS).then(|| {
                Diagnostic::warning(
                    Code::TooManyProblems,
                    "more was left out than can be listed",
                )
            }),
        ];
        let placed = self
            .remarks
            .into_iter()
            .map(|((at, _), (remark, is_weighty))| Remark {
                is_weighty,
                file: Some(self.sources.at(at).name.clone()),
                diagnostic: Diagnostic {
                    line: Some(self.sources.line(at)),
                    path: Path::root(),
                    span: None,
                    fix: None,
                    ..remark
                },
            });
        let closing = closing.into_iter().flatten().map(|diagnostic| Remark {
            file: None,
            is_weighty: true,
            diagnostic,
        });
        let mut remarks = Vec::from_iter(self.refusals.into_iter().chain(placed));
        remarks.sort_by_key(|remark| !remark.is_weighty);
        remarks.extend(closing);
        Import {
            description,
            remarks,
        }
    }

    /// A file that names no host, such as a JoinConfiguration, stands for every listed host of its role.
    fn apply_templates(&mut self) {
        let mut applied = BTreeSet::new();
        for template in 0..self.nodes.all.len() {
            let DraftNode { host, settings, .. } = &self.nodes.all[template];
            let Some(role) = host.roles.first().filter(|_| host.is_anonymous()) else {
                continue;
            };
            let fits = |index: &usize| {
                let other = &self.nodes.all[*index].host;
                other.is_listed && other.roles.iter().min() == Some(role)
            };
            let (matches, settings): (Vec<usize>, _) = (
                (0..self.nodes.all.len()).filter(fits).collect(),
                settings.clone(),
            );
            for index in matches {
                applied.insert(template);
                for (key, stated) in &settings {
                    if !self.spend(&json!([key.0, key.1, stated.value])) {
                        return;
                    }
                    self.store(Target::Node(index), key.clone(), stated.clone());
                }
            }
        }
        let all = std::mem::take(&mut self.nodes.all).into_iter().enumerate();
        self.nodes.all = all
            .filter(|(index, _)| !applied.contains(index))
            .map(|(_, node)| node)
            .collect();
        self.nodes.all.sort_by_key(|node| node.host.at);
    }

    /// Takes from each node what its own fields say already, and the options of components that it does not run.
    fn prune(&mut self) {
        let (mut used, mut unused) = (BTreeSet::new(), BTreeSet::new());
        for DraftNode { host, settings, .. } in &mut self.nodes.all {
            let has_own_components = settings
                .keys()
                .any(|(key, _)| key.ends_with(".enable") && !concerns(key, &host.roles));
            settings.retain(|(key, _), stated| {
                let is_used =
                    host.roles.is_empty() || has_own_components || concerns(key, &host.roles);
                if is_used {
                    used.insert(stated.at)
                } else {
                    unused.insert((stated.at, *key))
                };
                let own = match *key {
                    "kubelet.hostname" => host.name.clone(),
                    "ssh.host" => host.addresses.first().cloned(),
                    "kubelet.nodeIp" => Some(host.addresses.join(",")),
                    "apiserver.advertiseAddress" | "flannel.publicIp" => {
                        host.addresses.first().cloned()
                    }
                    _ => None,
                };
                is_used && own != Some(flag_text(&stated.value))
            });
        }
        for (at, key) in unused.into_iter().filter(|(at, _)| !used.contains(at)) {
            self.pass_over(at, key, "this host does not run that component");
        }
    }

    /// Moves to the top level what every node that it concerns has alike.
    fn hoist(&mut self) {
        let keys: BTreeSet<Key> = self
            .nodes
            .all
            .iter()
            .flat_map(|node| node.settings.keys().cloned())
            .collect();
        for key in keys.iter().filter(|key| !is_personal(key.0)) {
            let concerned = self
                .nodes
                .all
                .iter()
                .filter(|node| concerns(key.0, &node.host.roles));
            let mut values = concerned.map(|node| node.settings.get(key));
            let Some(Some(first)) = values.next() else {
                continue;
            };
            let is_shared =
                values.all(|other| other.is_some_and(|other| other.value == first.value));
            if is_shared {
                let first = first.clone();
                for node in &mut self.nodes.all {
                    if node
                        .settings
                        .get(key)
                        .is_some_and(|own| own.value == first.value)
                    {
                        node.settings.remove(key);
                    }
                }
                self.store(Target::Cluster, key.clone(), first);
            }
        }
    }

    fn apply_assumptions(&mut self) {
        for (key, value, reason) in std::mem::take(&mut self.assumptions) {
            if !self.cluster.contains_key(&(key, Vec::new())) {
                self.set(Target::Cluster, key, key, &value);
                if let Some(reason) = reason {
                    self.explain(value.span.start, reason);
                }
            }
        }
    }

    fn list_wanting(&mut self) {
        for (key, at, name, reason) in std::mem::take(&mut self.wanting) {
            if self.cluster.keys().all(|(set, _)| *set != key) {
                self.leave_out(at, &name, &reason);
            }
        }
    }

    fn description(&self) -> Value {
        let mut description = json!({});
        write(&self.cluster, &mut description);
        let groups = self.nodes.all.iter().flat_map(|node| &node.host.groups);
        let groups: Map<String, Value> = groups.map(|group| (group.clone(), json!({}))).collect();
        if !groups.is_empty() {
            description["groups"] = groups.into();
        }
        if !self.nodes.all.is_empty() {
            description["nodes"] = self.nodes.all.iter().map(node).collect();
        }
        description
    }
}

fn node(node: &DraftNode) -> Value {
    let host = node.host.clone();
    // An inventory may know a host by its address alone, and Kubespray then names the node so.
    let listed_address = host
        .addresses
        .first()
        .filter(|address| host.aliases.contains(address));
    let row = Row {
        name: host.name.or(listed_address.cloned()),
        addresses: host.addresses,
        roles: Role::ALL
            .into_iter()
            .filter(|role| host.roles.contains(role))
            .collect(),
        groups: host.groups,
        pod_nets: host.pod_nets,
        ..Row::default()
    };
    let mut written = row.to_node();
    write(&node.settings, &mut written);
    written
}

/// In the order of the option table.
fn write(settings: &Settings, into: &mut Value) {
    if settings.is_empty() {
        return;
    }
    for spec in table::all() {
        let own = settings
            .range((spec.key, Vec::new())..)
            .take_while(|((key, _), _)| *key == spec.key);
        for ((_, below), stated) in own {
            let mut place = &mut *into;
            for key in spec.key.split('.').chain(below.iter().map(String::as_str)) {
                if !place.is_object() {
                    *place = json!({});
                }
                place = &mut place[key];
            }
            *place = match stated.value.as_array().map(Vec::as_slice) {
                Some([range]) if spec.kind == kind::Kind::RANGES => range.clone(),
                _ => stated.value.clone(),
            };
        }
    }
}

/// Options that would be wrong for the next node that someone adds.
fn is_personal(key: &str) -> bool {
    let last = key.rsplit('.').next().unwrap_or(key);
    [
        "enable",
        "host",
        "hostname",
        "nodeIp",
        "publicIp",
        "taints",
        "labels",
        "unschedulable",
        "manifests",
        "iface",
    ]
    .contains(&last)
        || last.to_ascii_lowercase().ends_with("address")
        || key.starts_with("kubelet.") && (last.ends_with("ertFile") || last.ends_with("eyFile"))
}

fn concerns(key: &str, roles: &[Role]) -> bool {
    match key.split('.').next() {
        Some("apiserver" | "controllerManager" | "scheduler" | "addons") => {
            roles.contains(&Role::ControlPlane)
        }
        Some("etcd") => roles != [Role::Worker],
        Some(
            "kubernetesVersion" | "featureGates" | "containerd" | "kubelet" | "proxy" | "flannel",
        ) => roles != [Role::Etcd],
        _ => true,
    }
}
