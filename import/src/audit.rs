//! The user's own audit policy. Other tools name its file, and a description holds the policy itself.

use crate::{
    draft::{Draft, Target},
    source::Place,
    tree,
};
use shared::text::Node;

const POLICY: &str = "apiserver.audit.policy";

pub fn is_policy(document: &Node) -> bool {
    tree::word(document, "apiVersion").is_some_and(|api| api.starts_with("audit.k8s.io/"))
}

pub fn read_policy(policy: &Node, draft: &mut Draft) {
    let at = policy.span.start;
    let is_content = |key: &str| !["apiVersion", "kind", "metadata"].contains(&key);
    let content = policy
        .entries()
        .iter()
        .filter(|entry| is_content(&entry.key))
        .cloned();
    // kubeloom's policy lies beneath, and leaves out a stage.
    let stages = policy
        .get("omitStages")
        .is_none()
        .then(|| tree::entry("omitStages", tree::texts([""; 0], at)));
    draft.set(
        Target::Cluster,
        POLICY,
        "the audit policy",
        &tree::map(content.chain(stages), at),
    );
    draft.assume("apiserver.audit.enable", tree::plain(true, at), None);
}

/// For a setting that names a policy's file, or holds a part of one.
pub fn ask_for_policy(name: &str, at: Place, draft: &mut Draft) {
    let reason = format!(
        "kubeloom's own policy takes the place of yours, and logs no bodies. Import the policy's file too, or write it into `{POLICY}`"
    );
    draft.leave_out_unless_set(POLICY, at, name, reason);
}
