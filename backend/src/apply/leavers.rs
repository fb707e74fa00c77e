//! The hosts that the cluster has, and the description no longer does.

use crate::{
    fleet::Fleet,
    operator::Progress,
    report::{
        Reports, {self},
    },
    target::{
        Wanted, {self},
    },
};
use lifecycle::plan::{Kind, NodeChange, keys_left_behind};
use serde_json::json;
use shared::{
    cluster::{Cluster, Settings},
    components::{HostExt, removed_nodes},
    description,
    kind::Url,
    syntax::yaml,
};
use std::collections::BTreeSet;

/// A host of the last render that the description lacks.
pub fn unlisted(wanted: &Wanted) -> Option<&String> {
    let old = wanted.stored.contents.earlier.cluster.as_ref()?;
    let mut names = old.nodes.iter().map(|node| &node.name);
    names.find(|name| wanted.cluster.host(name).is_none())
}

/// The cluster that was last rendered, with those that a render has forgotten before they were removed.
pub fn with_strangers(wanted: &Wanted, reports: &Reports) -> Cluster {
    let old = wanted
        .stored
        .contents
        .earlier
        .cluster
        .as_ref()
        .unwrap_or(&wanted.cluster);
    let (members, removed) = (
        report::members(reports),
        wanted.cluster.get(&removed_nodes::NAMES),
    );
    let of_member = if old.has_etcd_role() {
        "etcd"
    } else {
        "control-plane"
    };
    let nodes = report::nodes(reports)
        .into_iter()
        .filter(|(name, _)| removed.contains(name) && !members.contains_key(name));
    let nodes = nodes.map(|(name, address)| (name, address.clone(), "worker"));
    let members = members
        .iter()
        .filter_map(|(name, peer)| Some((*name, peer.parse::<Url>().ok()?.host, of_member)));
    let is_known = |name: &String| {
        old.hosts()
            .chain(wanted.cluster.hosts())
            .any(|host| host.node.name == *name || host.node_name() == *name)
    };
    let line = |(name, address, role)| {
        format!(
            "  - {}\n",
            yaml::inline(&json!({"name": name, "address": address, "roles": role}))
        )
    };
    let lines: String = members
        .chain(nodes)
        .filter(|(name, ..)| !is_known(name))
        .map(line)
        .collect();
    let longer = (!lines.is_empty())
        .then(|| shared::analyse_rendered(&(description::pinned(old) + &lines)).cluster);
    longer
        .flatten()
        .filter(Cluster::has_sound_nodes)
        .unwrap_or_else(|| old.clone())
}

/// A machine that is no longer that node is not touched, and neither is one that does not answer.
pub fn find(
    old: &Cluster,
    new: &Cluster,
    wanted: &Wanted,
    fleet: &mut Fleet,
    reports: &Reports,
) -> Vec<NodeChange> {
    let staying = BTreeSet::from_iter(new.nodes.iter().map(|node| &node.name));
    let hosts = Vec::from_iter(
        old.hosts()
            .filter(|host| !staying.contains(&host.node.name)),
    );
    let unreached = fleet.connect(&hosts);
    let theirs = report::gather(fleet, &hosts, true, |_| target::scripts());
    let (members, nodes, mut leaving) =
        (report::members(reports), report::nodes(reports), Vec::new());
    for host in hosts {
        let node = &host.node.name;
        let is_installed = theirs.get(node).is_some_and(|it| {
            it.identity.node == *node && it.mistaken(node, &wanted.lock).is_none()
        });
        if !is_installed {
            fleet.let_go(node);
        }
        if !is_installed && !members.contains_key(node) && !nodes.contains_key(&host.node_name()) {
            continue;
        }
        if let Some(problem) = unreached
            .iter()
            .find(|problem| problem.node.as_ref() == Some(node))
        {
            let help = format!(
                "It is removed all the same, and keeps its keys. If it comes back, run there: bash /opt/kubeloom/install.sh {node} --uninstall --purge"
            );
            fleet.operator.tell(Progress::Warning {
                node,
                message: &problem.message,
                help: &help,
            });
        }
        leaving.push(NodeChange {
            name: node.clone(),
            action: Kind::Remove,
            keys: Some(keys_left_behind(host)),
            ..NodeChange::default()
        });
    }
    leaving
}
