//! From one description of a running cluster to the next: what changes, in which order, or why not.

mod changes;
mod refusals;
mod steps;
mod versions;

pub use changes::{Action, Diff, NodeChange, between as changes, hosts_with_other_secrets};
pub use refusals::refusals;

use crate::{
    Analysis,
    bundle::{Shipping, Step},
    cluster::Cluster,
    diagnostic::Diagnostic,
    pki::Replaced,
};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    pub diagnostics: Vec<Diagnostic>,
    /// Untouched nodes are left out.
    pub nodes: Vec<NodeChange>,
    pub steps: Vec<Step>,
}

/// What the steps' commands depend on.
#[derive(Clone, Copy, Default)]
pub struct Commands<'a> {
    /// The one that turns the old bundle into the new one.
    pub render: &'a str,
    pub shipping: Shipping<'a>,
}

/// `new` is the analysis of `text`, made with the old cluster as its [`crate::Context`].
/// `replaced` names the secrets that change although the description does not say so, as in a renewal.
pub fn plan(
    old: &Cluster,
    new: &Analysis,
    text: &str,
    commands: Commands,
    replaced: &Replaced,
) -> Plan {
    let mut plan = Plan {
        diagnostics: new.diagnostics.clone(),
        nodes: Vec::new(),
        steps: Vec::new(),
    };
    let Some(cluster) = new.accepted() else {
        return plan;
    };
    plan.diagnostics.extend(refusals(old, new, text));
    if !plan.diagnostics.iter().any(Diagnostic::is_error) {
        plan.nodes = changes(old, cluster, replaced);
        plan.steps = steps::order(old, cluster, &plan.nodes, commands);
    }
    plan
}
