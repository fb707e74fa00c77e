//! Kubespray's ranges, which take one variable for each family, and switches that say which families count.

use super::variables::Scope;
use crate::{
    draft::{Draft, Target},
    tree,
};
use shared::text::{Kind, Node};

/// An option, and for IPv4 and IPv6 its variable with Kubespray's default.
#[rustfmt::skip]
const RANGES: [(&str, [(&str, &str); 2]); 2] = [
    ("clusterCidr", [("kube_pods_subnet", "10.233.64.0/18"), ("kube_pods_subnet_ipv6", "fd85:ee78:d8a6:8607::1:0/112")]),
    ("serviceCidr", [("kube_service_addresses", "10.233.0.0/18"), ("kube_service_addresses_ipv6", "fd85:ee78:d8a6:8607::1000/116")]),
];
const IPV6_PREFIX: (&str, &str) = ("kube_network_node_prefix_ipv6", "120");
const IPV4_SWITCH: &str = "ipv4_stack";
const IPV6_SWITCHES: [&str; 2] = ["enable_dual_stack_networks", "ipv6_stack"];

pub fn variables() -> impl Iterator<Item = &'static str> {
    let ranges = RANGES
        .into_iter()
        .flat_map(|(_, families)| families)
        .map(|(name, _)| name);
    ranges
        .chain([IPV6_PREFIX.0, IPV4_SWITCH])
        .chain(IPV6_SWITCHES)
}

pub fn apply(scope: &Scope, draft: &mut Draft) {
    let switch = IPV6_SWITCHES.into_iter().find(|name| scope.is(name, true));
    let ipv6_at = switch
        .and_then(|name| scope.get(name))
        .map(|switch| switch.span.start);
    let has_ipv4 = !scope.is(IPV4_SWITCH, false) || ipv6_at.is_none();
    for name in IPV6_SWITCHES.into_iter().chain([IPV4_SWITCH]) {
        let is_understood = |value: &Node| {
            tree::boolean(value).is_some_and(|is_on| is_on || name != IPV4_SWITCH || !has_ipv4)
        };
        if let Some(value) = scope.get(name).filter(|value| !is_understood(value)) {
            draft.leave_out(
                value.span.start,
                name,
                "it does not say which families the cluster has",
            );
        }
    }
    // With IPv6 on, kubeloom's defaults would give another kind of cluster, so Kubespray's fill the gaps.
    let value = |(name, default): (&str, &str), is_on: bool, draft: &mut Draft| {
        match (scope.get(name), is_on) {
        (Some(value), true) => Some(value),
        (Some(value), false) => {
            let family = if name.ends_with("_ipv6") { "IPv6" } else { "IPv4" };
            draft.pass_over(value.span.start, name, &format!("{family} is not turned on"));
            None
        }
        (None, _) => ipv6_at.filter(|_| is_on).map(|at| {
            draft.explain(at, format!("`{name}` is {default}: the files leave it unset, so the running cluster has this default of Kubespray"));
            tree::text(default, at)
        }),
    }
    };
    for (option, [ipv4, ipv6]) in RANGES {
        let ranges = [
            value(ipv4, has_ipv4, draft),
            value(ipv6, ipv6_at.is_some(), draft),
        ];
        let ranges = Vec::from_iter(ranges.into_iter().flatten());
        if let Some(at) = ranges.first().map(|first| first.span.start) {
            draft.set(
                Target::Cluster,
                option,
                ipv4.0,
                &tree::node(Kind::List(ranges), at),
            );
        }
    }
    if let Some(prefix) = value(IPV6_PREFIX, ipv6_at.is_some(), draft) {
        draft.set(
            Target::Cluster,
            "nodeCidrMaskSizeIpv6",
            IPV6_PREFIX.0,
            &prefix,
        );
    }
}
