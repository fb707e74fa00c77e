//! The Ansible inventory. It holds only vetted names, addresses and numbers, in which no template can hide.

use crate::plan::{
    procedure::Trait,
    {self},
};
use serde_json::{Value, json};
use shared::{
    cluster::{Cluster, Host, Settings},
    components::ssh,
    syntax::yaml,
    value,
};

/// A playbook fills those that begin with `is_`.
const GROUPS: [(Trait, &str); 8] = [
    (Trait::ControlPlane, "control_plane"),
    (Trait::Etcd, "etcd"),
    (Trait::Worker, "workers"),
    (Trait::Joining, "is_joining"),
    (Trait::Leaving, "is_leaving"),
    (Trait::Moving, "is_moving"),
    (Trait::Upgrading, "is_upgrading"),
    (Trait::Draining, "is_draining"),
];

/// Ansible takes these for its own groups, for ours, or for the machine that it runs on.
const TAKEN: [&str; 6] = [
    "all",
    "ungrouped",
    "etcd",
    "workers",
    "localhost",
    "127.0.0.1",
];

/// No node's name has an underscore. The playbooks cut the suffix off again.
fn alias(name: &str) -> String {
    let suffix = if TAKEN.contains(&name) { "_node" } else { "" };
    format!("{name}{suffix}")
}

/// None for the traits that only a comparison with the installed bundle shows.
pub(super) fn group(it: Trait) -> Option<&'static str> {
    GROUPS
        .iter()
        .find_map(|(of, name)| (*of == it).then_some(*name))
}

pub fn write(cluster: &Cluster) -> String {
    let group = |(it, name): (Trait, &'static str)| {
        let members = cluster
            .hosts()
            .filter(|host| plan::roles(*host).contains(&it));
        let entry = |host: Host| (alias(&host.node.name), login(host));
        (
            name,
            json!({"hosts": members.map(entry).collect::<Value>()}),
        )
    };
    yaml::document(&json!({"all": {"children": GROUPS.into_iter().map(group).collect::<Value>()}}))
}

fn login(host: Host) -> Value {
    let mut variables = json!({
        "ansible_host": host.get(&ssh::HOST),
        "ansible_user": host.get(&ssh::USER),
        "ansible_port": host.get(&ssh::PORT),
        "ansible_ssh_common_args": ssh::jumps(host).map(|jumps| format!("-o ProxyJump={jumps}")),
    });
    value::drop_nulls(&mut variables);
    variables
}
