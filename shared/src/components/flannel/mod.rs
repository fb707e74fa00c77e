//! flannel as a host service, with its leases in the Kubernetes API.

mod checks;

use super::{cni, kubelet, prelude::*, system};
use crate::artifact::UNIT_DIR;

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "flannel",
    options: OPTIONS,
    downloads: &["flanneld", "flannel"],
    runs_on: |host| host.get(&ENABLE),
    ports,
    check_cluster: checks::cluster,
    check_host: checks::host,
    certificates: |_| vec![Request::client(NAME, USER)],
    build,
    common,
    ..Component::EMPTY
};

const NAME: &str = "flannel";
const REPOSITORY: &str = "flannel-io/flannel";
pub(super) const USER: &str = "flannel-client";
const LEASE: &str = "/run/flannel/subnet.env";
const DOCKER_OPTIONS: &str = "/run/flannel/docker";

service_options! {
    "flannel", verbosity: "v", client: "flannel";
    /// Whether this host runs flannel.
    ENABLE: bool = ("flannel.enable", Kind::Bool).of_host("on every node, with `podNetwork: flannel`", |host| {
        (host.get(&kubelet::ENABLE) && host.get(&general::POD_NETWORK) == "flannel").into()
    });
    /// The version of flanneld.
    VERSION: Version = ("flannel.version", Kind::VERSION).default(release::DEFAULT_FLANNEL).pinned();
    /// The version of flannel's CNI plugin.
    PLUGIN_VERSION: Version = ("flannel.pluginVersion", Kind::VERSION).default(release::DEFAULT_FLANNEL_PLUGIN).pinned();
    /// How packets cross hosts: vxlan works anywhere, host-gw needs one layer-2 network, and wireguard encrypts.
    BACKEND: String = ("flannel.backend", Kind::Choice(&["vxlan", "host-gw", "wireguard"])).default("vxlan").cluster_wide();
    /// The UDP port of vxlan or wireguard. wireguard takes the next one too, for IPv6.
    PORT: u16 = ("flannel.port", Kind::Integer { min: 1, max: 65534 })
        .of_cluster("8472, or 51820 for wireguard", |cluster| if cluster.get(&BACKEND) == "wireguard" { 51820 } else { 8472 }.into())
        .cluster_wide();
    /// The interface, by name or address, that carries pods' traffic.
    IFACE: String = ("flannel.iface", Kind::LINE).of_host("the one with the node's address", |host| {
        let addresses = host.addresses();
        addresses.iter().find(|address| address.is_ipv4()).or(addresses.first()).map(ToString::to_string).into()
    }).flag("iface");
    /// The IPv4 address at which other hosts reach this one, where that is behind NAT. It needs the wireguard back end.
    PUBLIC_IP: Option<IpAddr> = ("flannel.publicIp", Kind::ADDRESS).flag("public-ip");
    /// More fields of flannel's network configuration, merged over kubeloom's.
    EXTRA_NETWORK_CONFIG: Value = ("flannel.extraNetworkConfig", Kind::Object).cluster_wide().sensitive();
    /// Whether this host's Docker puts its containers on flannel's network. Docker restarts when the lease changes.
    DOCKER: bool = ("flannel.docker", Kind::Bool).default("false");
}

pub(super) fn plugin_download(host: Host) -> Download {
    let version = host.get(&PLUGIN_VERSION);
    // The tag has a suffix that the archive's name lacks.
    let bare = version.bare();
    Download::github(
        "flannel-io/cni-plugin",
        &version,
        &format!("cni-plugin-flannel-linux-{{arch}}-v{bare}.tgz"),
    )
    .checked_by_suffix(".sha256")
    .member("flannel-{arch}")
}

fn ports(host: Host) -> Vec<Port> {
    let (backend, number) = (host.get(&BACKEND), host.get(&PORT));
    let udp = |number, purpose| Port {
        numbers: number..=number,
        bind: None,
        ..Port::tcp(host, &PORT, network::LOOPBACK, NAME, purpose).over(Protocol::Udp)
    };
    match backend.as_str() {
        "vxlan" => vec![udp(number, "pods' traffic, in VXLAN")],
        "wireguard" => {
            let of_range = |range| {
                udp(
                    number + u16::from(network::is_ipv6(range)),
                    "pods' traffic, in WireGuard",
                )
            };
            host.get(&general::CLUSTER_CIDR)
                .iter()
                .map(of_range)
                .collect()
        }
        _ => Vec::new(),
    }
}

