//! Whether hosts reach the TCP ports that they need of each other. A port that nothing listens on yet refuses, which shows as much.

use crate::{
    fleet::{
        Fleet, {self},
    },
    operator::Problem,
};
use shared::{
    cluster::{Cluster, Host, Settings},
    components::{ClusterExt, HostExt, apiserver, etcd, kubelet},
    diagnostic::Code,
    kind::Url,
};
use std::collections::BTreeMap;

pub const PROBE: &str = "bash common/helpers/probe";
pub const API: &str = "the Kubernetes API";

pub struct Need<'a> {
    pub from: Host<'a>,
    pub to: Host<'a>,
    pub purpose: &'static str,
    url: Url,
}

/// Two control planes stand for all towards the kubelets, so that the work grows only with the hosts.
fn needs<'a>(from: Host<'a>, asks_kubelets: bool) -> Vec<Need<'a>> {
    let (cluster, mut needs) = (from.cluster, Vec::new());
    let mut add = |to: Host<'a>, purpose, url| {
        needs.push(Need {
            from,
            to,
            purpose,
            url,
        })
    };
    let (is_server, is_member) = (from.get(&apiserver::ENABLE), from.get(&etcd::ENABLE));
    for to in cluster
        .apiservers()
        .into_iter()
        .filter(|_| is_server || from.get(&kubelet::ENABLE))
    {
        add(to, API, apiserver::url(to));
    }
    for to in cluster
        .etcd_members()
        .into_iter()
        .filter(|_| is_server || is_member)
    {
        add(
            to,
            "etcd's clients",
            Url::https(to.address(), to.get(&etcd::CLIENT_PORT)),
        );
        if is_member {
            add(to, "etcd's other members", etcd::peer_url(to));
        }
    }
    if asks_kubelets {
        for to in cluster.hosts().filter(|to| to.get(&kubelet::ENABLE)) {
            add(
                to,
                "the kubelet's logs, exec and metrics",
                Url::https(to.address(), to.get(&kubelet::PORT)),
            );
        }
    }
    needs
}

pub fn closed(
    fleet: &Fleet,
    cluster: &Cluster,
    is_wanted: impl Fn(&Need) -> bool + Sync,
) -> Vec<Problem> {
    const AT_ONCE: usize = 64;
    let hosts = Vec::from_iter(cluster.hosts().filter(|host| fleet.has(&host.node.name)));
    let names = Vec::from_iter(hosts.iter().map(|host| &host.node.name));
    let servers = Vec::from_iter(
        hosts
            .iter()
            .filter(|host| host.get(&apiserver::ENABLE))
            .take(2)
            .map(|host| &host.node.name),
    );
    let found = fleet.each(&hosts, |host| {
        let name = &host.node.name;
        let mut needs = needs(host, servers.contains(&name));
        needs.retain(|need| {
            need.to.node.name != *name && names.contains(&&need.to.node.name) && is_wanted(need)
        });
        let probe = |needs: &[Need]| {
            fleet
                .run(
                    name,
                    &fleet::command(
                        &format!("{PROBE} ports"),
                        needs.iter().map(|need| need.url.authority()),
                    ),
                )
                .lines
        };
        let closed = Vec::from_iter(needs.chunks(AT_ONCE).flat_map(probe));
        needs.retain(|need| closed.contains(&need.url.authority()));
        Vec::from_iter(needs.into_iter().map(|need| {
            (
                need.to.node.name.clone(),
                need.url.authority(),
                need.purpose,
            )
        }))
    });
    let mut by_port: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (from, ports) in found {
        ports
            .into_iter()
            .for_each(|port| by_port.entry(port).or_default().push(from.clone()));
    }
    let problem = |((to, place, purpose), from): ((String, String, &str), Vec<String>)| {
        let message = format!("{place}, for {purpose}, is closed to {}", from.join(", "));
        let help = format!(
            "Open it in the firewall of {to}, or of the network. `kubeloom apply --firewall KIND` opens a host's own."
        );
        Problem {
            from,
            ..Problem::on(&to, Code::PortClosed, message, help)
        }
    };
    by_port.into_iter().map(problem).collect()
}
