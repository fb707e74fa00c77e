//! The CNI plugins, and the configuration that gives pods their interfaces.

use super::{flannel, kubelet, prelude::*, routes};

pub static COMPONENT: Component = Component {
    title: "CNI",
    options: OPTIONS,
    downloads: &[CNI_PLUGINS],
    runs_on: |host| host.get(&kubelet::ENABLE),
    check_host,
    build,
    ..Component::EMPTY
};

pub const BIN_DIR: &str = "/opt/cni/bin";
/// The newest version that every release of the plugins takes.
const SPEC_VERSION: &str = "0.4.0";
const CNI_PLUGINS: &str = "bandwidth bridge dhcp dummy firewall host-device host-local ipvlan loopback macvlan portmap ptp sbr static tap tuning vlan vrf";
const WHO: &str = "the pod network";

options! {
    /// The version of the standard CNI plugins.
    VERSION: Version = ("kubelet.cni.version", Kind::VERSION).default(release::DEFAULT_CNI_PLUGINS).pinned();
    /// CNI configurations, written in this order in place of the pod network's own. containerd uses the first.
    CONFIG: Vec<Value> = ("kubelet.cni.config", Kind::List(&Kind::Object)).sensitive();
    /// The folder that containerd reads CNI configurations from.
    CONFIG_DIRECTORY: String = ("kubelet.cni.configDir", Kind::FOLDER).default("/etc/cni/net.d").sensitive();
    /// More plugins to install. Standard ones are downloaded; put others in `--binaries DIR/cni/`.
    EXTRA_PLUGINS: Vec<String> = ("kubelet.cni.extraPlugins", Kind::List(&Kind::NAME)).sensitive();
}

/// Whether the host has routes to other nodes' pods.
pub fn reaches_pods(host: Host) -> bool {
    match host.get(&general::POD_NETWORK).as_str() {
        "flannel" => host.get(&flannel::ENABLE),
        "routes" => true,
        _ => host.get(&kubelet::ENABLE),
    }
}

/// A configuration's plugins: those that it chains, or itself.
fn chain(config: &Value) -> &[Value] {
    config["plugins"]
        .as_array()
        .map_or(std::slice::from_ref(config), Vec::as_slice)
}

fn check_host(host: Host, report: &mut Report) {
    for (index, config) in host.get(&CONFIG).iter().enumerate() {
        let has_type = |plugin: &Value| {
            plugin["type"]
                .as_str()
                .is_some_and(|name| Format::Name.read(name).is_ok())
        };
        if !config["name"].is_string()
            || chain(config).is_empty()
            || !chain(config).iter().all(has_type)
        {
            report.error(
                Code::InvalidManifest,
                host.path(&CONFIG).index(index),
                "a CNI configuration needs a `name`, and a `type` for each plugin",
                "Write it as `{name: pods, type: bridge, ...}`, or with a list of `plugins`.",
            );
        }
    }
}

fn configurations(host: Host) -> Vec<Value> {
    let own = host.get(&CONFIG);
    let (name, first) = match host.get(&general::POD_NETWORK).as_str() {
        _ if !own.is_empty() => return own,
        "routes" => ("routes", routes::bridge_plugin(host)),
        _ if host.get(&flannel::ENABLE) => (
            "flannel",
            // A node that registers again may be given another subnet.
            json!({"type": "flannel", "delegate": {"hairpinMode": true, "isDefaultGateway": true, "forceAddress": true}}),
        ),
        _ => return Vec::new(),
    };
    vec![
        json!({"name": name, "plugins": [first, {"type": "portmap", "capabilities": {"portMappings": true}}]}),
    ]
}

/// The files of the configuration folder, with the plugins that each names.
fn files(host: Host) -> Vec<(String, Value, Vec<String>)> {
    let configurations = configurations(host);
    // Numbers of one width keep the order when the names are sorted.
    let first_number = if configurations.len() > 90 {
        1_000_000
    } else {
        10
    };
    let file = |(position, own): (usize, Value)| {
        let types = chain(&own)
            .iter()
            .flat_map(|plugin| [&plugin["type"], &plugin["ipam"]["type"]]);
        let types: Vec<String> = types
            .filter_map(|name| Format::Name.read(name.as_str()?).ok())
            .collect();
        let extension = if own.get("plugins").is_some() {
            "conflist"
        } else {
            "conf"
        };
        let name = format!(
            "{}-{}.{extension}",
            first_number + position,
            types.first().map_or("pods", String::as_str)
        );
        let mut config = json!({"cniVersion": SPEC_VERSION});
        value::merge(&mut config, &own, 1);
        (name, config, types)
    };
    configurations.into_iter().enumerate().map(file).collect()
}

