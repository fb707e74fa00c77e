//! Two listeners cannot share a port, and none can bind another host's address.

use crate::{
    artifact::Port,
    cluster::{Host, Settings},
    components::HostExt,
    diagnostic::Code,
    kind::{Format, Kind, Typed},
    report::Report,
};
use std::net::IpAddr;

pub fn check(host: Host, report: &mut Report) {
    let (cluster, level) = host.view();
    let ports = host.ports();
    let source = |port: &Port| cluster.source(port.option, level, None);
    for (index, port) in ports.iter().enumerate() {
        for other in ports[..index]
            .iter()
            .filter(|other| other.clashes_with(port))
        {
            let (number, protocol) = (port.numbers_text('-'), port.protocol);
            let message = format!(
                "`{}` and `{}` both use port {number}/{protocol}",
                other.option.key, port.option.key
            );
            let path = source(port)
                .or_else(|| source(other))
                .unwrap_or_else(|| host.node.path().clone());
            report.error(
                Code::PortClash,
                path,
                message,
                "Give one of them another port.",
            );
        }
    }
    foreign_addresses(host, report);
}

/// A host may have addresses that the description does not know, but never another node's.
fn foreign_addresses(host: Host, report: &mut Report) {
    let (cluster, level) = host.view();
    let options = host.components().flat_map(|component| component.options);
    for spec in options.filter(|spec| {
        spec.scope == crate::cluster::Scope::Host && !spec.key.ends_with("clusterDns")
    }) {
        let is_address = matches!(
            spec.kind,
            Kind::Text(Format::Address) | Kind::List(Kind::Text(Format::Address))
        );
        let Some(path) = is_address
            .then(|| cluster.source(spec, level, None))
            .flatten()
        else {
            continue;
        };
        for address in Vec::<IpAddr>::read(host.value(spec)).unwrap_or_default() {
            if !host.node.addresses.contains(&address)
                && let Some(owner) = cluster
                    .nodes
                    .iter()
                    .find(|node| node.addresses.contains(&address))
            {
                let message = format!(
                    "{address} belongs to `{}`, but this also holds for other hosts",
                    owner.name
                );
                report.error(
                    Code::DuplicateAddress,
                    path.clone(),
                    message,
                    "Set it on each node, with that node's own address, or remove it.",
                );
            }
        }
    }
}
