//! Groups are equals, so two that disagree leave a node's value undecided.

use crate::{
    cluster::{Group, Host},
    components::table,
    diagnostic::Code,
    kind::Kind,
    path::Path,
    report::Report,
};
use serde_json::Value;

pub fn check(host: Host, report: &mut Report) {
    let mut first_to_set = std::collections::BTreeMap::<&str, Vec<(&Group, &Value)>>::new();
    for group in host.cluster.groups_of(host.node) {
        for (key, value) in group.layer.values() {
            let Some(spec) = table::find(key) else {
                continue;
            };
            let depth = if spec.kind == Kind::Object {
                usize::MAX
            } else {
                usize::from(spec.kind.merges())
            };
            let earlier = first_to_set.entry(key).or_default();
            for (other, theirs) in earlier.iter() {
                let on_node = host.node.layer.get(spec);
                if let Some(path) = disagreement(value, theirs, on_node, depth, Path::of(key)) {
                    let message = format!(
                        "the groups `{}` and `{}` give `{path}` different values",
                        other.name, group.name
                    );
                    report.error(
                        Code::GroupConflict,
                        host.node.path().key("groups"),
                        message,
                        "Set it on the node, or make the groups agree.",
                    );
                    break;
                }
            }
            if earlier.iter().all(|(_, theirs)| *theirs != value) {
                earlier.push((group, value));
            }
        }
    }
}

/// The first place at which two values differ, and the node's own value does not decide.
fn disagreement(
    a: &Value,
    b: &Value,
    on_node: Option<&Value>,
    depth: usize,
    path: Path,
) -> Option<Path> {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) if depth > 0 => a.iter().find_map(|(key, a)| {
            let on_node = on_node.and_then(|value| value.get(key));
            disagreement(a, b.get(key)?, on_node, depth - 1, path.key(key))
        }),
        _ => (a != b && on_node.is_none()).then_some(path),
    }
}
