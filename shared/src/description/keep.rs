//! A cluster that was rendered before keeps its versions until its description names others, and remembers who left.

use crate::{
    cluster::{Cluster, Layer, Settings, Spec},
    components::{
        charts,
        general::{KUBERNETES_VERSION, SCHEMA},
        removed_nodes, table,
    },
    diagnostic::{Code, Diagnostic},
    kind::{Format, Kind},
    release::Version,
    report::Report,
    text::Node,
    value,
};

fn is_version(spec: &Spec) -> bool {
    let formats = [Format::Version, Format::Release, Format::Image];
    spec.key == SCHEMA.spec.key || formats.map(Kind::Text).contains(&spec.kind)
}

pub(crate) fn keep_versions(
    cluster: &mut Cluster,
    root: &Node,
    earlier: &Cluster,
    report: &mut Report,
) {
    let mut kept = Vec::new();
    for spec in table::all().filter(|spec| is_version(spec) && spec.is_pinned_in(earlier)) {
        let before = earlier.value(spec);
        if !cluster.layer.mentions(spec)
            && cluster.value(spec) != before
            && spec.is_pinned_in(cluster)
        {
            kept.push(format!("`{}: {}`", spec.key, value::flag_text(&before)));
            cluster.layer.set(spec, before);
        }
    }
    // The last chart must be removed too.
    if charts::uses_helm(earlier) && !charts::uses_helm(cluster) {
        let helm = &charts::HELM_VERSION.spec;
        cluster.layer.set(helm, earlier.value(helm));
    }
    let running: Vec<Version> = earlier.all_layers().filter_map(release_of).collect();
    let groups = cluster.groups.iter_mut().map(|group| &mut group.layer);
    let pools = cluster.pools.iter_mut().map(|pool| &mut pool.node);
    let nodes = cluster
        .nodes
        .iter_mut()
        .chain(pools)
        .map(|node| &mut node.layer);
    for layer in [&mut cluster.layer].into_iter().chain(groups).chain(nodes) {
        if let Some(version) = patch_to_keep(layer, root, &running) {
            kept.push(format!(
                "`{}: {version}`",
                layer.path.key(KUBERNETES_VERSION.spec.key)
            ));
            layer.set(&KUBERNETES_VERSION.spec, version.to_string().into());
        }
    }
    if !kept.is_empty() {
        let message = format!(
            "the description leaves these open, so the cluster keeps {}",
            kept.join(", ")
        );
        let problem = Diagnostic::warning(Code::KeptVersion, message);
        report
            .add(problem.help("Write them into the description, and raise them there to upgrade."));
    }
}

/// A description that has the list decides which of the earlier names stay on it.
pub(crate) fn note_removed_nodes(cluster: &mut Cluster, earlier: &Cluster) {
    let option = &removed_nodes::NAMES;
    let is_written = cluster.layer.mentions(&option.spec);
    let mut names = if is_written { &*cluster } else { earlier }.get(option);
    names.extend(removed_nodes::node_names(earlier));
    let present = removed_nodes::node_names(cluster);
    names.retain(|name| !present.contains(name));
    names.sort();
    names.dedup();
    if (is_written || !names.is_empty()) && cluster.can_read(option) {
        cluster.layer.set(&option.spec, value::texts(names));
    }
}

fn release_of(layer: &Layer) -> Option<Version> {
    layer.get(&KUBERNETES_VERSION.spec)?.as_str()?.parse().ok()
}

/// `1.36` names no patch, so a later kubeloom would take it for a later one.
fn patch_to_keep<'a>(layer: &Layer, root: &Node, running: &'a [Version]) -> Option<&'a Version> {
    let meant = release_of(layer)?;
    let written = root
        .at(&layer.path.key(KUBERNETES_VERSION.spec.key))?
        .text()?;
    let same_release = running
        .iter()
        .find(|version| version.minor == meant.minor)?;
    (written.trim().parse::<Version>().is_err() && *same_release != meant).then_some(same_release)
}
