//! Only the cluster knows its pools' members. Once they are found, commands treat them as listed workers.

use crate::{
    fleet::Fleet,
    operator::Problem,
    report::{self, Report, Reports},
};
use lifecycle::lock::Lock;
use shared::{
    cluster::{Cluster, Host, Member, Settings, pool},
    components::{ClusterExt, HostExt, general::KUBERNETES_VERSION},
    contract::Event,
    diagnostic::Code,
    release::Version,
    render::File,
};
use std::collections::{BTreeMap, BTreeSet};

/// As a control plane has them: one whose API answers, or else the copy on one's disk.
pub fn roster(cluster: &Cluster, reports: &Reports) -> Vec<Member> {
    let servers = cluster.apiservers();
    let of_servers = servers
        .iter()
        .filter_map(|host| reports.get(&host.node.name));
    let lists_nodes = |report: &&Report| {
        report
            .events
            .iter()
            .any(|it| matches!(it, Event::Node { .. }))
    };
    let member = |event: &Event| {
        let Event::Joined {
            name,
            pool,
            addresses,
        } = event
        else {
            return None;
        };
        let addresses = addresses
            .split(',')
            .map(|it| it.parse().ok())
            .collect::<Option<_>>()?;
        pool::is_name(name).then(|| Member {
            name: name.clone(),
            pool: pool.clone(),
            addresses,
        })
    };
    let members = |report: &Report| Vec::from_iter(report.events.iter().filter_map(member));
    let Some(report) = of_servers.clone().find(lists_nodes) else {
        return of_servers
            .map(members)
            .find(|all| !all.is_empty())
            .unwrap_or_default();
    };
    // To delete its Node is to remove a member, and the record follows within a minute.
    let nodes = versions(&report.events);
    members(report)
        .into_iter()
        .filter(|member| nodes.contains_key(&member.name))
        .collect()
}

/// By node, the version that its kubelet last reported.
fn versions<'a>(
    events: impl IntoIterator<Item = &'a Event>,
) -> BTreeMap<&'a String, Option<Version>> {
    let entry = |event: &'a Event| match event {
        Event::Node { name, version, .. } => Some((name, version.parse().ok())),
        _ => None,
    };
    events.into_iter().filter_map(entry).collect()
}

/// Connects, and adds the members' reports. Whoever has a token can make a member, so none that is amiss stops a command, and
/// none is believed about the cluster. Gives the problems of those that are left out.
pub fn reach(
    fleet: &mut Fleet,
    members: &[Host],
    lock: &Lock,
    reports: &mut Reports,
    waits: bool,
    part: impl Fn(Host) -> Vec<File> + Sync,
) -> Vec<Problem> {
    let new = Vec::from_iter(
        members
            .iter()
            .copied()
            .filter(|host| !fleet.has(&host.node.name)),
    );
    let mut problems = fleet.connect(&new);
    for (name, mut report) in report::gather(fleet, members, waits, part) {
        let is_empty = report.identity.node.is_empty().then(|| {
            let help = "It may still be joining: see `journalctl -u kubeloom-join` there.";
            Problem::on(
                &name,
                Code::WrongHost,
                "nothing is installed at this member's address",
                help,
            )
        });
        if let Some(problem) = report.mistaken(&name, lock).or(is_empty) {
            problems.push(problem);
            fleet.let_go(&name);
            continue;
        }
        report
            .events
            .retain(|event| matches!(event, Event::Written { .. }));
        report.identity.has_data = false;
        reports.insert(name, report);
    }
    for problem in &mut problems {
        let name = problem.node.as_deref().unwrap_or_default();
        problem.help +=
            &format!("\nIf this member is gone for good, run `kubeloom reset DIR --node {name}`.");
        problem.code = Code::HostUnreachable;
    }
    problems
}

/// A listed node may be a member of before, but not another machine of its name.
pub fn namesakes(cluster: &Cluster, roster: &[Member]) -> Vec<Problem> {
    let members = BTreeMap::from_iter(roster.iter().map(|member| (&member.name, member)));
    let clash = |host: Host| {
        let member = members
            .get(&host.node.name)
            .or(members.get(&host.node_name()))?;
        let message = format!(
            "a member of the pool `{}` has this name, at {}",
            member.pool,
            member.addresses.first()?
        );
        let is_other = !host
            .node
            .addresses
            .iter()
            .any(|it| member.addresses.contains(it));
        is_other.then(|| {
            Problem::on(
                &host.node.name,
                Code::DuplicateName,
                message,
                "Choose another name, or first remove that member.",
            )
        })
    };
    cluster.hosts().filter_map(clash).collect()
}

/// The members that an upgrade would leave too far behind, whether they answer or not.
pub fn laggards(cluster: &Cluster, reports: &Reports) -> Vec<Problem> {
    let (wanted, servers) = (cluster.get(&KUBERNETES_VERSION), cluster.apiservers());
    let of_servers = || {
        servers
            .iter()
            .filter_map(|host| reports.get(&host.node.name))
    };
    let is_older = |report: &Report| {
        report
            .identity
            .version
            .parse::<Version>()
            .is_ok_and(|it| it.minor < wanted.minor)
    };
    let running = versions(of_servers().flat_map(|report| &report.events));
    let laggard = |host: Host| {
        let name = &host.node.name;
        let version = running
            .get(name)?
            .as_ref()
            .filter(|it| it.minor.saturating_add(3) < wanted.minor)?;
        let message = format!(
            "the kubelet of `{name}`, {version}, would be more than three releases behind the API's {wanted}"
        );
        let help = format!(
            "First bring it up to the running release, or remove it with `kubeloom reset DIR --node {name}`."
        );
        Some(Problem::of_cluster(Code::VersionSkew, message, help))
    };
    let is_upgrade = of_servers().any(is_older);
    cluster
        .members()
        .filter(|_| is_upgrade)
        .filter_map(laggard)
        .collect()
}

/// Such as a machine that joined after the snapshot which was restored.
pub fn strays(cluster: &Cluster, rendered: &Cluster, reports: &Reports) -> Vec<Problem> {
    if cluster.pools.is_empty() {
        return Vec::new();
    }
    let known = BTreeSet::from_iter(
        cluster
            .hosts()
            .chain(rendered.hosts())
            .map(HostExt::node_name),
    );
    let help = "If its machine runs, run new user data there, and stop its kubelet. Then delete it with kubectl.";
    let stray = |name: &String| {
        Problem::on(
            name,
            Code::StrayNode,
            "this node is neither listed nor a member of a pool",
            help,
        )
    };
    report::nodes(reports)
        .into_keys()
        .filter(|name| !known.contains(*name))
        .map(stray)
        .collect()
}
