//! Address arithmetic: families, the addresses that follow from the ranges, and nodes' pod subnets.

use super::{
    Cluster, Settings,
    options::{
        CLUSTER_CIDR, NODE_CIDR_MASK_SIZE, NODE_CIDR_MASK_SIZE_IPV6, POD_NETWORK, SERVICE_CIDR,
    },
};
use crate::{
    components::kubelet,
    option::{Opt, Typed},
    order,
};
use ipnet::IpNet;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
};

/// An IPv6-only host still has this one, while a host with IPv6 turned off has no `::1`.
pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// The pod subnets that nodes already have, by node name.
pub type Subnets = BTreeMap<String, Vec<IpNet>>;

pub fn is_ipv6(net: &IpNet) -> bool {
    net.addr().is_ipv6()
}

pub fn family_name(is_ipv6: bool) -> &'static str {
    if is_ipv6 { "IPv6" } else { "IPv4" }
}

pub fn overlap(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

/// Whether it would be the network's own address in a /24, or its broadcast address.
pub fn is_at_edge(address: IpAddr) -> bool {
    matches!(address, IpAddr::V4(address) if [0, 255].contains(&address.octets()[3]))
}

pub fn host_bits(net: &IpNet) -> u8 {
    net.max_prefix_len() - net.prefix_len()
}

/// The address `offset` places after the start of a range, if it lies within.
pub fn nth(net: &IpNet, offset: u128) -> Option<IpAddr> {
    let address: IpAddr = match net.network() {
        IpAddr::V4(start) => {
            Ipv4Addr::from(u32::from(start).checked_add(offset.try_into().ok()?)?).into()
        }
        IpAddr::V6(start) => Ipv6Addr::from(u128::from(start).checked_add(offset)?).into(),
    };
    net.contains(&address).then_some(address)
}

/// A range left unset has the families of the `other` range. With neither set it is IPv4,
/// unless the first node has only an IPv6 address.
pub(super) fn default_ranges(
    cluster: &Cluster,
    other: &Opt<Vec<IpNet>>,
    ipv4: &str,
    ipv6: &str,
) -> Value {
    let of_family = |is_ipv6| if is_ipv6 { ipv6 } else { ipv4 };
    if let Some(ranges) = cluster.layer.get(&other.spec) {
        let ranges = Vec::<IpNet>::from_value(ranges.clone());
        let mut defaults: Vec<&str> = ranges
            .iter()
            .take(2)
            .map(|range| of_family(is_ipv6(range)))
            .collect();
        defaults.dedup();
        if !defaults.is_empty() {
            return defaults.into();
        }
    }
    let first = cluster.nodes.iter().find(|node| !node.addresses.is_empty());
    vec![of_family(first.is_some_and(|node| {
        node.addresses.iter().all(IpAddr::is_ipv6)
    }))]
    .into()
}

impl Cluster {
    pub fn is_ipv6_first(&self) -> bool {
        self.get(&SERVICE_CIDR).first().is_some_and(is_ipv6)
    }

    pub fn has_ipv6(&self) -> bool {
        self.get(&CLUSTER_CIDR).iter().any(is_ipv6)
    }

    /// The address that stands for all of a host's.
    pub fn any_address(&self) -> IpAddr {
        if self.is_ipv6_first() {
            Ipv6Addr::UNSPECIFIED.into()
        } else {
            Ipv4Addr::UNSPECIFIED.into()
        }
    }

    /// The addresses of the `kubernetes` Service.
    pub fn api_service_addresses(&self) -> Vec<IpAddr> {
        self.get(&SERVICE_CIDR)
            .iter()
            .filter_map(|range| nth(range, 1))
            .collect()
    }

    pub fn node_mask(&self, range: &IpNet) -> u8 {
        self.get(mask_option(range))
    }

    /// Whether kubeloom assigns the pod subnets, in place of Kubernetes.
    pub fn assigns_subnets(&self) -> bool {
        self.assigns_subnets
    }

    pub fn subnets(&self) -> Subnets {
        let with_subnets = self.nodes.iter().filter(|node| !node.pod_nets.is_empty());
        order::filled(with_subnets.map(|node| (node.name.clone(), node.pod_nets.clone())))
    }

    /// A few networks that hold every node, and that stay the same as nodes are added.
    pub fn host_networks(&self) -> &[IpNet] {
        self.host_networks.get_or_init(|| {
            let addresses = self.nodes.iter().flat_map(|node| &node.addresses);
            let mut networks = addresses
                .filter_map(|address| surrounding_network(*address))
                .collect();
            order::sort_unique(&mut networks);
            networks
        })
    }

    /// Gives each node without a `podNet` the subnet that it had `before`, or else the first free one.
    /// A node for which none is left goes without, and the checks say so.
    pub(crate) fn assign_subnets(&mut self, before: &Subnets) {
        self.assigns_subnets = self.get(&POD_NETWORK) == "routes"
            || !before.is_empty()
            || self.nodes.iter().any(|node| !node.pod_nets.is_empty());
        if !self.assigns_subnets {
            return;
        }
        let has_pods: Vec<bool> = self
            .hosts()
            .map(|host| host.get(&kubelet::ENABLE))
            .collect();
        let mut ranges = self.get(&CLUSTER_CIDR);
        ranges.truncate(2);
        for range in &ranges {
            let mask = self.node_mask(range);
            let of_family = |nets: &[IpNet]| {
                nets.iter()
                    .copied()
                    .find(|net| is_ipv6(net) == is_ipv6(range))
            };
            let mut taken = Taken::default();
            for net in self
                .nodes
                .iter()
                .filter_map(|node| of_family(&node.pod_nets))
            {
                taken.claim(net);
            }
            let wanting = self.nodes.iter_mut().zip(&has_pods);
            let mut unserved = Vec::new();
            for (node, _) in
                wanting.filter(|(node, has_pods)| **has_pods && of_family(&node.pod_nets).is_none())
            {
                match before.get(&node.name).and_then(|nets| of_family(nets)) {
                    Some(net) if range.contains(&net) && taken.claim(net) => {
                        node.pod_nets.push(net)
                    }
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
        for node in &mut self.nodes {
            order::sort_by_key(&mut node.pod_nets, |net| is_ipv6(net) != is_ipv6_first);
        }
    }
}

pub fn mask_option(range: &IpNet) -> &'static Opt<u8> {
    if is_ipv6(range) {
        &NODE_CIDR_MASK_SIZE_IPV6
    } else {
        &NODE_CIDR_MASK_SIZE
    }
}

fn surrounding_network(address: IpAddr) -> Option<IpNet> {
    let length = match address {
        IpAddr::V4(v4) => match v4.octets() {
            [10, ..] => 8,
            [100, 64..=127, ..] => 10,
            [172, 16..=31, ..] => 12,
            [192, 168, ..] => 16,
            _ => 24,
        },
        IpAddr::V6(_) => 48,
    };
    IpNet::new(address, length).ok().map(|net| net.trunc())
}

/// Subnets that do not overlap, by their first address.
#[derive(Default)]
pub struct Taken(BTreeMap<IpAddr, IpNet>);

impl Taken {
    /// The claimed subnet that overlaps this one, if any.
    pub fn holder(&self, net: &IpNet) -> Option<IpNet> {
        let (_, nearest) = self.0.range(..=net.broadcast()).next_back()?;
        overlap(nearest, net).then_some(*nearest)
    }

    pub fn claim(&mut self, net: IpNet) -> bool {
        let is_free = self.holder(&net).is_none();
        if is_free {
            self.0.insert(net.network(), net);
        }
        is_free
    }
}
