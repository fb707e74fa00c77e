mod checks;
mod options;

pub use self::options::*;

use super::{cni, etcd, keepalived, prelude::*, proxy};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "API server",
    options: OPTIONS,
    downloads: &[NAME],
    phase: Phase::Apiserver,
    runs_on,
    ports: |host| {
        vec![Port::tcp(
            host,
            &SECURE_PORT,
            host.get(&BIND_ADDRESS),
            NAME,
            "the Kubernetes API",
        )]
    },
    check_cluster: checks::cluster,
    check_host: checks::host,
    certificates,
    build,
    common,
    ..Component::EMPTY
};

pub const NAME: &str = "kube-apiserver";
const AUDIT_POLICY_FILE: &str = "audit-policy.yaml";
const KUBELET_CLIENT: &str = "kube-apiserver-kubelet-client";
const FRONT_PROXY_CLIENT: &str = "front-proxy-client";

pub fn runs_on(host: Host) -> bool {
    host.get(&ENABLE)
}

/// An external pod network may take kube-proxy's place.
pub fn reaches_services(host: Host) -> bool {
    cni::reaches_pods(host)
        && (host.get(&proxy::ENABLE) || host.get(&general::POD_NETWORK) == "external")
}

pub fn uses_rbac(cluster: &Cluster) -> bool {
    uses_authorizer(cluster, "RBAC")
}

fn uses_authorizer(cluster: &Cluster, mode: &str) -> bool {
    cluster
        .get(&AUTHORIZATION_MODE)
        .iter()
        .any(|used| used == mode)
}

/// Where other machines reach this host's API server.
pub fn url(host: Host) -> Url {
    Url::https(host.get(&ADVERTISE_ADDRESS), host.get(&SECURE_PORT))
}

/// A sandboxed service of the `kubernetes` user, and the path of its program.
pub(super) fn control_plane_service<'s, 'a>(
    out: &'s mut Artifacts<'a>,
    name: &'static str,
    description: &str,
    kind: &str,
) -> (Service<'s, 'a>, String) {
    let host = out.host;
    let program = out.binary(
        name,
        Download::kubernetes(name, &host.cluster.get(&general::KUBERNETES_VERSION)),
    );
    let mut service = Service::new(out, name, description, kind, User::Kubernetes);
    let home = host.get(&general::DATA_DIR);
    service
        .set("WorkingDirectory", &home)
        .writes_to(home, 0o750);
    (service, program)
}

fn certificates(host: Host) -> Vec<Request> {
    vec![
        host.serving("apiserver", public_names(host)),
        Request::client("apiserver-kubelet-client", KUBELET_CLIENT),
        Request::client("apiserver-etcd-client", "kube-apiserver-etcd-client")
            .signed_by(Authority::Etcd),
        Request::client(FRONT_PROXY_CLIENT, FRONT_PROXY_CLIENT).signed_by(Authority::FrontProxy),
    ]
}

fn build(host: Host, out: &mut Artifacts) {
    out.facts.local_api_endpoint = Some(url(host).to_string());
    let (mut service, program) =
        control_plane_service(out, NAME, "Kubernetes API server", "notify");
    service
        .relate("After", "etcd.service")
        .set("LimitNOFILE", "65536");

    let mut flags = service.flags(OPTIONS);
    flags
        .set(
            "service-cluster-ip-range",
            value::joined(host.get(&general::SERVICE_CIDR), ","),
        )
        .set(
            "service-node-port-range",
            format!(
                "{}-{}",
                host.get(&FIRST_NODE_PORT),
                host.get(&LAST_NODE_PORT)
            ),
        )
        .set("requestheader-allowed-names", FRONT_PROXY_CLIENT)
        .set("requestheader-username-headers", "X-Remote-User")
        .set("requestheader-group-headers", "X-Remote-Group")
        .set("requestheader-extra-headers-prefix", "X-Remote-Extra-")
        .set("profiling", false)
        // Without this, open watches hold up every restart for a minute.
        .set("shutdown-send-retry-after", true);
    if host.cluster.apiservers().len() > 1 {
        // Long enough for a balancer to see /readyz fail and turn away.
        flags.set("shutdown-delay-duration", "5s");
    }
    if !host.cluster.pools.is_empty() {
        flags.set("enable-bootstrap-token-auth", true);
    }
    connect_to_etcd(host, &mut service, &mut flags);
    if uses_authorizer(host.cluster, "ABAC") {
        let policies = host
            .get(&AUTHORIZATION_POLICY)
            .into_iter()
            .map(abac_policy)
            .collect();
        flags.set(
            "authorization-policy-file",
            service.config("abac-policy.jsonl", Body::JsonLines(policies)),
        );
    }
    // The file lists the authorizers itself, and the API server refuses to have both.
    if host.get(&EXTRA_OPTS).contains_key("authorization-config")
        && !host.is_set(&AUTHORIZATION_MODE)
    {
        flags.0.retain(|(name, _)| *name != "authorization-mode");
    }
    audit(host, &mut service, &mut flags);
    service.upgrades(
        &program,
        Project::Kubernetes.predecessors(&host.cluster.get(&general::KUBERNETES_VERSION)),
        Care::Upgrade,
    );
    service.run(program, flags, &EXTRA_OPTS);
}

