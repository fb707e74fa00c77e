//! Plans between generated clusters, played through on a model of what each host runs.

use crate::support::*;
use lifecycle::plan::{
    Running, Task,
    procedure::{Action, Gate, Pace},
    {self},
};
use proptest::{prelude::*, test_runner::RngSeed};
use shared::{
    cluster::{Cluster, Host, Settings},
    components::{apiserver, etcd, general::KUBERNETES_VERSION, kubelet},
    contract::Phase,
};
use std::collections::BTreeMap;

const ROLES: [&str; 4] = ["control-plane", "control-plane, etcd", "etcd", "worker"];

/// Each program's minor release.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Runs {
    etcd: bool,
    apiserver: Option<u16>,
    controllers: Option<u16>,
    kubelet: Option<u16>,
    is_drained: bool,
}

fn described(host: Host) -> Runs {
    let api = host
        .get(&apiserver::ENABLE)
        .then(|| host.cluster.get(&KUBERNETES_VERSION).minor);
    let kubelet = host
        .get(&kubelet::ENABLE)
        .then(|| host.get(&KUBERNETES_VERSION).minor);
    Runs {
        etcd: host.get(&etcd::ENABLE),
        apiserver: api,
        controllers: api,
        kubelet,
        is_drained: false,
    }
}

fn model(cluster: &Cluster) -> BTreeMap<String, Runs> {
    cluster
        .hosts()
        .map(|host| (host.node.name.clone(), described(host)))
        .collect()
}

/// Of each node: its roles, and for either side whether it is listed and whether its kubelet lags.
type Node = (usize, [(bool, bool); 2]);

fn description(nodes: &[Node], side: usize, minor: u16) -> String {
    let line = |(number, (roles, sides)): (usize, &Node)| {
        let (roles, version) = (ROLES[*roles], minor - u16::from(sides[side].1));
        sides[side].0.then(|| format!("- {{name: n{number}, address: 10.0.0.{}, roles: [{roles}], kubernetesVersion: '1.{version}'}}\n", number + 10))
    };
    let lines: String = nodes.iter().enumerate().filter_map(line).collect();
    format!(
        "kubernetesVersion: '1.{minor}'\nnodes:\n{lines}- {{name: stays, address: 10.0.0.2, roles: [control-plane, etcd]}}"
    )
}

fn carry_out(hosts: &mut BTreeMap<String, Runs>, host: Host, Task { action, on }: Task) {
    let (name, wanted) = (&host.node.name, described(host));
    let runner = hosts.get(&on.node.name).copied().unwrap_or_default();
    let runs = hosts.entry(name.clone()).or_default();
    match action {
        Action::Install => {
            let keeps_kubelet = runs.kubelet.is_none() || runs.kubelet == wanted.kubelet;
            assert!(keeps_kubelet || runs.is_drained, "{name} was not drained");
            *runs = Runs {
                is_drained: runs.is_drained,
                ..wanted
            };
        }
        Action::InstallPhase(Phase::Apiserver) => runs.apiserver = wanted.apiserver,
        Action::InstallPhase(Phase::Controllers) => runs.controllers = wanted.controllers,
        Action::Drain | Action::Uncordon => {
            assert!(runner.apiserver.is_some());
            runs.is_drained = action == Action::Drain;
        }
        Action::Remove => {
            assert!(on.node.name != *name && (runner.etcd || runner.apiserver.is_some()));
            runs.etcd &= !runner.etcd;
        }
        Action::Purge => assert!(
            !hosts.remove(name).unwrap().etcd,
            "{name} is still a member"
        ),
        Action::Snapshot => assert!(runner.etcd),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_plan_risks_a_quorum_or_runs_anything_ahead_of_an_apiserver(
        nodes in prop::collection::vec((0..ROLES.len(), [(prop::bool::weighted(0.8), prop::bool::weighted(0.5)), (prop::bool::weighted(0.8), prop::bool::weighted(0.1))]), 1..7),
        rise in 0..2_u16,
    ) {
        let (old, text) = (cluster(&description(&nodes, 0, 36)), description(&nodes, 1, 36 + rise));
        let new = after(&old, &text);
        let plan = plan::plan(Running::described(&old), &new, &text, &Default::default());
        prop_assume!(plan.diagnostics.iter().all(|problem| !problem.is_error()));
        let (mut hosts, mut has_snapshot) = (model(&old), false);
        for stage in &plan.stages {
            for (turn, task) in stage.turns.iter().flat_map(|turn| turn.tasks.iter().map(move |task| (turn, *task))) {
                let wanted = described(turn.host);
                if matches!(task.action, Action::Install | Action::InstallPhase(_)) && (wanted.etcd || wanted.apiserver.is_some()) {
                    prop_assert_eq!((stage.rule.pace, stage.rule.gate), (Pace::OneByOne, Gate::Healthy));
                }
                has_snapshot |= task.action == Action::Snapshot;
                prop_assert!(has_snapshot || stage.rule.reversible || !wanted.etcd);
                carry_out(&mut hosts, turn.host, task);
                let oldest_api = hosts.values().filter_map(|runs| runs.apiserver).min();
                prop_assert!(hosts.values().all(|runs| runs.kubelet.max(runs.controllers) <= oldest_api));
            }
        }
        prop_assert_eq!(hosts, model(new.accepted().unwrap()));
    }
}
