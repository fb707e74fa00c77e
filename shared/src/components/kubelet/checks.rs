use super::{options::*, static_pods, uses_containerd};
use crate::components::{containerd, controller_manager, prelude::*};

pub fn host(host: Host, report: &mut Report) {
    runtime(host, report);
    static_pods::check(host, report);
    taints(host, report);
    addresses(host, report);
    max_pods(host, report);
    if host
        .get(&RESOLV_CONF)
        .is_some_and(|file| file.ends_with("/stub-resolv.conf"))
    {
        let message =
            "this file names a resolver on loopback, so CoreDNS would forward to itself and exit";
        let problem = Diagnostic::error(Code::DnsAddress, message).at(host.path(&RESOLV_CONF));
        report.add(
            problem
                .help("Remove this: each host finds its real upstream servers.")
                .fix_by_removing(),
        );
    }
    if host.get(&ROTATE_CERTIFICATES) && host.get(&controller_manager::SIGNING_KEY_FILE).is_none() {
        report.warning(
            Code::IneffectiveOption,
            host.path(&ROTATE_CERTIFICATES),
            "nothing in the cluster can sign a kubelet's new certificate",
            "Set `controllerManager.signingCertFile` and `signingKeyFile`.",
        );
    }
}

fn runtime(host: Host, report: &mut Report) {
    if host.get(&containerd::ENABLE) {
        return;
    }
    if uses_containerd(host) {
        report.warning(
            Code::MissingComponent,
            host.path(&containerd::ENABLE),
            "the kubelet waits for a containerd that you must set up yourself",
            "Turn on its CRI plugin, with the kubelet's cgroup driver, or leave this unset.",
        );
    }
    if !host.get(&SEED_IMAGES).is_empty() {
        report.warning(
            Code::IneffectiveOption,
            host.path(&SEED_IMAGES),
            "images are loaded only into a containerd that kubeloom runs",
            "Load them with your runtime's own tools.",
        );
    }
}

fn taints(host: Host, report: &mut Report) {
    let mut seen = std::collections::BTreeSet::new();
    for (index, taint) in host.get(&TAINTS).into_iter().enumerate() {
        let message = format!("`{}` has the effect {} twice", taint.key, taint.effect);
        if !seen.insert((taint.key, taint.effect)) {
            report.error(
                Code::InvalidValue,
                host.path(&TAINTS).index(index),
                message,
                "Keep one: the API refuses such a node.",
            );
        }
    }
}

fn addresses(host: Host, report: &mut Report) {
    if host.is_set(&NODE_IP) {
        let (addresses, path) = (host.get(&NODE_IP), host.path(&NODE_IP));
        vet::one_of_each_family(addresses.iter().map(IpAddr::is_ipv6), &path, report);
        for (index, address) in addresses.into_iter().enumerate() {
            vet::usable_address(address, &path.index(index), report);
        }
    }
    if host.get(&ADDRESS).is_loopback() {
        report.warning(
            Code::UnusableAddress,
            host.path(&ADDRESS),
            "on loopback the API server cannot reach the kubelet, so logs and exec will fail",
            "Remove this, or give the node's address.",
        );
    }
}

fn max_pods(host: Host, report: &mut Report) {
    if host.get(&general::POD_NETWORK) == "external" {
        return;
    }
    let (pods, path) = match host.get(&EXTRA_CONFIG)["maxPods"].as_u64() {
        Some(pods) => (pods, host.entry_path(&EXTRA_CONFIG, "maxPods")),
        None => (host.get(&MAX_PODS).into(), host.path(&MAX_PODS)),
    };
    for range in host.get(&general::CLUSTER_CIDR) {
        let own = host.node.pod_nets.iter().find(|net| range.contains(*net));
        let mask = own.map_or_else(|| host.cluster.node_mask(&range), ipnet::IpNet::prefix_len);
        // Less the network's own address, its broadcast address and the bridge's.
        let room = 2_u64
            .saturating_pow(range.max_prefix_len().saturating_sub(mask).into())
            .saturating_sub(3);
        if pods > room {
            report.warning(
                Code::MaxPods,
                path.clone(),
                format!("a node may run {pods} pods, but its /{mask} has addresses for {room}"),
                format!("Set `kubelet.maxPods` to {room} or less, or give nodes larger subnets."),
            );
        }
    }
}
