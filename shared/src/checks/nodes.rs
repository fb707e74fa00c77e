//! Names, addresses and roles.

use crate::{
    cluster::{Cluster, Host, Settings},
    components::{
        ClusterExt, HostExt, apiserver, controller_manager, general::APISERVER_ADDRESS, haproxy,
        keepalived, kubelet, scheduler,
    },
    diagnostic::{Code, Diagnostic},
    network,
    path::Path,
    report::Report,
    vet::{one_of_each_family, usable_address},
};
use std::{collections::BTreeMap, net::IpAddr};

pub fn check(cluster: &Cluster, report: &mut Report) {
    names(cluster, report);
    addresses(cluster, report);
    if cluster.has_sound_nodes() {
        roles(cluster, report);
        endpoint(cluster, report);
    }
}

fn names(cluster: &Cluster, report: &mut Report) {
    let (mut in_bundle, mut in_kubernetes) = (BTreeMap::new(), BTreeMap::new());
    for host in cluster.hosts().filter(|host| !host.node.name.is_empty()) {
        let (name, registered) = (&host.node.name, host.node_name());
        let own_path = || host.node.path().key("name");
        let registered_path = || {
            if host.is_set(&kubelet::HOSTNAME) {
                host.path(&kubelet::HOSTNAME)
            } else {
                own_path()
            }
        };
        let duplicate = |name: &str, first: Host| {
            Diagnostic::error(
                Code::DuplicateName,
                format!(
                    "`{name}` is already the name of the node at {}",
                    first.address()
                ),
            )
            .help("Give each node a name of its own.")
        };
        if let Some(first) = in_bundle.insert(name, host) {
            report.add(duplicate(name, first).at(own_path()));
        } else if let Some(first) = in_kubernetes.insert(registered.clone(), host) {
            report.add(duplicate(&registered, first).at(registered_path()));
        }
        if registered.len() > 63 && host.get(&kubelet::ENABLE) {
            report.error(
                Code::InvalidName,
                registered_path(),
                "a node's name is also a label's value, which has at most 63 characters",
                "Shorten it, perhaps by leaving out the domain.",
            );
        }
    }
}

fn addresses(cluster: &Cluster, report: &mut Report) {
    let mut owners = BTreeMap::new();
    for node in cluster
        .nodes
        .iter()
        .filter(|node| !node.addresses.is_empty())
    {
        let path = node.path().key("address");
        if !one_of_each_family(node.addresses.iter().map(IpAddr::is_ipv6), &path, report) {
            continue;
        }
        for (index, address) in node.addresses.iter().enumerate() {
            usable_address(*address, &path.index(index), report);
            doubtful_address(*address, path.index(index), report);
            if let Some(first) = owners.insert(*address, node) {
                let message = format!("{address} is already the address of `{}`", first.name);
                report.error(
                    Code::DuplicateAddress,
                    path.index(index),
                    message,
                    "Give each node its own address.",
                );
            }
        }
    }
    if let Some(address) = cluster.get(&keepalived::VIRTUAL_ADDRESS) {
        let path = cluster.path(&keepalived::VIRTUAL_ADDRESS);
        usable_address(address, &path, report);
        doubtful_address(address, path.clone(), report);
        if let Some(node) = owners.get(&address) {
            report.error(
                Code::DuplicateAddress,
                path,
                format!(
                    "the virtual address {address} is also the address of `{}`",
                    node.name
                ),
                "Choose an address on that network that no machine has.",
            );
        }
    }
}

fn doubtful_address(address: IpAddr, path: Path, report: &mut Report) {
    if network::is_at_edge(address) && crate::vet::unusable_because(address).is_none() {
        let message = format!("on a /24 network, no host can have {address}");
        report.warning(Code::DoubtfulAddress, path, message, "Use an address from .1 to .254. If the network is wider, list `doubtful-address` in `checks.ignore`.");
    }
}

fn roles(cluster: &Cluster, report: &mut Report) {
    let blamed = |host: Host, option| {
        if host.is_set(option) {
            host.path(option)
        } else {
            host.node.path().key("roles")
        }
    };
    let Some(first) = cluster.hosts().next() else {
        return;
    };
    let Some(control_plane) = cluster.apiservers().first().copied() else {
        return report.error(
            Code::MissingComponent,
            blamed(first, &apiserver::ENABLE),
            "no node runs a control plane",
            "Give one, three or five nodes the role `control-plane`.",
        );
    };
    for (enable, name) in [
        (&controller_manager::ENABLE, "controller manager"),
        (&scheduler::ENABLE, "scheduler"),
    ] {
        if !cluster.hosts().any(|host| host.get(enable)) {
            report.warning(
                Code::MissingComponent,
                blamed(control_plane, enable),
                format!("no host runs the {name}, so no Deployment gets its pods"),
                "Enable it, unless you run your own.",
            );
        }
    }
    if !cluster
        .hosts_and_pools()
        .any(|host| host.get(&kubelet::ENABLE) && !host.get(&kubelet::UNSCHEDULABLE))
    {
        report.warning(
            Code::NoWorkers,
            control_plane.node.path().key("roles"),
            "no node takes ordinary pods",
            "Add a worker, or give a control plane the role `worker` too.",
        );
    }
}

fn endpoint(cluster: &Cluster, report: &mut Report) {
    if !cluster.is_set(&APISERVER_ADDRESS) {
        return;
    }
    let (url, path) = (
        cluster.get(&APISERVER_ADDRESS),
        cluster.path(&APISERVER_ADDRESS),
    );
    if url.scheme != "https" {
        let problem =
            Diagnostic::error(Code::InvalidValue, "the API is served over HTTPS only").at(path);
        return report.add(
            problem
                .help("Write it with `https://`.")
                .fix_with(format!("https://{}", url.authority())),
        );
    }
    if let Some(address) = url.address().filter(|address| !address.is_loopback()) {
        usable_address(address, &path, report);
    }
    let servers = cluster.apiservers();
    let is_named = |host: &&Host| host.is_named_by(&url);
    let is_virtual =
        url.address().is_some() && url.address() == cluster.get(&keepalived::VIRTUAL_ADDRESS);
    let Some(server) = servers.iter().find(|server| is_virtual || is_named(server)) else {
        let is_loopback =
            url.host == "localhost" || url.address().is_some_and(|address| address.is_loopback());
        let is_balanced =
            |host: &Host| host.get(&haproxy::ENABLE) && url.port == Some(host.get(&haproxy::PORT));
        let without_api = |host: &Host| !host.get(&apiserver::ENABLE) && !is_balanced(host);
        if let Some(host) = cluster
            .hosts()
            .filter(without_api)
            .find(|host| is_loopback || is_named(&host))
        {
            let message = format!(
                "nothing of kubeloom's serves the API on `{}`",
                host.node.name
            );
            report.warning(
                Code::ConflictingOptions,
                path,
                message,
                "Remove this, unless a balancer of yours listens there.",
            );
        }
        return;
    };
    let port = server.get(&apiserver::SECURE_PORT);
    if url.port != Some(port) {
        report.warning(
            Code::ConflictingOptions,
            path,
            format!("`{}` serves the API on port {port}", server.node.name),
            "Use that port, unless a balancer of yours listens on this one.",
        );
    } else if servers.len() > 1 && !is_virtual && !server.get(&haproxy::ENABLE) {
        report.warning(
            Code::ConflictingOptions,
            path,
            format!(
                "the whole cluster loses the API when `{}` fails",
                server.node.name
            ),
            "Remove this, and each host balances over all control planes.",
        );
    }
}
