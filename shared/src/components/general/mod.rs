//! The options that belong to the cluster as a whole.

pub mod subnets;
mod views;

pub use views::{ClusterExt, HostExt};

use super::{apiserver, keepalived, prelude::*};
use crate::{
    cluster::Opt,
    kind::{Gates, Typed},
    network::is_ipv6,
};
use ipnet::IpNet;

pub static COMPONENT: Component = Component {
    title: "Cluster",
    options: OPTIONS,
    ..Component::EMPTY
};

pub const NEWEST_SCHEMA: u32 = 2;

/// The way out of most changes that a running cluster cannot make.
pub(super) const REBUILD: &str = "Keep it, or build a new cluster and move the workloads over.";

options! {
    /// The version of this description's defaults. From 2, NetworkPolicies are enforced and metrics-server runs.
    SCHEMA: u8 = ("schema", Kind::Integer { min: 1, max: NEWEST_SCHEMA }).default("2").cluster_wide().pinned();
    /// The cluster's name, for the bundle's folder and for kubeconfigs.
    NAME: String = ("name", Kind::NAME).default("kubernetes").cluster_wide().basic().pinned();
    /// The release to run; `1.37` means its newest known patch. On a group or node, it sets the
    /// version of the kubelet and kube-proxy only.
    KUBERNETES_VERSION: Version = ("kubernetesVersion", Kind::Text(Format::Release))
        .default(release::DEFAULT_KUBERNETES).basic().pinned();
    /// The range that pods get their addresses from; one of each family for dual-stack.
    CLUSTER_CIDR: Vec<IpNet> = ("clusterCidr", Kind::RANGES)
        .of_cluster("`10.244.0.0/16`, or `fd00:10:244::/56` for IPv6", |cluster| {
            default_ranges(cluster, &SERVICE_CIDR, "10.244.0.0/16", "fd00:10:244::/56")
        })
        .cluster_wide().basic().pinned()
        .fixed("nodes and pods already hold addresses of the old range", REBUILD);
    /// The range that Services get their addresses from; one of each family for dual-stack.
    SERVICE_CIDR: Vec<IpNet> = ("serviceCidr", Kind::RANGES)
        .of_cluster("`10.96.0.0/16`, or `fd00:10:96::/112` for IPv6", |cluster| {
            default_ranges(cluster, &CLUSTER_CIDR, "10.96.0.0/16", "fd00:10:96::/112")
        })
        .cluster_wide().basic().pinned()
        .fixed("Services already hold addresses of the old range", REBUILD);
    /// The prefix length of each node's IPv4 pod subnet.
    NODE_CIDR_MASK_SIZE: u8 = ("nodeCidrMaskSize", Kind::Integer { min: 8, max: 30 }).default("24").cluster_wide()
        .fixed("nodes already hold subnets of the old size", REBUILD);
    /// The prefix length of each node's IPv6 pod subnet.
    NODE_CIDR_MASK_SIZE_IPV6: u8 = ("nodeCidrMaskSizeIpv6", Kind::Integer { min: 16, max: 126 }).default("64").cluster_wide()
        .fixed("nodes already hold subnets of the old size", REBUILD);
    /// Where clients reach the API. Set it to the name or address of your own load balancer.
    APISERVER_ADDRESS: Url = ("apiserverAddress", Kind::API_ENDPOINT)
        .of_cluster("the virtual address, or else the first control plane", default_endpoint)
        .cluster_wide().basic().sensitive();
    /// How pods reach each other: flannel, static routes between hosts on one network, or a CNI
    /// plugin that you install yourself, such as Cilium or Calico.
    POD_NETWORK: String = ("podNetwork", Kind::Choice(&["flannel", "routes", "external"]))
        .default("flannel").cluster_wide().basic().pinned()
        .fixed("running pods would lose their network", REBUILD);
    /// Feature gates for every Kubernetes component. Each component can override them.
    FEATURE_GATES: Gates = ("featureGates", Kind::Gates);
    /// Where the programs are installed.
    BIN_DIR: String = ("binDir", Kind::FOLDER).default("/usr/local/bin").sensitive();
    /// The home and working folder of the control plane's services.
    DATA_DIR: String = ("dataDir", Kind::FOLDER).default("/var/lib/kubernetes").sensitive();
    /// Where each host keeps its certificates and keys.
    SECRETS_PATH: String = ("secretsPath", Kind::FOLDER).default("/etc/kubernetes/pki").cluster_wide().sensitive()
        .fixed("the hosts' CA and encryption keys are in the old folder", "Keep it.");
    /// The CA certificates that components trust, where you bring your own.
    CA_FILE: Credential = ("caFile", Kind::CREDENTIAL).issued("ca.crt").sensitive();
    /// A server that holds the official downloads, each as `MIRROR/<original host>/<original path>`.
    MIRROR: Option<String> = ("downloads.mirror", Kind::URL).sensitive();
    /// Checksums that downloads must have, each under its file name and architecture, as in
    /// `flanneld-amd64` or `etcd-arm64`. For a program in an archive, it is the archive's. They take
    /// the place of the published ones.
    CHECKSUMS: BTreeMap<String, String> =
        ("downloads.checksums", Kind::Map(Format::Word, &Kind::Text(Format::Sha256))).sensitive();
    /// The codes of warnings that you have read and do not want to see again.
    IGNORED_WARNINGS: Vec<String> = ("checks.ignore", Kind::List(&Kind::WORD)).cluster_wide().sensitive();
    /// Flags, gates and fields to pass on unchecked, for a custom build that has them.
    FORCED: Vec<String> = ("checks.force", Kind::List(&Kind::LINE)).cluster_wide().sensitive();
}

