//! Ansible inventories and their variables, with the names that Kubespray gives to groups.

mod files;
mod ini;
mod inventory;
mod pattern;
mod ranges;
mod roles;
mod unused;
mod variables;
mod yaml;

pub use files::{Files, is_in_vars_folder};
pub use ini::{is_ini, read_ini};
pub use inventory::Inventory;
pub use roles::usual as role_of_group;
pub use variables::is_variables;
pub use yaml::{is_yaml_inventory, read_yaml};

use crate::{
    draft::{Draft, Host, Target},
    tree,
};
use shared::text::Node;
use std::net::IpAddr;
use variables::Scope;

/// The groups whose variables hold for the whole cluster, the stronger first.
const WHOLE_CLUSTER: [&str; 3] = ["k8s_cluster", "k8s-cluster", "all"];

fn read(inventory: &Inventory, draft: &mut Draft) {
    let members = match inventory.members() {
        Ok(members) => members,
        Err(refusal) => return draft.remark(inventory.at, refusal),
    };
    for variable in inventory.layers.iter().flat_map(|layer| layer.values()) {
        unused::list(variable, draft);
    }
    let shared = inventory.layers_of(&WHOLE_CLUSTER);
    let cluster = Scope {
        inventory,
        layers: &shared,
        host: None,
    };
    cluster.apply(Target::Cluster, |_| true, draft);

    let roles = roles::Roles::of(inventory);
    let has_roles = members
        .iter()
        .any(|member| !roles.of_member(member).is_empty());
    for member in &members {
        if draft.is_full() {
            return;
        }
        let roles = roles.of_member(member);
        let is_gateway = member.name == "bastion"
            || member.name == "localhost"
            || member.groups.contains(&"bastion");
        if roles.is_empty() && (has_roles || is_gateway) {
            draft.leave_out(
                member.at,
                member.name,
                "this host is in no group of control planes, workers or etcd",
            );
            continue;
        }
        let scope = Scope {
            inventory,
            layers: &member.layers,
            host: Some(member.name),
        };
        let mut host = Host {
            at: member.at,
            roles,
            is_listed: true,
            aliases: vec![member.name.to_owned()],
            ..Host::default()
        };
        locate(&scope, &mut host, draft);
        let node = Target::Node(draft.add_host(host));
        let login = scope
            .get("ansible_host")
            .or_else(|| scope.get("ansible_ssh_host"));
        if let Some(login) = login
            .filter(|login| !["localhost", "127.0.0.1"].contains(&login.text().unwrap_or_default()))
        {
            draft.set(node, "ssh.host", "ansible_host", &login);
        }
        scope.apply(node, |layer| !shared.contains(&layer), draft);
    }
}

/// Finds the name and the addresses. `ansible_host` is only where Ansible logs in, so `ip` comes first.
fn locate(scope: &Scope, host: &mut Host, draft: &mut Draft) {
    let listed = scope.host.unwrap_or_default();
    let own_address = listed.parse::<IpAddr>().ok();
    for names in variables::ADDRESSES {
        let mut chosen = None;
        let stated = names
            .iter()
            .filter_map(|name| Some((name, scope.get(name)?)));
        for (name, value) in stated.filter(|(_, value)| !tree::is_blank(value)) {
            let (text, at) = (value.text().unwrap_or_default(), value.span.start);
            let address = text
                .parse()
                .ok()
                .filter(|address: &IpAddr| !address.is_loopback());
            match chosen {
                Some(_) if address == chosen || name.starts_with("ansible_") => {}
                Some(_) => draft.leave_out(
                    at,
                    name,
                    "another variable gives the address that the cluster uses",
                ),
                None if address.is_some() => chosen = address,
                None => {
                    // A host list may know this name's address.
                    let is_name = text.contains(char::is_alphabetic)
                        && !text.contains('{')
                        && text != "localhost";
                    host.aliases.extend(is_name.then(|| text.to_owned()));
                    if !is_name || !name.starts_with("ansible_") {
                        draft.leave_out(
                            at,
                            name,
                            "it is not an IP address at which other hosts reach this one",
                        );
                    }
                }
            }
        }
        host.addresses
            .extend(chosen.map(|address| address.to_string()));
    }
    host.addresses.dedup();
    if host.addresses.is_empty() {
        host.addresses
            .extend(own_address.map(|address| address.to_string()));
    }
    let renamed = scope.get("kube_override_hostname");
    if let Some(template) = renamed
        .as_ref()
        .filter(|name| name.text().is_none_or(|name| name.contains('{')))
    {
        draft.leave_out(
            template.span.start,
            "kube_override_hostname",
            "its value is a placeholder that the files do not fill in",
        );
    }
    let renamed = renamed
        .as_ref()
        .and_then(Node::text)
        .filter(|name| !name.is_empty() && !name.contains('{'));
    host.name = renamed
        .or(own_address.is_none().then_some(listed))
        .map(str::to_owned);
}