fn network_config(cluster: &Cluster) -> Value {
    let backend = cluster.get(&BACKEND);
    let mut config = json!({"EnableIPv4": false, "Backend": {"Type": backend}});
    for range in cluster.get(&general::CLUSTER_CIDR) {
        let (enable, key) = if network::is_ipv6(&range) {
            ("EnableIPv6", "IPv6Network")
        } else {
            ("EnableIPv4", "Network")
        };
        config[enable] = true.into();
        config[key] = range.to_string().into();
    }
    let port = cluster.get(&PORT);
    match backend.as_str() {
        "vxlan" => config["Backend"]["Port"] = port.into(),
        "wireguard" => value::merge(
            &mut config["Backend"],
            &json!({"ListenPort": port, "ListenPortV6": port + 1}),
            1,
        ),
        _ => {}
    }
    config
}

fn build(host: Host, out: &mut Artifacts) {
    let program = out.binary(
        "flanneld",
        Download::github(REPOSITORY, &host.get(&VERSION), "flanneld-{arch}")
            .checked_by_github(REPOSITORY),
    );
    out.programs.insert(Program::IPTABLES);
    match host.get(&BACKEND).as_str() {
        "host-gw" => {}
        tunnel => out.expect(Need::Module, tunnel, "flannel.backend"),
    }
    let interface = host.get(&IFACE);
    if interface.parse::<IpAddr>().is_ok() {
        out.expect_address(&interface, "flannel.iface");
    } else {
        out.expect(Need::Interface, interface, "flannel.iface");
    }
    system::leave_interfaces_alone(out, &["flannel*", "cni0"]);

    let mut service = Service::new(out, NAME, "flannel, the pod network", "notify", User::Root);
    let kubeconfig = service.kubeconfig(&CLIENT);
    service
        .environment("NODE_NAME", host.node_name())
        .waits_for("pod-cidr", &kubeconfig)
        .set("ProtectSystem", "full")
        .set("ProtectHome", "read-only")
        .set("PrivateTmp", "yes");
    let config = service.extended(network_config(host.cluster), &EXTRA_NETWORK_CONFIG);
    let mut flags = service.flags(OPTIONS);
    flags
        .set("kube-subnet-mgr", true)
        .set("kubeconfig-file", &kubeconfig)
        .set(
            "net-config-path",
            service.config("flannel.json", Body::Json(config)),
        )
        .set("ip-masq", true);
    if let Some(address) = host
        .node
        .addresses
        .iter()
        .find(|address| address.is_ipv6() && host.cluster.has_ipv6())
    {
        flags.set("public-ipv6", address);
    }
    cni::publish_after(host, &mut service);
    system::running_target(&mut service, NAME, "flannel has this node's lease");
    service.run(program, flags, &EXTRA_OPTS);
    if host.get(&DOCKER) {
        docker(out);
    }
}

fn docker(out: &mut Artifacts) {
    let translate = command("", [&out.helper("flannel-docker"), LEASE, DOCKER_OPTIONS]);
    let mut service = Unit::new(
        "flannel-docker.service",
        "Turn flannel's lease into Docker's options",
    );
    service
        .set(Section::Unit, "ConditionPathExists", LEASE)
        .set(Section::Unit, "StartLimitIntervalSec", "0")
        .set(Section::Service, "Type", "oneshot")
        .add(Section::Service, "ExecStart", translate);
    let mut watch = Unit::new("flannel-docker.path", "Watch flannel's lease");
    watch.set(Section::Path, "PathChanged", LEASE).set(
        Section::Path,
        "TriggerLimitIntervalSec",
        "0",
    );
    out.enabled_unit(watch);
    out.enabled_unit(service);
    // Docker's own packages read no variable, so the command is replaced. Debian's sets DOCKER_OPTS.
    let drop_in = format!(
        "[Service]\nEnvironmentFile=-{DOCKER_OPTIONS}\nExecStart=\nExecStart=dockerd -H fd:// $DOCKER_OPTS $DOCKER_NETWORK_OPTIONS\n"
    );
    out.file(
        format!("{UNIT_DIR}/docker.service.d/flannel.conf"),
        Body::Text(drop_in),
    );
}

fn common(cluster: &Cluster) -> Vec<CommonFile> {
    if cluster.get(&general::POD_NETWORK) != "flannel" {
        return Vec::new();
    }
    let rules = vec![
        rbac::rule("", &["nodes"], &["get", "list", "watch"]),
        rbac::rule("", &["nodes/status"], &["patch"]),
    ];
    vec![rbac::file(
        NAME,
        vec![
            rbac::cluster_role(NAME, rules),
            rbac::binding(NAME, NAME, &Subject::User(USER)),
        ],
    )]
}
