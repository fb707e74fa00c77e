//! The pod and service ranges: families, overlap and capacity.

use crate::{
    catalogue,
    cluster::{Cluster, Node, Opt, Settings},
    components::{
        ClusterExt, apiserver, controller_manager, etcd,
        general::{APISERVER_ADDRESS, CLUSTER_CIDR, KUBERNETES_VERSION, POD_NETWORK, SERVICE_CIDR},
        keepalived, kubelet,
    },
    diagnostic::Code,
    network::{
        Taken, family_name, is_ipv6, {self},
    },
    path::Path,
    report::Report,
    vet::{one_of_each_family, unusable_because},
};
use ipnet::IpNet;
use std::net::IpAddr;

type RangeOption = &'static Opt<Vec<IpNet>>;

struct Ranges {
    option: RangeOption,
    /// None where the option is at fault already.
    nets: Vec<IpNet>,
    path: Path,
    is_set: bool,
}

impl Ranges {
    fn read(cluster: &Cluster, option: RangeOption, report: &mut Report) -> Self {
        let (mut nets, path) = (cluster.get(option), cluster.path(option));
        if !cluster.can_read(option) || !one_of_each_family(nets.iter().map(is_ipv6), &path, report)
        {
            nets.clear();
        }
        for (index, net) in nets.iter().enumerate() {
            if let Some(reason) = unusable_because(net.network()).filter(|_| net.prefix_len() > 0) {
                report.error(
                    Code::UnusableAddress,
                    path.index(index),
                    format!("{net} starts at {reason} address"),
                    "Choose a private range, such as one within 10.0.0.0/8 or fd00::/8.",
                );
            }
        }
        Self {
            option,
            nets,
            path,
            is_set: cluster.is_set(option),
        }
    }

    fn describe(&self, net: &IpNet) -> String {
        format!(
            "`{}` {net}{}",
            self.option.spec.key,
            if self.is_set { "" } else { " (the default)" }
        )
    }
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let pods = Ranges::read(cluster, &CLUSTER_CIDR, report);
    let services = Ranges::read(cluster, &SERVICE_CIDR, report);
    against_each_other(&pods, &services, report);
    for ranges in [&pods, &services] {
        against_hosts(cluster, ranges, report);
    }
    service_size(cluster, &services, report);
    if !pods.nets.is_empty() && !services.nets.is_empty() {
        node_families(cluster, &pods, &services, report);
    }
    if cluster.assigns_subnets() {
        node_subnets(cluster, &pods, report);
    }
    for (index, range) in pods.nets.iter().enumerate() {
        pod_capacity(cluster, range, &pods.path.index(index), report);
    }
}

fn against_each_other(pods: &Ranges, services: &Ranges, report: &mut Report) {
    let (blamed, other) = if services.is_set {
        (services, pods)
    } else {
        (pods, services)
    };
    for (index, net) in blamed.nets.iter().enumerate() {
        for clash in other
            .nets
            .iter()
            .filter(|other| network::overlap(net, other))
        {
            report.error(Code::CidrOverlap, blamed.path.index(index), format!(
                    "{} overlaps {}",
                    blamed.describe(net),
                    other.describe(clash)
                ), "Give pods and Services ranges of their own, such as 10.244.0.0/16 and 10.96.0.0/16.");
        }
    }
    let has_pods = |service: &IpNet| pods.nets.iter().any(|pod| is_ipv6(pod) == is_ipv6(service));
    if let Some(net) = services
        .nets
        .iter()
        .find(|net| !pods.nets.is_empty() && !has_pods(net))
    {
        let family = family_name(is_ipv6(net));
        report.error(
            Code::AddressFamily,
            blamed.path.clone(),
            format!("Services have the {family} range {net}, but pods have no {family} addresses"),
            "Give `clusterCidr` and `serviceCidr` the same families.",
        );
    }
}

