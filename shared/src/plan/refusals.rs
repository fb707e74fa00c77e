//! Changes that are sound for a new cluster, and would break a running one.

use super::versions;
use crate::{
    Analysis,
    cluster::{Cluster, Host, Settings, options as general},
    components::{apiserver, containerd, dns, etcd, kubelet},
    diagnostic::{Code, Diagnostic, Report},
    option::Spec,
    text, value,
};
use std::collections::BTreeMap;

/// Why `new`, the analysis of `text`, cannot follow `old` on a running cluster.
pub fn refusals(old: &Cluster, new: &Analysis, text: &str) -> Vec<Diagnostic> {
    let (Some(cluster), Some(root)) = (new.accepted(), &new.root) else {
        return Vec::new();
    };
    let mut report = Report::default();
    fixed_options(old, cluster, &mut report);
    allocator(old, cluster, root, &mut report);
    versions::of_cluster(old, cluster, &mut report);
    let old_hosts: BTreeMap<&String, Host> =
        old.hosts().map(|host| (&host.node.name, host)).collect();
    for host in cluster.hosts() {
        if let Some(before) = old_hosts.get(&host.node.name) {
            same_node(*before, host, &mut report);
            same_pods(*before, host, &mut report);
            versions::of_host(*before, host, &mut report);
        }
    }
    membership(old, cluster, &mut report);
    report.finish(text, root, &cluster.get(&general::IGNORED_WARNINGS))
}

fn fixed_options(old: &Cluster, new: &Cluster, report: &mut Report) {
    const NEW_CLUSTER: &str = "Keep it, or build a new cluster and move the workloads over.";
    let fixed: [(&Spec, &str, &str); 10] = [
        (
            &general::CLUSTER_CIDR.spec,
            "nodes and pods already hold addresses of the old range",
            NEW_CLUSTER,
        ),
        (
            &general::SERVICE_CIDR.spec,
            "Services already hold addresses of the old range",
            NEW_CLUSTER,
        ),
        (
            &general::NODE_CIDR_MASK_SIZE.spec,
            "nodes already hold subnets of the old size",
            NEW_CLUSTER,
        ),
        (
            &general::NODE_CIDR_MASK_SIZE_IPV6.spec,
            "nodes already hold subnets of the old size",
            NEW_CLUSTER,
        ),
        (
            &general::POD_NETWORK.spec,
            "running pods would lose their network",
            NEW_CLUSTER,
        ),
        (
            &dns::CLUSTER_IP.spec,
            "a Service keeps its address, and running pods have the old one",
            NEW_CLUSTER,
        ),
        (
            &dns::DOMAIN.spec,
            "running pods search the old domain",
            NEW_CLUSTER,
        ),
        (
            &general::SECRETS_PATH.spec,
            "the hosts' CA and encryption keys are in the old folder",
            "Keep it.",
        ),
        (
            &apiserver::SERVICE_ACCOUNT_ISSUER.spec,
            "every service account's token would end at once",
            "Keep it. Or give `--service-account-issuer` twice in `apiserver.extraOpts`, the new one first, and list that flag in `checks.force`.",
        ),
        (
            &apiserver::ENCRYPTION_CONFIG_FILE.spec,
            "stored Secrets are encrypted with the old key",
            "If the new file still holds the old key, render with `--force`.",
        ),
    ];
    let is_service_range_same = old.get(&general::SERVICE_CIDR) == new.get(&general::SERVICE_CIDR);
    for (spec, harm, help) in fixed {
        let (before, after) = (old.value(spec), new.value(spec));
        if before != after && (spec.key != dns::CLUSTER_IP.spec.key || is_service_range_same) {
            let message = format!(
                "`{}` cannot change from {} to {}: {harm}",
                spec.key,
                value::flag_text(&before),
                value::flag_text(&after)
            );
            report.add(
                Diagnostic::error(Code::Immutable, message)
                    .at(new.path_of(spec, None))
                    .help(help),
            );
        }
    }
}

