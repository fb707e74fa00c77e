use super::{
    BACKEND, DOCKER, ENABLE, EXTRA_NETWORK_CONFIG, EXTRA_OPTS, IFACE, PORT, PUBLIC_IP, VERSION,
    network_config,
};
use crate::components::{cni, kubelet, prelude::*};

/// flannel reads its keys in any case.
fn field<'a>(object: &'a Value, name: &str) -> Option<(&'a String, &'a Value)> {
    let mut entries = object.as_object()?.iter();
    entries.find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null())
}

pub fn cluster(cluster: &Cluster, report: &mut Report) {
    let network = cluster.get(&general::POD_NETWORK);
    for spec in [&BACKEND.spec, &PORT.spec, &EXTRA_NETWORK_CONFIG.spec] {
        if network != "flannel" && cluster.layer.mentions(spec) {
            let problem = Diagnostic::warning(
                Code::IneffectiveOption,
                format!("with `podNetwork: {network}`, flannel does not run"),
            );
            report.add(
                problem
                    .at(cluster.path_of(spec, None))
                    .help("Remove this, or set `podNetwork: flannel`.")
                    .fix_by_removing(),
            );
        }
    }
    let (extra, path) = (
        cluster.get(&EXTRA_NETWORK_CONFIG),
        cluster.path(&EXTRA_NETWORK_CONFIG),
    );
    if extra.is_null() || !cluster.can_read(&general::CLUSTER_CIDR) {
        return;
    }
    let ours = network_config(cluster);
    for name in ["Network", "IPv6Network", "EnableIPv4", "EnableIPv6"] {
        let differs =
            |theirs: &Value| *theirs != ours[name] && !(*theirs == false && ours[name].is_null());
        if let Some((key, _)) = field(&extra, name).filter(|(_, theirs)| differs(theirs)) {
            let problem = Diagnostic::error(
                Code::ManagedFlag,
                format!("`{key}` contradicts `clusterCidr`, from which nodes get their subnets"),
            );
            report.add(
                problem
                    .at(path.key(key))
                    .help("Remove this, and set `clusterCidr`.")
                    .fix_by_removing(),
            );
        }
    }
    for name in [
        "SubnetLen",
        "SubnetMin",
        "SubnetMax",
        "IPv6SubnetLen",
        "IPv6SubnetMin",
        "IPv6SubnetMax",
    ] {
        if let Some((key, _)) = field(&extra, name) {
            let problem = Diagnostic::warning(
                Code::IneffectiveOption,
                format!("flannel takes its subnets from Kubernetes, and ignores `{key}`"),
            );
            report.add(
                problem
                    .at(path.key(key))
                    .help("Use `nodeCidrMaskSize`, or a node's `podNet`.")
                    .fix_by_removing(),
            );
        }
    }
    let Some((section, backend)) = field(&extra, "Backend") else {
        return;
    };
    for (name, option) in [
        ("Type", "backend"),
        ("Port", "port"),
        ("ListenPort", "port"),
        ("ListenPortV6", "port"),
    ] {
        if let Some((key, _)) =
            field(backend, name).filter(|(_, theirs)| **theirs != ours["Backend"][name])
        {
            report.warning(
                Code::ManagedFlag,
                path.key(section).key(key),
                format!("the firewall rules and the checks of each host do not follow `{key}`"),
                format!("Set `flannel.{option}` instead."),
            );
        }
    }
}

pub fn host(host: Host, report: &mut Report) {
    let conflict = |message: &str, help: &str| {
        Diagnostic::error(Code::ConflictingOptions, message)
            .at(host.path(&ENABLE))
            .help(help)
    };
    if host.get(&general::POD_NETWORK) != "flannel" {
        report.add(
            conflict(
                "flannel is enabled, but `podNetwork` names another network",
                "Remove one of the two.",
            )
            .fix_by_removing(),
        );
    }
    if !host.get(&kubelet::ENABLE) {
        report.add(conflict(
            "flannel waits for this host's Node, and only a kubelet registers one",
            "Enable the kubelet too, or remove this.",
        ));
    }
    public_address(host, report);
    if host.get(&DOCKER) && host.get(&cni::CONFIG).is_empty() {
        report.warning(
            Code::DockerOverlap,
            host.path(&DOCKER),
            "Docker and the pods on one host would hand out the same addresses",
            "Use this only on hosts that run no pods, or give pods their own `kubelet.cni.config`.",
        );
    }
}

fn public_address(host: Host, report: &mut Report) {
    let path = host.path(&PUBLIC_IP);
    if let Some(address) = host.get(&PUBLIC_IP) {
        vet::usable_address(address, &path, report);
        if address.is_ipv6() {
            return report.error(
                Code::AddressFamily,
                path,
                "flannel's public address is an IPv4 address",
                "Give an IPv4 address, or remove this.",
            );
        }
    }
    let extra = host.get(&EXTRA_NETWORK_CONFIG);
    let theirs = field(&extra, "Backend").and_then(|(_, backend)| field(backend, "Type"));
    let backend = theirs.map_or_else(|| host.get(&BACKEND), |(_, name)| value::flag_text(name));
    let harm = match backend.as_str() {
        "host-gw" => "with host-gw, flannel exits on an address that is not its interface's",
        "vxlan" if !release::has_vxlan_behind_nat(&host.get(&VERSION)) => {
            "from 0.27.4 on, flannel sends VXLAN from this address, which the host does not have"
        }
        _ => return,
    };
    let flags = host.get(&EXTRA_OPTS);
    let of_flags = ["public-ip", "public-ipv6"].map(|flag| {
        let address = flags
            .get(flag)
            .and_then(|values| values.last()?.parse().ok());
        (address, host.entry_path(&EXTRA_OPTS, flag))
    });
    let is_own = |address: &IpAddr| {
        host.node.addresses.contains(address) || host.get(&IFACE) == address.to_string()
    };
    for (address, path) in [(host.get(&PUBLIC_IP), path)].into_iter().chain(of_flags) {
        if address.is_some_and(|address| !is_own(&address)) {
            let help = "Behind NAT, set `flannel.backend: wireguard`. For a second address of the host, use `flannel.iface`.";
            report.error(Code::ConflictingOptions, path, harm, help);
        }
    }
}
