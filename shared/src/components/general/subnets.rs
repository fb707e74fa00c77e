//! The pod subnets that kubeloom hands out.

use super::{CLUSTER_CIDR, ClusterExt, POD_NETWORK};
use crate::{
    cluster::{Cluster, Settings},
    components::kubelet,
    network::{Taken, is_ipv6},
};
use ipnet::IpNet;
use std::collections::BTreeMap;

/// By node name.
pub type Subnets = BTreeMap<String, Vec<IpNet>>;

pub fn of(cluster: &Cluster) -> Subnets {
    let with_subnets = cluster
        .nodes
        .iter()
        .filter(|node| !node.pod_nets.is_empty());
    with_subnets
        .map(|node| (node.name.clone(), node.pod_nets.clone()))
        .collect()
}

/// Gives each node without a `podNet` the subnet that it had `before`, or else the first free one.
/// A node for which none is left goes without, and the checks say so.
pub(crate) fn assign(cluster: &mut Cluster, before: &Subnets) {
    cluster.assigns_subnets = cluster.get(&POD_NETWORK) == "routes"
        || !before.is_empty()
        || cluster.nodes.iter().any(|node| !node.pod_nets.is_empty());
    if !cluster.assigns_subnets {
        return;
    }
    let has_pods: Vec<bool> = cluster
        .hosts()
        .map(|host| host.get(&kubelet::ENABLE))
        .collect();
    let mut ranges = cluster.get(&CLUSTER_CIDR);
    ranges.truncate(2);
    for range in &ranges {
        let mask = cluster.node_mask(range);
        let of_family = |nets: &[IpNet]| {
            nets.iter()
                .copied()
                .find(|net| is_ipv6(net) == is_ipv6(range))
        };
        let mut taken = Taken::default();
        for net in cluster
            .nodes
            .iter()
            .filter_map(|node| of_family(&node.pod_nets))
        {
            taken.claim(net);
        }
        let wanting = cluster.nodes.iter_mut().zip(&has_pods);
        let mut unserved = Vec::new();
        for (node, _) in
            wanting.filter(|(node, has_pods)| **has_pods && of_family(&node.pod_nets).is_none())
        {
            match before.get(&node.name).and_then(|nets| of_family(nets)) {
                Some(net) if range.contains(&net) && taken.claim(net) => node.pod_nets.push(net),
                _ => unserved.push(node),
            }
        }
        // A removed node may still be running, so its subnet is not passed on at once.
        for net in before.values().filter_map(|nets| of_family(nets)) {
            taken.claim(net);
        }
        let candidates = range.subnets(mask).into_iter().flatten().take(1 << 17);
        for (node, net) in unserved
            .into_iter()
            .zip(candidates.filter(|net| taken.claim(*net)))
        {
            node.pod_nets.push(net);
        }
    }
    let is_ipv6_first = ranges.first().is_some_and(is_ipv6);
    for node in &mut cluster.nodes {
        node.pod_nets
            .sort_by_key(|net| is_ipv6(net) != is_ipv6_first);
    }
}
