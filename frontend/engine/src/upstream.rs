//! Kubernetes' own names, for completion and for the search.

use crate::options::fold;
use shared::{
    catalogue::{
        Table, {self},
    },
    cluster::Spec,
    kind::Kind,
};

/// Flags and fields that a component derives from an option, which therefore does not name them itself.
pub(crate) const IMPLIED: [(&str, &str); 14] = [
    ("--service-cluster-ip-range", "serviceCidr"),
    ("--cluster-cidr", "clusterCidr"),
    ("clusterCIDR", "clusterCidr"),
    ("--cluster-name", "name"),
    ("--node-cidr-mask-size", "nodeCidrMaskSize"),
    ("--node-cidr-mask-size-ipv4", "nodeCidrMaskSize"),
    ("--node-cidr-mask-size-ipv6", "nodeCidrMaskSizeIpv6"),
    ("--service-node-port-range", "apiserver.nodePorts.first"),
    ("--audit-policy-file", "apiserver.audit.policy"),
    ("--audit-log-path", "apiserver.audit.directory"),
    ("--etcd-servers", "etcd.servers"),
    ("--node-labels", "kubelet.labels"),
    ("registerWithTaints", "kubelet.taints"),
    ("clusterDomain", "dns.domain"),
];

/// The options that pass on any name of a table.
static OPEN_ENDED: [(&str, &Table); 9] = [
    ("apiserver.extraOpts", &catalogue::APISERVER),
    (
        "controllerManager.extraOpts",
        &catalogue::CONTROLLER_MANAGER,
    ),
    ("scheduler.extraOpts", &catalogue::SCHEDULER),
    ("kubelet.extraOpts", &catalogue::KUBELET),
    ("kubelet.extraConfig", &catalogue::KUBELET_CONFIG),
    ("proxy.extraOpts", &catalogue::PROXY),
    ("proxy.extraConfig", &catalogue::PROXY_CONFIG),
    ("etcd.extraOpts", &catalogue::ETCD),
    (
        "apiserver.enableAdmissionPlugins",
        &catalogue::ADMISSION_PLUGINS,
    ),
];

/// The gates that this version of Kubernetes lets one set.
pub fn gates(version: &str) -> Vec<&'static str> {
    let gates = catalogue::GATES
        .at(&version.parse().unwrap_or_default())
        .rows();
    gates
        .filter(|gate| !gate.is_locked())
        .map(|gate| gate.name)
        .collect()
}

/// Whether the option is the place for a flag, field or gate whose folded name starts with `word`.
pub(crate) fn accepts(spec: &Spec, word: &str) -> bool {
    let table = match spec.kind {
        Kind::Gates => Some(&catalogue::GATES),
        _ => OPEN_ENDED
            .iter()
            .find(|(key, _)| *key == spec.key)
            .map(|(_, table)| *table),
    };
    table.is_some_and(|table| {
        table
            .rows()
            .iter()
            .any(|row| fold(row.name).starts_with(word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_here_is_an_option() {
        for key in IMPLIED
            .map(|(_, key)| key)
            .into_iter()
            .chain(OPEN_ENDED.map(|(key, _)| key))
        {
            assert!(shared::components::table::find(key).is_some(), "{key}");
        }
    }
}
