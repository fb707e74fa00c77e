//! Each pod tries the next one, in a ring, so that the work grows only with the nodes.

use super::pods::Pod;
use crate::{
    fleet::{
        Fleet, {self},
    },
    operator::Problem,
    parallel::{
        MOST_AT_ONCE, {self},
    },
    ports::PROBE,
};
use shared::{
    cluster::{Cluster, Settings},
    components::{dns, flannel, general::POD_NETWORK, kubelet},
    diagnostic::Code,
    kind::Url,
};
use std::net::IpAddr;

/// Nothing listens there, and a refusal shows that packets pass both ways.
const DISCARD_PORT: u16 = 9;

#[derive(Clone, PartialEq)]
enum Link {
    Sound,
    /// The hosts do not reach each other's pod subnets.
    Cut,
    DroppedBySender,
    DroppedByReceiver,
    /// With the pod's MTU.
    LosesFullPackets(String),
    /// In a network that is not kubeloom's.
    Broken,
}

fn probe(fleet: &Fleet, pod: &Pod, is_inside: bool, arguments: &[&str]) -> Vec<String> {
    let address = pod.address.to_string();
    let inside: &[&str] = if is_inside { &["pod", &address] } else { &[] };
    fleet
        .run(
            &pod.host.node.name,
            &fleet::command(PROBE, [inside, arguments].concat()),
        )
        .lines
}

fn link(fleet: &Fleet, from: &Pod, to: &Pod) -> Link {
    let reaches = |is_inside, address: IpAddr, port| {
        probe(
            fleet,
            from,
            is_inside,
            &["ports", &Url::https(address, port).authority()],
        )
        .is_empty()
    };
    if reaches(true, to.address, DISCARD_PORT) {
        let mut too_large = probe(fleet, from, true, &["size", &to.address.to_string()]);
        return too_large.pop().map_or(Link::Sound, Link::LosesFullPackets);
    }
    // The gateway is the host itself, so nothing is forwarded on the way there.
    match to
        .gateway
        .filter(|_| from.host.get(&POD_NETWORK) != "external")
    {
        None => Link::Broken,
        Some(gateway) if !reaches(false, gateway, to.host.get(&kubelet::PORT)) => Link::Cut,
        Some(_) if reaches(false, to.address, DISCARD_PORT) => Link::DroppedBySender,
        Some(_) => Link::DroppedByReceiver,
    }
}

pub fn test(fleet: &Fleet, cluster: &Cluster, pods: &[Pod]) -> Vec<Problem> {
    let count = pods.len();
    let pairs = Vec::from_iter(
        (0..count)
            .filter(|_| count > 1)
            .map(|at| (&pods[at], &pods[(at + 1) % count])),
    );
    let links = parallel::map(&pairs, MOST_AT_ONCE, |(from, to)| link(fleet, from, to));
    let mut problems = Vec::new();
    for (at, ((from, to), link)) in pairs.iter().zip(&links).enumerate() {
        // A node at fault breaks the link into it and the link out of it, and is named once.
        let inward = &links[(at + count - 1) % count];
        if *inward == Link::Cut && *link == Link::DroppedBySender {
            continue;
        }
        let is_echo = inward == link && links[(at + 1) % count] != *link;
        let (culprit, other) = if is_echo || *link == Link::DroppedBySender {
            (from, to)
        } else {
            (to, from)
        };
        let problem = explain(cluster, link, &culprit.host.node.name);
        problems.extend(problem.map(|problem| Problem {
            from: vec![other.host.node.name.clone()],
            ..problem
        }));
    }
    if problems.is_empty() && cluster.get(&dns::ENABLE) {
        problems = names(fleet, cluster, pods);
    }
    problems
}

fn explain(cluster: &Cluster, link: &Link, node: &str) -> Option<Problem> {
    let has_tunnel =
        cluster.get(&POD_NETWORK) == "flannel" && cluster.get(&flannel::BACKEND) != "host-gw";
    let (code, message, help) = match link {
        Link::Sound => return None,
        Link::Cut if has_tunnel => (
            Code::TunnelClosed,
            format!("the {} tunnel to it carries nothing", cluster.get(&flannel::BACKEND)),
            format!("Open UDP port {} between all nodes, on the hosts and in the network.", cluster.get(&flannel::PORT)),
        ),
        Link::Cut => (
            Code::TunnelClosed,
            "packets for its pods' subnet do not get there".to_owned(),
            "Routes need all nodes on one layer-2 network that lets pods' addresses through. Otherwise use flannel with vxlan.".to_owned(),
        ),
        Link::DroppedBySender | Link::DroppedByReceiver => (
            Code::ForwardingDropped,
            "it does not forward its pods' packets".to_owned(),
            "Look there for a rule or policy that drops them, as Docker's does: `iptables -S FORWARD`, `nft list ruleset`, `sysctl net.ipv4.ip_forward`.".to_owned(),
        ),
        Link::LosesFullPackets(mtu) => (
            Code::WrongMtu,
            format!("small packets reach its pods, and those of the pods' MTU, {mtu}, vanish"),
            "Give every host's interface the MTU that the network between them carries, and restart the pod network and the pods.".to_owned(),
        ),
        Link::Broken => (Code::PodNetwork, "pods of other nodes do not reach its pods".to_owned(), "See your network plugin's own pods and logs.".to_owned()),
    };
    Some(Problem::on(node, code, message, help))
}

fn names(fleet: &Fleet, cluster: &Cluster, pods: &[Pod]) -> Vec<Problem> {
    const FOUND: &str = "0";
    const NO_SUCH_NAME: &str = "3";
    let server = cluster.get(&dns::CLUSTER_IP).to_string();
    let ask = |pod: &Pod, name: &str| {
        probe(fleet, pod, true, &["dns", &server, name])
            .pop()
            .unwrap_or_default()
    };
    let own = format!("kubernetes.default.svc.{}", cluster.get(&dns::DOMAIN));
    let answers = parallel::map(pods, MOST_AT_ONCE, |pod| ask(pod, &own) == FOUND);
    let without = Vec::from_iter(
        pods.iter()
            .zip(answers)
            .filter(|(_, is_found)| !is_found)
            .map(|(pod, _)| &pod.host.node.name),
    );
    match pods.first() {
        None => Vec::new(),
        Some(_) if without.len() == pods.len() => {
            let help = "Check `dns.corefile` and `dns.image`, and see: kubectl -n kube-system describe service/kube-dns pods";
            vec![Problem::of_cluster(
                Code::ClusterDns,
                format!("no pod gets an answer for {own} from {server}"),
                help,
            )]
        }
        Some(_) if !without.is_empty() => {
            let problem = |node: &String| {
                Problem::on(
                    node,
                    Code::ClusterDns,
                    format!("its pods get no answer from {server}, and other nodes' do"),
                    "See `journalctl -u kube-proxy` there.",
                )
            };
            without.into_iter().map(problem).collect()
        }
        Some(pod)
            if [FOUND, NO_SUCH_NAME].contains(&ask(pod, "kubeloom-doctor.invalid").as_str()) =>
        {
            Vec::new()
        }
        Some(_) => {
            let help = "Give the hosts a name server that answers, or name one in `dns.upstreams`.";
            vec![Problem::of_cluster(
                Code::UpstreamDns,
                "pods resolve the cluster's own names, and no outside ones",
                help,
            )]
        }
    }
}
