use crate::{
    components::{controller_manager, dns, prelude::*},
    kind::Taint,
};

pub(crate) const ORPHANS: &str = "running pods would be orphaned";
pub(crate) const REBOOT: &str = "Drain the node, render with `--force`, install, and reboot it.";

service_options! {
    "kubelet", verbosity: "v", gates: field("featureGates"), client: "kubelet";
    /// Whether this host runs a kubelet, and so is a node of the cluster.
    ENABLE: bool = ("kubelet.enable", Kind::Bool).of_host("on workers and control planes", |host| {
        (host.node.has(Role::Worker) || host.node.has(Role::ControlPlane)).into()
    });
    /// Labels for the node. Those that a kubelet may not give itself are applied through the API.
    LABELS: BTreeMap<String, String> = ("kubelet.labels", Kind::Map(Format::LabelKey, &Kind::Text(Format::LabelValue)));
    /// Taints for the node, which keep away pods that do not tolerate them.
    TAINTS: Vec<Taint> = ("kubelet.taints", Kind::Taints);
    /// Whether a NoSchedule taint keeps ordinary pods away.
    UNSCHEDULABLE: bool = ("kubelet.unschedulable", Kind::Bool).of_host("unless the node is a worker", |host| (!host.node.has(Role::Worker)).into());
    /// The node's name in Kubernetes, for the kubelet, kube-proxy and flannel alike.
    HOSTNAME: String = ("kubelet.hostname", Kind::NAME).of_host("the node's name", |host| host.node.name.as_str().into()).flag("hostname-override").also_used(|_| true);
    /// The addresses that the node reports.
    NODE_IP: Vec<IpAddr> = ("kubelet.nodeIp", Kind::List(&Kind::ADDRESS)).of_host("the node's addresses", |host| value::texts(host.addresses())).flag("node-ip");
    /// Whether the kubelet creates its own Node object.
    REGISTER_NODE: bool = ("kubelet.registerNode", Kind::Bool).default("true").field("registerNode");
    /// The most pods that the node runs.
    MAX_PODS: u32 = ("kubelet.maxPods", Kind::Integer { min: 1, max: 100_000 }).default("110").field("maxPods");
    /// Whether the kubelet refuses to start on a host with swap, or allows it. Pods never swap.
    SWAP: String = ("kubelet.swap", Kind::Choice(&["refuse", "allow"])).default("refuse");
    /// Whether the kubelet runs on a host that still has cgroup v1.
    ALLOW_CGROUP_V1: bool = ("kubelet.allowCgroupV1", Kind::Bool).of_host("before Kubernetes 1.35", |host| {
        (!release::refuses_cgroup_v1(&host.get(&general::KUBERNETES_VERSION))).into()
    });
    /// How the kubelet and containerd both manage cgroups.
    CGROUP_DRIVER: String = ("kubelet.cgroupDriver", Kind::Choice(&["systemd", "cgroupfs"])).default("systemd").field("cgroupDriver")
        .fixed(ORPHANS, REBOOT);
    /// The address that it listens on.
    ADDRESS: IpAddr = ("kubelet.address", Kind::ADDRESS).of_cluster("every address", |cluster| cluster.any_address().to_string().into()).field("address");
    /// The port for logs, exec and metrics.
    PORT: u16 = ("kubelet.port", Kind::PORT).default("10250").field("port");
    /// The address of its health check.
    HEALTHZ_BIND: IpAddr = ("kubelet.healthz.bind", Kind::ADDRESS).default("127.0.0.1").field("healthzBindAddress");
    /// The port of its health check.
    HEALTHZ_PORT: u16 = ("kubelet.healthz.port", Kind::PORT).default("10248").field("healthzPort");
    /// The name servers that pods get.
    CLUSTER_DNS: Vec<IpAddr> = ("kubelet.clusterDns", Kind::List(&Kind::ADDRESS))
        .of_cluster("`dns.clusterIp`", |cluster| value::texts([cluster.get(&dns::CLUSTER_IP)])).field("clusterDNS");
    /// The file of upstream name servers, for pods that do not use the cluster's DNS.
    RESOLV_CONF: Option<String> = ("kubelet.resolvConf", Kind::FOLDER).also_used(|_| true);
    /// How a pod reaches itself through its own Service.
    HAIRPIN_MODE: String = ("kubelet.hairpinMode", Kind::Choice(&["hairpin-veth", "promiscuous-bridge", "none"])).default("hairpin-veth").field("hairpinMode");
    /// The socket of the container runtime. Name CRI-O's or cri-dockerd's here, and containerd is left out.
    RUNTIME_ENDPOINT: String = ("kubelet.containerRuntimeEndpoint", Kind::Text(Format::Socket))
        .default("unix:///run/containerd/containerd.sock").field("containerRuntimeEndpoint").sensitive()
        .fixed(ORPHANS, REBOOT);
    /// Where it keeps pods' volumes and its own state. Many storage plugins assume the default.
    ROOT_DIR: String = ("kubelet.rootDir", Kind::FOLDER).default("/var/lib/kubelet").flag("root-dir").sensitive()
        .fixed(ORPHANS, REBOOT);
    /// Static pods by name: each a Pod, or `false` to switch off one from a lower layer.
    MANIFESTS: BTreeMap<String, Value> = ("kubelet.manifests", Kind::Map(Format::Name, &Kind::Manifest)).sensitive();
    /// Image archives on the host, loaded before the kubelet starts and kept from garbage collection.
    SEED_IMAGES: Vec<String> = ("kubelet.seedImages", Kind::List(&Kind::FILE)).sensitive();
    /// More folders for its PATH, for tools such as `mkfs.ext4`.
    EXTRA_PATH: Vec<String> = ("kubelet.extraPath", Kind::List(&Kind::FOLDER)).sensitive();
    /// A Docker `config.json` with the logins for private registries.
    REGISTRY_CREDENTIALS: Option<Credential> = ("kubelet.registryCredentials", Kind::CREDENTIAL).sensitive();
    /// Whether it renews its own client certificate through the API.
    ROTATE_CERTIFICATES: bool = ("kubelet.rotateCertificates", Kind::Bool)
        .of_cluster("where the controller manager can sign", |cluster| cluster.get(&controller_manager::SIGNING_KEY_FILE).is_some().into())
        .field("rotateCertificates");
    /// The CAs whose client certificates it admits.
    CLIENT_CA_FILE: Credential = ("kubelet.clientCaFile", Kind::CREDENTIAL).inherits(&general::CA_FILE).field("authentication.x509.clientCAFile").sensitive();
    /// The certificate that it serves.
    TLS_CERT_FILE: Credential = ("kubelet.tlsCertFile", Kind::CREDENTIAL).issued("kubelet-server.crt").field("tlsCertFile").sensitive();
    /// That certificate's key.
    TLS_KEY_FILE: Credential = ("kubelet.tlsKeyFile", Kind::CREDENTIAL).issued("kubelet-server.key").field("tlsPrivateKeyFile").sensitive();
    /// More fields of its KubeletConfiguration, merged over kubeloom's.
    EXTRA_CONFIG: Value = ("kubelet.extraConfig", Kind::Object).sensitive();
}
