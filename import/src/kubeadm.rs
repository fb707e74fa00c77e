//! kubeadm's configuration, v1beta2 to v1beta4, with the kubelet's and kube-proxy's documents.

use crate::{
    draft::{Draft, Host, Target},
    program::Program,
    tree,
};
use shared::{
    cluster::Role,
    text::{
        Entry, Kind, Node, {self},
    },
};
use std::net::IpAddr;

/// Fields that are options under another name. Those of a node are told apart by their own prefixes.
const OPTIONS: [(&str, &str); 19] = [
    ("clusterName", "name"),
    ("networking.podSubnet", "clusterCidr"),
    ("networking.serviceSubnet", "serviceCidr"),
    ("networking.dnsDomain", "dns.domain"),
    ("apiServer.certSANs", "apiserver.extraSANs"),
    ("etcd.local.dataDir", "etcd.dataDir"),
    ("etcd.external.endpoints", "etcd.servers"),
    ("etcd.external.caFile", "etcd.caFile"),
    ("etcd.external.certFile", "etcd.certFile"),
    ("etcd.external.keyFile", "etcd.keyFile"),
    ("dns.imageTag", "dns.version"),
    ("certificatesDir", "secretsPath"),
    ("controlPlaneEndpoint", "apiserverAddress"),
    ("kubernetesVersion", "kubernetesVersion"),
    ("etcd.local.imageTag", "etcd.version"),
    ("localAPIEndpoint.bindPort", "apiserver.securePort"),
    (
        "controlPlane.localAPIEndpoint.bindPort",
        "apiserver.securePort",
    ),
    (
        "nodeRegistration.criSocket",
        "kubelet.containerRuntimeEndpoint",
    ),
    ("nodeRegistration.taints", "kubelet.taints"),
];

const FLAGS: [(&str, &str); 5] = [
    ("apiServer.extraArgs", "apiserver"),
    ("controllerManager.extraArgs", "controllerManager"),
    ("scheduler.extraArgs", "scheduler"),
    ("etcd.local.extraArgs", "etcd"),
    ("nodeRegistration.kubeletExtraArgs", "kubelet"),
];

/// By the last part of a field's name.
#[rustfmt::skip]
const REASONS: [(&str, &str); 6] = [
    ("featureGates", "these are kubeadm's own gates, not the components'"),
    ("imageRepository imagePullPolicy imagePullSerial", "the control plane runs as systemd services, not from images. See `downloads.mirror`, `containerd.pauseImage` and `dns.image`"),
    ("extraVolumes", "the control plane runs as systemd services, which read the host's files"),
    ("extraEnvs", "kubeloom sets no variables but those of `httpProxy`"),
    ("patches", "there are no static pods of the control plane to patch"),
    ("serverCertSANs peerCertSANs", "etcd's certificates name each member's node and addresses"),
];

/// The same, for what concerns only kubeadm.
#[rustfmt::skip]
const NEEDLESS: [(&str, &str); 2] = [
    ("bootstrapTokens bootstrapToken tlsBootstrapToken certificateKey file", "nodes join with certificates from the bundle, and a description holds no secrets"),
    ("timeouts timeout timeoutForControlPlane ignorePreflightErrors skipPhases dryRun caCertPath", "it steers kubeadm itself"),
];

const CONTAINERD: &str = "/run/containerd/containerd.sock";

pub fn is_document(document: &Node) -> bool {
    const GROUPS: [&str; 3] = [
        "kubeadm.k8s.io/",
        "kubelet.config.k8s.io/",
        "kubeproxy.config.k8s.io/",
    ];
    let api = tree::word(document, "apiVersion").unwrap_or_default();
    GROUPS.iter().any(|group| api.starts_with(group)) || !embedded(document).is_empty()
}

/// The documents in a ConfigMap, as `kubectl get configmap kubeadm-config -o yaml` shows them.
fn embedded(document: &Node) -> Vec<Node> {
    let entries = document.get("data").map(Node::entries).unwrap_or_default();
    let parsed = entries.iter().filter_map(|entry| {
        let mut inner = text::parse(entry.value.text()?).ok()?;
        tree::relocate(&mut inner, &|_| entry.value.span.start);
        (inner.get("data").is_none() && is_document(&inner)).then_some(inner)
    });
    parsed.collect()
}

