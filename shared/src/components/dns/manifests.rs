use super::{
    CLUSTER_IP, ENABLE, EXTRA_OPTS, HEALTH_PORT, IMAGE, METRICS_PORT, NAME, PORT, READY_PORT,
    RECONCILE_MODE, REPLICAS, USER, corefile, runs_on_hosts,
};
use crate::{
    components::{
        kubelet::{
            CONTROL_PLANE, {self},
        },
        prelude::*,
    },
    kind::Taint,
};

const SERVICE: &str = "kube-dns";
pub const HOSTS_SLICE: &str = "kube-dns-hosts";

pub fn all(cluster: &Cluster) -> Vec<CommonFile> {
    if !cluster.get(&ENABLE) {
        return Vec::new();
    }
    let (subject, mut objects) = if runs_on_hosts(cluster) {
        (
            Subject::User(USER),
            vec![service(cluster), endpoints(cluster)],
        )
    } else {
        let account = rbac::system_object("v1", "ServiceAccount", NAME);
        (
            Subject::ServiceAccount(NAME),
            vec![
                account,
                config_map(cluster),
                deployment(cluster),
                service(cluster),
            ],
        )
    };
    objects.extend(disruption_budget(cluster));
    for object in &mut objects {
        let mode = match object["kind"] == "EndpointSlice" {
            true => "EnsureExists".to_owned(),
            false => cluster.get(&RECONCILE_MODE),
        };
        let labels = json!({"k8s-app": SERVICE, "addonmanager.kubernetes.io/mode": mode});
        value::merge(&mut object["metadata"]["labels"], &labels, 1);
    }
    let mut rules = vec![
        rbac::rule(
            "",
            &["endpoints", "services", "pods", "namespaces"],
            &["list", "watch"],
        ),
        rbac::rule("discovery.k8s.io", &["endpointslices"], &["list", "watch"]),
    ];
    if runs_on_hosts(cluster) {
        let mut rule = rbac::rule("discovery.k8s.io", &["endpointslices"], &["get", "patch"]);
        rule["resourceNames"] = json!([HOSTS_SLICE]);
        rules.push(rule);
    }
    vec![
        rbac::file(
            NAME,
            vec![
                rbac::cluster_role(USER, rules),
                rbac::binding(USER, USER, &subject),
            ],
        ),
        CommonFile::new("manifests/coredns.yaml", Body::Objects(objects)),
    ]
}

fn ports(with: impl Fn(&str, &str) -> Value) -> Value {
    json!([with("dns", "UDP"), with("dns-tcp", "TCP")])
}

fn service(cluster: &Cluster) -> Value {
    let mut service = rbac::system_object("v1", "Service", SERVICE);
    service["spec"] = json!({
        "clusterIP": cluster.get(&CLUSTER_IP).to_string(),
        "ports": ports(|name, protocol| json!({"name": name, "protocol": protocol, "port": 53, "targetPort": cluster.get(&PORT)})),
    });
    if !runs_on_hosts(cluster) {
        service["spec"]["selector"] = json!({"k8s-app": SERVICE});
    }
    service
}

/// It begins with all hosts, and from then on they keep it themselves.
fn endpoints(cluster: &Cluster) -> Value {
    let endpoint = |host: Host| json!({"addresses": [host.address().to_string()], "conditions": {"ready": true}});
    let mut slice = rbac::system_object("discovery.k8s.io/v1", "EndpointSlice", HOSTS_SLICE);
    slice["metadata"]["labels"]["kubernetes.io/service-name"] = SERVICE.into();
    slice["metadata"]["labels"]["endpointslice.kubernetes.io/managed-by"] = "kubeloom".into();
    slice["addressType"] = network::family_name(cluster.is_ipv6_first()).into();
    slice["ports"] = ports(
        |name, protocol| json!({"name": name, "protocol": protocol, "port": cluster.get(&PORT)}),
    );
    slice["endpoints"] = cluster.apiservers().into_iter().map(endpoint).collect();
    slice
}

