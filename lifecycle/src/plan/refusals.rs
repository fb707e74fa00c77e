//! Changes that are sound for a new cluster, and would break a running one.

use super::versions;
use shared::{
    Analysis,
    cluster::{Cluster, Host, Scope, Settings, Spec},
    components::{ClusterExt, HostExt, apiserver, dns, etcd, general, kubelet, table},
    diagnostic::{Code, Diagnostic},
    report::Report,
    text, value,
};
use std::collections::BTreeMap;

/// Why `new`, the analysis of `text`, cannot follow `old` on a running cluster.
pub fn refusals(old: &Cluster, new: &Analysis, text: &str) -> Vec<Diagnostic> {
    let (Some(cluster), Some(root)) = (new.accepted(), &new.root) else {
        return Vec::new();
    };
    let mut report = Report::default();
    // The DNS address follows the service range, and is not blamed with it.
    let is_range_same = old.get(&general::SERVICE_CIDR) == cluster.get(&general::SERVICE_CIDR);
    let is_own_fault = |spec: &&Spec| {
        spec.scope == Scope::Cluster && (is_range_same || spec.key != dns::CLUSTER_IP.spec.key)
    };
    fixed_options(table::all().filter(is_own_fault), old, cluster, &mut report);
    allocator(old, cluster, root, &mut report);
    versions::of_cluster(old, cluster, &mut report);
    let old_hosts: BTreeMap<&String, Host> = old
        .hosts_and_pools()
        .map(|host| (&host.node.name, host))
        .collect();
    for host in cluster.hosts_and_pools() {
        if let Some(before) = old_hosts.get(&host.node.name) {
            let kept = host
                .components()
                .filter(|component| (component.runs_on)(*before));
            let options = kept.flat_map(|component| component.options).copied();
            fixed_options(
                options.filter(|spec| spec.scope == Scope::Host),
                before,
                &host,
                &mut report,
            );
            same_node(*before, host, &mut report);
            same_pods(*before, host, &mut report);
            versions::of_host(*before, host, &mut report);
        }
    }
    membership(old, cluster, &mut report);
    report.finish(text, root, &cluster.get(&general::IGNORED_WARNINGS))
}

/// Of these options, refuses each change to one that is declared as fixed.
fn fixed_options<'a, S: Settings>(
    options: impl Iterator<Item = &'a Spec>,
    old: &S,
    new: &S,
    report: &mut Report,
) {
    for spec in options {
        let Some((harm, help)) = spec.fixed.filter(|_| old.value(spec) != new.value(spec)) else {
            continue;
        };
        let [before, after] = [old, new].map(|side| value::flag_text(&side.value(spec)));
        let message = format!(
            "`{}` cannot change from {before} to {after}: {harm}",
            spec.key
        );
        report.error(Code::Immutable, new.path_of(spec, None), message, help);
    }
}

fn allocator(old: &Cluster, new: &Cluster, root: &text::Node, report: &mut Report) {
    if new.assigns_subnets()
        && !old.assigns_subnets()
        && old.get(&general::POD_NETWORK) == new.get(&general::POD_NETWORK)
    {
        let mut paths = new.nodes.iter().map(|node| node.path().key("podNet"));
        let written = paths.find(|path| root.at(path).is_some());
        report.error(Code::SubnetMoved, written.unwrap_or_default(), "Kubernetes has handed out the running nodes' subnets, and kubeloom would assign others", "Remove `podNet`. Or give every node the `podCIDR` that it has now, and render with `--force`.");
    }
}

