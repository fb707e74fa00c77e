mod checks;
mod host;
mod options;
mod static_pods;

pub use self::options::*;

use super::{addons, containerd, dns, flannel, prelude::*, system};
use crate::{artifact::STATE_DIR, kind::Taint};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "Kubelet",
    options: OPTIONS,
    downloads: &[NAME],
    runs_on: |host| host.get(&ENABLE),
    ports: |host| {
        vec![
            Port::tcp(
                host,
                &PORT,
                host.get(&ADDRESS),
                NAME,
                "logs, exec and metrics",
            ),
            Port::tcp(
                host,
                &HEALTHZ_PORT,
                host.get(&HEALTHZ_BIND),
                NAME,
                "the kubelet's health",
            ),
        ]
    },
    certificates: |host| {
        let more = host.get(&NODE_IP);
        vec![
            host.serving("kubelet-server", more.iter().map(ToString::to_string)),
            identity(host),
        ]
    },
    check_host: checks::host,
    build,
    common,
    ..Component::EMPTY
};

const NAME: &str = "kubelet";
pub(super) const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
/// No kubelet may set or change a label of this domain.
const POOL: &str = "node-restriction.kubernetes.io/pool";
const MANIFEST_DIR: &str = "/etc/kubernetes/manifests";
const UPSTREAM_RESOLVERS: &str = "/run/kubernetes/resolv.conf";

pub(super) fn identity(host: Host) -> Request {
    Request::client(NAME, format!("system:node:{}", host.node_name())).in_group("system:nodes")
}

pub fn uses_containerd(host: Host) -> bool {
    host.get(&RUNTIME_ENDPOINT).strip_prefix("unix://") == Some(containerd::SOCKET)
}

pub fn labels(host: Host) -> BTreeMap<String, String> {
    let mut labels = host.get(&LABELS);
    if host.node.has(Role::ControlPlane) {
        labels.entry(CONTROL_PLANE.to_owned()).or_default();
    }
    labels.extend(host.node.pool.clone().map(|pool| (POOL.to_owned(), pool)));
    labels
}

pub fn taints(host: Host) -> Vec<Taint> {
    let mut taints = host.get(&TAINTS);
    let (key, value) = if host.node.has(Role::ControlPlane) {
        (CONTROL_PLANE, "")
    } else {
        ("unschedulable", "true")
    };
    let effect = "NoSchedule";
    if host.get(&UNSCHEDULABLE)
        && !taints
            .iter()
            .any(|taint| taint.key == key && taint.effect == effect)
    {
        taints.push(Taint {
            key: key.to_owned(),
            value: value.to_owned(),
            effect,
        });
    }
    taints
}

pub(super) fn taint_object(taint: &Taint) -> Value {
    json!({"key": taint.key, "value": taint.value, "effect": taint.effect})
}

/// The tolerations of a pod that the cluster needs, with workers or without.
pub fn on_control_planes_too() -> Value {
    json!([{"key": CONTROL_PLANE, "effect": "NoSchedule"}])
}

