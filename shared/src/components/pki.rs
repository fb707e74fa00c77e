//! The options of the certificate issuer, and what hosts do about expiry.

use super::{apiserver, etcd, prelude::*, system};
use crate::{
    cluster::{Fallback, Spec},
    components::table,
};

pub static COMPONENT: Component = Component {
    title: "Certificates",
    options: OPTIONS,
    check_host,
    build,
    ..Component::EMPTY
};

options! {
    /// Whether control planes hold the CAs' keys. Hosts then renew their own certificates,
    /// and a lost `secrets/` can be recovered.
    CA_KEYS_ON_CONTROL_PLANES: bool = ("pki.caKeysOnControlPlanes", Kind::Bool).default("true").cluster_wide();
    /// For how many days a new certificate is valid.
    LEAF_DAYS: u16 = ("pki.leafDays", Kind::Integer { min: 1, max: 3650 }).default("365").cluster_wide();
    /// For how many minutes instead, to see renewal at work.
    LEAF_MINUTES: Option<u16> = ("pki.leafMinutes", Kind::Integer { min: 3, max: 1440 }).cluster_wide();
    /// For how many days a new CA is valid.
    CA_DAYS: u16 = ("pki.caDays", Kind::Integer { min: 365, max: 36500 }).default("3653").cluster_wide();
}

/// Each option for a certificate, with the one for its key.
static PAIRS: std::sync::LazyLock<Vec<(&Spec, &Spec)>> = std::sync::LazyLock::new(|| {
    let key_of = |cert: &Spec| {
        table::find(
            &cert
                .key
                .replace("CertFile", "KeyFile")
                .replace("certFile", "keyFile"),
        )
    };
    let certificates = table::all().filter(|spec| spec.key.ends_with("ertFile"));
    let tokens = (
        &apiserver::SERVICE_ACCOUNT_KEY_FILE.spec,
        &apiserver::SERVICE_ACCOUNT_SIGNING_KEY_FILE.spec,
    );
    certificates
        .filter_map(|cert| Some((cert, key_of(cert)?)))
        .chain([tokens])
        .collect()
});

fn check_host(host: Host, report: &mut Report) {
    let (cluster, level) = host.view();
    let source = |spec: &Spec| cluster.source(spec, level, None);
    for (cert, key) in PAIRS.iter() {
        let (path, missing) = match (source(cert), source(key)) {
            (Some(path), None) => (path, key),
            (None, Some(path)) => (path, cert),
            _ => continue,
        };
        report.error(
            Code::MissingValue,
            path,
            format!("this file needs its other half, `{}`", missing.key),
            "Set both, or neither.",
        );
    }
    let is_still_issued = |cert: &Spec| {
        matches!(cert.default, Fallback::Issued(name) if !name.contains("etcd") && !name.contains("front-proxy") && name.ends_with(".crt"))
            && source(cert).is_none()
            && host
                .components()
                .any(|component| component.options.iter().any(|spec| spec.key == cert.key))
    };
    if host.is_set(&general::CA_FILE)
        && let Some((cert, _)) = PAIRS.iter().find(|(cert, _)| is_still_issued(cert))
    {
        report.warning(
            Code::OwnAuthority,
            host.path(&general::CA_FILE),
            format!("kubeloom's CA still issues `{}`, among others", cert.key),
            "Bring every certificate, or add the bundle's `secrets/ca/ca.crt` to this file.",
        );
    }
}

/// Of a new certificate, in seconds.
pub fn lifetime(cluster: &Cluster) -> u64 {
    let days = u64::from(cluster.get(&LEAF_DAYS));
    60 * cluster.get(&LEAF_MINUTES).map_or(days * 24 * 60, u64::from)
}

/// Those of kubeloom's CAs whose keys this host gets.
pub(super) fn authorities_held(host: Host) -> Vec<Authority> {
    let holds_keys = host.get(&apiserver::ENABLE) && host.get(&CA_KEYS_ON_CONTROL_PLANES);
    let uses_ours = |authority: &Authority| match authority {
        Authority::Cluster => host.get(&general::CA_FILE).is_issued(),
        Authority::Etcd => host.get(&etcd::CA_FILE).is_issued(),
        Authority::FrontProxy => host.get(&apiserver::PROXY_CA_FILE).is_issued(),
    };
    let all = Authority::ALL.into_iter();
    all.filter(|it| holds_keys && uses_ours(it)).collect()
}

fn build(host: Host, out: &mut Artifacts) {
    for authority in authorities_held(host) {
        for extension in ["crt", "key"] {
            let file = format!("{}.{extension}", authority.name());
            out.credential(Credential::Issued(file), User::Root);
        }
    }
    let mut certificates: Vec<String> = out
        .secrets
        .keys()
        .chain(out.needs.iter().map(|(_, path)| path))
        .cloned()
        .collect();
    certificates.retain(|path| path.ends_with(".crt") || path.ends_with(".pem"));
    certificates.sort();
    certificates.dedup();
    if !certificates.is_empty() {
        certificates.insert(0, out.helper("check-expiry"));
        system::timer(
            out,
            "kube-expiry",
            "Warn of Kubernetes certificates that expire soon",
            &system::on_calendar("daily"),
            certificates,
        );
    }
}
