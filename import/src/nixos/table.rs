//! What each of NixOS's options is in kubeloom. The importer follows this table, and a test holds
//! docs/from-nixos.md to it.

#[cfg(test)]
mod tests;

use Fate::{Becomes, ByHand, Implied, Needless, OfHost};

#[derive(Clone, Copy)]
pub enum Fate {
    /// The option that takes its value, and what differs.
    Becomes(&'static str, &'static str),
    /// The option to set by hand, and why the value cannot be carried over.
    ByHand(
        #[cfg_attr(not(test), expect(dead_code))] &'static str,
        &'static str,
    ),
    /// A switch for what kubeloom always does, so that `true` loses nothing.
    Implied(&'static str),
    Needless(&'static str),
    /// It bears on the cluster, and belongs to the host's own system.
    OfHost(&'static str),
}

impl Fate {
    pub fn note(self) -> &'static str {
        match self {
            Becomes(_, note) | ByHand(_, note) | Implied(note) | Needless(note) | OfHost(note) => {
                note
            }
        }
    }
}

/// A field of each node, not an option.
pub const ROLES: &str = "nodes[].roles";

struct Group {
    /// In NixOS.
    prefix: &'static str,
    /// In kubeloom, with its dot.
    section: &'static str,
    /// The options that keep their names. Lists of names are separated by spaces.
    same: &'static str,
    others: &'static [(&'static str, Fate)],
}

const NO_STORE: &str =
    "kubeloom installs the official releases and no Nix packages, so set the version";
const FIREWALL: Fate =
    Implied("each host's ports follow from what it runs, and `install.sh --firewall` opens them");
const ISSUED: Fate = Implied("kubeloom always issues the certificates that no option names");