/// The kubelet exits on most labels under Kubernetes' own domains.
pub fn may_give_itself(label: &str) -> bool {
    const ALLOWED: [&str; 5] = [
        "kubernetes.io/hostname",
        "kubernetes.io/os",
        "kubernetes.io/arch",
        "topology.kubernetes.io/zone",
        "topology.kubernetes.io/region",
    ];
    let Some((domain, _)) = label.split_once('/') else {
        return true;
    };
    let is_under = |parent: &str| {
        domain
            .strip_suffix(parent)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let is_reserved = is_under("kubernetes.io") || is_under("k8s.io");
    !is_reserved
        || is_under("kubelet.kubernetes.io")
        || is_under("node.kubernetes.io")
        || ALLOWED.contains(&label)
}

/// systemd's own PATH.
pub(super) const USUAL_PATH: [&str; 6] = [
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
];

/// The usual PATH, after `first` and wherever the binaries are.
pub(super) fn search_path(host: Host, mut first: Vec<String>) -> String {
    first.extend(
        Some(host.get(&general::BIN_DIR)).filter(|folder| !USUAL_PATH.contains(&folder.as_str())),
    );
    value::joined(first.iter().map(String::as_str).chain(USUAL_PATH), ":")
}

/// The file of upstream name servers, which never names a stub on loopback.
pub(super) fn upstream_resolvers(host: Host, service: &mut Service) -> String {
    host.get(&RESOLV_CONF).unwrap_or_else(|| {
        let helper = service.out.helper("resolv-conf");
        service.out.folder("/run/kubernetes", 0o755, User::Root);
        service.add("ExecStartPre", command("+", [&helper, UPSTREAM_RESOLVERS]));
        UPSTREAM_RESOLVERS.to_owned()
    })
}

fn build(host: Host, out: &mut Artifacts) {
    let (version, name, root) = (
        host.get(&general::KUBERNETES_VERSION),
        host.node_name(),
        host.get(&ROOT_DIR),
    );
    let program = out.binary(NAME, Download::kubernetes(NAME, &version));
    out.fix("nodeName", &name);
    out.facts.node_name = Some(name.clone());
    out.facts.kubelet_dir = Some(root.clone());
    out.facts.runtime_endpoint = Some(host.get(&RUNTIME_ENDPOINT));
    out.folder(MANIFEST_DIR, 0o755, User::Root);
    for (name, manifest) in host.get(&MANIFESTS) {
        for pod in addons::objects(manifest) {
            out.file(format!("{MANIFEST_DIR}/{name}.yaml"), Body::Yaml(pod));
        }
    }

    let mut service = Service::new(out, NAME, "Kubernetes node agent", "exec", User::Root);
    service.environment("PATH", search_path(host, host.get(&EXTRA_PATH)));
    if host.get(&containerd::ENABLE) {
        let start = [
            service.out.helper("load-images"),
            containerd::binary(service.out, "ctr"),
        ];
        let places = [containerd::SOCKET.to_owned(), format!("{STATE_DIR}/images")];
        let load = command(
            "",
            start
                .into_iter()
                .chain(places)
                .chain(host.get(&SEED_IMAGES)),
        );
        service
            .relate("After", "containerd.service")
            .add("ExecStartPre", load);
    }
    if let Some(credentials) = host.get(&REGISTRY_CREDENTIALS) {
        let logins = service.needs(credentials);
        service.out.folder(&root, 0o755, User::Root);
        service.add(
            "ExecStartPre",
            command(
                "",
                ["/bin/ln", "-sf", &logins, &format!("{root}/config.json")],
            ),
        );
    }
    let kubeconfig = service.kubeconfig(&CLIENT);
    let config = config(host, &mut service);
    let settings = host::Effective {
        config: &config,
        flags: host.get(&EXTRA_OPTS),
    };
    host::prepare(host, &settings, &mut service);
    let mut flags = service.flags(OPTIONS);
    flags
        .set("config", service.config("kubelet.yaml", Body::Yaml(config)))
        .set("kubeconfig", &kubeconfig)
        .set("cert-dir", format!("{root}/pki"));
    let own_labels: Value = labels(host)
        .into_iter()
        .filter(|(key, _)| may_give_itself(key))
        .collect();
    if !value::is_empty(&own_labels) {
        flags.set("node-labels", value::flag_text(&own_labels));
    }
    system::running_target(&mut service, NAME, "The kubelet is running");
    service.upgrades(
        &program,
        release::kubelet_predecessors(&version),
        Care::Drain,
    );
    service.run(program, flags, &EXTRA_OPTS);

    out.facts.kubelet_kubeconfig = Some(kubeconfig.clone());
    online_units(host, out, &kubeconfig);
    register_again(host, out, kubeconfig);
}

/// A kubelet registers only when it starts, and a restored snapshot may be older than its Node.
fn register_again(host: Host, out: &mut Artifacts, kubeconfig: String) {
    let is_off =
        |value: Option<&Value>| value.is_some_and(|value| value == false || value == "false");
    if is_off(host.get(&EXTRA_CONFIG).get("registerNode"))
        || is_off(host.value(&EXTRA_OPTS.spec).get("register-node"))
    {
        return;
    }
    let mut words = vec![
        out.helper("register-again"),
        out.kubectl(),
        kubeconfig,
        host.node_name(),
    ];
    words.push(format!("{NAME}.service"));
    words.extend(
        host.get(&flannel::ENABLE)
            .then(|| "flannel.service".to_owned()),
    );
    let when = [
        ("OnActiveSec", "1min"),
        ("OnUnitInactiveSec", "1min"),
        ("AccuracySec", "5s"),
    ];
    system::timer(
        out,
        "kubelet-register",
        "Register this node again if the API has lost it",
        &when,
        words,
    );
}

fn config(host: Host, service: &mut Service) -> Value {
    let mut config = service.fields(
        "kubelet.config.k8s.io/v1beta1",
        "KubeletConfiguration",
        OPTIONS,
    );
    let fixed = json!({
        "authentication": {"anonymous": {"enabled": false}, "webhook": {"enabled": true}},
        "authorization": {"mode": "Webhook"},
        "readOnlyPort": 0,
        "clusterDomain": host.get(&dns::DOMAIN),
        "resolvConf": upstream_resolvers(host, service),
        "staticPodPath": MANIFEST_DIR,
        "failSwapOn": host.get(&SWAP) == "refuse",
    });
    value::merge(&mut config, &fixed, usize::MAX);
    if host.is_set(&ALLOW_CGROUP_V1) {
        config["failCgroupV1"] = (!host.get(&ALLOW_CGROUP_V1)).into();
    }
    let taints = taints(host);
    if !taints.is_empty() {
        config["registerWithTaints"] = taints.iter().map(taint_object).collect();
    }
    service.extended(config, &EXTRA_CONFIG)
}

/// For other units to order themselves after.
fn online_units(host: Host, out: &mut Artifacts, kubeconfig: &str) {
    let wait = [
        &out.helper("wait-for"),
        "node",
        &out.kubectl(),
        kubeconfig,
        &host.node_name(),
    ];
    let mut online = Unit::new(
        "kubelet-online.service",
        "Wait until this node is registered",
    );
    online
        .set(Section::Unit, "After", "kubelet.service")
        .set(Section::Service, "Type", "oneshot")
        .set(Section::Service, "RemainAfterExit", "yes")
        .add(Section::Service, "ExecStart", command("", wait))
        .set(Section::Service, "Slice", "kubernetes.slice");
    out.enabled_unit(online);

    let mut target = Unit::new(
        "kube-node-online.target",
        "This node is registered and its network is up",
    );
    target
        .set(Section::Unit, "Requires", "kubelet-online.service")
        .set(Section::Unit, "After", "kubelet-online.service");
    if host.get(&flannel::ENABLE) {
        target.set(Section::Unit, "After", "flannel.service");
    }
    out.enabled_unit(target);
}

fn common(_: &Cluster) -> Vec<CommonFile> {
    let role = "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient";
    let renewal = rbac::binding(
        "kubeloom:kubelet-renewal",
        role,
        &Subject::Group("system:nodes"),
    );
    vec![rbac::file(NAME, vec![renewal])]
}
