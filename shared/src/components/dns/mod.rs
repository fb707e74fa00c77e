//! CoreDNS, as an add-on or as a service on the control planes. Either way it is the Service `kube-dns`.

mod manifests;

use super::{apiserver, kubelet, prelude::*};
use crate::{artifact::Client, path::Path};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "DNS",
    options: OPTIONS,
    downloads: &[NAME],
    runs_on: |host| runs_on_hosts(host.cluster) && host.get(&apiserver::ENABLE),
    ports: |host| {
        let port = Port::tcp(host, &PORT, host.address(), NAME, "the cluster's DNS");
        vec![port.clone(), port.over(Protocol::Udp)]
    },
    check_cluster,
    certificates: |_| vec![Request::client(NAME, USER)],
    build,
    common: manifests::all,
    ..Component::EMPTY
};

const NAME: &str = "coredns";
const USER: &str = "system:coredns";
// Within the pod, where nothing else listens.
const HEALTH_PORT: u16 = 10054;
const METRICS_PORT: u16 = 10055;
const READY_PORT: u16 = 10056;

service_options! {
    "dns", client: "coredns";
    /// Whether kubeloom runs the cluster's DNS.
    ENABLE: bool = ("dns.enable", Kind::Bool).default("true").cluster_wide();
    /// Whether CoreDNS runs in pods, or as a service on each control plane.
    MODE: String = ("dns.mode", Kind::Choice(&["addon", "host"])).default("addon").cluster_wide();
    /// The domain under which Services have their names.
    DOMAIN: String = ("dns.domain", Kind::NAME).default("cluster.local").cluster_wide()
        .fixed("running pods search the old domain", general::REBUILD);
    /// The Service address at which pods find it.
    CLUSTER_IP: IpAddr = ("dns.clusterIp", Kind::ADDRESS)
        .of_cluster("the tenth address of the service range, or `kubelet.clusterDns` if that lies in it", default_address)
        .cluster_wide()
        .fixed("a Service keeps its address, and running pods have the old one", general::REBUILD);
    /// The version of CoreDNS.
    VERSION: Version = ("dns.version", Kind::VERSION).default(release::DEFAULT_COREDNS).cluster_wide().pinned();
    /// The add-on's image.
    IMAGE: String = ("dns.image", Kind::Text(Format::Image))
        .of_cluster("CoreDNS's own image of that version", |cluster| format!("docker.io/coredns/coredns:{}", cluster.get(&VERSION)).into())
        .cluster_wide().sensitive();
    /// How many pods the add-on runs.
    REPLICAS: u16 = ("dns.replicas", Kind::Integer { min: 1, max: 1000 }).default("2").cluster_wide();
    /// The port that CoreDNS listens on, behind the Service's port 53.
    PORT: u16 = ("dns.port", Kind::PORT).default("10053").cluster_wide();
    /// The name servers for everything outside the cluster, if not the host's.
    UPSTREAMS: Vec<IpAddr> = ("dns.upstreams", Kind::List(&Kind::ADDRESS)).cluster_wide().sensitive();
    /// A whole Corefile, in place of kubeloom's.
    COREFILE: Option<String> = ("dns.corefile", Kind::Text(Format::Lines)).cluster_wide().sensitive();
    /// Whether changes that others make to the add-on are undone, or left alone.
    RECONCILE_MODE: String = ("dns.reconcileMode", Kind::Choice(&["Reconcile", "EnsureExists"])).default("Reconcile").cluster_wide();
}

fn runs_on_hosts(cluster: &Cluster) -> bool {
    cluster.get(&ENABLE) && cluster.get(&MODE) == "host"
}

fn default_address(cluster: &Cluster) -> Value {
    let ranges = cluster.get(&general::SERVICE_CIDR);
    let named = cluster
        .layer
        .get(&kubelet::CLUSTER_DNS.spec)
        .map(|_| cluster.get(&kubelet::CLUSTER_DNS));
    let in_range = named
        .into_iter()
        .flatten()
        .find(|address| ranges.iter().any(|range| range.contains(address)));
    let address = in_range.or_else(|| network::nth(ranges.first()?, 10));
    address.map(|address| address.to_string()).into()
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    if !cluster.can_read(&general::SERVICE_CIDR) {
        return;
    }
    if cluster.is_set(&CLUSTER_IP) {
        check_address(
            cluster,
            cluster.get(&CLUSTER_IP),
            cluster.path(&CLUSTER_IP),
            report,
        );
    }
    let own = cluster.get(&CLUSTER_IP);
    for host in cluster
        .hosts_and_pools()
        .filter(|host| host.is_set(&kubelet::CLUSTER_DNS))
    {
        for (index, address) in host.get(&kubelet::CLUSTER_DNS).into_iter().enumerate() {
            let path = host.path(&kubelet::CLUSTER_DNS).index(index);
            if !vet::is_link_local(address) && cluster.get(&ENABLE) {
                let is_fit = check_address(cluster, address, path.clone(), report);
                if is_fit && !host.get(&kubelet::CLUSTER_DNS).contains(&own) {
                    let message = format!("pods would ask {address}, but CoreDNS answers at {own}");
                    report.warning(
                        Code::DnsAddress,
                        path,
                        message,
                        "Remove this, unless a Service of yours has that address.",
                    );
                }
            }
        }
    }
    check_corefile(cluster, report);
    for (index, upstream) in cluster.get(&UPSTREAMS).into_iter().enumerate() {
        if upstream == own
            || (upstream.is_loopback() && !runs_on_hosts(cluster))
            || upstream.is_unspecified()
        {
            report.error(
                Code::DnsAddress,
                cluster.path(&UPSTREAMS).index(index),
                format!("through {upstream}, CoreDNS would forward to itself"),
                "Name a server outside the cluster.",
            );
        }
    }
    if !runs_on_hosts(cluster) && (HEALTH_PORT..=READY_PORT).contains(&cluster.get(&PORT)) {
        report.error(
            Code::PortClash,
            cluster.path(&PORT),
            "CoreDNS serves its health and metrics on ports 10054 to 10056",
            "Choose another port.",
        );
    }
}

