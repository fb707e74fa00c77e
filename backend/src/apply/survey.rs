//! Each host's own word on what an install would change there.

use crate::{
    failure::Outcome,
    fleet::{
        Fleet, {self},
    },
    operator::{Problem, Progress},
    report::{
        Reports, {self},
    },
    rollout::InstallOptions,
    supply::OFFERED,
    target::Wanted,
};
use lifecycle::plan::{Kind, NodeChange};
use shared::{
    cluster::{Host, Settings},
    components::etcd,
    contract::Event,
    diagnostic::Code,
};
use std::collections::BTreeMap;

/// It sends each host its keys and charts, which stay in memory there until they are installed.
pub fn changes(
    fleet: &Fleet,
    wanted: &Wanted,
    hosts: &[Host],
    options: &InstallOptions,
    reports: &Reports,
) -> Outcome<Vec<NodeChange>> {
    let mut answers = fleet.each(hosts, |host| -> Outcome<_> {
        let name = &host.node.name;
        let supplied = options.supply.iter().flat_map(|_| ["--binaries", OFFERED]);
        let arguments = ["--dry-run", "--after-removal"]
            .into_iter()
            .chain(supplied)
            .chain(options.arguments.iter().map(String::as_str));
        let archives = wanted.archives(host);
        let is_ready = fleet.send(name, &wanted.keys(host)?)
            && (archives.is_empty() || fleet.send_bytes(name, archives))
            && options
                .supply
                .as_ref()
                .is_none_or(|supply| supply.offer(fleet, host));
        Ok(is_ready.then(|| fleet.run(name, &fleet::installer(name, arguments))))
    });
    let rendered = BTreeMap::from_iter(wanted.changes.iter().map(|change| (&change.name, change)));
    let (members, mut changes) = (report::members(reports), Vec::new());
    for host in hosts.iter().filter(|host| fleet.has(&host.node.name)) {
        let node = &host.node.name;
        let Some(Some(answer)) = answers.remove(node).transpose()? else {
            continue;
        };
        let mut change = read(node, &answer.events, fleet);
        answer
            .problems(node, Code::HostUnfit)
            .into_iter()
            .for_each(|problem| fleet.report(problem));
        if change.survey.joins
            && host.get(&etcd::ENABLE)
            && members
                .get(node)
                .is_some_and(|peer| **peer != etcd::peer_url(*host).to_string())
        {
            let help = "If the address is right, take the node out of the description, apply, and add it again.";
            fleet.report(Problem::on(
                node,
                Code::WrongHost,
                "this is an empty machine, and etcd has a member of its name elsewhere",
                help,
            ));
        }
        if let Some(rendered) = rendered.get(node).filter(|_| change.action == Kind::Change) {
            change.diffs = rendered
                .diffs
                .iter()
                .filter(|diff| change.files.contains(&diff.path))
                .cloned()
                .collect();
            (change.opens, change.closes) = (rendered.opens.clone(), rendered.closes.clone());
        }
        if change.survey.drain
            || answer
                .events
                .iter()
                .any(|event| matches!(event, Event::Would { .. }))
        {
            changes.push(change);
        }
    }
    Ok(changes)
}

fn read(node: &str, events: &[Event], fleet: &Fleet) -> NodeChange {
    let mut change = NodeChange {
        name: node.to_owned(),
        ..NodeChange::default()
    };
    for event in events {
        match event {
            Event::Survey(survey) => change.survey = *survey,
            Event::Warning { message, help } => fleet.operator.tell(Progress::Warning {
                node,
                message,
                help,
            }),
            Event::Would { verb, what } => match verb.as_str() {
                "restart" => change.restarts.push(what.clone()),
                "start" => change.starts.push(what.clone()),
                _ if verb == "let" || what == shared::artifact::STATE_DIR => {}
                _ => change.files.push(what.clone()),
            },
            _ => {}
        }
    }
    change.files.sort();
    if change.survey.joins {
        change.action = Kind::Add;
    }
    change
}
