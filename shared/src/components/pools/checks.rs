use crate::{
    cluster::{Opt, Pool},
    components::{
        addons, apiserver, controller_manager, etcd, flannel, kubelet, pki, prelude::*, proxy,
        scheduler, ssh,
    },
    path::Path,
};

pub fn cluster(cluster: &Cluster, report: &mut Report) {
    for (pool, host) in cluster.pools.iter().zip(cluster.pool_hosts()) {
        addresses(pool, report);
        if let Some((message, help)) = obstacle(cluster).filter(|_| cluster.has_sound_nodes()) {
            report.error(Code::UnfitPool, pool.node.path().clone(), message, help);
        }
        only_workers(host, report);
        for path in settings_of_one_machine(host) {
            let message = format!(
                "this fits one machine, and would hold for all of the pool `{}`",
                pool.name
            );
            let problem = Diagnostic::error(Code::UnfitPool, message).at(path);
            report.add(
                problem
                    .help("Remove it, or set it on the listed nodes that it is meant for.")
                    .fix_by_removing(),
            );
        }
    }
}

fn addresses(pool: &Pool, report: &mut Report) {
    for (index, span) in pool.addresses.iter().enumerate() {
        if let Some(reason) = [span.first, span.last]
            .into_iter()
            .find_map(vet::unusable_because)
        {
            report.error(
                Code::UnusableAddress,
                pool.node.path().key("addresses").index(index),
                format!("{span} has {reason} address"),
                "Name the network, or the part of it, in which the pool's machines get their addresses.",
            );
        }
    }
}

/// What keeps any machine from joining this cluster, and the remedy.
fn obstacle(cluster: &Cluster) -> Option<(&'static str, &'static str)> {
    let servers = cluster.apiservers();
    let modes = cluster.get(&apiserver::AUTHORIZATION_MODE);
    let has_mode = |mode: &str| modes.iter().any(|it| it == mode);
    let restricts_nodes = |host: &Host| {
        host.get(&apiserver::ENABLE_ADMISSION_PLUGINS)
            .iter()
            .any(|it| it == "NodeRestriction")
    };
    let signs = cluster.get(&pki::CA_KEYS_ON_CONTROL_PLANES)
        && cluster
            .hosts_and_pools()
            .all(|host| host.get(&general::CA_FILE).is_issued())
        && !cluster.is_set(&controller_manager::SIGNING_CERT_FILE)
        && cluster
            .hosts()
            .any(|host| host.get(&controller_manager::ENABLE));
    Some(if cluster.get(&general::POD_NETWORK) == "routes" {
        (
            "with `podNetwork: routes`, each node's route is written beforehand, and a pool's machines are not known then",
            "Use `podNetwork: flannel`. With `flannel.backend: host-gw`, that sets the same routes as machines come.",
        )
    } else if cluster.assigns_subnets() {
        (
            "where nodes have a `podNet`, nothing hands a pool's machines their pod subnets",
            "Remove every `podNet`, or list these machines as nodes.",
        )
    } else if !signs {
        (
            "a pool's machines get their certificates from the control planes, and these cannot sign with kubeloom's CA",
            "Leave `pki.caKeysOnControlPlanes`, `caFile`, `controllerManager.enable` and its signing files at their defaults.",
        )
    } else if !has_mode("Node")
        || !has_mode("RBAC")
        || has_mode("AlwaysAllow")
        || !servers.iter().all(restricts_nodes)
    {
        (
            "a pool's token would reach further than the machine that joins with it",
            "Keep `Node` and `RBAC` in `apiserver.authorizationMode`, without `AlwaysAllow`, and `NodeRestriction` in `apiserver.enableAdmissionPlugins`.",
        )
    } else {
        return None;
    })
}

fn only_workers(host: Host, report: &mut Report) {
    let others = [
        &apiserver::ENABLE,
        &etcd::ENABLE,
        &controller_manager::ENABLE,
        &scheduler::ENABLE,
        &addons::ENABLE,
    ];
    let wrong = others.into_iter().filter(|switch| host.get(switch));
    for switch in wrong.chain((!host.get(&kubelet::ENABLE)).then_some(&kubelet::ENABLE)) {
        let problem = Diagnostic::error(
            Code::UnfitPool,
            "a pool's machines are workers, and nothing else",
        );
        report.add(
            problem
                .at(host.path(switch))
                .help("Remove this. Any other host is listed in `nodes`.")
                .fix_by_removing(),
        );
    }
}

fn settings_of_one_machine(host: Host) -> impl Iterator<Item = Path> {
    fn set<T>(host: Host, option: &Opt<T>) -> Option<Path> {
        host.is_set(option).then(|| host.path(option))
    }
    fn set_to_an_address<T>(host: Host, option: &Opt<T>) -> Option<Path> {
        let address: IpAddr = host.value(&option.spec).as_str()?.parse().ok()?;
        set(host, option).filter(|_| !address.is_loopback() && !address.is_unspecified())
    }
    let paths = [
        set(host, &kubelet::HOSTNAME),
        set(host, &kubelet::NODE_IP),
        set(host, &kubelet::CERT_FILE),
        set(host, &kubelet::TLS_CERT_FILE),
        set(host, &ssh::HOST),
        set(host, &flannel::PUBLIC_IP),
        set_to_an_address(host, &kubelet::ADDRESS),
        set_to_an_address(host, &kubelet::HEALTHZ_BIND),
        set_to_an_address(host, &proxy::BIND_ADDRESS),
        set_to_an_address(host, &proxy::METRICS_ADDRESS),
        set_to_an_address(host, &flannel::IFACE),
    ];
    paths.into_iter().flatten()
}
