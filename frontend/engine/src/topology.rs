//! The hosts by tier, what each runs, and how many failures the cluster survives.

use crate::{
    snapshot::{Machines, Topology, Verdict},
    words::count,
};
use shared::{
    cluster::{Cluster, Host, Pool, Role, Settings},
    components::{
        ClusterExt, HostExt, apiserver, charts, dns, etcd, general::APISERVER_ADDRESS,
        network_policy,
    },
    kind::Url,
    value::joined,
};
use std::collections::BTreeSet;

/// More hosts than this that run the same are drawn as one pile.
const MOST_DRAWN: usize = 6;
const TIERS: [&str; 3] = ["Control plane", "etcd", "Workers"];

/// Components, and the hosts that run exactly those.
type Alike<'a> = (Vec<&'a str>, Vec<Host<'a>>);

pub fn of(cluster: &Cluster) -> Topology {
    let mut kinds: [Vec<Alike>; 3] = Default::default();
    for host in cluster.hosts() {
        let tier = [host.get(&apiserver::ENABLE), host.get(&etcd::ENABLE), true];
        let alike = &mut kinds[tier.iter().position(|is| *is).unwrap_or(0)];
        let components = services(host);
        match alike.iter_mut().find(|(theirs, _)| *theirs == components) {
            Some((_, hosts)) => hosts.push(host),
            None => alike.push((components, vec![host])),
        }
    }
    let tiers = TIERS
        .iter()
        .zip(&kinds)
        .filter(|(_, kinds)| !kinds.is_empty());
    let tier = |(title, kinds): (&&str, &Vec<Alike>)| {
        let machines = kinds
            .iter()
            .flat_map(|(components, hosts)| machines(components, hosts));
        (title.to_string(), machines.collect())
    };
    Topology {
        verdicts: verdicts(cluster),
        endpoint: cluster
            .value(&APISERVER_ADDRESS.spec)
            .as_str()
            .unwrap_or("no API endpoint")
            .to_owned(),
        tiers: tiers.map(tier).chain(pools(cluster)).collect(),
        addons: addons(cluster),
    }
}

fn services(host: Host) -> Vec<&'static str> {
    let all = host.components().map(|component| component.service);
    all.filter(|name| !name.is_empty()).collect()
}

fn pools(cluster: &Cluster) -> Option<(String, Vec<Machines>)> {
    let pile = |(pool, host): (&Pool, Host)| Machines {
        title: pool.name.clone(),
        detail: joined(&pool.addresses, ", "),
        is_many: true,
        names: Vec::new(),
        pool: Some(pool.name.clone()),
        components: services(host).into_iter().map(str::to_owned).collect(),
    };
    let piles = Vec::from_iter(cluster.pools.iter().zip(cluster.pool_hosts()).map(pile));
    (!piles.is_empty()).then(|| ("Pools".to_owned(), piles))
}

fn addons(cluster: &Cluster) -> Vec<String> {
    let manifests = [
        (
            "coredns",
            cluster.get(&dns::ENABLE) && cluster.get(&dns::MODE) == "addon",
        ),
        (
            "kube-network-policies",
            cluster.get(&network_policy::ENABLE),
        ),
    ];
    let manifests = manifests
        .into_iter()
        .filter(|(_, runs)| *runs)
        .map(|(name, _)| name.to_owned());
    let charts = charts::all(cluster)
        .into_iter()
        .filter(|chart| chart.origin.archive().is_some());
    manifests.chain(charts.map(|chart| chart.name)).collect()
}

fn machines(components: &[&str], hosts: &[Host]) -> Vec<Machines> {
    let drawn = |title, detail, hosts: &[Host]| Machines {
        title,
        detail,
        is_many: hosts.len() > 1,
        names: hosts.iter().map(|host| host.node.name.clone()).collect(),
        pool: None,
        components: components.iter().map(|name| name.to_string()).collect(),
    };
    match hosts {
        [first, .., last] if hosts.len() > MOST_DRAWN => {
            let names = format!("{} … {}", first.node.name, last.node.name);
            vec![drawn(count(hosts.len() as u128, "host"), names, hosts)]
        }
        _ => hosts
            .iter()
            .map(|host| {
                drawn(
                    host.node.name.clone(),
                    joined(&host.node.addresses, ", "),
                    &[*host],
                )
            })
            .collect(),
    }
}

fn verdicts(cluster: &Cluster) -> Vec<Verdict> {
    let verdict = |subject: String, spare: usize| Verdict {
        subject,
        finding: match spare {
            0 => "Survives no failure".to_owned(),
            _ => format!("Survives {}", count(spare as u128, "failure")),
        },
        is_good: spare > 0,
    };
    let number = |number: usize, noun| count(number as u128, noun);
    let (members, apiservers) = (cluster.etcd_members().len(), cluster.apiservers().len());
    let workers = cluster
        .nodes
        .iter()
        .filter(|node| node.has(Role::Worker))
        .count();
    let etcd = match members {
        0 => Verdict {
            finding: "Depends on your servers".into(),
            ..verdict("External etcd".into(), 0)
        },
        _ => verdict(number(members, "etcd member"), (members - 1) / 2),
    };
    // Without its etcd's quorum, an apiserver that still runs is of no use.
    let stacked = cluster
        .apiservers()
        .iter()
        .filter(|host| host.get(&etcd::ENABLE))
        .count();
    let spare = apiservers.saturating_sub(1);
    let spare = if stacked > members.saturating_sub(1) / 2 {
        spare.min((members - 1) / 2)
    } else {
        spare
    };
    let control_planes = verdict(number(apiservers, "control plane"), spare);
    let endpoints = BTreeSet::from_iter(cluster.hosts().map(|host| host.api_endpoint().host));
    let is_endpoint = |host: &Host| {
        endpoints
            .iter()
            .any(|name| host.is_named_by(&Url::https(name, 443)))
    };
    let control_planes = match cluster.apiservers().into_iter().find(is_endpoint) {
        Some(only) if spare > 0 => Verdict {
            finding: format!(
                "Fails with {}, at which hosts reach the API",
                only.node.name
            ),
            is_good: false,
            ..control_planes
        },
        _ => control_planes,
    };
    let listed = verdict(number(workers, "worker"), workers.saturating_sub(1));
    let workers = match cluster.pools.len() {
        0 => listed,
        pools => Verdict {
            subject: format!("{} and {}", listed.subject, number(pools, "pool")),
            finding: "Grows as machines join".to_owned(),
            ..listed
        },
    };
    vec![control_planes, etcd, workers]
}
