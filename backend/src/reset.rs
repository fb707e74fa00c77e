//! Uninstalls hosts, with their data and keys.

use crate::{
    apply,
    failure::{Failure, Outcome},
    fleet::Fleet,
    operator::{Operator, Progress, Question},
    pools::members,
    report,
    rollout::{InstallOptions, Rollout},
    target::{
        Place, {self},
    },
};
use lifecycle::plan::{
    Kind, NodeChange, Traits,
    procedure::{
        Trait, {self},
    },
    {self},
};
use shared::{cluster::Host, components::ClusterExt};

/// Without `nodes`, the whole cluster goes. With them, they first leave it, and the next apply brings them back empty.
pub fn reset(
    place: &Place,
    nodes: &[String],
    options: &InstallOptions,
    operator: &dyn Operator,
) -> Outcome {
    let stored = place.open()?;
    let (listed, lock) = target::rendered(&stored)?;
    if listed.pools.is_empty() {
        apply::refuse_unknown(nodes, listed)?;
    }
    let is_whole = nodes.is_empty() || listed.nodes.iter().all(|node| nodes.contains(&node.name));
    let goes = |host: &Host| is_whole || nodes.contains(&host.node.name);
    let core = [listed.apiservers(), listed.etcd_members()];
    if !is_whole
        && core
            .iter()
            .any(|hosts| !hosts.is_empty() && hosts.iter().all(goes))
    {
        return Err(Failure::Refused("no control plane or no etcd host would stay. Leave out `--node` to reset the whole cluster.".to_owned()));
    }
    let is_core = |host: &Host| {
        core.iter()
            .flatten()
            .any(|it| it.node.name == host.node.name)
    };
    let hosts = Vec::from_iter(listed.hosts().filter(|host| goes(host) || is_core(host)));
    let mut fleet = Fleet::new(operator);
    fleet.reach(&hosts);
    fleet.lock(&hosts)?;
    let mut reports = report::gather(&fleet, &hosts, true, |_| target::scripts());
    reports.retain(|name, report| {
        let problem = report.mistaken(name, lock).inspect(|_| fleet.let_go(name));
        problem.map(|problem| fleet.report(problem)).is_none()
    });
    let cluster = &listed.with_members(&members::roster(listed, &reports));
    apply::refuse_unknown(nodes, cluster)?;
    let joined = Vec::from_iter(cluster.members().filter(goes));
    for problem in members::reach(&mut fleet, &joined, lock, &mut reports, true, |_| {
        target::scripts()
    }) {
        let (node, message) = (&problem.node.unwrap_or_default(), &problem.message);
        operator.tell(Progress::Warning {
            node,
            message,
            help: "It leaves the cluster all the same, and keeps its files.",
        });
    }
    let hosts = [hosts, joined].concat();
    let traits = |host: &Host| {
        let all = [
            goes(host).then_some(Trait::Leaving),
            (!fleet.has(&host.node.name)).then_some(Trait::Absent),
        ];
        (host.node.name.clone(), all.into_iter().flatten().collect())
    };
    let rule = if is_whole {
        procedure::RESET
    } else {
        procedure::REMOVAL
    };
    let stages = plan::stages(
        &[rule],
        cluster,
        cluster,
        &Traits::from_iter(hosts.iter().map(traits)),
    );
    let names = Vec::from_iter(
        hosts
            .iter()
            .filter(|host| goes(host))
            .map(|host| host.node.name.clone()),
    );
    let change = |name: &String| NodeChange {
        name: name.clone(),
        action: Kind::Remove,
        ..NodeChange::default()
    };
    operator.tell(Progress::Plan {
        nodes: &Vec::from_iter(names.iter().map(change)),
        stages: &stages,
    });
    let name = cluster.name();
    if !operator.agrees(if is_whole {
        Question::LoseData(&name)
    } else {
        Question::Remove(&names)
    }) {
        return Err(Failure::Refused("nothing was changed.".to_owned()));
    }
    Rollout {
        fleet: &fleet,
        options,
    }
    .run(&stages)?;
    if is_whole && core.iter().flatten().all(|host| fleet.has(&host.node.name)) {
        place.note_whether_it_runs(false)?;
    }
    fleet.verdict()
}
