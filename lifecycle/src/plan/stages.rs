//! The procedure's rules, filled with the hosts of one change.

use super::procedure::{Action, Pace, Rule, Runner, Trait};
use serde::{Serialize, Serializer};
use shared::{
    cluster::{Cluster, Host, Settings},
    components::{apiserver, etcd},
};
use std::collections::BTreeMap;

#[derive(Clone, Serialize)]
pub struct Stage<'a> {
    #[serde(flatten)]
    pub rule: Rule,
    pub turns: Vec<Turn<'a>>,
}

#[derive(Clone, Serialize)]
pub struct Turn<'a> {
    #[serde(rename = "node", serialize_with = "name")]
    pub host: Host<'a>,
    pub tasks: Vec<Task<'a>>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Task<'a> {
    pub action: Action,
    #[serde(serialize_with = "name")]
    pub on: Host<'a>,
}

fn name<S: Serializer>(host: &Host, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&host.node.name)
}

struct Candidate<'a> {
    host: Host<'a>,
    traits: Vec<Trait>,
}

impl Candidate<'_> {
    fn matches(&self, with: &[Trait], without: &[Trait]) -> bool {
        with.iter().all(|it| self.traits.contains(it))
            && !without.iter().any(|it| self.traits.contains(it))
    }
}

/// The traits that follow from what a host runs.
pub fn roles(host: Host) -> Vec<Trait> {
    match (host.get(&etcd::ENABLE), host.get(&apiserver::ENABLE)) {
        (true, true) => vec![Trait::Etcd, Trait::ControlPlane],
        (true, false) => vec![Trait::Etcd],
        (false, true) => vec![Trait::ControlPlane],
        (false, false) => vec![Trait::Worker],
    }
}

/// By host, its traits beyond its roles.
pub type Traits = BTreeMap<String, Vec<Trait>>;

/// `rules` are one of the procedures.
pub fn stages<'a>(
    rules: &[Rule],
    old: &'a Cluster,
    new: &'a Cluster,
    traits: &Traits,
) -> Vec<Stage<'a>> {
    let candidate = |host: Host<'a>| {
        let more = traits.get(&host.node.name).into_iter().flatten().copied();
        Candidate {
            host,
            traits: roles(host).into_iter().chain(more).collect(),
        }
    };
    let [before, after] = [old, new].map(|cluster| Vec::from_iter(cluster.hosts().map(candidate)));
    let holds = |traits: &&[Trait]| {
        before
            .iter()
            .chain(&after)
            .any(|it| it.matches(traits, &[]))
    };
    let rules = rules.iter().filter(|rule| rule.when.iter().any(holds));
    let stages = rules.map(|rule| fill(*rule, if rule.before_render { &before } else { &after }));
    stages.filter(|stage| !stage.turns.is_empty()).collect()
}

fn fill<'a>(rule: Rule, all: &[Candidate<'a>]) -> Stage<'a> {
    let keeper = |with: &[Trait]| {
        all.iter()
            .find(|it| it.matches(with, &[Trait::Joining, Trait::Leaving, Trait::Absent]))
    };
    let control_plane = keeper(&[Trait::ControlPlane]).or_else(|| {
        all.iter()
            .find(|it| it.matches(&[Trait::ControlPlane], &[]))
    });
    let is_member = |it: &&Candidate| it.matches(&[Trait::Etcd], &[]);
    let member = keeper(&[Trait::Etcd]).filter(|_| !control_plane.as_ref().is_some_and(is_member));
    let turn = |it: &Candidate<'a>| {
        let applies = |action: &&Action| {
            it.matches(action.condition().as_slice(), &[])
                && (action.runner() != Runner::Itself || it.matches(&[], &[Trait::Absent]))
        };
        let tasks = |&action: &Action| {
            let runners = match action.runner() {
                Runner::Itself => [Some(it), None],
                Runner::ControlPlane => [control_plane, None],
                Runner::Keepers => [control_plane, member.filter(|_| is_member(&it))],
            };
            runners.map(|runner| {
                Some(Task {
                    action,
                    on: runner?.host,
                })
            })
        };
        Turn {
            host: it.host,
            tasks: rule
                .actions
                .iter()
                .filter(applies)
                .flat_map(tasks)
                .flatten()
                .collect(),
        }
    };
    let most = if rule.pace == Pace::FirstOnly {
        1
    } else {
        usize::MAX
    };
    let is_there =
        |it: &&Candidate| it.matches(&[], &[Trait::Absent]) || it.matches(&[Trait::Leaving], &[]);
    let mut hosts = Vec::from_iter(
        all.iter()
            .filter(is_there)
            .filter(|it| it.matches(rule.with, rule.without)),
    );
    // Workers may wait for the others, so they must not take all the places.
    hosts.sort_by_key(|it| it.matches(&[Trait::Worker], &[]));
    Stage {
        rule,
        turns: hosts.into_iter().take(most).map(turn).collect(),
    }
}