pub fn read(documents: &[Node], draft: &mut Draft) {
    let init = documents
        .iter()
        .find(|document| tree::word(document, "kind") == Some("InitConfiguration"));
    let port = init.and_then(|init| tree::word(init.get("localAPIEndpoint")?, "bindPort"));
    for document in documents {
        let kind = tree::word(document, "kind").unwrap_or("this document");
        let mut program = |section| {
            Program {
                draft,
                target: Target::Cluster,
                section,
            }
            .configuration(document)
        };
        let target = match kind {
            "KubeletConfiguration" => {
                program("kubelet");
                continue;
            }
            "KubeProxyConfiguration" => {
                program("proxy");
                continue;
            }
            "ConfigMap" if is_document(document) => {
                read(&embedded(document), draft);
                continue;
            }
            "ClusterConfiguration" => Target::Cluster,
            "InitConfiguration" | "JoinConfiguration" => {
                Target::Node(draft.add_host(host(document)))
            }
            _ => {
                draft.leave_out(document.span.start, kind, "only kubeadm's cluster, init and join documents, and the kubelet's and kube-proxy's, are read");
                continue;
            }
        };
        Reader {
            draft,
            target,
            port,
            has_node_ip: node_ip(document).is_some_and(|text| !addresses(text).is_empty()),
        }
        .fields("", document);
    }
}

fn host(document: &Node) -> Host {
    let control_plane = match tree::word(document, "kind") {
        Some("InitConfiguration") => Some(document),
        _ => document
            .get("controlPlane")
            .filter(|written| !written.is_null()),
    };
    let registration = document.get("nodeRegistration");
    let advertised = control_plane
        .and_then(|written| tree::word(written.get("localAPIEndpoint")?, "advertiseAddress"));
    let mut roles = Vec::from_iter(control_plane.map(|_| Role::ControlPlane));
    // An empty list takes away the taint that keeps pods off a control plane.
    let taints = registration.and_then(|written| written.get("taints"));
    if control_plane.is_none() || taints.is_some_and(|taints| taints.kind == Kind::List(Vec::new()))
    {
        roles.push(Role::Worker);
    }
    // What `kubeadm config print init-defaults` writes.
    let is_sample = |name: &str| name == "node" && advertised == Some("1.2.3.4");
    Host {
        at: document.span.start,
        name: registration
            .and_then(|written| tree::word(written, "name"))
            .filter(|name| is_name(name) && !is_sample(name))
            .map(str::to_owned),
        addresses: [node_ip(document), advertised]
            .into_iter()
            .flatten()
            .map(addresses)
            .find(|found| !found.is_empty())
            .unwrap_or_default(),
        roles,
        ..Host::default()
    }
}

fn node_ip(document: &Node) -> Option<&str> {
    let flags = document.get("nodeRegistration")?.get("kubeletExtraArgs")?;
    let mut listed = flags.items().iter();
    match listed.find(|flag| tree::word(flag, "name") == Some("node-ip")) {
        Some(flag) => tree::word(flag, "value"),
        None => tree::word(flags, "node-ip"),
    }
}