fn allocator(old: &Cluster, new: &Cluster, root: &text::Node, report: &mut Report) {
    if new.assigns_subnets()
        && !old.assigns_subnets()
        && old.get(&general::POD_NETWORK) == new.get(&general::POD_NETWORK)
    {
        let mut paths = new.nodes.iter().map(|node| node.path().key("podNet"));
        let written = paths.find(|path| root.at(path).is_some());
        report.add(
            Diagnostic::error(Code::SubnetMoved, "Kubernetes has handed out the running nodes' subnets, and kubeloom would assign others")
                .at(written.unwrap_or_default())
                .help("Remove `podNet`. Or give every node the `podCIDR` that it has now, and render with `--force`."),
        );
    }
}

fn same_node(old: Host, new: Host, report: &mut Report) {
    let name = &new.node.name;
    let again = "Remove the node in one change, and add it again in the next.";
    let mut refuse = |code, path, message: String| {
        report.add(Diagnostic::error(code, message).at(path).help(again))
    };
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
        refuse(Code::SubnetMoved, new.node.path().key("podNet"), message);
    }
    if old.get(&kubelet::ENABLE) && old.node_name() != new.node_name() {
        refuse(
            Code::Immutable,
            new.path(&kubelet::HOSTNAME),
            format!("`{name}` is registered as `{}`", old.node_name()),
        );
    }
    if old.get(&etcd::ENABLE) && new.get(&etcd::ENABLE) {
        if etcd::peer_url(old) != etcd::peer_url(new) {
            let path = if old.address() == new.address() {
                new.path(&etcd::PEER_PORT)
            } else {
                new.node.path().key("address")
            };
            refuse(
                Code::Immutable,
                path,
                format!("etcd knows its member `{name}` as {}", etcd::peer_url(old)),
            );
        }
        if old.get(&etcd::DATA_DIR) != new.get(&etcd::DATA_DIR) {
            refuse(
                Code::Immutable,
                new.path(&etcd::DATA_DIR),
                format!("`{name}` has etcd's data in {}", old.get(&etcd::DATA_DIR)),
            );
        }
    } else if old.get(&etcd::ENABLE) && !etcd::is_external(new.cluster) {
        refuse(
            Code::EtcdQuorum,
            new.node.path().key("roles"),
            format!("`{name}` would stop running etcd while it is still a member"),
        );
    }
}

/// Settings that running pods, or the kubelet's records of them, depend on.
fn same_pods(old: Host, new: Host, report: &mut Report) {
    if !old.get(&kubelet::ENABLE) || !new.get(&kubelet::ENABLE) {
        return;
    }
    for option in [
        &kubelet::ROOT_DIR,
        &kubelet::CGROUP_DRIVER,
        &kubelet::RUNTIME_ENDPOINT,
        &containerd::ROOT,
    ] {
        if old.get(option) != new.get(option) {
            let message = format!(
                "running pods would be orphaned by a change of `{}`",
                option.spec.key
            );
            let problem = Diagnostic::error(Code::Immutable, message).at(new.path(option));
            report.add(
                problem.help("Drain the node, render with `--force`, install, and reboot it."),
            );
        }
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
            report.add(
                Diagnostic::error(Code::Immutable, message)
                    .at(new.entry_path(&kubelet::EXTRA_CONFIG, field))
                    .help(format!("Drain the node, stop its kubelet, delete {file}, then render with `--force` and install.")),
            );
        }
    }
}

fn membership(old: &Cluster, new: &Cluster, report: &mut Report) {
    if etcd::is_external(old) != etcd::is_external(new) {
        let problem = Diagnostic::error(
            Code::Immutable,
            "the cluster's data is in the etcd that it has now",
        );
        return report.add(
            problem
                .at(new.path(&etcd::SERVERS))
                .help("Restore a snapshot into the other etcd, then render with `--force`."),
        );
    }
    // The steps take the others out one by one, and each host holds the bundle against the members that etcd has.
    let members = old.etcd_members();
    let stays = |member: &Host| new.host(&member.node.name).is_some();
    if !members.is_empty() && !members.iter().any(stays) {
        let message = "none of etcd's members would stay, and so none of its data";
        report.add(
            Diagnostic::error(Code::EtcdQuorum, message)
                .at(crate::path::Path::of("nodes"))
                .help("Add the new members in one change, and remove the old ones in the next."),
        );
    }
}
