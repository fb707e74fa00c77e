//! Refuses a description whose bundle would pass the limits, without rendering it.

use crate::{
    cluster::{Cluster, Layer, Scope},
    components::{ClusterExt, table},
    diagnostic::{Code, Diagnostic},
    limits,
    path::Path,
    report::Report,
};
use serde_json::Value;

/// More than a host's files hold by default.
const HOST_BYTES: u64 = 64 << 10;

/// Whether the cluster is small enough to check further.
pub fn check(cluster: &Cluster, report: &mut Report) -> bool {
    let servers = cluster.apiservers().len().max(cluster.etcd_members().len());
    let problem = if servers > limits::CONTROL_PLANES {
        Diagnostic::error(
            Code::TooLarge,
            format!("{servers} hosts would run an API server or etcd, and the limit is 100"),
        )
        .help("Give three or five nodes the role `control-plane`, and the rest `worker`.")
    } else if rendered_bytes(cluster) > limits::RENDERED_BYTES {
        Diagnostic::error(Code::TooLarge, "the bundle would be larger than 2 GiB")
            .help("Large values are written once for every host that they hold for. Set them on fewer nodes, or use `addons.manifests`.")
    } else if normal_bytes(cluster) > limits::NORMAL_BYTES {
        Diagnostic::error(
            Code::TooLarge,
            "written out with its indentation, the description would be larger than 64 MiB",
        )
        .help("Apply large manifests with kubectl.")
    } else {
        return true;
    };
    report.add(problem.at(Path::of("nodes")));
    false
}

fn normal_bytes(cluster: &Cluster) -> u64 {
    let values = cluster.all_layers().flat_map(Layer::values);
    values.map(|(_, value)| written_bytes(value, 4)).sum()
}

fn rendered_bytes(cluster: &Cluster) -> u64 {
    let everywhere = HOST_BYTES + layer_bytes(&cluster.layer);
    let of_groups: Vec<u64> = cluster
        .groups
        .iter()
        .map(|group| layer_bytes(&group.layer))
        .collect();
    let of_node = |node: &crate::cluster::Node| {
        everywhere
            + layer_bytes(&node.layer)
            + node
                .groups
                .iter()
                .map(|group| of_groups[*group])
                .sum::<u64>()
    };
    cluster.nodes.iter().map(of_node).sum()
}

/// What a layer adds to each host that it holds for. Control planes are too few to count.
fn layer_bytes(layer: &Layer) -> u64 {
    let is_on_workers = |key: &str| {
        let is_of_control_plane = ["apiserver.", "addons.", "dns.", "etcd."]
            .iter()
            .any(|section| key.starts_with(section));
        !is_of_control_plane
            && table::find(key)
                .is_some_and(|spec| spec.scope == Scope::Host || key.starts_with("flannel."))
    };
    layer
        .values()
        .filter(|(key, _)| is_on_workers(key))
        .map(|(_, value)| written_bytes(value, 0))
        .sum()
}

/// As indented YAML or JSON.
fn written_bytes(value: &Value, depth: u64) -> u64 {
    let indentation = 2 * depth + 4;
    indentation
        + match value {
            Value::String(text) => {
                text.len() as u64 + indentation * text.matches('\n').count() as u64
            }
            Value::Array(items) => items
                .iter()
                .map(|item| written_bytes(item, depth + 1))
                .sum(),
            Value::Object(entries) => entries
                .iter()
                .map(|(key, value)| key.len() as u64 + written_bytes(value, depth + 1))
                .sum(),
            _ => 0,
        }
}
