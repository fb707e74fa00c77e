//! The host, pod and service ranges on one axis for each family, with their capacity and overlaps.

use crate::{
    snapshot::{AddressMap, AddressRange},
    words::{count, grouped},
};
use ipnet::IpNet;
use shared::{
    cluster::{Cluster, Settings},
    components::{
        ClusterExt,
        general::{CLUSTER_CIDR, SERVICE_CIDR},
        kubelet, load_balancer,
    },
    network,
};
use std::{collections::BTreeSet, net::IpAddr, ops::RangeInclusive};

/// A stretch that some range covers is drawn this many times as wide as a gap.
const COVERED_WEIGHT: f32 = 5.0;

struct Entry {
    title: &'static str,
    addresses: String,
    capacity: String,
    used: f32,
    extent: RangeInclusive<IpAddr>,
}

pub fn of(cluster: &Cluster) -> Vec<AddressMap> {
    [false, true]
        .into_iter()
        .filter_map(|is_ipv6| map(cluster, is_ipv6))
        .collect()
}

fn map(cluster: &Cluster, is_ipv6: bool) -> Option<AddressMap> {
    let of_family = |ranges: Vec<IpNet>| {
        ranges
            .into_iter()
            .find(|range| network::is_ipv6(range) == is_ipv6)
    };
    let addresses = cluster.nodes.iter().flat_map(|node| &node.addresses);
    let hosts: BTreeSet<IpAddr> = addresses
        .copied()
        .filter(|address| address.is_ipv6() == is_ipv6)
        .collect();
    let entries = [
        host_entry(&hosts),
        of_family(cluster.get(&CLUSTER_CIDR)).map(|range| pod_entry(cluster, range)),
        of_family(cluster.get(&SERVICE_CIDR)).map(service_entry),
    ];
    let mut entries: Vec<Entry> = entries.into_iter().flatten().collect();
    if cluster.get(&load_balancer::ENABLE) {
        let spans = cluster.get(&load_balancer::ADDRESSES).into_iter();
        entries.extend(
            spans
                .filter(|span| span.first.is_ipv6() == is_ipv6)
                .map(balancer_entry),
        );
    }
    for pool in &cluster.pools {
        let spans = pool
            .addresses
            .iter()
            .filter(|span| span.first.is_ipv6() == is_ipv6);
        entries.extend(spans.map(|span| pool_entry(&pool.name, *span)));
    }
    let axis = Axis::new(&entries);
    let range = |entry: &Entry| {
        let clash = |other: &Entry| {
            let shared = *entry.extent.start().max(other.extent.start())
                ..=*entry.extent.end().min(other.extent.end());
            // A range may lie between two hosts, and hold neither.
            let titles = [entry.title, other.title];
            let has_hosts = titles.contains(&"Hosts");
            // A pool's machines are given none of those addresses.
            let is_shared = titles.contains(&"Pool") && (has_hosts || titles.contains(&"Balancer"));
            let is_real =
                !shared.is_empty() && (!has_hosts || hosts.range(shared.clone()).next().is_some());
            (other.title != entry.title && is_real && !is_shared)
                .then(|| (other.title.to_owned(), axis.stretch(&shared)))
        };
        AddressRange {
            title: entry.title.to_owned(),
            addresses: entry.addresses.clone(),
            capacity: entry.capacity.clone(),
            stretch: axis.stretch(&entry.extent),
            used: entry.used.min(1.0),
            clashes: entries.iter().filter_map(clash).collect(),
        }
    };
    Some(AddressMap {
        family: network::family_name(is_ipv6).to_owned(),
        first: axis.marks.first()?.0.0.to_string(),
        last: axis.marks.last()?.0.0.to_string(),
        ranges: entries.iter().map(range).collect(),
    })
}

fn host_entry(hosts: &BTreeSet<IpAddr>) -> Option<Entry> {
    let (first, last) = (*hosts.first()?, *hosts.last()?);
    Some(Entry {
        title: "Hosts",
        addresses: if first == last {
            first.to_string()
        } else {
            format!("{first} to {last}")
        },
        capacity: count(hosts.len() as u128, "host") + ".",
        used: 1.0,
        extent: first..=last,
    })
}

fn size(bits: u8) -> u128 {
    1u128.checked_shl(bits.into()).unwrap_or(u128::MAX)
}

fn pod_entry(cluster: &Cluster, range: IpNet) -> Entry {
    let mask = cluster.node_mask(&range);
    let subnets = mask.checked_sub(range.prefix_len()).map_or(0, size);
    let needed = cluster
        .hosts()
        .filter(|host| host.get(&kubelet::ENABLE))
        .count() as u128;
    let each = count(size(range.max_prefix_len().saturating_sub(mask)), "address");
    Entry {
        title: "Pods",
        addresses: range.to_string(),
        capacity: format!(
            "Room for {}, with {each} each (/{mask}). {} needed.",
            count(subnets, "node"),
            grouped(needed)
        ),
        used: needed as f32 / subnets.max(1) as f32,
        extent: range.network()..=range.broadcast(),
    }
}

fn service_entry(range: IpNet) -> Entry {
    Entry {
        title: "Services",
        addresses: range.to_string(),
        capacity: format!(
            "Room for {}.",
            count(
                size(network::host_bits(&range)).saturating_sub(2),
                "Service"
            )
        ),
        used: 0.0,
        extent: range.network()..=range.broadcast(),
    }
}

fn span_entry(title: &'static str, span: network::Span, capacity: String) -> Entry {
    Entry {
        title,
        addresses: span.to_string(),
        capacity,
        used: 0.0,
        extent: span.first..=span.last,
    }
}

fn balancer_entry(span: network::Span) -> Entry {
    let room = count(span.size(), "Service");
    span_entry(
        "Balancer",
        span,
        format!("Room for {room} that the LAN reaches."),
    )
}

fn pool_entry(name: &str, span: network::Span) -> Entry {
    let room = count(span.size(), "address");
    span_entry("Pool", span, format!("{room} for the machines of {name}."))
}

/// To scale, a /24 beside a /8 would vanish, so only the order of the ranges' ends is kept.
struct Axis {
    /// An address, whether the mark is after it, and the distance from the left.
    marks: Vec<((IpAddr, bool), f32)>,
}

impl Axis {
    fn new(entries: &[Entry]) -> Self {
        let ends = |entry: &Entry| [(*entry.extent.start(), false), (*entry.extent.end(), true)];
        let ordered: BTreeSet<(IpAddr, bool)> = entries.iter().flat_map(ends).collect();
        let mut distance = 0.0;
        let place = |mark: (IpAddr, bool)| {
            let is_covered = entries
                .iter()
                .map(ends)
                .any(|[start, end]| start <= mark && mark < end);
            let here = distance;
            distance += if is_covered { COVERED_WEIGHT } else { 1.0 };
            (mark, here)
        };
        Self {
            marks: ordered.into_iter().map(place).collect(),
        }
    }

    fn stretch(&self, extent: &RangeInclusive<IpAddr>) -> (f32, f32) {
        let length = self.marks.last().map_or(1.0, |(_, distance)| *distance);
        let at = |wanted| {
            self.marks
                .iter()
                .find(|(mark, _)| *mark == wanted)
                .map_or(0.0, |(_, d)| d / length)
        };
        let start = at((*extent.start(), false));
        (start, at((*extent.end(), true)) - start)
    }
}
