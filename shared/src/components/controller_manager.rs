use super::{apiserver, pki, prelude::*};
use crate::{artifact::SIGNING_CA, cluster::Opt};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "Controller manager",
    options: OPTIONS,
    downloads: &[NAME],
    phase: Phase::Controllers,
    runs_on: |host| host.get(&ENABLE),
    ports: |host| {
        vec![Port::tcp(
            host,
            &SECURE_PORT,
            host.get(&BIND_ADDRESS),
            NAME,
            "the controller manager's health and metrics",
        )]
    },
    check_cluster: |cluster, report| check_election(cluster, &ENABLE, &LEADER_ELECT, report),
    check_host,
    certificates: |host| {
        vec![
            host.serving("kube-controller-manager-server", Request::loopback_names()),
            Request::client(NAME, "system:kube-controller-manager"),
        ]
    },
    build,
    ..Component::EMPTY
};

pub const NAME: &str = "kube-controller-manager";

service_options! {
    "controllerManager", verbosity: "v", gates: flag("feature-gates"), client: "kube-controller-manager";
    /// Whether this host runs the controller manager.
    ENABLE: bool = ("controllerManager.enable", Kind::Bool).of_host("on control planes", |host| host.node.has(Role::ControlPlane).into());
    /// The address that serves its health and metrics.
    BIND_ADDRESS: IpAddr = ("controllerManager.bindAddress", Kind::ADDRESS).default("127.0.0.1").flag("bind-address");
    /// The port that serves its health and metrics.
    SECURE_PORT: u16 = ("controllerManager.securePort", Kind::PORT).default("10257").flag("secure-port");
    /// Whether it waits to be the only active controller manager.
    LEADER_ELECT: bool = ("controllerManager.leaderElect", Kind::Bool).default("true").flag("leader-elect");
    /// Whether Kubernetes hands each node its pod subnet.
    ALLOCATE_NODE_CIDRS: bool = ("controllerManager.allocateNodeCIDRs", Kind::Bool)
        .of_cluster("unless kubeloom assigns the subnets", |cluster| (!cluster.assigns_subnets()).into())
        .flag("allocate-node-cidrs").cluster_wide();
    /// The CA certificates that pods get, to know the API by.
    ROOT_CA_FILE: Credential = ("controllerManager.rootCaFile", Kind::CREDENTIAL).inherits(&general::CA_FILE).flag("root-ca-file").sensitive();
    /// The key that signs service accounts' long-lived tokens.
    SERVICE_ACCOUNT_KEY_FILE: Credential = ("controllerManager.serviceAccountKeyFile", Kind::CREDENTIAL)
        .inherits(&apiserver::SERVICE_ACCOUNT_SIGNING_KEY_FILE).flag("service-account-private-key-file").sensitive();
    /// The CA that signs kubelets' renewed certificates.
    SIGNING_CERT_FILE: Option<Credential> = ("controllerManager.signingCertFile", Kind::CREDENTIAL)
        .of_cluster("the cluster's CA, where control planes hold its key", |cluster| own_ca_file(cluster, SIGNING_CA))
        .flag("cluster-signing-cert-file").cluster_wide().sensitive();
    /// That CA's key.
    SIGNING_KEY_FILE: Option<Credential> = ("controllerManager.signingKeyFile", Kind::CREDENTIAL)
        .of_cluster("the cluster's CA key, where control planes hold it", |cluster| own_ca_file(cluster, "ca.key"))
        .flag("cluster-signing-key-file").cluster_wide().sensitive();
    /// The certificate that it serves.
    TLS_CERT_FILE: Credential = ("controllerManager.tlsCertFile", Kind::CREDENTIAL).issued("kube-controller-manager-server.crt").flag("tls-cert-file").sensitive();
    /// That certificate's key.
    TLS_KEY_FILE: Credential = ("controllerManager.tlsKeyFile", Kind::CREDENTIAL).issued("kube-controller-manager-server.key").flag("tls-private-key-file").sensitive();
}

fn own_ca_file(cluster: &Cluster, name: &str) -> Value {
    let can_sign =
        cluster.get(&pki::CA_KEYS_ON_CONTROL_PLANES) && cluster.get(&general::CA_FILE).is_issued();
    can_sign.then_some(name).into()
}

fn check_host(host: Host, report: &mut Report) {
    if host.get(&ALLOCATE_NODE_CIDRS) && host.cluster.assigns_subnets() {
        report.add(
            Diagnostic::error(
                Code::ConflictingOptions,
                "Kubernetes would hand out subnets that kubeloom has already assigned",
            )
            .at(host.path(&ALLOCATE_NODE_CIDRS))
            .help("Remove this, or remove every `podNet` and use flannel.")
            .fix_by_removing(),
        );
    }
    if !host.get(&ALLOCATE_NODE_CIDRS)
        && !host.cluster.assigns_subnets()
        && host.get(&general::POD_NETWORK) == "flannel"
    {
        report.error(
            Code::ConflictingOptions,
            host.path(&ALLOCATE_NODE_CIDRS),
            "flannel waits for each node's pod subnet, and nothing would hand one out",
            "Remove this, give a node a `podNet`, or set `podNetwork: external`.",
        );
    }
}

/// Two active copies of a controller or scheduler fight each other.
pub(super) fn check_election(
    cluster: &Cluster,
    enable: &Opt<bool>,
    elect: &Opt<bool>,
    report: &mut Report,
) {
    let running: Vec<Host> = cluster.hosts().filter(|host| host.get(enable)).collect();
    for host in running
        .iter()
        .filter(|host| running.len() > 1 && !host.get(elect))
    {
        report.add(
            Diagnostic::error(
                Code::ConflictingOptions,
                format!("{} copies would be active at once", running.len()),
            )
            .at(host.path(elect))
            .help("Leave leader election on where several hosts run this component.")
            .fix_by_removing(),
        );
    }
}

fn build(host: Host, out: &mut Artifacts) {
    let (mut service, program) =
        apiserver::control_plane_service(out, NAME, "Kubernetes controller manager", "exec");
    service.relate("After", "kube-apiserver.service");
    let kubeconfig = service.kubeconfig(&CLIENT);
    let pod_ranges = host.get(&general::CLUSTER_CIDR);
    let mut flags = service.flags(OPTIONS);
    flags
        .set("kubeconfig", &kubeconfig)
        .set("authentication-kubeconfig", &kubeconfig)
        // As the scheduler does by itself. A new API server refuses that lookup for a moment, and it would exit.
        .set("authentication-tolerate-lookup-failure", true)
        .set("authorization-kubeconfig", &kubeconfig)
        .set("cluster-name", host.cluster.name())
        .set("cluster-cidr", value::joined(&pod_ranges, ","))
        .set(
            "service-cluster-ip-range",
            value::joined(host.get(&general::SERVICE_CIDR), ","),
        )
        .set(
            "use-service-account-credentials",
            apiserver::uses_rbac(host.cluster),
        )
        // Its default is a folder that the sandbox may not create.
        .set(
            "flex-volume-plugin-dir",
            format!("{}/volume-plugins", host.get(&general::DATA_DIR)),
        )
        .set("profiling", false);
    if host.get(&ALLOCATE_NODE_CIDRS) {
        for range in &pod_ranges {
            let family = if network::is_ipv6(range) {
                "ipv6"
            } else {
                "ipv4"
            };
            flags.set(
                &format!("node-cidr-mask-size-{family}"),
                host.cluster.node_mask(range),
            );
        }
    }
    service.run(program, flags, &EXTRA_OPTS);
}
