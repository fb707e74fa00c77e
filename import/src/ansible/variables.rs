//! Kubespray's variables, and the options that they become.

use super::{Inventory, ranges};
use crate::{
    draft::{Draft, Target},
    login,
    program::Program,
    tree,
};
use shared::text::{Kind, Node};

/// For each family, the variables that may hold a host's address, the best first.
pub const ADDRESSES: [&[&str]; 2] = [
    &["ip", "access_ip", "ansible_host", "ansible_ssh_host"],
    &["ip6", "access_ip6"],
];

/// Where several variables become one option, they are its present and former names.
const OPTIONS: [(&str, &str); 31] = [
    ("kube_version", "kubernetesVersion"),
    ("kube_network_node_prefix", "nodeCidrMaskSize"),
    ("kube_network_plugin", "podNetwork"),
    ("flannel_backend_type", "flannel.backend"),
    ("cluster_name", "dns.domain"),
    ("dns_domain", "dns.domain"),
    ("upstream_dns_servers", "dns.upstreams"),
    ("loadbalancer_apiserver", "apiserverAddress"),
    ("kube_apiserver_port", "apiserver.securePort"),
    ("supplementary_addresses_in_ssl_keys", "apiserver.extraSANs"),
    ("kubernetes_audit", "apiserver.audit.enable"),
    ("kube_feature_gates", "featureGates"),
    ("kube_proxy_mode", "proxy.mode"),
    ("kube_proxy_remove", "proxy.enable"),
    ("kubelet_max_pods", "kubelet.maxPods"),
    ("node_labels", "kubelet.labels"),
    ("node_taints", "kubelet.taints"),
    ("etcd_version", "etcd.version"),
    ("etcd_data_dir", "etcd.dataDir"),
    ("containerd_version", "containerd.version"),
    ("http_proxy", "httpProxy.http"),
    ("https_proxy", "httpProxy.https"),
    ("no_proxy", "httpProxy.noProxy"),
    ("additional_no_proxy", "httpProxy.noProxy"),
    ("bin_dir", "binDir"),
    ("ansible_user", "ssh.user"),
    ("ansible_ssh_user", "ssh.user"),
    ("ansible_port", "ssh.port"),
    ("ansible_ssh_port", "ssh.port"),
    ("ansible_ssh_common_args", "ssh.jumpHost"),
    ("ansible_ssh_extra_args", "ssh.jumpHost"),
];

const FLAGS: [(&str, &str); 4] = [
    ("kube_kubeadm_apiserver_extra_args", "apiserver"),
    ("kube_kubeadm_controller_extra_args", "controllerManager"),
    ("kube_kubeadm_scheduler_extra_args", "scheduler"),
    ("kubelet_custom_flags", "kubelet"),
];

/// Read by code of their own.
const OTHERS: [&str; 2] = ["kube_override_hostname", DOMAIN_NAME];
const DOMAIN_NAME: &str = "apiserver_loadbalancer_domain_name";

/// Every variable that is read. Whatever reads one says so if it cannot carry it over.
pub fn known() -> impl Iterator<Item = &'static str> {
    let converted = OPTIONS.iter().chain(&FLAGS).map(|(name, _)| *name);
    converted
        .chain(OTHERS)
        .chain(ranges::variables())
        .chain(ADDRESSES.into_iter().flatten().copied())
}

pub fn is_variables(root: &Node) -> bool {
    let is_known = |name: &str| {
        known().any(|known| known == name)
            || ["kube_", "ansible_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
    };
    root.entries().iter().any(|entry| is_known(&entry.key))
}

/// The variables that hold for one host, or for the whole cluster.
pub struct Scope<'a> {
    pub inventory: &'a Inventory,
    /// The strongest first.
    pub layers: &'a [usize],
    pub host: Option<&'a str>,
}

