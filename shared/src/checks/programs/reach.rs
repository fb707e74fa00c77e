//! Flags and fields that take a port of the host, or write to a path that the sandbox may not allow.

use super::{Subject, demands::Setting};
use crate::{
    artifact::Protocol,
    cluster::Settings,
    components::{HostExt, apiserver, etcd, general::DATA_DIR, proxy},
    diagnostic::{Code, Diagnostic},
};

pub fn problem(subject: &Subject, key: &str, setting: &Setting) -> Option<Diagnostic> {
    let host = subject.host;
    let writes_outside = |folder: String| {
        let mut paths = setting.items.iter().flat_map(|item| item.split(','));
        paths.any(|path| path.contains('/') && !path.starts_with(&format!("{folder}/")))
    };
    let sandboxed = |help: &str| {
        let message = format!(
            "the sandbox of {} would not let it write there",
            subject.name()
        );
        Some(Diagnostic::error(Code::ManagedFlag, message).help(help))
    };
    match key {
        "audit-log-path" if !host.get(&apiserver::AUDIT) && writes_outside(host.get(&DATA_DIR)) => {
            sandboxed("Use `apiserver.audit.enable` and `apiserver.audit.directory` instead.")
        }
        "wal-dir" | "log-outputs" if writes_outside(host.get(&etcd::DATA_DIR)) => {
            sandboxed("Use a path below `etcd.dataDir`. Another disk can be mounted there.")
        }
        "listen-metrics-urls" | "listen-client-http-urls" | "readOnlyPort" => {
            clash(subject, setting, "")
        }
        "metricsBindAddress" => clash(subject, setting, "proxy.metricsPort"),
        "healthzBindAddress" if subject.name() == proxy::COMPONENT.service => {
            clash(subject, setting, "proxy.healthzPort")
        }
        "kubernetes-service-node-port" => node_port(subject, setting),
        _ => None,
    }
}

/// `replaced` is the option whose port the setting moves.
fn clash(subject: &Subject, setting: &Setting, replaced: &str) -> Option<Diagnostic> {
    let wanted = |number: &u16| {
        let mut ends = setting
            .items
            .iter()
            .filter_map(|item| item.rsplit(':').next());
        ends.any(|end| end.trim_end_matches('/').parse() == Ok(*number))
    };
    let taken = subject.host.ports().into_iter().find(|port| {
        let is_bound = port.protocol == Protocol::Tcp && port.bind.is_some();
        is_bound && port.option.key != replaced && wanted(port.numbers.start())
    })?;
    let message = format!(
        "`{}` already uses port {}/tcp",
        taken.option.key,
        taken.numbers.start()
    );
    Some(Diagnostic::error(Code::PortClash, message).help("Choose another port."))
}

fn node_port(subject: &Subject, setting: &Setting) -> Option<Diagnostic> {
    let port: u16 = setting.items.last()?.parse().ok()?;
    let [first, last] =
        [&apiserver::FIRST_NODE_PORT, &apiserver::LAST_NODE_PORT].map(|end| subject.host.get(end));
    (port != 0 && !(first..=last).contains(&port)).then(|| {
        Diagnostic::error(Code::InvalidValue, format!("{port} is not a node port")).help(format!(
            "Use {first} to {last}, or widen `apiserver.nodePorts`."
        ))
    })
}