fn against_hosts(cluster: &Cluster, ranges: &Ranges, report: &mut Report) {
    let help = format!(
        "Set `{}` to a range that your own networks do not use.",
        ranges.option.spec.key
    );
    for pool in &cluster.pools {
        for (index, span) in pool.addresses.iter().enumerate() {
            if let Some(net) = ranges.nets.iter().find(|net| span.overlaps((**net).into())) {
                let (path, message) = (
                    pool.node.path().key("addresses"),
                    format!("{span} overlaps {}", ranges.describe(net)),
                );
                report.error(
                    Code::CidrOverlap,
                    path.index(index),
                    message,
                    format!("Narrow the pool's addresses. Or: {help}"),
                );
            }
        }
    }
    // One host among others may be mistyped. With more, it is the range that is wrong.
    let mut others = Vec::new();
    for (index, net) in ranges.nets.iter().enumerate() {
        let is_inside = |node: &&Node| node.addresses.iter().any(|address| net.contains(address));
        let names = Vec::from_iter(
            cluster
                .nodes
                .iter()
                .filter(is_inside)
                .map(|node| &node.name),
        );
        let hosts = match names[..] {
            [first, _, ..] => format!("the addresses of `{first}` and {} more", names.len() - 1),
            [only] if cluster.nodes.len() == 1 => format!("the address of `{only}`"),
            _ => {
                others.push(net);
                continue;
            }
        };
        report.error(
            Code::CidrOverlap,
            ranges.path.index(index),
            format!("{} holds {hosts}", ranges.describe(net)),
            &help,
        );
    }
    let mut check = |address: &IpAddr, path: &dyn Fn() -> Path| {
        if let Some(net) = others.iter().find(|net| net.contains(address)) {
            let message = format!(
                "the host address {address} is inside {}",
                ranges.describe(net)
            );
            report.error(Code::CidrOverlap, path(), message, &help);
        }
    };
    for node in &cluster.nodes {
        for (index, address) in node.addresses.iter().enumerate() {
            check(address, &|| node.path().key("address").index(index));
        }
    }
    if let Some(address) = cluster.get(&keepalived::VIRTUAL_ADDRESS) {
        check(&address, &|| cluster.path(&keepalived::VIRTUAL_ADDRESS));
    }
    // A node's own address has been named above.
    let is_new = |address: &IpAddr| {
        cluster
            .nodes
            .iter()
            .all(|node| !node.addresses.contains(address))
    };
    let endpoint = cluster.get(&APISERVER_ADDRESS).address();
    if let Some(address) = endpoint
        .filter(|_| cluster.is_set(&APISERVER_ADDRESS))
        .filter(is_new)
    {
        check(&address, &|| cluster.path(&APISERVER_ADDRESS));
    }
    for (index, server) in cluster.get(&etcd::SERVERS).iter().enumerate() {
        if let Some(address) = server.address() {
            check(&address, &|| cluster.path(&etcd::SERVERS).index(index));
        }
    }
}

/// Until both of these gates are on, the apiserver keeps one bit for every service address.
fn limits_service_range(cluster: &Cluster) -> bool {
    let known = catalogue::GATES.at(&cluster.get(&KUBERNETES_VERSION));
    let gates = cluster.get(&apiserver::FEATURE_GATES);
    let is_off = |gate: &catalogue::Row| !gates.get(gate.name).copied().unwrap_or(gate.is_on());
    ["MultiCIDRServiceAllocator", "DisableAllocatorDualWrite"]
        .iter()
        .filter_map(|name| known.get(name))
        .any(is_off)
}

fn service_size(cluster: &Cluster, services: &Ranges, report: &mut Report) {
    let version = cluster.get(&KUBERNETES_VERSION);
    for (index, net) in services.nets.iter().enumerate() {
        let (bits, longest) = (network::host_bits(net), net.max_prefix_len());
        let most_bits = if limits_service_range(cluster) {
            20
        } else {
            64
        };
        let (message, help) = if bits < 4 {
            (
                format!("{net} is too small for the API's and the DNS's addresses"),
                format!("Use a /{} or larger.", longest - 4),
            )
        } else if bits > most_bits {
            (
                format!("{net} is a larger service range than Kubernetes {version} takes"),
                format!("Use a /{} or smaller.", longest - most_bits),
            )
        } else {
            continue;
        };
        report.error(
            Code::ServiceRangeSize,
            services.path.index(index),
            message,
            help,
        );
    }
}

