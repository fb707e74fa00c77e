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
mod secrets;
mod size;
mod versions;

pub use folders::is_system_folder;

use crate::{
    cluster::{Cluster, Host, Settings},
    components::{
        HostExt, apiserver,
        general::IGNORED_WARNINGS,
        {self},
    },
    diagnostic::{Code, Diagnostic, nearest, quoted},
    report::Report,
};
use std::collections::BTreeMap;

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
    cluster.hosts_and_pools().filter(move |host| {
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
