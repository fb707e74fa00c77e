use crate::support::*;
use serde_json::json;
use shared::{
    cluster::{Level, Origin, Settings},
    components::{kubelet, proxy},
};

#[test]
fn the_highest_layer_wins_maps_merge_and_lists_replace() {
    let cluster = cluster(&and_nodes(
        "proxy: {verbosity: 1}
kubelet: {labels: {a: cluster, b: cluster}, extraPath: [/a], extraConfig: {evictionHard: {memory.available: 5%}}}
groups: {g: {proxy: {verbosity: 2}, kubelet: {labels: {b: group, c: group}, extraPath: [/b]}}}",
        &[
            "name: w2, address: 192.168.1.22, roles: worker, groups: g",
            "name: w3, address: 192.168.1.23, roles: worker, groups: g, proxy: {verbosity: 3}, kubelet: {labels: {c: node}, extraConfig: {evictionHard: {nodefs.available: 9%}}}",
        ],
    ));
    let at = |spec, name| cluster.effective(spec, Level::Node(cluster.host(name).unwrap().node));
    assert_eq!(
        at(&proxy::MODE.spec, "w1"),
        (json!("iptables"), Origin::Default)
    );
    assert_eq!(
        at(&proxy::BIND_ADDRESS.spec, "w1"),
        (json!("192.168.1.21"), Origin::Derived)
    );
    assert_eq!(
        at(&proxy::VERBOSITY.spec, "w1"),
        (json!(1), Origin::Cluster)
    );
    assert_eq!(
        at(&proxy::VERBOSITY.spec, "w2"),
        (json!(2), Origin::Group("g"))
    );
    assert_eq!(at(&proxy::VERBOSITY.spec, "w3"), (json!(3), Origin::Node));
    assert_eq!(
        at(&kubelet::LABELS.spec, "w3").0,
        json!({"a": "cluster", "b": "group", "c": "node"})
    );
    assert_eq!(at(&kubelet::EXTRA_PATH.spec, "w3").0, json!(["/b"]));
    assert_eq!(
        at(&kubelet::EXTRA_CONFIG.spec, "w3").0["evictionHard"],
        json!({"memory.available": "5%", "nodefs.available": "9%"})
    );
}

#[test]
fn components_inherit_gates_and_can_override_them() {
    let gate = "ContextualLogging";
    let cluster = cluster(&with(&format!(
        "featureGates: [{gate}]\nproxy: {{featureGates: {{{gate}: false}}}}"
    )));
    let host = cluster.host("w1").unwrap();
    assert!(host.get(&kubelet::FEATURE_GATES)[gate]);
    assert!(!host.get(&proxy::FEATURE_GATES)[gate]);
}

#[test]
fn groups_that_disagree_are_an_error_unless_the_node_decides() {
    let groups = "groups: {a: {kubelet: {labels: {x: a, same: s}}}, b: {kubelet: {labels: {x: b, same: s}}}}";
    let node = "name: w2, address: 192.168.1.22, roles: worker, groups: [a, b]";
    expect(
        &and_nodes(groups, &[node]),
        "error group-conflict nodes[2].groups",
        "kubelet.labels.x",
    );
    expect_clean(&and_nodes(
        groups,
        &[&format!("{node}, kubelet: {{labels: {{x: mine}}}}")],
    ));
}
