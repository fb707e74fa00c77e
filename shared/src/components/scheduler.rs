use super::prelude::*;

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "Scheduler",
    options: OPTIONS,
    downloads: &[NAME],
    phase: Phase::Controllers,
    runs_on: |host| host.get(&ENABLE),
    ports: |host| {
        vec![Port::tcp(
            host,
            &PORT,
            host.get(&ADDRESS),
            NAME,
            "the scheduler's health and metrics",
        )]
    },
    check_cluster: |cluster, report| {
        super::controller_manager::check_election(cluster, &ENABLE, &LEADER_ELECT, report)
    },
    certificates: |host| {
        vec![
            host.serving("kube-scheduler-server", Request::loopback_names()),
            Request::client(NAME, "system:kube-scheduler"),
        ]
    },
    build,
    ..Component::EMPTY
};

pub const NAME: &str = "kube-scheduler";

service_options! {
    "scheduler", verbosity: "v", gates: flag("feature-gates"), client: "kube-scheduler";
    /// Whether this host runs the scheduler.
    ENABLE: bool = ("scheduler.enable", Kind::Bool).of_host("on control planes", |host| host.node.has(Role::ControlPlane).into());
    /// The address that serves its health and metrics.
    ADDRESS: IpAddr = ("scheduler.address", Kind::ADDRESS).default("127.0.0.1").flag("bind-address");
    /// The port that serves its health and metrics.
    PORT: u16 = ("scheduler.port", Kind::PORT).default("10259").flag("secure-port");
    /// Whether it waits to be the only active scheduler.
    LEADER_ELECT: bool = ("scheduler.leaderElect", Kind::Bool).default("true").flag("leader-elect");
    /// The certificate that it serves.
    TLS_CERT_FILE: Credential = ("scheduler.tlsCertFile", Kind::CREDENTIAL).issued("kube-scheduler-server.crt").flag("tls-cert-file").sensitive();
    /// That certificate's key.
    TLS_KEY_FILE: Credential = ("scheduler.tlsKeyFile", Kind::CREDENTIAL).issued("kube-scheduler-server.key").flag("tls-private-key-file").sensitive();
}

fn build(_: Host, out: &mut Artifacts) {
    let (mut service, program) =
        super::apiserver::control_plane_service(out, NAME, "Kubernetes scheduler", "exec");
    service.relate("After", "kube-apiserver.service");
    let kubeconfig = service.kubeconfig(&CLIENT);
    let config = json!({
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": kubeconfig},
        "enableProfiling": false,
    });
    let mut flags = service.flags(OPTIONS);
    flags
        .set(
            "config",
            service.config("kube-scheduler.yaml", Body::Yaml(config)),
        )
        .set("authentication-kubeconfig", &kubeconfig)
        .set("authorization-kubeconfig", &kubeconfig);
    service.run(program, flags, &EXTRA_OPTS);
}
