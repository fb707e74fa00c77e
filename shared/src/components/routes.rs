//! `podNetwork: routes`: a bridge on each node, and a static route to every other node's subnet.

use super::{apiserver, kubelet, prelude::*, system};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "Pod routes",
    runs_on: |host| {
        is_used(host.cluster) && (host.get(&kubelet::ENABLE) || host.get(&apiserver::ENABLE))
    },
    build,
    tables,
    ..Component::EMPTY
};

const NAME: &str = "kube-pod-routes";
const TABLE: &str = "common/routes.tsv";

fn is_used(cluster: &Cluster) -> bool {
    cluster.get(&general::POD_NETWORK) == "routes"
}

pub(super) fn bridge_plugin(host: Host) -> Value {
    let ranges: Value = host
        .node
        .pod_nets
        .iter()
        .map(|net| json!([{"subnet": net.to_string()}]))
        .collect();
    json!({
        "type": "bridge",
        "bridge": "cni0",
        "isDefaultGateway": true,
        "hairpinMode": true,
        "ipam": {"type": "host-local", "ranges": ranges},
    })
}

/// The bridge plugin's own masquerading would also hide a pod's address from pods on other nodes.
fn masquerading(host: Host) -> String {
    let rule = |range| {
        let family = if network::is_ipv6(range) { "ip6" } else { "ip" };
        format!("    {family} saddr {range} {family} daddr != {range} masquerade\n")
    };
    let rules: String = host.get(&general::CLUSTER_CIDR).iter().map(rule).collect();
    format!(
        "table inet kubeloom-pods
delete table inet kubeloom-pods
table inet kubeloom-pods {{
  chain postrouting {{
    type nat hook postrouting priority srcnat + 1;
{rules}  }}
}}
"
    )
}

fn build(host: Host, out: &mut Artifacts) {
    let name = format!("{NAME}.service");
    let (table, rules) = (
        format!("{CONFIG_DIR}/routes.tsv"),
        format!("{CONFIG_DIR}/masquerade.nft"),
    );
    out.programs.insert(Program::NFT);
    out.common_file(&table, TABLE).restarts.insert(name.clone());
    out.file(&rules, Body::Text(masquerading(host)))
        .restarts
        .insert(name.clone());
    system::leave_interfaces_alone(out, &["cni0"]);
    // systemd-networkd would otherwise remove the routes whenever it restarts.
    out.file(
        "/etc/systemd/networkd.conf.d/kubernetes.conf",
        Body::Text("[Network]\nManageForeignRoutes=no\n".to_owned()),
    );

    let set_routes = command("", [&out.helper("pod-routes"), &host.node.name, &table]);
    let mut unit = Unit::new(name, "Routes to other nodes' pods");
    unit.set(Section::Unit, "Wants", "network-online.target")
        .set(
            Section::Unit,
            "After",
            "network-online.target nftables.service",
        )
        .set(Section::Unit, "StartLimitIntervalSec", "0")
        .set(Section::Service, "Type", "oneshot")
        .set(Section::Service, "RemainAfterExit", "yes")
        .add(Section::Service, "ExecStart", set_routes)
        .add(
            Section::Service,
            "ExecStart",
            command("", ["/usr/sbin/nft", "-f", &rules]),
        )
        .set(Section::Service, "Restart", "on-failure")
        .set(Section::Service, "RestartSec", "2")
        .set(Section::Service, "Slice", "kubernetes.slice");
    out.enabled_unit(unit);
}

fn tables(cluster: &Cluster) -> Vec<CommonFile> {
    if !is_used(cluster) {
        return Vec::new();
    }
    let mut rows = Vec::new();
    for node in &cluster.nodes {
        for net in &node.pod_nets {
            let via = node
                .addresses
                .iter()
                .find(|address| address.is_ipv6() == network::is_ipv6(net));
            rows.extend(via.map(|via| vec![node.name.clone(), net.to_string(), via.to_string()]));
        }
    }
    rows.sort();
    rows.dedup();
    vec![CommonFile::new(TABLE, Body::Table(rows))]
}
