//! MetalLB: Services of the type LoadBalancer get addresses of the LAN, which one node at a time answers for.

use super::{keepalived, kubelet, prelude::*, proxy};
use crate::{network::Span, path::Path};

pub static COMPONENT: Component = Component {
    title: "Load balancer",
    options: OPTIONS,
    runs_on: |host| host.get(&ENABLE) && host.get(&kubelet::ENABLE),
    ports: |_| {
        let port = Port::of_pod(7946, &ENABLE, "the load balancer's election of a node");
        vec![port.clone(), port.over(Protocol::Udp)]
    },
    check_cluster,
    check_host,
    charts,
    ..Component::EMPTY
};

const NAME: &str = "metallb";
const NAMESPACE: &str = "metallb-system";

options! {
    /// Whether Services of the type LoadBalancer get an address.
    ENABLE: bool = ("addons.loadBalancer.enable", Kind::Bool).default("false").cluster_wide().basic();
    /// Free addresses of the nodes' network, which no DHCP server hands out, as `192.168.1.200-192.168.1.220`.
    ADDRESSES: Vec<Span> = ("addons.loadBalancer.addresses", Kind::List(&Kind::Text(Format::Span))).cluster_wide().sensitive().basic();
    /// The version of the chart `metallb`.
    VERSION: Version = ("addons.loadBalancer.version", Kind::VERSION)
        .default(release::DEFAULT_LOAD_BALANCER_CHART).cluster_wide().pinned_if(|cluster| cluster.get(&ENABLE));
}

fn charts(cluster: &Cluster) -> Vec<Chart> {
    if !cluster.get(&ENABLE) {
        return Vec::new();
    }
    let values = json!({
        // That is for BGP.
        "frrk8s": {"enabled": false},
        // The addresses are checked here, and need not wait for its webhook.
        "crds": {"validationFailurePolicy": "Ignore"},
        "controller": {"tolerations": kubelet::on_control_planes_too()},
        "speaker": {"tolerations": [{"operator": "Exists"}]},
    });
    let origin = Origin::registry("oci://quay.io/metallb/chart/metallb", cluster.get(&VERSION));
    let object = |kind: &str, spec: Value| json!({"apiVersion": "metallb.io/v1beta1", "kind": kind, "metadata": {"name": "lan"}, "spec": spec});
    let addresses = cluster.get(&ADDRESSES);
    let addresses = value::texts(
        addresses
            .iter()
            .map(|span| format!("{}-{}", span.first, span.last)),
    );
    let objects = vec![
        object(
            "IPAddressPool",
            json!({"addresses": addresses, "avoidBuggyIPs": true}),
        ),
        object("L2Advertisement", json!({"ipAddressPools": ["lan"]})),
    ];
    vec![
        Chart::new(NAME, NAMESPACE, origin, values),
        Chart {
            after: Some(NAME),
            ..Chart::of_objects("metallb-addresses", NAMESPACE, objects)
        },
    ]
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    let spans = cluster.get(&ADDRESSES);
    match (cluster.get(&ENABLE), spans.is_empty()) {
        (true, true) if cluster.can_read(&ADDRESSES) => report.error(
            Code::MissingValue,
            cluster.path(&ENABLE),
            "the load balancer has no addresses to hand out",
            "Add `addresses: [192.168.1.200-192.168.1.220]`, with free ones of the nodes' network.",
        ),
        (false, false) if !cluster.is_set(&ENABLE) => report.warning(
            Code::IneffectiveOption,
            cluster.path(&ADDRESSES),
            "the load balancer is off, so nothing hands these out",
            "Add `enable: true`.",
        ),
        (true, false) => {
            for (index, span) in spans.iter().enumerate() {
                let path = cluster.path(&ADDRESSES).index(index);
                check_span(cluster, *span, &spans[..index], path, report);
            }
        }
        _ => {}
    }
}

fn check_span(cluster: &Cluster, span: Span, earlier: &[Span], path: Path, report: &mut Report) {
    const CHOOSE: &str = "Choose free addresses of the nodes' network.";
    let is_ipv6 = span.first.is_ipv6();
    let nodes = || {
        cluster
            .nodes
            .iter()
            .flat_map(|node| node.addresses.iter().map(move |address| (*address, node)))
    };
    let is_near =
        |(address, _): (IpAddr, _)| network::usual(address).is_some_and(|net| span.lies_in(&net));
    let api = cluster
        .get(&keepalived::VIRTUAL_ADDRESS)
        .into_iter()
        .chain(cluster.get(&general::APISERVER_ADDRESS).address());
    let mut ranges = [
        (&general::CLUSTER_CIDR, "pod"),
        (&general::SERVICE_CIDR, "service"),
    ]
    .into_iter()
    .flat_map(|(option, title)| {
        cluster
            .get(option)
            .into_iter()
            .map(move |range| (range, title))
    });
    let (code, message) = if let Some(reason) = [span.first, span.last]
        .into_iter()
        .find_map(vet::unusable_because)
    {
        (
            Code::UnusableAddress,
            format!("{span} has {reason} address"),
        )
    } else if let Some((address, node)) = nodes().find(|(address, _)| span.holds(*address)) {
        (
            Code::DuplicateAddress,
            format!("{span} holds {address}, which is `{}`'s", node.name),
        )
    } else if let Some(address) = api.into_iter().find(|address| span.holds(*address)) {
        (
            Code::DuplicateAddress,
            format!("{span} holds {address}, at which the API answers"),
        )
    } else if let Some((range, title)) = ranges.find(|(range, _)| span.overlaps(Span::from(*range)))
    {
        (
            Code::CidrOverlap,
            format!("{span} overlaps the {title} range {range}"),
        )
    } else if let Some(other) = earlier.iter().find(|other| span.overlaps(**other)) {
        (Code::CidrOverlap, format!("{span} overlaps {other}"))
    } else if cluster
        .get(&general::SERVICE_CIDR)
        .iter()
        .all(|range| network::is_ipv6(range) != is_ipv6)
    {
        (
            Code::AddressFamily,
            format!(
                "this cluster's Services have no {} addresses",
                network::family_name(is_ipv6)
            ),
        )
    } else if span.first == span.last && network::is_at_edge(span.first) {
        (
            Code::UnusableAddress,
            format!("{span} is never handed out, since it ends in 0 or 255"),
        )
    } else {
        if cluster.has_sound_nodes() && !nodes().any(is_near) {
            let message =
                format!("{span} is not on any node's network, so the LAN may not reach it");
            let help =
                format!("{CHOOSE} If that is wider, list `doubtful-address` in `checks.ignore`.");
            report.warning(Code::DoubtfulAddress, path, message, help);
        }
        return;
    };
    report.error(code, path, message, CHOOSE);
}

fn check_host(host: Host, report: &mut Report) {
    let is_strict = host.get(&proxy::EXTRA_CONFIG)["ipvs"]["strictARP"] == true;
    if host.get(&proxy::ENABLE) && host.get(&proxy::MODE) == "ipvs" && !is_strict {
        report.error(
            Code::ConflictingOptions,
            host.path(&proxy::MODE),
            "in this mode every node would answer for the load balancer's addresses",
            "Set `proxy.extraConfig: {ipvs: {strictARP: true}}`, or use another mode.",
        );
    }
}