impl Scope<'_> {
    fn definitions(&self, name: &str) -> impl Iterator<Item = (usize, &Node)> {
        self.layers.iter().filter_map(move |layer| {
            Some((*layer, &self.inventory.layers[*layer].get(name)?.value))
        })
    }

    pub fn get(&self, name: &str) -> Option<Node> {
        self.definitions(name)
            .next()
            .map(|(_, value)| self.filled(value))
    }

    /// With each plain `{{ name }}` replaced. Any other template stays, and the draft turns it away.
    fn filled(&self, value: &Node) -> Node {
        const REPLACEMENTS: usize = 16;
        let kind = match &value.kind {
            Kind::List(items) => Kind::List(items.iter().map(|item| self.filled(item)).collect()),
            Kind::Map(entries) => Kind::Map(
                entries
                    .iter()
                    .map(|entry| tree::entry(&entry.key, self.filled(&entry.value)))
                    .collect(),
            ),
            Kind::Scalar { text, plain } => {
                let steps =
                    std::iter::successors(Some(text.clone()), |text| self.replace_first(text));
                Kind::Scalar {
                    text: steps.take(REPLACEMENTS).last().unwrap_or_default(),
                    plain: *plain,
                }
            }
            Kind::Null => Kind::Null,
        };
        tree::node(kind, value.span.start)
    }

    fn replace_first(&self, text: &str) -> Option<String> {
        let (before, rest) = text.split_once("{{")?;
        let (name, after) = rest.split_once("}}")?;
        let value = match name.trim() {
            "inventory_hostname" => self.host?,
            name => {
                let (_, value) = self.definitions(name).next()?;
                value
                    .text()
                    .filter(|text| text.len() < 256 && !crate::secret::is_in(name, value))?
            }
        };
        Some(format!("{before}{value}{after}"))
    }

    /// Sets the options whose variables come from a layer that `is_own` accepts.
    pub fn apply(&self, target: Target, is_own: impl Fn(usize) -> bool, draft: &mut Draft) {
        let own = |name| {
            self.definitions(name)
                .next()
                .filter(|(layer, _)| is_own(*layer))
                .map(|(_, value)| self.filled(value))
        };
        for (name, option) in OPTIONS {
            let Some(value) = own(name).and_then(|value| self.converted(name, value, draft)) else {
                continue;
            };
            draft.set(target, option, name, &value);
            // A host's own value over its group's is no disagreement, but two for the cluster are.
            for (_, weaker) in self
                .definitions(name)
                .skip(1)
                .filter(|_| self.host.is_none())
            {
                if self
                    .converted(name, self.filled(weaker), draft)
                    .is_some_and(|other| other.to_json() != value.to_json())
                {
                    let reason = format!(
                        "{} gives it another value, which Ansible prefers",
                        draft.describe(value.span.start)
                    );
                    draft.pass_over(weaker.span.start, name, &reason);
                }
            }
        }
        if self.host.is_none() || ranges::variables().any(|name| own(name).is_some()) {
            ranges::apply(self, draft);
        }
        // Without a balancer, Kubespray only puts the name on the certificate.
        if let Some(name) =
            own(DOMAIN_NAME).filter(|_| self.get("loadbalancer_apiserver").is_none())
        {
            draft.set(Target::Cluster, "apiserver.extraSANs", DOMAIN_NAME, &name);
            let message = format!(
                "`{DOMAIN_NAME}` is on the API's certificate. If hosts reach the API by that name, set `apiserverAddress` too"
            );
            draft.explain(name.span.start, message);
        }
        for (name, section) in FLAGS {
            if let Some(value) = own(name) {
                Program {
                    draft,
                    target,
                    section,
                }
                .flags(name, &value);
            }
        }
    }

    pub fn is(&self, name: &str, state: bool) -> bool {
        self.get(name).as_ref().and_then(tree::boolean) == Some(state)
    }

    fn converted(&self, name: &str, value: Node, draft: &mut Draft) -> Option<Node> {
        let at = value.span.start;
        let mut leave_out = |at, name: &str, reason| draft.leave_out(at, name, reason);
        Some(match name {
            "cluster_name" if self.get("dns_domain").is_some() => return None,
            "cluster_name" if value.text().is_some_and(|name| !name.contains(['.', '{'])) => {
                let message = "Kubespray makes `cluster_name` the cluster's DNS domain, so it is `dns.domain` here";
                draft.explain(at, message.to_owned());
                value
            }
            "kube_network_plugin"
                if value
                    .text()
                    .is_some_and(|plugin| plugin != "flannel" && !plugin.contains('{')) =>
            {
                let message = format!(
                    "`podNetwork` is `external`, so install {} yourself once the cluster is up",
                    shared::diagnostic::quoted(value.text()?)
                );
                draft.explain(at, message);
                tree::text("external", at)
            }
            "kube_proxy_remove" if tree::boolean(&value) == Some(false) => return None,
            "kube_proxy_remove" if tree::boolean(&value) == Some(true) => tree::plain(false, at),
            "ansible_ssh_common_args" | "ansible_ssh_extra_args" => {
                let (jumps, is_all) = login::jumps_in(value.text().unwrap_or_default());
                if !is_all {
                    leave_out(
                        at,
                        name,
                        "only a jump host is taken from it, and all else belongs in `~/.ssh/config`",
                    );
                }
                tree::texts(jumps, at)
            }
            "loadbalancer_apiserver" => {
                let domain = self.get("apiserver_loadbalancer_domain_name");
                if let Some(address) = value.get("address").filter(|_| domain.is_some()) {
                    let reason = "hosts will reach the API by its domain name, which must resolve to this address";
                    leave_out(address.span.start, "loadbalancer_apiserver.address", reason);
                }
                let host = domain
                    .as_ref()
                    .and_then(Node::text)
                    .or(tree::word(&value, "address"))
                    .unwrap_or_default();
                let port = tree::word(&value, "port").and_then(|port| port.parse().ok());
                tree::text(shared::kind::Url::https(host, port.unwrap_or(6443)), at)
            }
            _ => value,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_known_variable_is_carried_or_listed_even_when_it_stands_alone() {
        let import = |variable: &str| {
            crate::import([(
                "hosts".to_owned(),
                format!("[kube_node]\nw1\n[kube_node:vars]\n{variable}").into_bytes(),
            )])
        };
        for name in super::known() {
            for value in ["10.9.0.0/16", "example", "'{{ unknown }}'"] {
                assert_ne!(
                    import(&format!("{name}={value}")),
                    import(""),
                    "{name}={value}"
                );
            }
        }
    }
}
