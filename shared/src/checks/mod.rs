//! The checks that span components. Each component has its own beside its options.

mod checksums;
mod effect;
mod end_of_life;
mod folders;
mod groups;
mod listeners;
mod nodes;
mod programs;
mod ranges;
pub(crate) mod secrets;
mod size;
mod versions;

pub use folders::is_system_folder;

use crate::{
    cluster::{Cluster, Host, Settings, options::IGNORED_WARNINGS},
    components::{self, apiserver},
    diagnostic::{Code, Diagnostic, Report, nearest, quoted},
    path::Path,
};
use serde_json::Value;
use std::{collections::BTreeMap, net::IpAddr};

pub(crate) fn run(cluster: &Cluster, today: &str, report: &mut Report) {
    if !size::check(cluster, report) {
        return;
    }
    ignored_codes(cluster, report);
    nodes::check(cluster, report);
    ranges::check(cluster, report);
    secrets::check(cluster, report);
    effect::check(cluster, report);
    versions::check_cluster(cluster, report);
    end_of_life::check_cluster(cluster, today, report);
    for component in components::ALL {
        (component.check_cluster)(cluster, report);
    }
    programs::check(cluster, report);
    for host in representatives(cluster) {
        groups::check(host, report);
        folders::check(host, report);
        versions::check_host(host, report);
        end_of_life::check_host(host, today, report);
        checksums::check(host, report);
        listeners::check(host, report);
        for component in host.components() {
            (component.check_host)(host, report);
        }
    }
}

/// Hosts with the same roles, groups and settings have the same problems, so two stand for them all.
/// The second shows up a setting that fits only one host, such as an address.
fn representatives(cluster: &Cluster) -> impl Iterator<Item = Host<'_>> {
    let mut seen = BTreeMap::new();
    cluster.hosts().filter(move |host| {
        let node = host.node;
        let subnet_sizes: Vec<u8> = node.pod_nets.iter().map(ipnet::IpNet::prefix_len).collect();
        let count = seen
            .entry((&node.roles, &node.groups, subnet_sizes))
            .or_insert(0);
        *count += usize::from(node.is_sound && node.layer.is_empty());
        node.is_sound && (*count <= 2 || !node.layer.is_empty() || host.get(&apiserver::ENABLE))
    })
}

fn ignored_codes(cluster: &Cluster, report: &mut Report) {
    let names = || Code::ALL.iter().map(|code| code.as_str());
    for (index, name) in cluster.get(&IGNORED_WARNINGS).iter().enumerate() {
        if names().all(|known| known != name) {
            let problem = Diagnostic::warning(
                Code::IneffectiveOption,
                format!("there is no code {}", quoted(name)),
            )
            .at(cluster.path(&IGNORED_WARNINGS).index(index));
            report.add(match nearest(name, names()) {
                Some(meant) => problem
                    .help(format!("Did you mean `{meant}`?"))
                    .fix_with(meant),
                None => problem.help("Each warning shows its code."),
            });
        }
    }
}

pub fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// What keeps other hosts from reaching an address, if anything.
fn unusable_because(address: IpAddr) -> Option<&'static str> {
    let reasons = [
        (address.is_loopback(), "a loopback"),
        (address.is_unspecified(), "the unspecified"),
        (is_link_local(address), "a link-local"),
        (address.is_multicast(), "a multicast"),
        (address == std::net::Ipv4Addr::BROADCAST, "the broadcast"),
    ];
    reasons
        .into_iter()
        .find_map(|(holds, reason)| holds.then_some(reason))
}

pub fn usable_address(address: IpAddr, path: &Path, report: &mut Report) {
    if let Some(reason) = unusable_because(address) {
        let problem = Diagnostic::error(
            Code::UnusableAddress,
            format!("{address} is {reason} address, which other hosts and pods cannot reach"),
        );
        report.add(
            problem
                .at(path.clone())
                .help("Give the host's address on the network that the nodes share."),
        );
    }
}

/// Whether a list holds one address or range, or one of each family. It reports the list otherwise.
pub fn one_of_each_family(
    are_ipv6: impl Iterator<Item = bool>,
    path: &Path,
    report: &mut Report,
) -> bool {
    let are_ipv6: Vec<bool> = are_ipv6.take(3).collect();
    let is_valid = matches!(are_ipv6[..], [_] | [true, false] | [false, true]);
    if !is_valid {
        let problem = Diagnostic::error(
            Code::AddressFamily,
            "this takes one value, or one IPv4 and one IPv6 value",
        );
        report.add(
            problem
                .at(path.clone())
                .help("Keep at most one of each family."),
        );
    }
    is_valid
}

/// Checks what every Kubernetes object needs. The API server judges the rest.
pub fn manifest(object: &Value, path: &Path, report: &mut Report) {
    let fields = [
        ("apiVersion", &object["apiVersion"]),
        ("kind", &object["kind"]),
        ("metadata.name", &object["metadata"]["name"]),
    ];
    for (name, _) in fields
        .iter()
        .filter(|(_, value)| value.as_str().is_none_or(str::is_empty))
    {
        let problem = Diagnostic::error(
            Code::InvalidManifest,
            format!("this object has no `{name}`"),
        );
        report.add(
            problem
                .at(path.clone())
                .help("Every object needs `apiVersion`, `kind` and `metadata.name`, as text."),
        );
    }
}