fn check_corefile(cluster: &Cluster, report: &mut Report) {
    let (Some(corefile), port) = (cluster.get(&COREFILE), cluster.get(&PORT)) else {
        return;
    };
    let suffix = format!(":{port}");
    // A server block that names no port listens on 53.
    if port != 53
        && !corefile
            .split([' ', '\t', '\n', ',', '{'])
            .any(|word| word.ends_with(&suffix))
    {
        let message = format!(
            "the Service sends queries to port {port}, where this Corefile does not listen"
        );
        report.error(
            Code::ConflictingOptions,
            cluster.path(&COREFILE),
            message,
            format!(
                "Begin its block with `.:{port} {{`, or set `dns.port` to the port that it has."
            ),
        );
    }
}

/// Whether a Service can have the address. It is reported otherwise.
fn check_address(cluster: &Cluster, address: IpAddr, path: Path, report: &mut Report) -> bool {
    let ranges = cluster.get(&general::SERVICE_CIDR);
    let message = match ranges.iter().find(|range| range.contains(&address)) {
        None => format!(
            "{address} is outside the service range {}",
            value::joined(&ranges, ", ")
        ),
        Some(_) if cluster.api_service_addresses().contains(&address) => {
            format!("{address} is the API's own Service address")
        }
        Some(range)
            if address == range.network()
                || (address.is_ipv4() && address == range.broadcast()) =>
        {
            format!("no Service can have {address}, at the edge of {range}")
        }
        Some(_) => return true,
    };
    let problem = Diagnostic::error(Code::DnsAddress, message).at(path);
    report.add(
        match ranges.first().and_then(|range| network::nth(range, 10)) {
            Some(usual) => problem
                .help(format!(
                    "Use a free address of that range, such as {usual}."
                ))
                .fix_with(usual.to_string()),
            None => problem.help("Use a free address of that range."),
        },
    );
    false
}

/// `own` holds the lines that differ between a pod and a host, and `api` those within `kubernetes`.
fn corefile(cluster: &Cluster, own: &str, api: &str, resolv_conf: &str) -> String {
    let (port, domain) = (cluster.get(&PORT), cluster.get(&DOMAIN));
    let upstreams =
        Some(value::joined(cluster.get(&UPSTREAMS), " ")).filter(|list| !list.is_empty());
    let upstreams = upstreams.as_deref().unwrap_or(resolv_conf);
    cluster.get(&COREFILE).unwrap_or_else(|| {
        format!(
            ".:{port} {{
  errors
{own}  kubernetes {domain} in-addr.arpa ip6.arpa {{
{api}    pods insecure
    fallthrough in-addr.arpa ip6.arpa
  }}
  forward . {upstreams}
  cache 30
  loop
  loadbalance
}}
"
        )
    })
}

fn build(host: Host, out: &mut Artifacts) {
    let version = host.get(&VERSION);
    let download = Download::github(
        "coredns/coredns",
        &version,
        &format!("coredns_{version}_linux_{{arch}}.tgz"),
    );
    let program = out.binary(NAME, download.checked_by_suffix(".sha256").member(NAME));
    let mut service = Service::new(
        out,
        NAME,
        "CoreDNS, the cluster's DNS",
        "exec",
        User::Network,
    );
    let kubeconfig = service.kubeconfig(&CLIENT);
    let resolvers = kubelet::upstream_resolvers(host, &mut service);
    let api = format!("    kubeconfig {kubeconfig} {}\n", Client::CONTEXT);
    let corefile = corefile(
        host.cluster,
        &format!("  bind {}\n", host.address()),
        &api,
        &resolvers,
    );
    let mut flags = Arguments::default();
    flags.set("conf", service.config("Corefile", Body::Text(corefile)));
    service.run(program, flags, &EXTRA_OPTS);
    watch_hosts(host, out, kubeconfig);
}

/// Nothing in Kubernetes watches endpoints that are not pods.
fn watch_hosts(host: Host, out: &mut Artifacts, kubeconfig: String) {
    let (slice, port) = (
        manifests::HOSTS_SLICE.to_owned(),
        host.get(&PORT).to_string(),
    );
    let mut words = vec![
        out.helper("dns-endpoints"),
        out.kubectl(),
        kubeconfig,
        slice,
        port,
    ];
    let hosts = host.cluster.apiservers().into_iter();
    words.extend(hosts.map(|host| host.address().to_string()));
    let description = "Keep the hosts that answer in the DNS Service";
    Service::new(out, "coredns-endpoints", description, "exec", User::Network).run_words(words);
}
