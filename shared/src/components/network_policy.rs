//! NetworkPolicies, enforced by kube-network-policies. Upstream publishes no chart of it, so it is a manifest.

use super::{kubelet, prelude::*};

pub static COMPONENT: Component = Component {
    title: "Network policies",
    options: OPTIONS,
    runs_on: |host| host.get(&kubelet::ENABLE),
    check_cluster,
    build,
    common,
    ..Component::EMPTY
};

const NAME: &str = "kube-network-policies";

options! {
    /// Whether NetworkPolicies are enforced over flannel and `routes`.
    ENABLE: bool = ("addons.networkPolicy.enable", Kind::Bool)
        .of_cluster("from `schema: 2`, unless the pod network is external", |cluster| {
            (cluster.get(&general::SCHEMA) >= 2 && !is_external(cluster)).into()
        })
        .cluster_wide().basic();
    /// The image of kube-network-policies.
    IMAGE: String = ("addons.networkPolicy.image", Kind::Text(Format::Image))
        .default(release::DEFAULT_NETWORK_POLICY_IMAGE).cluster_wide().sensitive().pinned_if(|cluster| cluster.get(&ENABLE));
    /// Whether something that you install enforces them, so that the API and `status` need not warn.
    BY_OTHERS: bool = ("addons.networkPolicy.enforcedByOthers", Kind::Bool)
        .of_cluster("where the pod network is external", |cluster| is_external(cluster).into()).cluster_wide();
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Enforcer {
    Kubeloom,
    Others,
    #[default]
    Nobody,
}

pub fn enforcer(cluster: &Cluster) -> Enforcer {
    match (cluster.get(&ENABLE), cluster.get(&BY_OTHERS)) {
        (true, _) => Enforcer::Kubeloom,
        (_, true) => Enforcer::Others,
        _ => Enforcer::Nobody,
    }
}

fn is_external(cluster: &Cluster) -> bool {
    cluster.get(&general::POD_NETWORK) == "external"
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    if cluster.get(&ENABLE) && cluster.get(&BY_OTHERS) {
        report.warning(
            Code::ConflictingOptions,
            cluster.path(if cluster.is_set(&ENABLE) {
                &ENABLE
            } else {
                &BY_OTHERS
            }),
            "two programs would enforce NetworkPolicies, and Cilium's packets pass kubeloom's by",
            "Set either `enable` or `enforcedByOthers` to false.",
        );
    }
}

fn build(host: Host, out: &mut Artifacts) {
    let enforcer = enforcer(host.cluster);
    out.facts.policy_enforcer = Some(enforcer.to_string());
    if enforcer == Enforcer::Kubeloom {
        out.programs.insert(Program::NFT);
        out.expect(Need::PacketQueue, "nft_queue", ENABLE.spec.key);
    }
}

fn common(cluster: &Cluster) -> Vec<CommonFile> {
    let objects = match enforcer(cluster) {
        Enforcer::Others => return Vec::new(),
        Enforcer::Nobody => warning("false", "nothing in this cluster enforces NetworkPolicies. Set addons.networkPolicy.enable in its description").into(),
        Enforcer::Kubeloom => {
            let [mut policy, mut binding] = warning(
                "params.status.numberReady >= params.status.desiredNumberScheduled",
                "NetworkPolicies are not enforced on every node now. `kubeloom status` says why",
            );
            policy["spec"]["paramKind"] = json!({"apiVersion": "apps/v1", "kind": "DaemonSet"});
            binding["spec"]["paramRef"] = json!({"name": NAME, "namespace": "kube-system", "parameterNotFoundAction": "Allow"});
            let rules = [("", "pods"), ("", "namespaces"), ("networking.k8s.io", "networkpolicies")];
            let rules = rules.map(|(group, kind)| rbac::rule(group, &[kind], &["list", "watch"]));
            vec![
                rbac::system_object("v1", "ServiceAccount", NAME),
                rbac::cluster_role(NAME, rules.into()),
                rbac::binding(NAME, NAME, &Subject::ServiceAccount(NAME)),
                daemon_set(cluster),
                policy,
                binding,
            ]
        }
    };
    vec![CommonFile::new(
        "manifests/network-policy.yaml",
        Body::Objects(objects),
    )]
}

/// Has the API warn whoever writes a NetworkPolicy, unless `is_enforced` holds.
fn warning(is_enforced: &str, message: &str) -> [Value; 2] {
    let rule = json!({"apiGroups": ["networking.k8s.io"], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["networkpolicies"]});
    let [mut policy, binding] = rbac::admission(
        "kubeloom-network-policies",
        rule,
        (is_enforced, message),
        "Warn",
    );
    policy["spec"]["failurePolicy"] = "Ignore".into();
    [policy, binding]
}

fn daemon_set(cluster: &Cluster) -> Value {
    let labels = json!({"k8s-app": NAME});
    let container = json!({
        "name": NAME,
        "image": cluster.get(&IMAGE),
        // The installer knows these rules by their queue.
        "command": ["/bin/netpol", "--nfqueue-id=107", "--hostname-override=$(NODE)", "--metrics-bind-address=127.0.0.1:0"],
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "resources": {"requests": {"cpu": "50m", "memory": "50Mi"}},
        "securityContext": {
            "capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]},
            "seLinuxOptions": {"type": "spc_t"},
            "readOnlyRootFilesystem": true,
        },
        // There the runtime tells it a new pod's address, sooner than the API does.
        "volumeMounts": [{"name": "nri", "mountPath": "/var/run/nri"}],
    });
    let mut set = rbac::system_object("apps/v1", "DaemonSet", NAME);
    set["spec"] = json!({
        "selector": {"matchLabels": labels},
        "template": {
            "metadata": {"labels": labels},
            "spec": {
                "serviceAccountName": NAME,
                "priorityClassName": "system-node-critical",
                "hostNetwork": true,
                "tolerations": [{"operator": "Exists"}],
                "containers": [container],
                "volumes": [{"name": "nri", "hostPath": {"path": "/var/run/nri", "type": "DirectoryOrCreate"}}],
            },
        },
    });
    set
}
