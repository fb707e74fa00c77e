//! Kubernetes objects that several components write.

use super::{Body, CommonFile};
use serde_json::{Value, json};

const GROUP: &str = "rbac.authorization.k8s.io";

/// Marks what the add-on manager may prune.
pub const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "kubeloom");

pub enum Subject<'a> {
    User(&'a str),
    Group(&'a str),
    /// In `kube-system`.
    ServiceAccount(&'a str),
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, "labels": {MANAGED_BY.0: MANAGED_BY.1}},
    })
}

pub fn system_object(api_version: &str, kind: &str, name: &str) -> Value {
    let mut object = object(api_version, kind, name);
    object["metadata"]["namespace"] = "kube-system".into();
    object
}

pub fn rule(api_group: &str, resources: &[&str], verbs: &[&str]) -> Value {
    json!({"apiGroups": [api_group], "resources": resources, "verbs": verbs})
}

pub fn cluster_role(name: &str, rules: Vec<Value>) -> Value {
    let mut role = object(&format!("{GROUP}/v1"), "ClusterRole", name);
    role["rules"] = rules.into();
    role
}

pub fn binding(name: &str, role: &str, subject: &Subject) -> Value {
    let mut binding = object(&format!("{GROUP}/v1"), "ClusterRoleBinding", name);
    binding["roleRef"] = json!({"apiGroup": GROUP, "kind": "ClusterRole", "name": role});
    binding["subjects"] = json!([match subject {
        Subject::User(name) => json!({"apiGroup": GROUP, "kind": "User", "name": name}),
        Subject::Group(name) => json!({"apiGroup": GROUP, "kind": "Group", "name": name}),
        Subject::ServiceAccount(name) =>
            json!({"kind": "ServiceAccount", "name": name, "namespace": "kube-system"}),
    }]);
    binding
}

/// An admission policy, and the binding that takes `action` on a request of `rule` unless the expression holds.
pub fn admission(
    name: &str,
    rule: Value,
    (expression, message): (&str, &str),
    action: &str,
) -> [Value; 2] {
    const VERSION: &str = "admissionregistration.k8s.io/v1";
    let mut policy = object(VERSION, "ValidatingAdmissionPolicy", name);
    policy["spec"] = json!({
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": expression, "message": message}],
    });
    let mut binding = object(VERSION, "ValidatingAdmissionPolicyBinding", name);
    binding["spec"] = json!({"policyName": name, "validationActions": [action]});
    [policy, binding]
}

pub fn file(name: &str, objects: Vec<Value>) -> CommonFile {
    CommonFile::new(
        format!("manifests/rbac/{name}.yaml"),
        Body::Objects(objects),
    )
}
