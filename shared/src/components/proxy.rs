use super::{apiserver, kubelet, prelude::*};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "kube-proxy",
    options: OPTIONS,
    downloads: &[NAME],
    runs_on: |host| host.get(&ENABLE),
    ports,
    check_cluster,
    check_host,
    certificates: |_| vec![Request::client(NAME, "system:kube-proxy")],
    build,
    ..Component::EMPTY
};

const NAME: &str = "kube-proxy";

service_options! {
    "proxy", verbosity: "v", gates: field("featureGates"), client: "kube-proxy";
    /// Whether this host runs kube-proxy. Turn it off where Cilium takes its place.
    ENABLE: bool = ("proxy.enable", Kind::Bool).inherits(&kubelet::ENABLE);
    /// How it programs the kernel. nftables needs Linux 5.13.
    MODE: String = ("proxy.mode", Kind::Choice(&["iptables", "nftables", "ipvs"])).default("iptables").field("mode");
    /// The node's primary address. kube-proxy opens no socket there.
    BIND_ADDRESS: IpAddr = ("proxy.bindAddress", Kind::ADDRESS).of_host("the node's address", |host| host.address().to_string().into()).field("bindAddress");
    /// The port of its health check, which load balancers ask.
    HEALTHZ_PORT: u16 = ("proxy.healthzPort", Kind::PORT).default("10256");
    /// The address that serves its metrics.
    METRICS_ADDRESS: IpAddr = ("proxy.metricsAddress", Kind::ADDRESS).default("127.0.0.1");
    /// The port that serves its metrics.
    METRICS_PORT: u16 = ("proxy.metricsPort", Kind::PORT).default("10249");
    /// More fields of its KubeProxyConfiguration, merged over kubeloom's.
    EXTRA_CONFIG: Value = ("proxy.extraConfig", Kind::Object).sensitive();
}

fn ports(host: Host) -> Vec<Port> {
    let node_ports = Port {
        protocol: Protocol::Tcp,
        numbers: host.get(&apiserver::FIRST_NODE_PORT)..=host.get(&apiserver::LAST_NODE_PORT),
        bind: None,
        service: NAME,
        purpose: "NodePort Services",
        option: &apiserver::FIRST_NODE_PORT.spec,
    };
    vec![
        Port::tcp(
            host,
            &HEALTHZ_PORT,
            host.cluster.any_address(),
            NAME,
            "kube-proxy's health",
        ),
        Port::tcp(
            host,
            &METRICS_PORT,
            host.get(&METRICS_ADDRESS),
            NAME,
            "kube-proxy's metrics",
        ),
        node_ports.clone(),
        node_ports.over(Protocol::Udp),
    ]
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    let has_replacement = cluster.get(&general::POD_NETWORK) == "external"
        || !cluster.can_read(&general::POD_NETWORK);
    let lacks_it = |host: &Host| !host.get(&ENABLE) && host.get(&kubelet::ENABLE);
    if let Some(host) = cluster
        .hosts_and_pools()
        .find(lacks_it)
        .filter(|_| !has_replacement)
    {
        report.warning(
            Code::MissingComponent,
            host.path(&ENABLE),
            format!(
                "without kube-proxy, pods on {} reach no Service, and no DNS",
                host.node.name
            ),
            "Turn it off only with `podNetwork: external` and a plugin that replaces it.",
        );
    }
}

fn check_host(host: Host, report: &mut Report) {
    if host.get(&MODE) == "ipvs"
        && release::deprecates_ipvs(&host.get(&general::KUBERNETES_VERSION))
    {
        report.warning(
            Code::DeprecatedField,
            host.path(&MODE),
            "the ipvs mode is deprecated since Kubernetes 1.35",
            "Use `nftables`, or `iptables` before Linux 5.13.",
        );
    }
    if !host.get(&kubelet::ENABLE) {
        report.error(
            Code::ConflictingOptions,
            host.path(&ENABLE),
            "kube-proxy waits for this host's Node, and only a kubelet registers one",
            "Enable the kubelet too, or remove this.",
        );
    }
}

fn build(host: Host, out: &mut Artifacts) {
    let version = host.get(&general::KUBERNETES_VERSION);
    let program = out.binary(NAME, Download::kubernetes(NAME, &version));
    if release::proxy_runs_conntrack(&version) {
        out.programs
            .insert(Program::new("conntrack", "conntrack", "conntrack-tools"));
    }

    let mut service = Service::new(out, NAME, "Kubernetes Service proxy", "exec", User::Root);
    let kubeconfig = service.kubeconfig(&CLIENT);
    service
        .waits_for("node", &kubeconfig)
        .set("ProtectSystem", "full")
        .set("ProtectHome", "read-only")
        .set("PrivateTmp", "yes");
    let mut config = service.fields(
        "kubeproxy.config.k8s.io/v1alpha1",
        "KubeProxyConfiguration",
        OPTIONS,
    );
    let fixed = json!({
        "clientConnection": {"kubeconfig": kubeconfig},
        "hostnameOverride": host.node_name(),
        "clusterCIDR": value::joined(host.get(&general::CLUSTER_CIDR), ","),
        "healthzBindAddress": Url::https(host.cluster.any_address(), host.get(&HEALTHZ_PORT)).authority(),
        "metricsBindAddress": Url::https(host.get(&METRICS_ADDRESS), host.get(&METRICS_PORT)).authority(),
    });
    value::merge(&mut config, &fixed, 1);
    let config = service.extended(config, &EXTRA_CONFIG);
    prepare_host(&config, service.out);
    let mut flags = service.flags(OPTIONS);
    flags.set(
        "config",
        service.config("kube-proxy.yaml", Body::Yaml(config)),
    );
    service.run(program, flags, &EXTRA_OPTS);
}

/// Without one of these modules kube-proxy mostly keeps running, and no Service works.
fn prepare_host(config: &Value, out: &mut Artifacts) {
    out.module("nf_conntrack", NAME);
    if config["mode"] == "nftables" {
        const WHO: &str = "proxy.mode: nftables";
        out.programs.insert(Program::NFT);
        out.expect(Need::Kernel, "5.13", WHO);
        out.expect(Need::Nft, "1.0.1", WHO);
        out.expect(Need::Module, "nf_tables", WHO);
    } else {
        out.programs.insert(Program::IPTABLES);
        for module in ["xt_addrtype", "xt_comment", "xt_conntrack", "xt_statistic"] {
            out.expect(Need::Module, module, NAME);
        }
    }
    if config["mode"] == "ipvs" {
        const WHO: &str = "proxy.mode: ipvs";
        let scheduler = config["ipvs"]["scheduler"]
            .as_str()
            .and_then(|name| Format::Word.read(name).ok());
        out.programs.insert(Program::new("ipset", "ipset", "ipset"));
        out.module("ip_vs", WHO);
        out.module(
            &format!("ip_vs_{}", scheduler.as_deref().unwrap_or("rr")),
            WHO,
        );
        for module in ["dummy", "ip_set", "xt_set"] {
            out.expect(Need::Module, module, WHO);
        }
    }
    if config["bindAddressHardFail"] == true {
        let address = out.host.get(&METRICS_ADDRESS).to_string();
        out.expect_address(&address, "proxy.metricsAddress");
    }
}