fn is_name(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn addresses(text: &str) -> Vec<String> {
    // `kubeadm config print` writes 1.2.3.4 where an address belongs.
    let is_real =
        |address: &IpAddr| !address.is_unspecified() && *address != IpAddr::from([1, 2, 3, 4]);
    let parsed = text.split(',').filter_map(|part| part.trim().parse().ok());
    parsed
        .filter(is_real)
        .map(|address| address.to_string())
        .collect()
}

struct Reader<'d, 's> {
    draft: &'d mut Draft<'s>,
    target: Target,
    /// The port of the first API server.
    port: Option<&'d str>,
    has_node_ip: bool,
}

impl Reader<'_, '_> {
    fn fields(&mut self, prefix: &str, map: &Node) {
        for Entry { key, value, .. } in map
            .entries()
            .iter()
            .filter(|entry| !tree::is_blank(&entry.value))
        {
            let field = format!("{prefix}{key}");
            let lookup = |table: &[(&str, &'static str)]| {
                table
                    .iter()
                    .find(|(name, _)| *name == field)
                    .map(|(_, to)| *to)
            };
            let names_it = |(names, _): &&(&str, &str)| names.split(' ').any(|name| name == key);
            let reason = REASONS.iter().find(names_it);
            if self.special(&field, value).is_some() {
                continue;
            } else if let Some(option) = lookup(&OPTIONS) {
                let value = value.text().map_or(value.clone(), |text| {
                    tree::text(self.rewritten(option, text), value.span.start)
                });
                self.draft.set(self.target, option, &field, &value);
            } else if let Some(section) = lookup(&FLAGS) {
                Program {
                    draft: self.draft,
                    target: self.target,
                    section,
                }
                .flags(&field, value);
            } else if let Some((_, reason)) = NEEDLESS.iter().find(names_it) {
                self.draft.pass_over(value.span.start, &field, reason);
            } else if reason.is_none() && !value.entries().is_empty() {
                self.fields(&format!("{field}."), value);
            } else {
                let reason =
                    reason.map_or("kubeloom has no counterpart for it", |(_, reason)| reason);
                self.draft.leave_out(value.span.start, &field, reason);
            }
        }
    }

    fn rewritten(&self, option: &str, text: &str) -> String {
        let has_port = |text: &str| {
            text.parse()
                .is_ok_and(|url: shared::kind::Url| url.port.is_some())
        };
        match (option, self.port) {
            ("kubernetesVersion", _) => text
                .trim_start_matches("stable-")
                .trim_start_matches("latest-")
                .to_owned(),
            // The image's tag is the version and a revision.
            ("etcd.version", _) => text.split('-').next().unwrap_or(text).to_owned(),
            ("apiserverAddress", Some(port)) if !has_port(text) => format!("{text}:{port}"),
            ("kubelet.containerRuntimeEndpoint", _) if text.ends_with(CONTAINERD) => {
                CONTAINERD.to_owned()
            }
            _ => text.to_owned(),
        }
    }

    /// Some where the field is dealt with.
    fn special(&mut self, field: &str, value: &Node) -> Option<()> {
        let (text, at) = (value.text().unwrap_or_default(), value.span.start);
        let off = |draft: &mut Draft, option| {
            draft.set(Target::Cluster, option, field, &tree::plain(false, at))
        };
        match field.trim_start_matches("controlPlane.") {
            "apiVersion" | "kind" => {}
            "nodeRegistration.name" if is_name(text) => {}
            "nodeRegistration.name" => {
                self.draft
                    .leave_out(at, field, "it is not the name of a host")
            }
            "localAPIEndpoint.advertiseAddress" if addresses(text).is_empty() => {
                self.draft
                    .leave_out(at, field, "it is a placeholder, not the address of a host");
            }
            // It is the node's address already.
            "localAPIEndpoint.advertiseAddress" if !self.has_node_ip => {}
            "localAPIEndpoint.advertiseAddress" => {
                self.draft
                    .set(self.target, "apiserver.advertiseAddress", field, value)
            }
            "kubernetesVersion" if !text.contains('.') && !text.contains(['{', '$']) => {
                self.draft.leave_out(
                    at,
                    field,
                    "it names no release. `kubectl version` tells which one runs",
                );
            }
            "nodeRegistration.criSocket" if text.ends_with("dockershim.sock") => {
                self.draft.leave_out(
                    at,
                    field,
                    "Kubernetes dropped dockershim in 1.24, and kubeloom runs containerd",
                );
            }
            "proxy.disabled" | "dns.disabled" => {
                if tree::boolean(value)? {
                    off(self.draft, &field.replace("disabled", "enable"));
                }
            }
            "skipPhases" => {
                for phase in value.items() {
                    match phase.text().unwrap_or_default() {
                        "addon/kube-proxy" => off(self.draft, "proxy.enable"),
                        "addon/coredns" => off(self.draft, "dns.enable"),
                        "addon" => ["proxy.enable", "dns.enable"]
                            .into_iter()
                            .for_each(|option| off(self.draft, option)),
                        _ => self.draft.leave_out(
                            phase.span.start,
                            field,
                            "this phase steers kubeadm itself",
                        ),
                    }
                }
            }
            "certificateValidityPeriod" | "caCertificateValidityPeriod" => {
                let hours: u32 = text.split_once('h')?.0.parse().ok()?;
                let option = if field.starts_with("ca") {
                    "pki.caDays"
                } else {
                    "pki.leafDays"
                };
                self.draft
                    .set(Target::Cluster, option, field, &tree::plain(hours / 24, at));
            }
            "discovery.bootstrapToken" => {
                // `kubeadm config print` writes this name where the server belongs.
                let endpoint = value
                    .get("apiServerEndpoint")
                    .filter(|server| server.text() != Some("kube-apiserver:6443"));
                if let Some(endpoint) = endpoint {
                    self.draft
                        .assume("apiserverAddress", endpoint.clone(), None);
                }
                return None;
            }
            _ => return None,
        }
        Some(())
    }
}