fn public_names(host: Host) -> Vec<String> {
    let cluster = host.cluster;
    let service = ["kubernetes", "kubernetes.default", "kubernetes.default.svc"].map(str::to_owned);
    let full_name = format!(
        "kubernetes.default.svc.{}",
        cluster.get(&super::dns::DOMAIN)
    );
    let addresses = cluster
        .api_service_addresses()
        .into_iter()
        .chain([host.get(&ADVERTISE_ADDRESS)])
        .chain(cluster.get(&keepalived::VIRTUAL_ADDRESS));
    let endpoint = cluster
        .is_set(&general::APISERVER_ADDRESS)
        .then(|| cluster.get(&general::APISERVER_ADDRESS).host);
    service
        .into_iter()
        .chain([full_name, host.node.name.clone()])
        .chain(Request::loopback_names())
        .chain(addresses.map(|address| address.to_string()))
        .chain(endpoint)
        .chain(host.get(&EXTRA_SANS))
        .collect()
}

fn connect_to_etcd(host: Host, service: &mut Service, flags: &mut Arguments) {
    let servers = etcd::servers_for(host);
    flags.set("etcd-servers", value::joined(&servers, ","));
    for (flag, file) in ["etcd-cafile", "etcd-certfile", "etcd-keyfile"]
        .into_iter()
        .zip(etcd::apiserver_files(host))
    {
        if let Some(file) = file {
            flags.set(flag, service.needs(file));
        }
    }
}

fn abac_policy(policy: Value) -> Value {
    let mut whole =
        json!({"apiVersion": "abac.authorization.kubernetes.io/v1beta1", "kind": "Policy"});
    let given = if policy.get("spec").is_some() {
        policy
    } else {
        json!({"spec": policy})
    };
    value::merge(&mut whole, &given, 1);
    whole
}

fn audit(host: Host, service: &mut Service, flags: &mut Arguments) {
    if !host.get(&AUDIT) {
        flags.0.retain(|(name, _)| !name.starts_with("audit-"));
        return;
    }
    let mut policy = json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [
            {"level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*"]},
            {"level": "Metadata"},
        ],
    });
    if host.get(&AUDIT_POLICY).is_object() {
        value::merge(&mut policy, &host.get(&AUDIT_POLICY), 1);
    }
    let folder = host.get(&AUDIT_DIRECTORY);
    flags
        .set(
            "audit-policy-file",
            service.config(AUDIT_POLICY_FILE, Body::Yaml(policy)),
        )
        .set("audit-log-path", format!("{folder}/audit.log"));
    service.writes_to(folder, 0o750);
}

fn common(_: &Cluster) -> Vec<CommonFile> {
    let user = Subject::User(KUBELET_CLIENT);
    vec![rbac::file(
        "apiserver",
        vec![rbac::binding(
            "kubeloom:apiserver-to-kubelet",
            "system:kubelet-api-admin",
            &user,
        )],
    )]
}
