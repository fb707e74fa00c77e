//! Checks of single values, which components and the checks above them share.

use crate::{
    diagnostic::{Code, Diagnostic},
    path::Path,
    report::Report,
};
use serde_json::Value;
use std::net::IpAddr;

pub fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// What keeps other hosts from reaching an address, if anything.
pub fn unusable_because(address: IpAddr) -> Option<&'static str> {
    let reasons = [
        (address.is_loopback(), "a loopback"),
        (address.is_unspecified(), "the unspecified"),
        (is_link_local(address), "a link-local"),
        (address.is_multicast(), "a multicast"),
        (address == std::net::Ipv4Addr::BROADCAST, "the broadcast"),
    ];
    reasons
        .into_iter()
        .find_map(|(holds, reason)| holds.then_some(reason))
}

pub fn usable_address(address: IpAddr, path: &Path, report: &mut Report) {
    if let Some(reason) = unusable_because(address) {
        report.error(
            Code::UnusableAddress,
            path.clone(),
            format!("{address} is {reason} address, which other hosts and pods cannot reach"),
            "Give the host's address on the network that the nodes share.",
        );
    }
}

/// Whether a list holds one address or range, or one of each family. It reports the list otherwise.
pub fn one_of_each_family(
    are_ipv6: impl Iterator<Item = bool>,
    path: &Path,
    report: &mut Report,
) -> bool {
    let are_ipv6: Vec<bool> = are_ipv6.take(3).collect();
    let is_valid = matches!(are_ipv6[..], [_] | [true, false] | [false, true]);
    if !is_valid {
        report.error(
            Code::AddressFamily,
            path.clone(),
            "this takes one value, or one IPv4 and one IPv6 value",
            "Keep at most one of each family.",
        );
    }
    is_valid
}

/// Checks what every Kubernetes object needs. The API server judges the rest.
pub fn manifest(object: &Value, path: &Path, report: &mut Report) {
    let fields = [
        ("apiVersion", &object["apiVersion"]),
        ("kind", &object["kind"]),
        ("metadata.name", &object["metadata"]["name"]),
    ];
    for (name, _) in fields
        .iter()
        .filter(|(_, value)| value.as_str().is_none_or(str::is_empty))
    {
        report.error(
            Code::InvalidManifest,
            path.clone(),
            format!("this object has no `{name}`"),
            "Every object needs `apiVersion`, `kind` and `metadata.name`, as text.",
        );
    }
}

/// `path` is where the secret stands, and `remedy` says where it belongs.
pub fn secret(what: &str, path: &Path, remedy: &str) -> Diagnostic {
    let message = format!("this holds {what}, which would reach git, links and `cluster.lock`");
    Diagnostic::error(Code::SecretData, message)
        .at(path.clone())
        .help(format!(
            "{remedy} If it was ever committed or shared, replace it too."
        ))
}
