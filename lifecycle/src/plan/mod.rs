//! From a running cluster to the next description: what changes, in which stages, or why not.

mod changes;
pub mod procedure;
mod refusals;
mod running;
mod stages;
mod versions;

pub use changes::{Diff, Kind, NodeChange, between as changes, keys_left_behind};
pub use refusals::refusals;
pub use running::{Files, Running};
pub use stages::{Stage, Task, Traits, Turn, roles, stages};

use crate::pki::Replaced;
use serde::Serialize;
use shared::{
    Analysis,
    cluster::Settings,
    components::{HostExt, removed_nodes},
    diagnostic::Diagnostic,
};

#[derive(Clone, Default, Serialize)]
pub struct Plan<'a> {
    pub diagnostics: Vec<Diagnostic>,
    /// Untouched nodes are left out.
    pub nodes: Vec<NodeChange>,
    pub stages: Vec<Stage<'a>>,
}

/// `new` is the analysis of `text`, made with the old cluster as its [`shared::Context`].
pub fn plan<'a>(
    mut old: Running<'a>,
    new: &'a Analysis,
    text: &str,
    replaced: &Replaced,
) -> Plan<'a> {
    let mut plan = Plan {
        diagnostics: new.diagnostics.clone(),
        ..Plan::default()
    };
    plan.diagnostics.extend(refusals(old.cluster, new, text));
    if let Some(cluster) = new
        .accepted()
        .filter(|_| !plan.diagnostics.iter().any(Diagnostic::is_error))
    {
        plan.nodes = changes(&mut old, cluster, replaced);
        let mut traits: Traits = plan
            .nodes
            .iter()
            .map(|node| (node.name.clone(), node.traits()))
            .collect();
        let removed = old.cluster.get(&removed_nodes::NAMES);
        for host in cluster
            .hosts()
            .filter(|host| removed.contains(&host.node_name()))
        {
            traits
                .entry(host.node.name.clone())
                .or_default()
                .push(procedure::Trait::Returning);
        }
        plan.stages = stages(procedure::CHANGE, old.cluster, cluster, &traits);
    }
    plan
}