/// With one node to run on, a budget would only keep that node from ever being drained.
fn disruption_budget(cluster: &Cluster) -> Option<Value> {
    let is_tolerated = |taint: &Taint| {
        taint.effect == "PreferNoSchedule"
            || taint.key == CONTROL_PLANE && taint.effect == "NoSchedule"
    };
    let fits =
        |host: &Host| host.get(&kubelet::ENABLE) && kubelet::taints(*host).iter().all(is_tolerated);
    cluster
        .hosts()
        .filter(fits)
        .nth(1)
        .filter(|_| !runs_on_hosts(cluster))?;
    let mut budget = rbac::system_object("policy/v1", "PodDisruptionBudget", NAME);
    budget["spec"] = json!({
        "maxUnavailable": 1,
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
        "selector": {"matchLabels": {"k8s-app": SERVICE}},
    });
    Some(budget)
}

fn config_map(cluster: &Cluster) -> Value {
    let own = format!(
        "  health :{HEALTH_PORT} {{\n    lameduck 5s\n  }}\n  ready :{READY_PORT}\n  prometheus :{METRICS_PORT}\n  reload\n"
    );
    let mut config_map = rbac::system_object("v1", "ConfigMap", NAME);
    config_map["data"] = json!({"Corefile": corefile(cluster, &own, "", "/etc/resolv.conf")});
    config_map
}

fn deployment(cluster: &Cluster) -> Value {
    let selector = json!({"matchLabels": {"k8s-app": SERVICE}});
    let mut deployment = rbac::system_object("apps/v1", "Deployment", NAME);
    deployment["spec"] = json!({
        "replicas": cluster.get(&REPLICAS),
        "selector": selector,
        "template": {
            "metadata": {"labels": {"k8s-app": SERVICE}},
            "spec": {
                "serviceAccountName": NAME,
                "priorityClassName": "system-cluster-critical",
                // With the cluster's own DNS in its resolv.conf, CoreDNS would forward to itself.
                "dnsPolicy": "Default",
                "tolerations": kubelet::on_control_planes_too(),
                "topologySpreadConstraints": [{
                    "maxSkew": 1,
                    "topologyKey": "kubernetes.io/hostname",
                    "whenUnsatisfiable": "ScheduleAnyway",
                    "labelSelector": selector,
                }],
                "containers": [container(cluster)],
                "volumes": [{"name": "config", "configMap": {"name": NAME}}],
            },
        },
    });
    // A Corefile of the user's own may not reload itself. New pods try it while the old ones still answer.
    if let Some(own) = cluster.get(&super::COREFILE) {
        let checksum = miniz_oxide::mz_adler32_oxide(1, own.as_bytes());
        deployment["spec"]["template"]["metadata"]["annotations"] =
            json!({"kubeloom/corefile": format!("{checksum:08x}")});
    }
    // The capability alone reaches only a binary that carries it too, as the official image's does.
    if cluster.get(&PORT) < 1024 {
        let sysctl = json!({"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"});
        deployment["spec"]["template"]["spec"]["securityContext"] = json!({"sysctls": [sysctl]});
    }
    deployment
}

fn container(cluster: &Cluster) -> Value {
    let mut flags = Arguments::default();
    flags.set("conf", "/etc/coredns/Corefile");
    let mut container = json!({
        "name": NAME,
        "image": cluster.get(&IMAGE),
        "imagePullPolicy": "IfNotPresent",
        // The kubelet expands `$(NAME)` in arguments, and reads `$$` as `$`.
        "args": flags.overridden_by(cluster.get(&EXTRA_OPTS)).words().map(|word| word.replace('$', "$$")).collect::<Value>(),
        "ports": ports(|name, protocol| json!({"name": name, "protocol": protocol, "containerPort": cluster.get(&PORT)})),
        "resources": {"requests": {"cpu": "100m", "memory": "70Mi"}, "limits": {"memory": "512Mi"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/coredns", "readOnly": true}],
        "securityContext": {
            "runAsNonRoot": true,
            "runAsUser": 65532,
            "readOnlyRootFilesystem": true,
            "allowPrivilegeEscalation": false,
            // The official image's binary carries this capability, and cannot start without it.
            "capabilities": {"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]},
        },
    });
    // A Corefile of the user's own may serve no health checks.
    if cluster.is_set(&super::COREFILE) {
        container["readinessProbe"] =
            json!({"tcpSocket": {"port": cluster.get(&PORT)}, "periodSeconds": 2});
    } else {
        container["livenessProbe"] = json!({"httpGet": {"path": "/health", "port": HEALTH_PORT}, "initialDelaySeconds": 60, "timeoutSeconds": 5});
        container["readinessProbe"] =
            json!({"httpGet": {"path": "/ready", "port": READY_PORT}, "periodSeconds": 2});
    }
    container
}