fn build(host: Host, out: &mut Artifacts) {
    let folder = host.get(&CONFIG_DIRECTORY);
    out.facts.cni_bin_dir = Some(BIN_DIR);
    if let Some((first, ..)) = files(host).first() {
        out.expect(Need::FirstCni, format!("{folder}/{first}"), WHO);
    }
    prepare_kernel(host, out);

    let mut named = vec!["loopback".to_owned()];
    let is_late = needs_lease(host);
    for (name, config, types) in files(host) {
        if !is_late {
            out.file(format!("{folder}/{name}"), Body::Json(config));
        }
        named.extend(types);
    }
    let names = |named: &[String], wanted: &str| named.iter().any(|plugin| plugin == wanted);
    if names(&named, "flannel") {
        named.extend(["bridge".to_owned(), "host-local".to_owned()]);
    }
    if names(&named, "bridge") {
        out.expect(Need::Module, "bridge", WHO);
    }
    if names(&named, "portmap") {
        out.programs.insert(Program::IPTABLES);
    }
    // A plugin that only a configuration names may come with a DaemonSet, so it is not demanded here.
    named.retain(|plugin| download(host, plugin).is_some());
    for plugin in named.into_iter().chain(host.get(&EXTRA_PLUGINS)) {
        out.binary_at(format!("{BIN_DIR}/{plugin}"), download(host, &plugin));
    }
    // Nobody knows which of them the user's own network will call.
    if host.get(&general::POD_NETWORK) == "external" {
        for plugin in CNI_PLUGINS.split(' ') {
            let path = format!("{BIN_DIR}/{plugin}");
            if !out.binaries.contains_key(&path) {
                out.binary_at(path.clone(), download(host, plugin));
                out.optional_binaries.insert(path);
            }
        }
    }
}

fn prepare_kernel(host: Host, out: &mut Artifacts) {
    let ranges = value::joined(host.get(&general::CLUSTER_CIDR), ",");
    if host.get(&general::POD_NETWORK) == "routes" {
        out.expect(Need::IptablesForwarding, &ranges, WHO);
    }
    out.expect(Need::Forwarding, ranges, WHO);
    out.module("br_netfilter", WHO);
    out.expect(Need::Module, "veth", WHO);
    out.sysctl("net.ipv4.ip_forward", 1, WHO);
    out.sysctl("net.bridge.bridge-nf-call-iptables", 1, WHO);
    if host.cluster.has_ipv6() {
        out.expect(Need::Ipv6, "", "clusterCidr");
        out.expect(Need::Ipv6Route, "", "clusterCidr");
        out.sysctl("net.ipv6.conf.all.forwarding", 1, WHO);
        out.sysctl("net.bridge.bridge-nf-call-ip6tables", 1, WHO);
    }
}

/// Another plugin may hand over to flannel's, so its name counts at any depth.
fn needs_lease(host: Host) -> bool {
    let names_flannel = |config: &Value| config.to_string().contains(r#""type":"flannel""#);
    host.get(&flannel::ENABLE) && configurations(host).iter().any(names_flannel)
}

/// A node is Ready as soon as the runtime finds a configuration. So at each boot, it finds none until `service` runs.
pub(super) fn publish_after(host: Host, service: &mut Service) {
    if !needs_lease(host) {
        return;
    }
    for (name, config, _) in files(host) {
        let path = format!("{}/{name}", host.get(&CONFIG_DIRECTORY));
        let waiting = service.config(&format!("cni/{name}"), Body::Json(config));
        service.add(
            "ExecStartPost",
            command("+", ["/usr/bin/install", "-Dm644", &waiting, &path]),
        );
        service.out.late_files.insert(path);
    }
    let removals: String = service
        .out
        .late_files
        .iter()
        .map(|path| format!("r! {path}\n"))
        .collect();
    let path = "/etc/tmpfiles.d/kubernetes-cni.conf".to_owned();
    service.config_at(path, Body::Text(removals));
}

fn download(host: Host, plugin: &str) -> Option<Download> {
    if plugin == "flannel" {
        return Some(flannel::plugin_download(host));
    }
    let version = host.get(&VERSION);
    CNI_PLUGINS
        .split(' ')
        .any(|official| official == plugin)
        .then(|| {
            Download::github(
                "containernetworking/plugins",
                &version,
                &format!("cni-plugins-linux-{{arch}}-v{version}.tgz"),
            )
            .checked_by_suffix(".sha256")
            .member(format!("./{plugin}"))
        })
}
