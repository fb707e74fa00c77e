//! The Ansible inventory. It holds only vetted names, addresses and numbers, in which no template can hide.

use crate::{
    cluster::{Cluster, Host, Settings},
    components::{apiserver, etcd, ssh},
    syntax::yaml,
    value,
};
use serde_json::{Value, json};

/// Ansible takes these for its own groups, for ours, or for the machine that it runs on.
const TAKEN: [&str; 8] = [
    "all",
    "ungrouped",
    "etcd",
    "workers",
    "running",
    "joining",
    "localhost",
    "127.0.0.1",
];

/// No node's name has an underscore. The playbooks cut the suffix off again.
fn alias(name: &str) -> String {
    let suffix = if TAKEN.contains(&name) { "_node" } else { "" };
    format!("{name}{suffix}")
}

pub fn write(cluster: &Cluster) -> String {
    let group = |is_member: &dyn Fn(Host) -> bool| {
        let members = cluster.hosts().filter(|host| is_member(*host));
        let entry = |host: Host| (alias(&host.node.name), login(host));
        json!({"hosts": members.map(entry).collect::<Value>()})
    };
    yaml::document(&json!({"all": {"children": {
        "control_plane": group(&|host| host.get(&apiserver::ENABLE)),
        "etcd": group(&|host| host.get(&etcd::ENABLE)),
        "workers": group(&|host| !host.get(&apiserver::ENABLE) && !host.get(&etcd::ENABLE)),
    }}}))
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