fn node_families(cluster: &Cluster, pods: &Ranges, services: &Ranges, report: &mut Report) {
    // An external plugin may tunnel one family inside the other.
    let of_pods = if cluster.get(&POD_NETWORK) == "external" {
        &[]
    } else {
        pods.nets.as_slice()
    };
    for host in cluster
        .hosts_and_pools()
        .filter(|host| !host.node.addresses.is_empty())
    {
        let lacks = |net: &&IpNet| {
            host.node
                .addresses
                .iter()
                .all(|address| address.is_ipv6() != is_ipv6(net))
        };
        let first_service = services
            .nets
            .iter()
            .take(1)
            .find(lacks)
            .map(|net| services.describe(net));
        let pod = || {
            of_pods
                .iter()
                .find(lacks)
                .filter(|_| host.get(&kubelet::ENABLE))
                .map(|net| pods.describe(net))
        };
        if let Some(range) = first_service.or_else(pod) {
            let (key, what) = match host.node.pool {
                Some(_) => ("addresses", "pool addresses"),
                None => ("address", "node an address"),
            };
            report.error(
                Code::AddressFamily,
                host.node.path().key(key),
                format!(
                    "`{}` has no address of the family of {range}",
                    host.node.name
                ),
                format!("Give the {what} of each family that the ranges have."),
            );
        }
    }
}

fn node_subnets(cluster: &Cluster, pods: &Ranges, report: &mut Report) {
    let mut taken = Taken::default();
    for node in cluster
        .nodes
        .iter()
        .filter(|node| !node.pod_nets.is_empty() && !pods.nets.is_empty())
    {
        let path = node.path().key("podNet");
        if !one_of_each_family(node.pod_nets.iter().map(is_ipv6), &path, report) {
            continue;
        }
        for net in &node.pod_nets {
            let (message, help) = if !pods.nets.iter().any(|range| range.contains(net)) {
                (
                    format!("{net} is outside {}", pods.describe(&pods.nets[0])),
                    "Choose a part of that range.",
                )
            } else if network::host_bits(net) < 2 {
                (
                    format!("{net} has no room for a pod"),
                    "Give the node a larger subnet, such as a /24.",
                )
            } else if let Some(other) = taken.holder(net) {
                (
                    format!("{net} overlaps another node's subnet, {other}"),
                    "Give each node its own, or remove this to have one assigned.",
                )
            } else {
                taken.claim(*net);
                continue;
            };
            report.error(Code::PodNet, path.clone(), message, help);
        }
    }
}

fn pod_capacity(cluster: &Cluster, range: &IpNet, path: &Path, report: &mut Report) {
    let (mask_option, mask) = (
        crate::components::general::mask_option(range),
        cluster.node_mask(range),
    );
    let is_allocated = cluster.get(&controller_manager::ALLOCATE_NODE_CIDRS);
    if !cluster.can_read(mask_option) || !(is_allocated || cluster.assigns_subnets()) {
        return;
    }
    let nodes: Vec<_> = cluster
        .hosts()
        .chain(cluster.pool_hosts().filter(|_| is_allocated))
        .filter(|host| host.get(&kubelet::ENABLE))
        .map(|host| host.node)
        .collect();
    let bits = mask.checked_sub(range.prefix_len());
    let room = bits.map_or(0, |bits| 2_usize.saturating_pow(bits.into()));
    let has_none = |nets: &[IpNet]| nets.iter().all(|net| is_ipv6(net) != is_ipv6(range));
    let is_short = if is_allocated {
        nodes.len() > room
    } else {
        nodes.iter().any(|node| has_none(&node.pod_nets))
    };
    let key = mask_option.spec.key;
    let (message, help) = if is_short {
        let subnets = if room == 1 {
            "1 node".to_owned()
        } else {
            format!("{room} nodes")
        };
        let needed = nodes.len().max(room + 1).next_power_of_two().ilog2();
        (
            format!(
                "{range} has room for {subnets} with a /{mask} each, and there are {}",
                nodes.len()
            ),
            format!(
                "Use a /{} or larger, or raise `{key}`.",
                u32::from(mask).saturating_sub(needed)
            ),
        )
    } else if is_allocated && bits.is_some_and(|bits| bits > 16) && is_ipv6(range) {
        (
            format!(
                "Kubernetes cuts an IPv6 range into at most 65,536 subnets, and {range} has more of /{mask}"
            ),
            format!("Use a /{} or smaller, or lower `{key}`.", mask - 16),
        )
    } else {
        return;
    };
    let path = if cluster.is_set(&CLUSTER_CIDR) || !cluster.is_set(mask_option) {
        path.clone()
    } else {
        cluster.path(mask_option)
    };
    report.error(Code::PodRangeCapacity, path, message, help);
}
