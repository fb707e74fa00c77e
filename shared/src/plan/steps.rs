//! A safe order for a change, as commands to run from the bundle's folder.

use super::{Action, Commands, NodeChange};
use crate::{
    bundle::{Shipping, Step},
    cluster::{Cluster, Host, Settings, options::KUBERNETES_VERSION},
    components::{apiserver, etcd, kubelet, removed_nodes},
};
use std::collections::BTreeMap;

pub fn order(
    old: &Cluster,
    new: &Cluster,
    changes: &[NodeChange],
    commands: Commands,
) -> Vec<Step> {
    let Commands { render, shipping } = commands;
    if changes.is_empty() {
        return Vec::new();
    }
    let actions: BTreeMap<&str, Action> = changes
        .iter()
        .map(|change| (change.name.as_str(), change.action))
        .collect();
    let with = |cluster, action| -> Vec<Host> {
        Cluster::hosts(cluster)
            .filter(|host| actions.get(host.node.name.as_str()) == Some(&action))
            .collect()
    };
    let (removed, added, changed) = (
        with(old, Action::Remove),
        with(new, Action::Add),
        with(new, Action::Change),
    );
    let stays = |host: &Host| actions.get(host.node.name.as_str()) != Some(&Action::Remove);
    let operator = old
        .apiservers()
        .into_iter()
        .find(stays)
        .or(old.apiservers().first().copied());
    let is_upgrade = [&KUBERNETES_VERSION, &etcd::VERSION]
        .iter()
        .any(|version| old.get(version) != new.get(version));
    let moves_etcd = removed
        .iter()
        .chain(&added)
        .any(|host| host.get(&etcd::ENABLE));

    let mut steps = Vec::new();
    let member = old.etcd_members().into_iter().find(stays);
    if let Some(member) = member.filter(|_| is_upgrade || moves_etcd) {
        steps.push(Step::new(
            "Save a snapshot of etcd.",
            [shipping.install(member, " --snapshot")],
        ));
    }
    for host in removed {
        // Only a host with etcd can take a member out.
        let on = operator.into_iter().chain(member.filter(|_| {
            host.get(&etcd::ENABLE) && operator.is_some_and(|o| !o.get(&etcd::ENABLE))
        }));
        let commands = on.map(|on| shipping.about(host, on, "--remove-node"));
        let title = format!(
            "Drain and remove {}, before the bundle forgets it. Skip the last command if the host is gone.",
            host.node.name
        );
        steps.push(Step::new(
            title,
            commands.chain([shipping.install(host, " --uninstall --purge")]),
        ));
    }
    steps.push(Step::new(
        "Render the new bundle over the old one, which keeps its keys.",
        [render.to_owned()],
    ));
    let left = old.get(&removed_nodes::NAMES);
    let returning = added.iter().filter(|host| left.contains(&host.node_name()));
    steps.push(Step::new(
        "Let the nodes that were removed register again.",
        returning.filter_map(|host| Some(shipping.about(*host, operator?, "--admit"))),
    ));
    if is_upgrade {
        steps.extend(upgrade(shipping, old, &changed, operator));
    } else {
        let (core, rest): (Vec<Host>, _) = changed.iter().partition(|host| is_core(**host));
        steps.push(each(
            shipping,
            "Update the control plane, one host at a time. Stop if one fails.",
            &core,
            " --wait",
        ));
        let new_core: Vec<Host> = added
            .iter()
            .copied()
            .filter(|host| is_core(*host))
            .collect();
        steps.push(each(
            shipping,
            "Let the new control-plane hosts join, one at a time, without `--init`.",
            &new_core,
            " --wait",
        ));
        steps.push(each(shipping, "Update the other hosts.", &rest, " --wait"));
    }
    let joining: Vec<Host> = added
        .into_iter()
        .filter(|host| is_upgrade || !is_core(*host))
        .collect();
    steps.push(each(
        shipping,
        "Install the new hosts, without `--init`.",
        &joining,
        " --wait",
    ));
    steps.retain(|step| !step.commands.is_empty());
    steps
}

fn is_core(host: Host) -> bool {
    host.get(&etcd::ENABLE) || host.get(&apiserver::ENABLE)
}

fn each(shipping: Shipping, title: &str, hosts: &[Host], options: &str) -> Step {
    Step::new(
        title,
        hosts.iter().map(|host| shipping.install(*host, options)),
    )
}

/// Nothing may be newer than an API server that it talks to, so hosts are upgraded in parts.
fn upgrade(
    shipping: Shipping,
    old: &Cluster,
    changed: &[Host],
    operator: Option<Host>,
) -> Vec<Step> {
    let running = |enable| {
        changed
            .iter()
            .copied()
            .filter(|host| host.get(enable))
            .collect::<Vec<_>>()
    };
    let mut steps = vec![
        each(
            shipping,
            "Upgrade etcd, one member at a time. Stop if one fails.",
            &running(&etcd::ENABLE),
            " --phase etcd --wait",
        ),
        each(
            shipping,
            "Upgrade every API server, one at a time.",
            &running(&apiserver::ENABLE),
            " --phase apiserver --wait",
        ),
        each(
            shipping,
            "Upgrade the controllers.",
            &running(&apiserver::ENABLE),
            " --phase controllers --wait",
        ),
    ];
    let old_versions: BTreeMap<&String, _> = old
        .hosts()
        .map(|host| (&host.node.name, host.get(&KUBERNETES_VERSION).minor))
        .collect();
    for host in changed {
        let is_new_kubelet = host.get(&kubelet::ENABLE)
            && old_versions.get(&host.node.name) != Some(&host.get(&KUBERNETES_VERSION).minor);
        let around = |option: &str| {
            operator
                .filter(|_| is_new_kubelet)
                .map(|on| shipping.about(*host, on, option))
        };
        let commands = around("--drain")
            .into_iter()
            .chain([shipping.install(*host, " --wait")])
            .chain(around("--uncordon"));
        steps.push(Step::new(
            format!("Upgrade the rest of {}.", host.node.name),
            commands,
        ));
    }
    steps
}
