//! Certificates cannot be revoked, so the API itself turns away a node that has left the cluster.

use super::prelude::*;

pub static COMPONENT: Component = Component {
    title: "Removed nodes",
    options: OPTIONS,
    common,
    ..Component::EMPTY
};

/// `install.sh --remove-node` writes into the ConfigMap of this name too.
const NAME: &str = "kubeloom-removed-nodes";

options! {
    /// Nodes that have left the cluster, by their names in Kubernetes. The API refuses to register them, or to renew their certificates.
    /// A render adds each node that leaves `nodes`, and takes off one that is back.
    NAMES: Vec<String> = ("removedNodes", Kind::List(&Kind::NAME)).cluster_wide();
}

/// The names under which the cluster's kubelets register.
pub fn node_names(cluster: &Cluster) -> std::collections::BTreeSet<String> {
    let nodes = cluster
        .hosts()
        .filter(|host| host.get(&super::kubelet::ENABLE));
    nodes.map(Host::node_name).collect()
}

fn common(cluster: &Cluster) -> Vec<CommonFile> {
    let mut names = cluster.get(&NAMES);
    if !names.is_empty() {
        let present = node_names(cluster);
        names.retain(|name| !present.contains(name));
    }
    let mut list = rbac::system_object("v1", "ConfigMap", NAME);
    for name in names {
        list["data"][name] = "left the description".into();
    }
    let registering = refusal(NAME, ["", "nodes"], "object.metadata.name in params.data");
    let asking = refusal(
        "kubeloom-removed-nodes-requests",
        ["certificates.k8s.io", "certificatesigningrequests"],
        "params.data.exists(name, request.userInfo.username == 'system:node:' + name)",
    );
    let objects = [list].into_iter().chain(registering).chain(asking);
    vec![CommonFile::new(
        "manifests/removed-nodes.yaml",
        Body::Objects(objects.collect()),
    )]
}

/// A policy, and its binding, that refuses to create such an object where `is_removed` holds.
fn refusal(name: &str, [group, resource]: [&str; 2], is_removed: &str) -> [Value; 2] {
    let rule = json!({"apiGroups": [group], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [resource]});
    let expression = format!("!has(params.data) || !({is_removed})");
    let message = "this node was removed from the cluster. To take it back, list it in the description, update the control planes, and run install.sh --admit on one of them";
    let [mut policy, mut binding] = rbac::admission(name, rule, (&expression, message), "Deny");
    policy["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    binding["spec"]["paramRef"] =
        json!({"name": NAME, "namespace": "kube-system", "parameterNotFoundAction": "Allow"});
    [policy, binding]
}