#[rustfmt::skip]
const GROUPS: &[Group] = &[
    Group { prefix: "services.kubernetes", section: "", same: "apiserverAddress caFile clusterCidr featureGates secretsPath", others: &[
        ("roles", Becomes(ROLES, "`master` is `control-plane`, and `node` is `worker`")),
        ("masterAddress", Becomes("apiserverAddress", "with the API's port, unless `apiserverAddress` is set too")),
        ("dataDir", Becomes("dataDir", "the kubelet's own folder is `kubelet.rootDir`")),
        ("package", ByHand("kubernetesVersion", NO_STORE)),
        ("path", ByHand("kubelet.extraPath", "install these programs with the host's package manager, and name any unusual folder")),
        ("easyCerts", ISSUED),
        ("lib", Needless("these are helpers for Nix code")),
        ("kubeconfig.server kubeconfig.caFile kubeconfig.certFile kubeconfig.keyFile", Needless("no component of NixOS reads it, and here each has a `kubeconfig` of its own")),
    ] },
    Group { prefix: "services.kubernetes.apiserver", section: "apiserver.",
        same: "enable advertiseAddress allowPrivileged apiAudiences authorizationMode authorizationPolicy bindAddress clientCaFile \
            disableAdmissionPlugins enableAdmissionPlugins extraOpts extraSANs featureGates kubeletClientCaFile kubeletClientCertFile \
            kubeletClientKeyFile preferredAddressTypes proxyClientCertFile proxyClientKeyFile runtimeConfig securePort serviceAccountIssuer \
            serviceAccountKeyFile serviceAccountSigningKeyFile tlsCertFile tlsKeyFile tokenAuthFile verbosity webhookConfig",
        others: &[
        ("serviceClusterIpRange", Becomes("serviceCidr", "")),
        ("etcd.servers", Becomes("etcd.servers", "only for an etcd that kubeloom does not run")),
        ("etcd.caFile", Becomes("etcd.caFile", "")),
        ("etcd.certFile", Becomes("etcd.certFile", "")),
        ("etcd.keyFile", Becomes("etcd.keyFile", "")),
        ("basicAuthFile", Needless("Kubernetes dropped passwords in 1.19, and `apiserver.tokenAuthFile` or `apiserver.oidc` can take their place")),
        ("storageBackend", Needless("etcd 3 is the only one left")),
    ] },
    Group { prefix: "services.kubernetes.controllerManager", section: "controllerManager.",
        same: "enable allocateNodeCIDRs bindAddress extraOpts featureGates kubeconfig.server kubeconfig.caFile kubeconfig.certFile \
            kubeconfig.keyFile leaderElect rootCaFile securePort serviceAccountKeyFile tlsCertFile tlsKeyFile verbosity",
        others: &[("clusterCidr", Becomes("clusterCidr", ""))] },
    Group { prefix: "services.kubernetes.scheduler", section: "scheduler.",
        same: "enable address extraOpts featureGates kubeconfig.server kubeconfig.caFile kubeconfig.certFile kubeconfig.keyFile leaderElect port verbosity",
        others: &[] },
    Group { prefix: "services.kubernetes.kubelet", section: "kubelet.",
        same: "enable address clientCaFile clusterDns cni.config cni.configDir containerRuntimeEndpoint extraConfig extraOpts featureGates \
            healthz.bind healthz.port hostname kubeconfig.server kubeconfig.caFile kubeconfig.certFile kubeconfig.keyFile manifests nodeIp \
            port registerNode tlsCertFile tlsKeyFile unschedulable verbosity",
        others: &[
        ("taints taints.<name>.key taints.<name>.value taints.<name>.effect", Becomes("kubelet.taints", "in NixOS's form, or as `key=value:Effect`")),
        ("clusterDomain", Becomes("dns.domain", "")),
        ("cni.packages", ByHand("kubelet.cni.extraPlugins", "the standard CNI plugins are installed, so name only further ones")),
        ("seedDockerImages", ByHand("kubelet.seedImages", "copy the image archives to the host, and name their paths")),
    ] },
    Group { prefix: "services.kubernetes.proxy", section: "proxy.",
        same: "enable bindAddress extraOpts featureGates kubeconfig.server kubeconfig.caFile kubeconfig.certFile kubeconfig.keyFile verbosity",
        others: &[("hostname", Becomes("kubelet.hostname", "a node has one name"))] },
    Group { prefix: "services.kubernetes.flannel", section: "flannel.", same: "", others: &[
        ("enable", Becomes("flannel.enable", "`false` is imported as `podNetwork: external`")),
        ("openFirewallPorts", FIREWALL),
    ] },
    Group { prefix: "services.kubernetes.pki", section: "pki.", same: "", others: &[
        ("enable genCfsslCACert", ISSUED),
        ("caCertPathPrefix", Needless("the CAs live in the bundle's `secrets/ca/`, unless `caFile` and the other file options name your own")),
        ("caSpec", Needless("kubeloom names its CAs itself")),
        ("certs", Needless("each component asks for its own certificates, and `kubeloom secrets kubeconfig` issues one for a person")),
        ("etcClusterAdminKubeconfig", Needless("the administrator's kubeconfig is the bundle's `secrets/admin.kubeconfig`")),
        ("cfsslAPIExtraSANs genCfsslAPICerts genCfsslAPIToken pkiTrustOnBootstrap", Needless("no cfssl server runs, as hosts get their certificates with the bundle")),
    ] },
    Group { prefix: "services.kubernetes.addonManager", section: "addons.", same: "enable", others: &[
        ("addons bootstrapAddons", Becomes("addons.manifests", "")),
    ] },
    Group { prefix: "services.kubernetes.addons.dns", section: "dns.", same: "enable clusterIp corefile reconcileMode replicas", others: &[
        ("clusterDomain", Becomes("dns.domain", "")),
        ("corednsImage", ByHand("dns.image", "name an image in a registry, in place of one that Nix builds")),
    ] },
    Group { prefix: "services.flannel", section: "flannel.", same: "enable extraNetworkConfig iface publicIp", others: &[
        ("backend", Becomes("flannel.backend", "its `Type`, while its `Port` is `flannel.port`")),
        ("network", Becomes("clusterCidr", "")),
        ("subnetLen", Becomes("nodeCidrMaskSize", "")),
        ("nodeName", Becomes("kubelet.hostname", "a node has one name")),
        ("package", ByHand("flannel.version", NO_STORE)),
        ("kubeconfig", Needless("kubeloom writes flannel's kubeconfig, from `flannel.kubeconfig`")),
        ("subnetMin subnetMax", Needless("Kubernetes hands out the subnets, unless a node has a `podNet`")),
        ("storageBackend etcd.endpoints etcd.prefix etcd.caFile etcd.certFile etcd.keyFile", Needless("flannel keeps its leases in the Kubernetes API")),
    ] },
    Group { prefix: "services.etcd", section: "etcd.", same: "enable dataDir peerCertFile peerKeyFile peerTrustedCaFile", others: &[
        ("certFile", Becomes("etcd.serverCertFile", "")),
        ("keyFile", Becomes("etcd.serverKeyFile", "")),
        ("trustedCaFile", Becomes("etcd.caFile", "")),
        ("extraConf", Becomes("etcd.extraOpts", "as flags, so that `SNAPSHOT_COUNT` is `snapshot-count`")),
        ("package", ByHand("etcd.version", NO_STORE)),
        ("listenClientUrls advertiseClientUrls", ByHand("etcd.clientPort", "etcd's client URLs follow from the node's address and this port")),
        ("listenPeerUrls initialAdvertisePeerUrls", ByHand("etcd.peerPort", "etcd's peer URLs follow from the node's address and this port")),
        ("name initialCluster initialClusterToken discovery", Needless("etcd's members follow from the nodes' names and roles")),
        ("initialClusterState", Needless("`install.sh --init` founds a cluster, and without it a member joins")),
        ("clientCertAuth peerClientCertAuth", Implied("etcd always asks clients and peers for a certificate")),
        ("openFirewall", FIREWALL),
    ] },
    Group { prefix: "networking", section: "", same: "", others: &[
        ("proxy.default proxy.httpProxy", Becomes("httpProxy.http", "")),
        ("proxy.httpsProxy", Becomes("httpProxy.https", "")),
        ("proxy.noProxy", Becomes("httpProxy.noProxy", "")),
        ("proxy.allProxy proxy.envVars", ByHand("httpProxy.http", "kubeloom uses an HTTP proxy alone, and only for images and downloads")),
        ("firewall.allowedTCPPorts", Becomes("firewall.extraTcpPorts", "")),
        ("firewall.allowedUDPPorts", Becomes("firewall.extraUdpPorts", "")),
        ("firewall.allowedTCPPortRanges firewall.allowedUDPPortRanges firewall.interfaces firewall.trustedInterfaces firewall.extraCommands firewall.extraInputRules",
            ByHand("firewall.extraTcpPorts", "kubeloom opens single ports on all interfaces, beside the cluster's own and the node ports")),
        ("firewall.enable", Needless("the installer leaves a host's firewall alone, unless it is given `--firewall`")),
    ] },
    Group { prefix: "virtualisation", section: "", same: "", others: &[
        ("containerd.settings", Becomes("containerd.registryMirrors", "its registry mirrors, while the rest is listed")),
        ("containerd.configFile containerd.args", ByHand("containerd.extraConfig", "kubeloom writes containerd's configuration, so add yours to `containerd.extraConfig`")),
        ("docker.daemon.settings.registry-mirrors docker.extraOptions", ByHand("containerd.registryMirrors", "pods run in containerd, which takes its mirrors from `containerd.registryMirrors`")),
        ("cri-o", ByHand("kubelet.containerRuntimeEndpoint", "install CRI-O yourself, and name its socket in `kubelet.containerRuntimeEndpoint`")),
    ] },
    Group { prefix: "services", section: "", same: "", others: &[
        ("openssh.ports", Becomes("firewall.sshPorts", "and the first is `ssh.port`")),
        ("keepalived", ByHand("keepalived.virtualAddress", "for the API's own address, set `keepalived.virtualAddress`")),
        ("haproxy", ByHand("apiserverAddress", "name a balancer of yours in `apiserverAddress`, or each host balances by itself")),
    ] },
    Group { prefix: "deployment", section: "", same: "", others: &[
        ("targetUser", Becomes("ssh.user", "")),
        ("targetPort", Becomes("ssh.port", "")),
    ] },
    Group { prefix: "systemd.services", section: "", same: "", others: &[
        ("kubelet kube-apiserver kube-controller-manager kube-scheduler kube-proxy containerd etcd flannel",
            OfHost("kubeloom writes this unit, so put what you changed into a drop-in on the host")),
    ] },
    Group { prefix: "boot", section: "", same: "", others: &[
        ("kernel.sysctl kernelModules kernelParams", OfHost("kubeloom sets what Kubernetes needs, so set the rest on the new hosts")),
    ] },
    Group { prefix: "security.pki", section: "", same: "", others: &[
        ("certificates certificateFiles", ByHand("containerd.registries", "trust these on the new hosts, or name a registry's CA in `containerd.registries`")),
    ] },
];

