//! Flags and fields that kubeloom sets itself, because certificates, ports or other components follow from them.

use super::{Subject, demands::Setting, names::Name};
use crate::{
    cluster::{Becomes, Settings},
    components::{controller_manager::ALLOCATE_NODE_CIDRS, table},
    diagnostic::{Code, Diagnostic, Severity, quoted},
};

/// How firmly kubeloom holds a value.
#[derive(Clone, Copy, PartialEq)]
enum Hold {
    /// Only a default, unless its option is set too.
    Free,
    /// Another value works, but the installer or the firewall rules would not know of it.
    Loose,
    Firm,
    /// Refused even where kubeloom does not write it.
    Reserved,
}
use Hold::{Firm, Free, Loose, Reserved};

/// The names that are not simply held firmly by the option that becomes them, each with the option to use.
#[rustfmt::skip]
const HELD: &[(&str, Hold, &str)] = &[
    ("profiling shutdown-send-retry-after shutdown-delay-duration flex-volume-plugin-dir cluster-name", Free, ""),
    ("use-service-account-credentials requestheader-allowed-names cert-dir", Free, ""),
    ("readOnlyPort authentication.anonymous.enabled authentication.webhook.enabled authorization.mode", Free, ""),
    ("maxPods hairpinMode registerNode rotateCertificates kubelet-preferred-address-types", Free, ""),
    ("audit-log-maxage audit-log-maxbackup audit-log-maxsize", Free, ""),
    ("resolvConf", Free, "kubelet.resolvConf"),
    ("audit-policy-file", Free, "apiserver.audit.policy"),
    ("staticPodPath", Free, "kubelet.manifests"),
    ("failSwapOn", Loose, "kubelet.swap"),
    ("failCgroupV1", Loose, "kubelet.allowCgroupV1"),
    ("metricsBindAddress", Loose, "proxy.metricsAddress"),
    ("healthzBindAddress", Loose, "proxy.healthzPort"),
    ("service-cluster-ip-range", Firm, "serviceCidr"),
    ("cluster-cidr clusterCIDR", Firm, "clusterCidr"),
    ("node-cidr-mask-size-ipv4", Firm, "nodeCidrMaskSize"),
    ("node-cidr-mask-size-ipv6", Firm, "nodeCidrMaskSizeIpv6"),
    ("service-node-port-range", Firm, "apiserver.nodePorts"),
    ("authorization-policy-file", Firm, "apiserver.authorizationPolicy"),
    ("audit-log-path", Firm, "apiserver.audit.directory"),
    ("etcd-servers", Firm, "etcd.servers"),
    ("etcd-cafile trusted-ca-file", Firm, "etcd.caFile"),
    ("etcd-certfile", Firm, "etcd.certFile"),
    ("etcd-keyfile", Firm, "etcd.keyFile"),
    ("listen-client-urls advertise-client-urls", Firm, "etcd.clientPort"),
    ("listen-peer-urls initial-advertise-peer-urls", Firm, "etcd.peerPort"),
    ("clusterDomain", Firm, "dns.domain"),
    ("hostnameOverride", Firm, "kubelet.hostname"),
    ("node-labels", Firm, "kubelet.labels"),
    ("registerWithTaints", Firm, "kubelet.taints"),
    ("node-cidr-mask-size", Reserved, "nodeCidrMaskSize"),
    ("master", Reserved, "apiserverAddress"),
    ("initial-cluster initial-cluster-state discovery discovery-srv discovery-endpoints", Reserved, "nodes"),
    ("config-file force-new-cluster proxy", Reserved, ""),
];

fn hold(subject: &Subject, key: &str) -> (Hold, &'static str) {
    let becomes_it =
        |becomes| matches!(becomes, Becomes::Flag(name) | Becomes::Field(name) if name == key);
    let own = subject
        .program
        .component
        .options
        .iter()
        .find(|spec| becomes_it(spec.becomes));
    let listed = HELD
        .iter()
        .find(|(names, ..)| names.split(' ').any(|name| name == key));
    let (hold, option) = listed.map_or((Firm, ""), |(_, hold, option)| (*hold, *option));
    let option = own.map_or(option, |spec| spec.key);
    let (cluster, level) = subject.host.view();
    let is_set =
        table::find(option).is_some_and(|spec| cluster.source(spec, level, None).is_some());
    match hold {
        // The scheduler has no other way to take profiles.
        _ if key == "config" && subject.program.config.is_none() => (Free, option),
        // Where it hands out subnets, the controller manager stops at a size for a family that the cluster lacks.
        _ if key.starts_with("node-cidr-mask-size-") && subject.host.get(&ALLOCATE_NODE_CIDRS) => {
            (Reserved, option)
        }
        Free if is_set => (Firm, option),
        _ => (hold, option),
    }
}

fn is_same(ours: &Setting, theirs: &Setting) -> bool {
    (&ours.keys, &ours.items) == (&theirs.keys, &theirs.items)
}

/// A flag of `extraOpts`, which sets the flag or field called `key`.
pub fn flag(
    subject: &Subject,
    name: Name,
    key: &str,
    ours: Option<&Setting>,
    theirs: &Setting,
) -> Option<Diagnostic> {
    if ours.is_some_and(|ours| is_same(ours, theirs)) {
        let message = format!("kubeloom already sets {} to this value", name.shown());
        let problem = Diagnostic::warning(Code::RedundantFlag, message).at(name.path.clone());
        return Some(problem.help("Remove it.").fix_by_removing());
    }
    conflict(subject, &name.shown(), key, ours, theirs)
}

/// A field of `extraConfig`. Whole files are often pasted there, so a repeated value passes in silence.
pub fn field(
    subject: &Subject,
    key: &str,
    ours: Option<&Setting>,
    theirs: &Setting,
) -> Option<Diagnostic> {
    if key == "featureGates" || ours.is_some_and(|ours| is_same(ours, theirs)) {
        return None;
    }
    conflict(subject, &quoted(key), key, ours, theirs)
}

fn conflict(
    subject: &Subject,
    shown: &str,
    key: &str,
    ours: Option<&Setting>,
    theirs: &Setting,
) -> Option<Diagnostic> {
    let (hold, option) = hold(subject, key);
    let message = match (hold, ours) {
        (Free, _) | (Loose | Firm, None) => return None,
        (_, Some(ours)) if ours.keys.is_empty() => {
            format!(
                "kubeloom manages {shown}, and sets it to {}",
                quoted(&ours.items.join(","))
            )
        }
        _ => format!("kubeloom manages what {shown} sets"),
    };
    let help = match option {
        "" => "Remove it. To take it into your own hands, list it in `checks.force`.".to_owned(),
        option => format!("Use `{option}` instead, so that all that depends on it follows."),
    };
    let mut problem = Diagnostic::error(Code::ManagedFlag, message)
        .at(theirs.path.clone()?)
        .help(help);
    if hold == Loose {
        problem.severity = Severity::Warning;
    }
    Some(problem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_named_here_exists() {
        for (.., key) in HELD.iter().filter(|(.., key)| !["", "nodes"].contains(key)) {
            let is_section = table::below(&format!("{key}.")).next().is_some();
            assert!(is_section || table::find(key).is_some(), "{key}");
        }
    }
}
