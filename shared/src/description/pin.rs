//! The description with every default spelt out that must never change under it: as the user wrote it, or in normal form.

use crate::{
    cluster::{Cluster, Layer, Level, Node, Spec},
    components::{general::KUBERNETES_VERSION, removed_nodes, table},
    diagnostic::{Diagnostic, Edit},
    edit,
    path::Path,
    syntax::yaml,
    text, value,
};
use serde_json::{Value, json};

/// The schema's file, beside a bundle's description.
pub const SCHEMA_FILE: &str = "cluster.schema.json";

/// With the comment that makes editors complete and check it. JSON has no comments.
pub fn with_schema(text: &str, location: &str) -> String {
    const COMMENT: &str = "# yaml-language-server: $schema=";
    match text.contains(COMMENT) || text.trim_start().starts_with('{') {
        true => text.to_owned(),
        false => format!("{COMMENT}{location}\n{text}"),
    }
}

/// More than the pins of the most nodes come to.
pub(crate) const MOST_PIN_BYTES: usize = 2 << 20;

/// What a saved description must hold to mean the same next year.
fn pins(cluster: &Cluster) -> Vec<(Path, Value)> {
    let options = table::all()
        .filter(|spec| spec.is_pinned_in(cluster))
        .map(|spec| {
            let (value, _) = cluster.effective(spec, Level::Cluster);
            (Path::of(spec.key), value)
        });
    // These may be written short, or have been brought up to date.
    let completed = cluster.all_layers().flat_map(|layer| {
        let of_layer = |spec: &Spec| Some((layer.path.keys(spec.key), layer.get(spec)?.clone()));
        [&KUBERNETES_VERSION.spec, &removed_nodes::NAMES.spec].map(of_layer)
    });
    let with_subnets = cluster
        .nodes
        .iter()
        .filter(|node| !node.pod_nets.is_empty());
    let subnets =
        with_subnets.map(|node| (node.path().key("podNet"), value::texts(&node.pod_nets)));
    options.chain(completed.flatten()).chain(subnets).collect()
}

/// The user's own text, with each pin that it lacks.
pub fn with_pins(text: &str, cluster: &Cluster) -> Result<String, Diagnostic> {
    let root = text::parse(text)?;
    let lacking = |(path, value): (Path, Value)| {
        let written = root.at(&path).map(text::Node::to_json).unwrap_or_default();
        // A list stays a list, with the comments on its items.
        let value = if written.is_array() {
            value
        } else {
            simplest(value)
        };
        (written != value).then_some(Edit::Set(path, value))
    };
    let edits: Vec<Edit> = pins(cluster).into_iter().filter_map(lacking).collect();
    Ok(edit::apply_parsed(text, root, &edits)?.0)
}

/// A bundle's `cluster.yaml`. A text that takes no edits, for its aliases, gives way to the normal form.
pub fn pinned_text(text: &str, cluster: &Cluster) -> Result<String, Diagnostic> {
    let text = with_schema(&text.replace("\r\n", "\n"), SCHEMA_FILE);
    with_pins(&text, cluster).or_else(|_| {
        let normal = pinned(cluster);
        text::parse(&normal).map(|_| normal).map_err(|_| Diagnostic {
            message: "with its versions and subnets pinned, the description is larger than 8 MiB or a million values".to_owned(),
            ..text::too_large()
        })
    })
}

/// Rendering this text gives the same bundle as rendering the cluster.
pub fn pinned(cluster: &Cluster) -> String {
    let mut top = json!({});
    for spec in table::all() {
        if spec.is_pinned_in(cluster) {
            value::set(
                &mut top,
                spec.key,
                simplest(cluster.effective(spec, Level::Cluster).0),
            );
        } else if let Some(value) = cluster.layer.get(spec) {
            value::set(&mut top, spec.key, value.clone());
        }
    }
    if !cluster.groups.is_empty() {
        let groups = cluster.groups.iter();
        top["groups"] = groups
            .map(|group| (group.name.as_str(), with_options(json!({}), &group.layer)))
            .collect();
    }
    for pool in &cluster.pools {
        let facts = json!({"addresses": value::texts(&pool.addresses)});
        top["pools"][&pool.name] = with_options(facts, &pool.node.layer);
    }
    let mut text = with_schema(&yaml::document(&top), SCHEMA_FILE) + "nodes:\n";
    for node in cluster.nodes.iter().filter(|node| node.pool.is_none()) {
        let written = yaml::document(&with_options(facts(cluster, node), &node.layer));
        for (position, line) in written.lines().enumerate() {
            let lead = match position {
                0 => "  - ",
                _ if line.is_empty() => "",
                _ => "    ",
            };
            text.extend([lead, line, "\n"]);
        }
    }
    text
}

fn facts(cluster: &Cluster, node: &Node) -> Value {
    let mut facts = json!({
        "name": node.name,
        "address": simplest(value::texts(&node.addresses)),
        "roles": node.roles.iter().map(|role| role.as_str()).collect::<Value>(),
    });
    if !node.groups.is_empty() {
        facts["groups"] = cluster
            .groups_of(node)
            .map(|group| group.name.as_str())
            .collect();
    }
    if !node.pod_nets.is_empty() {
        facts["podNet"] = simplest(value::texts(&node.pod_nets));
    }
    facts
}

fn with_options(mut target: Value, layer: &Layer) -> Value {
    for (key, value) in layer.values() {
        value::set(&mut target, key, value.clone());
    }
    target
}

/// One address or range reads better without brackets.
fn simplest(value: Value) -> Value {
    match value {
        Value::Array(mut items) if items.len() == 1 => items.remove(0),
        other => other,
    }
}
