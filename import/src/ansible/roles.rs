//! Which groups stand for which roles.

use super::{Inventory, inventory::Member};
use shared::cluster::Role;
use std::collections::BTreeMap;

pub struct Roles<'a>(BTreeMap<&'a str, Role>);

impl<'a> Roles<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let named = |role: fn(&str) -> Option<Role>| -> BTreeMap<&str, Role> {
            inventory
                .group_names()
                .filter_map(|name| Some((name, role(name)?)))
                .collect()
        };
        let exact = named(kubespray);
        if exact.values().any(|role| *role != Role::Etcd) {
            return Self(exact);
        }
        // A group `nodes` that has the group `masters` in it means every host, not the workers.
        let mut roles = named(usual);
        for (name, role) in roles.clone() {
            for parent in inventory.parents_of(name) {
                if role != Role::Etcd
                    && roles
                        .get(parent)
                        .is_some_and(|above| ![role, Role::Etcd].contains(above))
                {
                    roles.remove(parent);
                }
            }
        }
        Self(roles)
    }

    /// The groups of control planes and of workers.
    pub fn groups_of_nodes(&self) -> Vec<String> {
        let nodes = self.0.iter().filter(|(_, role)| **role != Role::Etcd);
        nodes.map(|(group, _)| group.to_string()).collect()
    }

    pub fn of_member(&self, member: &Member) -> Vec<Role> {
        let has = |role: &Role| {
            member
                .groups
                .iter()
                .any(|group| self.0.get(group) == Some(role))
        };
        Role::ALL.into_iter().filter(has).collect()
    }
}

/// Present and former names.
fn kubespray(group: &str) -> Option<Role> {
    match group.replace('-', "_").as_str() {
        "kube_control_plane" | "kube_master" => Some(Role::ControlPlane),
        "kube_node" => Some(Role::Worker),
        "etcd" => Some(Role::Etcd),
        _ => None,
    }
}

/// The names in other playbooks, such as `masters`, `k8s-workers` and `control_plane_nodes`.
pub fn usual(group: &str) -> Option<Role> {
    let word = group.to_ascii_lowercase().replace(['-', '_'], "");
    let word = ["kubernetes", "kube", "k8s", "k3s", "rke2"]
        .iter()
        .find_map(|prefix| word.strip_prefix(prefix))
        .unwrap_or(&word);
    let singular = word.trim_end_matches('s');
    match singular
        .strip_suffix("node")
        .filter(|rest| !rest.is_empty())
        .unwrap_or(singular)
    {
        "master" | "controlplane" | "control" | "controller" | "cp" => Some(Role::ControlPlane),
        // k3s's word. `servers` alone could be anything.
        "server" if group != "servers" => Some(Role::ControlPlane),
        "worker" | "node" | "agent" | "minion" | "slave" => Some(Role::Worker),
        "etcd" => Some(Role::Etcd),
        _ => None,
    }
}
