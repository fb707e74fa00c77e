//! How the cluster is, by what its hosts say.

use crate::{
    failure::Outcome,
    fleet::{
        Answer, Fleet, {self},
    },
    input::Input,
    operator::{Operator, Problem},
    pools::members,
    render::now,
    report::{
        Report, {self},
    },
    ssh::Route,
    store::Stored,
    target::{
        Place, {self},
    },
};
use lifecycle::{given::Common, lock::Lock, pki};
use serde::Serialize;
use shared::{
    cluster::{Cluster, Host},
    components::{
        network_policy::{self, Enforcer},
        pki::lifetime,
    },
    contract::Event,
    diagnostic::Code,
    render,
};
use std::collections::BTreeSet;

/// Any control plane may find these.
const OF_THE_CLUSTER: [Code; 4] = [
    Code::ClusterDns,
    Code::EtcdAlarm,
    Code::AddonFailing,
    Code::PolicyUnenforced,
];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub healthy: bool,
    pub nodes: Vec<NodeStatus>,
    pub problems: Vec<Problem>,
    pub etcd: Etcd,
    /// Of NetworkPolicies.
    pub policy_enforcer: Enforcer,
    /// Of any certificate on a host. Times are seconds since 1970.
    pub next_expiry: Option<u64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeStatus {
    pub name: String,
    pub reachable: bool,
    pub ready: bool,
    pub up_to_date: bool,
    pub roles: Vec<&'static str>,
    /// That of a machine which joined by itself.
    pub pool: Option<String>,
    /// Of Kubernetes. Empty where nothing is installed.
    pub version: String,
    /// Of any certificate there.
    pub next_expiry: Option<u64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Etcd {
    pub members: Vec<String>,
    /// Of the largest member's file.
    pub bytes: u64,
    pub newest_snapshot: Option<u64>,
}

pub fn status(place: &Place, operator: &dyn Operator) -> Outcome<Status> {
    let stored = place.open()?;
    Ok(look(&stored, &described(&stored)?, &mut Fleet::new(operator))?.0)
}

/// For looks that nobody asked for. An address that was only typed may be a stranger's, so it gets no login.
pub fn of_applied_hosts(place: &Place, operator: &dyn Operator) -> Outcome<Status> {
    let stored = place.open()?;
    let (rendered, edited) = (stored.cluster()?, described(&stored)?);
    let known = BTreeSet::from_iter(rendered.hosts().map(Route::to));
    let is_known = edited.hosts().all(|host| known.contains(&Route::to(host)));
    let listed = if is_known { &edited } else { rendered };
    Ok(look(&stored, listed, &mut Fleet::new(operator))?.0)
}

/// With edits that were not applied yet, unless they have errors.
pub(crate) fn described(stored: &Stored) -> Outcome<Cluster> {
    let (rendered, _) = target::rendered(stored)?;
    let analysis = Input::read(&stored.path)?.analyse_after(Some(rendered), false);
    Ok(analysis.accepted().unwrap_or(rendered).clone())
}

/// With the cluster as it runs, which has the pools' members.
pub(crate) fn look(
    stored: &Stored,
    listed: &Cluster,
    fleet: &mut Fleet,
) -> Outcome<(Status, Cluster)> {
    let ((rendered, lock), hosts) = (target::rendered(stored)?, Vec::from_iter(listed.hosts()));
    let mut status = Status {
        problems: fleet.connect(&hosts),
        policy_enforcer: network_policy::enforcer(rendered),
        ..Status::default()
    };
    let mut reports = report::gather(fleet, &hosts, false, |_| target::scripts());
    let cluster = listed.with_members(&members::roster(listed, &reports));
    let (hosts, joined) = (
        Vec::from_iter(cluster.hosts()),
        Vec::from_iter(cluster.members()),
    );
    status.problems.extend(members::reach(
        fleet,
        &joined,
        lock,
        &mut reports,
        false,
        |_| target::scripts(),
    ));
    status
        .problems
        .extend(members::strays(&cluster, rendered, &reports));
    let answers = fleet.each(&hosts, |host| {
        fleet.run(
            &host.node.name,
            &fleet::installer(&host.node.name, ["--status"]),
        )
    });
    let common = Common::of(listed);
    for host in hosts {
        let name = &host.node.name;
        let mut node = NodeStatus {
            name: name.clone(),
            roles: host.node.roles.iter().map(|role| role.as_str()).collect(),
            pool: host.node.pool.clone(),
            ..NodeStatus::default()
        };
        if let Some((report, answer)) = reports.get(name).zip(answers.get(name)) {
            let problems = judge(host, report, answer, lock, &common);
            let has = |code| problems.iter().any(|problem| problem.code == code);
            node.reachable = true;
            node.version = report.identity.version.clone();
            node.up_to_date = !has(Code::Drift) && !has(Code::WrongHost);
            node.ready = report.identity.node == *name
                && !has(Code::WrongHost)
                && failing_probes(answer).next().is_none();
            node.next_expiry = expiry(answer);
            status.problems.extend(problems);
            answer.events.iter().for_each(|event| status.note(event));
        }
        status.nodes.push(node);
    }
    status
        .problems
        .extend(lock.rotation.as_ref().map(|rotation| {
            let message = format!(
                "a rotation of keys is under way. {}",
                rotation.round.title()
            );
            Problem::of_cluster(
                Code::RotationUnfinished,
                message,
                "Run `kubeloom secrets rotate` again.",
            )
        }));
    status.next_expiry = status
        .nodes
        .iter()
        .filter_map(|node| node.next_expiry)
        .min();
    status.etcd.members = report::members(&reports).into_keys().cloned().collect();
    status.problems.extend(
        report::skewed_clocks(&reports)
            .into_iter()
            .chain(fleet.problems()),
    );
    Ok((status.settled(), cluster))
}

impl Status {
    fn note(&mut self, event: &Event) {
        if let Event::Storage { bytes, snapshot } = *event {
            self.etcd.bytes = self.etcd.bytes.max(bytes);
            self.etcd.newest_snapshot = self.etcd.newest_snapshot.max(snapshot);
        }
    }

    /// Several hosts may have told of one problem of the cluster.
    pub(crate) fn settled(mut self) -> Self {
        let mut seen = BTreeSet::new();
        self.problems
            .retain(|it| seen.insert((it.code, it.node.clone(), it.message.clone())));
        self.healthy = self.problems.is_empty();
        self
    }
}

fn expiry(answer: &Answer) -> Option<u64> {
    let times = answer.events.iter().filter_map(|event| match event {
        Event::Expiry { time } => Some(*time),
        _ => None,
    });
    times.min()
}

fn failing_probes(answer: &Answer) -> impl Iterator<Item = (&String, &String)> {
    answer.events.iter().filter_map(|event| match event {
        Event::Probe {
            name,
            healthy: false,
            message,
        } => Some((name, message)),
        _ => None,
    })
}

fn judge(
    host: Host,
    report: &Report,
    answer: &Answer,
    lock: &Lock,
    common: &Common,
) -> Vec<Problem> {
    let name = &host.node.name;
    if let Some(problem) = report.mistaken(name, lock) {
        return vec![problem];
    } else if report.identity.node.is_empty() {
        return vec![Problem::on(
            name,
            Code::Drift,
            "nothing is installed there",
            "Run `kubeloom apply`.",
        )];
    }
    let mut problems = causes(name, answer);
    problems.extend(expiring(host, answer));
    for event in &answer.events {
        if let Event::Finding { message, code } = event {
            let code = Code::ALL
                .iter()
                .copied()
                .find(|it| it.as_str() == code)
                .unwrap_or(Code::HostUnhealthy);
            let (message, help) = message.split_once(". ").unwrap_or((message, ""));
            let node = (!OF_THE_CLUSTER.contains(&code)).then(|| name.clone());
            problems.push(Problem {
                node,
                ..Problem::of_cluster(code, message, help)
            });
        }
    }
    let behind = behind(host, report, lock, common);
    if let Some(first) = behind.first() {
        let more = if behind.len() > 1 {
            format!(" and {} more", behind.len() - 1)
        } else {
            String::new()
        };
        problems.push(Problem::on(
            name,
            Code::Drift,
            format!("it differs from the description in {first}{more}"),
            "Run `kubeloom apply`.",
        ));
    }
    problems
}

/// A host that renews does so before this.
fn expiring(host: Host, answer: &Answer) -> Option<Problem> {
    let margin = (lifetime(host.cluster) / 6).min(30 * pki::DAY);
    let left = expiry(answer)?
        .checked_sub(now())
        .filter(|left| *left < margin)?;
    Some(Problem::on(
        &host.node.name,
        Code::CertificateExpiring,
        format!(
            "a certificate there expires in {:.1} days",
            left as f64 / pki::DAY as f64
        ),
        "Run `kubeloom apply`, which issues new ones. Replace one of your own first, and a CA with `kubeloom secrets rotate`.",
    ))
}

/// An expired certificate or a lost member makes much else fail, so it is named alone.
fn causes(name: &str, answer: &Answer) -> Vec<Problem> {
    if let Some(date) = expiry(answer).filter(|time| *time < now()).map(pki::date) {
        let help = "Run `kubeloom apply`, which issues new ones. If it is one of your own, replace that first.";
        return vec![Problem::on(
            name,
            Code::CertificateExpired,
            format!("a certificate there expired on {date}"),
            help,
        )];
    }
    if let Some((_, message)) = failing_probes(answer).find(|(probe, _)| *probe == "etcd") {
        let help = format!(
            "See `journalctl -u etcd` there. If its data is gone and the others run, use `kubeloom reset --node {name}`, and apply."
        );
        return vec![Problem::on(
            name,
            Code::EtcdMemberLost,
            format!("etcd: {message}"),
            help,
        )];
    }
    let unhealthy = |(probe, message): (&String, &String)| {
        Problem::on(
            name,
            Code::HostUnhealthy,
            format!("{probe}: {message}"),
            "`kubeloom apply` starts what is stopped, and the host's journal has the rest.",
        )
    };
    failing_probes(answer).map(unhealthy).collect()
}

/// What the installer last wrote otherwise than the description has it.
fn behind(host: Host, report: &Report, lock: &Lock, common: &Common) -> Vec<String> {
    let given = common.given(host, &render::host_files(host));
    let mut wanted: BTreeSet<&String> = given
        .restarts
        .keys()
        .filter(|path| given.texts.contains_key(*path))
        .collect();
    let mut differing = Vec::new();
    for event in &report.events {
        let Event::Written {
            path,
            kind,
            mark,
            version,
        } = event
        else {
            continue;
        };
        wanted.remove(path);
        let is_same = match kind.as_str() {
            "plain" => given
                .texts
                .get(path)
                .is_some_and(|text| text.digest == *mark),
            "binary" => given
                .record
                .get(path)
                .is_some_and(|ours| ours.is_empty() || ours == version),
            _ => true,
        };
        differing.extend((!is_same).then(|| path.clone()));
    }
    differing.extend(
        wanted
            .into_iter()
            .filter(|path| !given.optional.contains(path))
            .cloned(),
    );
    let keys = lock
        .keys
        .get(&host.node.name)
        .and_then(|keys| keys.split(' ').next());
    differing.extend(
        keys.filter(|keys| *keys != report.identity.keys)
            .map(|_| "its keys".to_owned()),
    );
    differing.sort();
    differing
}
