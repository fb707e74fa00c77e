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
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

options! {
    /// Nodes that have left the cluster, by their names in Kubernetes. The API refuses to register them.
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
    let mut policy = rbac::object(ADMISSION, "ValidatingAdmissionPolicy", NAME);
    policy["spec"] = json!({
        "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
        "matchConstraints": {"resourceRules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["nodes"]},
        ]},
        "validations": [{
            "expression": "!has(params.data) || !(object.metadata.name in params.data)",
            "message": "this node was removed from the cluster. To take it back, list it in the description, update the control planes, and run install.sh --admit on one of them",
        }],
    });
    let mut binding = rbac::object(ADMISSION, "ValidatingAdmissionPolicyBinding", NAME);
    binding["spec"] = json!({
        "policyName": NAME,
        "paramRef": {"name": NAME, "namespace": "kube-system", "parameterNotFoundAction": "Allow"},
        "validationActions": ["Deny"],
    });
    let objects = Body::Objects(vec![list, policy, binding]);
    vec![CommonFile::new("manifests/removed-nodes.yaml", objects)]
}