/// Where a project's own download is to be had. `location` is its URL without the scheme.
pub fn official_url(settings: &impl Settings, location: &str) -> String {
    let mirror = settings.get(&MIRROR);
    let base = mirror
        .as_deref()
        .map_or("https:/", |mirror| mirror.trim_end_matches('/'));
    format!("{base}/{location}")
}

fn default_endpoint(cluster: &Cluster) -> Value {
    let Some(first) = cluster.apiservers().first().copied() else {
        return Value::Null;
    };
    let address = cluster.get(&keepalived::VIRTUAL_ADDRESS);
    let address = address.unwrap_or_else(|| first.get(&apiserver::ADVERTISE_ADDRESS));
    Url::https(address, first.get(&apiserver::SECURE_PORT))
        .to_string()
        .into()
}

/// A range left unset has the families of the `other` range. With neither set it is IPv4,
/// unless the first node has only an IPv6 address.
fn default_ranges(cluster: &Cluster, other: &Opt<Vec<IpNet>>, ipv4: &str, ipv6: &str) -> Value {
    let of_family = |is_ipv6| if is_ipv6 { ipv6 } else { ipv4 };
    if let Some(ranges) = cluster.layer.get(&other.spec) {
        let ranges = Vec::<IpNet>::read(ranges.clone()).unwrap_or_default();
        let mut defaults: Vec<&str> = ranges
            .iter()
            .take(2)
            .map(|range| of_family(is_ipv6(range)))
            .collect();
        defaults.dedup();
        if !defaults.is_empty() {
            return defaults.into();
        }
    }
    let first = cluster.nodes.iter().find(|node| !node.addresses.is_empty());
    vec![of_family(first.is_some_and(|node| {
        node.addresses.iter().all(IpAddr::is_ipv6)
    }))]
    .into()
}

pub fn mask_option(range: &IpNet) -> &'static Opt<u8> {
    if is_ipv6(range) {
        &NODE_CIDR_MASK_SIZE_IPV6
    } else {
        &NODE_CIDR_MASK_SIZE
    }
}