pub fn fate(option: &str) -> Option<Fate> {
    GROUPS.iter().find_map(|group| {
        let name = option.strip_prefix(group.prefix)?.strip_prefix('.')?;
        let has = |names: &str| names.split_whitespace().any(|known| known == name);
        if has(group.same) {
            return shared::components::table::find(&format!("{}{name}", group.section))
                .map(|spec| Becomes(spec.key, ""));
        }
        group
            .others
            .iter()
            .find(|(names, _)| has(names))
            .map(|(_, fate)| *fate)
    })
}

fn options() -> impl Iterator<Item = String> {
    GROUPS.iter().flat_map(|group| {
        let lists = group
            .others
            .iter()
            .map(|(names, _)| *names)
            .chain([group.same]);
        lists
            .flat_map(str::split_whitespace)
            .map(|name| format!("{}.{name}", group.prefix))
    })
}

/// The sections whose every option is about the cluster.
pub const SERVICES: [&str; 3] = ["services.kubernetes", "services.flannel", "services.etcd"];

/// The options outside [`SERVICES`] that bear on the cluster.
pub fn host_options() -> impl Iterator<Item = String> {
    options().filter(|option| !SERVICES.iter().any(|service| option.starts_with(service)))
}

pub fn has_options_below(section: &str) -> bool {
    options().any(|option| {
        option
            .strip_prefix(section)
            .is_some_and(|rest| rest.starts_with('.'))
    })
}