fn same_node(old: Host, new: Host, report: &mut Report) {
    let name = &new.node.name;
    let again = "Remove the node in one change, and add it again in the next.";
    let (before, after) = (&old.node.pod_nets, &new.node.pod_nets);
    if !before.is_empty()
        && !after.is_empty()
        && before != after
        && old.get(&general::CLUSTER_CIDR) == new.get(&general::CLUSTER_CIDR)
    {
        let message = format!(
            "the pods of `{name}` have addresses of {}, so its subnet cannot move",
            value::joined(before, ", ")
        );
        report.error(
            Code::SubnetMoved,
            new.node.path().key("podNet"),
            message,
            again,
        );
    }
    if old.get(&kubelet::ENABLE) && old.node_name() != new.node_name() {
        report.error(
            Code::Immutable,
            new.path(&kubelet::HOSTNAME),
            format!("`{name}` is registered as `{}`", old.node_name()),
            again,
        );
    }
    if new.node.pool.is_some() && old.node.addresses != new.node.addresses {
        let message = "the pool's members have joined with addresses of other families";
        report.error(
            Code::Immutable,
            new.node.path().key("addresses"),
            message,
            "Make a new pool for these addresses.",
        );
    }
    let is_core = new.get(&etcd::ENABLE) || new.get(&apiserver::ENABLE);
    let is_upgraded = [&general::KUBERNETES_VERSION, &etcd::VERSION]
        .iter()
        .any(|it| old.cluster.get(it) != new.cluster.get(it));
    if is_core && is_upgraded && old.node.addresses != new.node.addresses {
        let message = format!("`{name}` would move while the cluster is upgraded");
        report.error(
            Code::Immutable,
            new.node.path().key("address"),
            message,
            "Make one change after the other.",
        );
    }
    if new.get(&etcd::ENABLE)
        && !old.get(&etcd::ENABLE)
        && old.get(&apiserver::ENABLE)
        && old.client_version() != new.client_version()
    {
        let message = format!("`{name}` would join etcd while its API server is upgraded");
        report.error(
            Code::EtcdQuorum,
            new.node.path().key("roles"),
            message,
            "Make one change after the other.",
        );
    } else if old.get(&etcd::ENABLE) && !new.get(&etcd::ENABLE) && !etcd::is_external(new.cluster) {
        report.error(
            Code::EtcdQuorum,
            new.node.path().key("roles"),
            format!("`{name}` would stop running etcd while it is still a member"),
            again,
        );
    }
}

/// Settings that the kubelet's records of running pods depend on.
fn same_pods(old: Host, new: Host, report: &mut Report) {
    if !old.get(&kubelet::ENABLE) || !new.get(&kubelet::ENABLE) {
        return;
    }
    for (field, file) in [
        ("cpuManagerPolicy", "cpu_manager_state"),
        ("memoryManagerPolicy", "memory_manager_state"),
    ] {
        let is_static = |host: Host| {
            let policy = value::flag_text(&host.get(&kubelet::EXTRA_CONFIG)[field]);
            policy.eq_ignore_ascii_case("static")
        };
        if is_static(old) != is_static(new) {
            let message =
                format!("the kubelet exits when `{field}` differs from the one in its records");
            let file = format!("{}/{file}", new.get(&kubelet::ROOT_DIR));
            report.error(Code::Immutable, new.entry_path(&kubelet::EXTRA_CONFIG, field), message, format!("Drain the node, stop its kubelet, delete {file}, then render with `--force` and install."));
        }
    }
}

fn membership(old: &Cluster, new: &Cluster, report: &mut Report) {
    if etcd::is_external(old) != etcd::is_external(new) {
        return report.error(
            Code::Immutable,
            new.path(&etcd::SERVERS),
            "the cluster's data is in the etcd that it has now",
            "Restore a snapshot into the other etcd, then render with `--force`.",
        );
    }
    // The steps take the others out one by one, and each host holds the bundle against the members that etcd has.
    let members = old.etcd_members();
    let moved = |member: &Host| {
        new.host(&member.node.name)
            .filter(|it| it.get(&etcd::ENABLE) && etcd::peer_url(*it) != etcd::peer_url(*member))
    };
    if let Some(second) = members.iter().filter_map(moved).nth(1) {
        let help = "Move one in each change. To move a whole cluster, use `kubeloom backup` and `restore`.";
        report.error(
            Code::EtcdQuorum,
            second.node.path().key("address"),
            "several members of etcd would move at once, and lose each other",
            help,
        );
    }
    let stays = |member: &Host| new.host(&member.node.name).is_some();
    if !members.is_empty() && !members.iter().any(stays) {
        let message = "none of etcd's members would stay, and so none of its data";
        report.error(
            Code::EtcdQuorum,
            shared::path::Path::of("nodes"),
            message,
            "Add the new members in one change, and remove the old ones in the next.",
        );
    }
}
