//! Holds what a description passes on to the programs against the catalogue of their release.

mod apis;
mod config;
mod demands;
mod flags;
mod formats;
mod gated_apis;
mod gates;
mod lists;
mod managed;
mod names;
mod reach;
mod subject;

use crate::{
    catalogue::{
        Table, {self},
    },
    cluster::{Cluster, Host, Opt, Settings, Spec},
    components,
    components::{
        Component, apiserver, controller_manager, etcd,
        general::{FORCED, KUBERNETES_VERSION},
        kubelet, proxy, scheduler,
    },
    diagnostic::{Code, Diagnostic},
    kind::{Flags, Gates, Kind},
    release,
    report::Report,
};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use subject::Subject;

/// A component whose program is in the catalogue.
struct Program {
    component: &'static Component,
    flags: &'static Table,
    extra_opts: &'static Opt<Flags>,
    gates: Option<&'static Opt<Gates>>,
    config: Option<(&'static Table, &'static Opt<Value>)>,
}

macro_rules! program {
    ($module:ident, $flags:ident, $gates:expr, $config:expr) => {
        Program {
            component: &$module::COMPONENT,
            flags: &catalogue::$flags,
            extra_opts: &$module::EXTRA_OPTS,
            gates: $gates,
            config: $config,
        }
    };
}

#[rustfmt::skip]
static PROGRAMS: [Program; 6] = [
    program!(etcd, ETCD, None, None),
    program!(apiserver, APISERVER, Some(&apiserver::FEATURE_GATES), None),
    program!(controller_manager, CONTROLLER_MANAGER, Some(&controller_manager::FEATURE_GATES), None),
    program!(scheduler, SCHEDULER, Some(&scheduler::FEATURE_GATES), None),
    program!(kubelet, KUBELET, Some(&kubelet::FEATURE_GATES), Some((&catalogue::KUBELET_CONFIG, &kubelet::EXTRA_CONFIG))),
    program!(proxy, PROXY, Some(&proxy::FEATURE_GATES), Some((&catalogue::PROXY_CONFIG, &proxy::EXTRA_CONFIG))),
];

pub fn check(cluster: &Cluster, report: &mut Report) {
    let name_of = |entry: String| {
        entry
            .trim_start_matches('-')
            .split('=')
            .next()
            .map(str::to_owned)
    };
    let forced: BTreeSet<String> = cluster
        .get(&FORCED)
        .into_iter()
        .filter_map(name_of)
        .collect();
    for host in representatives(cluster) {
        let runs = |program: &&Program| (program.component.runs_on)(host) && program.has_work(host);
        let programs: Vec<&Program> = PROGRAMS.iter().filter(runs).collect();
        if programs.is_empty() || report.is_full() || !has_known_release(host) {
            continue;
        }
        let artifacts =
            components::artifacts_of(host, programs.iter().map(|program| program.component));
        let mut missing = Vec::new();
        for program in programs {
            match program.overfull(host) {
                Some(problem) => report.add(problem),
                None => Subject::new(program, &artifacts, &forced).check(&mut missing, report),
            }
        }
    }
}

/// Several times what any program takes. Seeking the nearest name to each of far more would take minutes.
const MOST_NAMES: usize = 1000;

fn count_keys(value: &Value) -> usize {
    match value {
        Value::Object(entries) => entries.len() + entries.values().map(count_keys).sum::<usize>(),
        Value::Array(items) => items.iter().map(count_keys).sum(),
        _ => 0,
    }
}

impl Program {
    fn overfull(&self, host: Host) -> Option<Diagnostic> {
        let options = [
            Some(&self.extra_opts.spec),
            self.gates.map(|gates| &gates.spec),
            self.config.map(|(_, extra)| &extra.spec),
        ];
        let spec = options
            .into_iter()
            .flatten()
            .find(|spec| count_keys(&host.value(spec)) > MOST_NAMES)?;
        let problem = Diagnostic::error(
            Code::TooLarge,
            "this holds more than 1,000 names, and no program has so many",
        );
        Some(
            problem
                .at(host.path_of(spec, None))
                .help("Keep those that the program takes."),
        )
    }

    /// What kubeloom writes by itself is held to the catalogue by a test, and needs no check here.
    fn has_work(&self, host: Host) -> bool {
        let service = self.component.service;
        // Even as we configure it, the scheduler waits for APIs that the apiserver's gates can turn off.
        let may_lose_apis =
            || host.is_set(&apiserver::FEATURE_GATES) || host.is_set(&apiserver::EXTRA_OPTS);
        service == apiserver::COMPONENT.service
            || service == scheduler::COMPONENT.service && may_lose_apis()
            || host.is_set(self.extra_opts)
            || self.gates.is_some_and(|gates| host.is_set(gates))
            || self.config.is_some_and(|(_, extra)| host.is_set(extra))
    }
}

fn has_known_release(host: Host) -> bool {
    let versions = [
        host.get(&KUBERNETES_VERSION),
        host.cluster.get(&KUBERNETES_VERSION),
    ];
    let is_known =
        |version: &release::Version| version.major == 1 && version.minor >= release::OLDEST.minor;
    host.can_read(&KUBERNETES_VERSION) && versions.iter().all(is_known)
}

/// Building a host is the costly part, so two stand for all that differ only in labels and taints.
fn representatives(cluster: &Cluster) -> impl Iterator<Item = Host<'_>> {
    let matters = |spec: &&Spec| !matches!(spec.kind, Kind::Map(..) | Kind::Taints);
    let mut seen = BTreeMap::new();
    cluster.hosts_and_pools().filter(move |host| {
        let node = host.node;
        let own: Vec<&str> = node.layer.values().map(|(key, _)| key).collect();
        let is_special = own
            .iter()
            .filter_map(|key| crate::components::table::find(key))
            .any(|spec| matters(&spec));
        let count = seen.entry((&node.roles, &node.groups, own)).or_insert(0);
        *count += usize::from(node.is_sound);
        node.is_sound && (is_special || *count <= 2)
    })
}
