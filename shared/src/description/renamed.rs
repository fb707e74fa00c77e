//! Names from the NixOS module, old and new, and from other tools: what each has become.

pub enum Successor {
    /// The same fact, under this key.
    Option(&'static str),
    /// Why there is no such option, or what to write.
    Advice(&'static str),
}

/// `*.` stands for any component, or none.
const RENAMED: &[(&str, &str)] = &[
    ("*.etcdServers", "etcd.servers"),
    ("*.portalNet", "serviceCidr"),
    ("*.serviceClusterIpRange", "serviceCidr"),
    ("*.serviceSubnet", "serviceCidr"),
    ("*.podSubnet", "clusterCidr"),
    ("*.clusterCidr", "clusterCidr"),
    ("podCidr", "clusterCidr"),
    ("flannel.network", "clusterCidr"),
    ("flannel.subnetLen", "nodeCidrMaskSize"),
    ("masterAddress", "apiserverAddress"),
    ("controlPlaneEndpoint", "apiserverAddress"),
    ("clusterName", "name"),
    ("version", "kubernetesVersion"),
    ("*.package", "binDir"),
    ("path", "kubelet.extraPath"),
    ("*.dockerCfg", "kubelet.registryCredentials"),
    ("*.admissionControl", "apiserver.enableAdmissionPlugins"),
    ("apiserver.publicAddress", "apiserver.advertiseAddress"),
    ("apiserver.address", "apiserver.bindAddress"),
    ("apiserver.certSANs", "apiserver.extraSANs"),
    ("apiserver.etcd", "etcd"),
    ("controllerManager.address", "controllerManager.bindAddress"),
    ("scheduler.bindAddress", "scheduler.address"),
    ("scheduler.securePort", "scheduler.port"),
    ("proxy.address", "proxy.bindAddress"),
    ("proxy.hostname", "kubelet.hostname"),
    ("flannel.nodeName", "kubelet.hostname"),
    ("kubelet.clusterDomain", "dns.domain"),
    ("clusterDomain", "dns.domain"),
    ("dns.clusterDomain", "dns.domain"),
    ("dns.corednsImage", "dns.image"),
    ("addons.dns", "dns"),
    ("addonManager", "addons"),
    ("addons.addons", "addons.manifests"),
    ("addons.bootstrapAddons", "addons.manifests"),
    ("kubelet.seedDockerImages", "kubelet.seedImages"),
    ("kubelet.cni.packages", "kubelet.cni.extraPlugins"),
    ("etcd.extraConf", "etcd.extraOpts"),
];

const RETIRED: &[(&str, &str)] = &[
    ("roles", "Give each of `nodes` its own `roles`."),
    ("*.verbose", "Use each component's `verbosity`, a number."),
    ("*.extraArgs", "Use `extraOpts`, which takes the same map."),
    (
        "*.master",
        "Use `apiserverAddress`, or the component's `kubeconfig.server`.",
    ),
    (
        "kubelet.apiServers",
        "Use `apiserverAddress`, or `kubelet.kubeconfig.server`.",
    ),
    (
        "kubeconfig",
        "Set `apiserverAddress` and `caFile`, or a component's own `kubeconfig`.",
    ),
    (
        "easyCerts",
        "Certificates are always issued. To bring your own, set `caFile` and the components' file options.",
    ),
    (
        "pki.enable",
        "Certificates are always issued. To bring your own, set `caFile` and the components' file options.",
    ),
    (
        "*.tokenAuth",
        "A description holds no tokens. Put them in a file, and name it in `apiserver.tokenAuthFile`.",
    ),
    (
        "apiserver.basicAuthFile",
        "Kubernetes dropped passwords in 1.19. Use `apiserver.tokenAuthFile` or `apiserver.oidc`.",
    ),
    (
        "apiserver.port",
        "Kubernetes dropped the insecure port in 1.24. The API's port is `apiserver.securePort`.",
    ),
    (
        "controllerManager.port",
        "Kubernetes dropped the insecure port in 1.24. Use `controllerManager.securePort`.",
    ),
    (
        "apiserver.kubeletHttps",
        "The apiserver always speaks HTTPS to kubelets. Remove it.",
    ),
    (
        "*.storageBackend",
        "There is one choice left: etcd 3 for the apiserver, and the Kubernetes API for flannel. Remove it.",
    ),
    (
        "*.kube2sky",
        "CoreDNS reads the API itself. See the `dns` options.",
    ),
    (
        "*.cadvisorPort",
        "The kubelet serves these metrics on its own port, at /metrics/cadvisor. Remove it.",
    ),
    (
        "*.networkPlugin",
        "Networks are always CNI now. Choose one with `podNetwork`.",
    ),
    (
        "kubelet.registerSchedulable",
        "Use `kubelet.unschedulable`, which says the opposite, or `kubelet.taints`.",
    ),
    (
        "kubelet.allowPrivileged",
        "Use `apiserver.allowPrivileged`, and Pod Security admission for each namespace.",
    ),
    (
        "flannel.etcd",
        "flannel keeps its leases in the Kubernetes API. Remove it.",
    ),
    (
        "flannel.openFirewallPorts",
        "Each host's ports follow from what it runs. `install.sh --firewall` opens them.",
    ),
    (
        "etcd.openFirewall",
        "Each host's ports follow from what it runs. `install.sh --firewall` opens them.",
    ),
    (
        "etcd.initialCluster",
        "Members follow from the nodes' `roles`. Remove it.",
    ),
    (
        "etcd.initialClusterState",
        "Pass `--init` to install.sh to found a cluster. Without it, a member joins.",
    ),
];

pub fn successor(key: &str) -> Option<Successor> {
    let last = key.rsplit('.').next().unwrap_or(key);
    let lookup = |table: &[(&str, &'static str)]| {
        let matches = |old: &str| old == key || old.strip_prefix("*.") == Some(last);
        table
            .iter()
            .find(|(old, _)| matches(old))
            .map(|(_, new)| *new)
    };
    lookup(RENAMED)
        .map(Successor::Option)
        .or_else(|| lookup(RETIRED).map(Successor::Advice))
}
