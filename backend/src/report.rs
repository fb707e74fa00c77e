//! What hosts say of themselves, and what only a view of them all shows.

use crate::{
    fleet::{
        Fleet, {self},
    },
    operator::Problem,
    render::now,
};
use lifecycle::lock::Lock;
use shared::{
    cluster::Host,
    contract::{Event, Identity},
    diagnostic::Code,
    render::File,
};
use std::collections::BTreeMap;

const MOST_SKEW_SECONDS: u64 = 30;

pub type Reports = BTreeMap<String, Report>;

#[derive(Default)]
pub struct Report {
    pub identity: Identity,
    /// How many seconds its clock is ahead of ours.
    pub ahead: i64,
    pub events: Vec<Event>,
    /// Of a pool, and so no measure for listed hosts.
    pub is_member: bool,
}

/// Sends each host its `part`, which has no keys. With `waits`, an install that is under way there ends first.
pub fn gather(
    fleet: &Fleet,
    hosts: &[Host],
    waits: bool,
    part: impl Fn(Host) -> Vec<File> + Sync,
) -> Reports {
    let reports = fleet.each(hosts, |host| {
        let (name, mut report) = (&host.node.name, None);
        fleet.send(name, &part(host)).then_some(())?;
        let script = fleet::installer(
            name,
            ["--report"].into_iter().chain(waits.then_some("--wait")),
        );
        let answer = fleet.watch(name, &script, |event| match event {
            Event::Host(identity) => {
                let ahead = identity
                    .clock
                    .cast_signed()
                    .saturating_sub(now().cast_signed());
                report = Some(Report {
                    identity: identity.clone(),
                    ahead,
                    events: Vec::new(),
                    is_member: host.node.pool.is_some(),
                });
            }
            Event::Note { message } => fleet.operator.tell(crate::operator::Progress::Note {
                node: name,
                message,
            }),
            _ => {}
        });
        if fleet.has(name) {
            answer
                .problems(name, Code::HostUnfit)
                .into_iter()
                .for_each(|problem| fleet.report(problem));
        }
        Some(Report {
            events: answer.events,
            ..report?
        })
    });
    reports
        .into_iter()
        .filter_map(|(name, report)| Some((name, report?)))
        .collect()
}

impl Report {
    /// Why the machine that answered for `name` must not be treated as that node.
    pub fn mistaken(&self, name: &str, lock: &Lock) -> Option<Problem> {
        let Identity {
            node,
            cluster,
            authority,
            ..
        } = &self.identity;
        let message = if !authority.is_empty()
            && !lock
                .authorities
                .values()
                .flatten()
                .any(|ours| ours == authority)
        {
            format!(
                "this host has the keys of another cluster, as the node `{node}` of `{cluster}`"
            )
        } else if !node.is_empty() && node != name {
            format!("this host is installed as `{node}`")
        } else {
            return None;
        };
        let help = format!(
            "Check its address, and that this folder has the cluster's own secrets/. To clear the host, run there: bash /opt/kubeloom/install.sh {node} --uninstall --purge"
        );
        Some(Problem::on(name, Code::WrongHost, message, help))
    }
}

/// etcd's members, each with its peer URL, as the first host that knows has them.
pub fn members(reports: &Reports) -> BTreeMap<&String, &String> {
    first_listed(reports, |event| match event {
        Event::Member { name, peer } if name != "-" => Some((name, peer)),
        _ => None,
    })
}

/// Kubernetes' nodes, each with its address. There are none while no API server answers.
pub fn nodes(reports: &Reports) -> BTreeMap<&String, &String> {
    first_listed(reports, |event| match event {
        Event::Node { name, address, .. } => Some((name, address)),
        _ => None,
    })
}

fn first_listed<'a>(
    reports: &'a Reports,
    entry: fn(&'a Event) -> Option<(&'a String, &'a String)>,
) -> BTreeMap<&'a String, &'a String> {
    let mut lists = reports
        .values()
        .map(|report| BTreeMap::from_iter(report.events.iter().filter_map(entry)));
    lists.find(|list| !list.is_empty()).unwrap_or_default()
}

pub fn twins(reports: &Reports) -> Vec<Problem> {
    let mut owners = BTreeMap::new();
    let twin = |(name, report): (&String, &Report)| {
        let machine = Some(report.identity.machine.clone()).filter(|id| !id.is_empty())?;
        let other = owners.insert(machine, name.clone())?;
        let help = "If it is a clone, run there: rm -f /etc/machine-id /var/lib/dbus/machine-id; systemd-machine-id-setup; reboot";
        Some(Problem::on(
            name,
            Code::WrongHost,
            format!("this host has the machine id of `{other}`"),
            help,
        ))
    };
    let mut listed_first = Vec::from_iter(reports);
    listed_first.sort_by_key(|(_, report)| report.is_member);
    listed_first.into_iter().filter_map(twin).collect()
}

/// Against the middle one of all clocks. Ours counts too, and so decides between two hosts.
pub fn skewed_clocks(reports: &Reports) -> Vec<Problem> {
    let mut all = Vec::from_iter(
        reports
            .values()
            .filter(|report| !report.is_member)
            .map(|report| report.ahead),
    );
    all.extend(all.len().is_multiple_of(2).then_some(0));
    all.sort_unstable();
    let skewed = |(name, report): (&String, &Report)| {
        let apart = report.ahead.abs_diff(all[all.len() / 2]);
        let message = format!("its clock is {apart} seconds from the other hosts'");
        (apart > MOST_SKEW_SECONDS).then(|| {
            Problem::on(
                name,
                Code::ClockSkew,
                message,
                "Run there: timedatectl set-ntp true",
            )
        })
    };
    reports.iter().filter_map(skewed).collect()
}
