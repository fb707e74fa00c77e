//! One file or folder for each component: its options, its checks and what it contributes.

pub mod table;

pub use general::{ClusterExt, HostExt};

use crate::{
    artifact::{Artifacts, Chart, CommonFile, Port, Request, Site},
    cluster::{Cluster, Host, Settings, Spec},
    contract::Phase,
    report::Report,
};

/// Declares each module, and lists its `COMPONENT` and those of the modules in brackets.
macro_rules! components {
    ($($name:ident $([$($part:ident),*])?,)*) => {
        $(pub mod $name;)*
        pub static ALL: &[&Component] = &[$(&$name::COMPONENT, $($(&$name::$part::COMPONENT,)*)?)*];
    };
}

// In the order in which they start. The last ones build on what the others contributed.
components! {
    general,
    ssh,
    etcd [snapshots, upkeep],
    apiserver,
    haproxy,
    keepalived,
    controller_manager,
    scheduler,
    addons,
    charts,
    removed_nodes,
    containerd,
    kubelet,
    proxy,
    cni,
    flannel,
    routes,
    dns,
    network_policy,
    metrics,
    storage,
    load_balancer,
    gateway,
    http_proxy,
    firewall,
    tools,
    renewal,
    pools,
    pki,
    system,
}

/// Everything that a host gets.
pub fn artifacts(host: Host) -> Artifacts {
    artifacts_of(host, host.components())
}

pub(crate) fn artifacts_of(
    host: Host,
    components: impl Iterator<Item = &'static Component>,
) -> Artifacts {
    let site = Site {
        cluster: host.cluster.name(),
        node_name: host.node_name(),
        addresses: host.node.addresses.clone(),
        bin_dir: host.get(&general::BIN_DIR),
        secrets_path: host.get(&general::SECRETS_PATH),
        client_version: host.client_version(),
        ports: host.ports(),
    };
    let mut out = Artifacts::new(host, site);
    for component in components {
        out.phase = component.phase;
        out.requests.extend((component.certificates)(host));
        (component.build)(host, &mut out);
    }
    out
}

pub fn downloads() -> impl Iterator<Item = &'static str> {
    ALL.iter()
        .flat_map(|component| component.downloads)
        .copied()
}

/// A program, and those that come with it.
pub fn archive_of(name: &str) -> impl Iterator<Item = &str> {
    let holds_it = |members: &&str| members.split(' ').any(|member| member == name);
    downloads().find(holds_it).unwrap_or(name).split(' ')
}

pub struct Component {
    /// The service's name, without `.service`. Empty where the component runs no program.
    pub service: &'static str,
    pub title: &'static str,
    pub options: &'static [&'static Spec],
    /// What `downloads.checksums` may name. Programs that come in one archive have spaces between them.
    pub downloads: &'static [&'static str],
    /// When its turn comes in an upgrade.
    pub phase: Phase,
    pub runs_on: fn(Host) -> bool,
    pub ports: fn(Host) -> Vec<Port>,
    /// Those that kubeloom issues for it, unless the user brings their own.
    pub certificates: fn(Host) -> Vec<Request>,
    pub check_cluster: fn(&Cluster, &mut Report),
    /// Called for hosts on which it runs. Hosts that are set up alike may be checked only once.
    pub check_host: fn(Host, &mut Report),
    pub build: fn(Host, &mut Artifacts),
    /// What it adds to `manifests/`.
    pub common: fn(&Cluster) -> Vec<CommonFile>,
    /// What it adds to `common/`, which may grow with the hosts.
    pub tables: fn(&Cluster) -> Vec<CommonFile>,
    /// What the control planes install with Helm.
    pub charts: fn(&Cluster) -> Vec<Chart>,
}

impl Component {
    const EMPTY: Self = Self {
        service: "",
        title: "",
        options: &[],
        downloads: &[],
        phase: Phase::Node,
        runs_on: |_| true,
        ports: |_| Vec::new(),
        certificates: |_| Vec::new(),
        check_cluster: |_, _| {},
        check_host: |_, _| {},
        build: |_, _| {},
        common: |_| Vec::new(),
        tables: |_| Vec::new(),
        charts: |_| Vec::new(),
    };
}

/// Like `options!`, and adds the options that services have in common: `extraOpts` always,
/// `verbosity` and `featureGates` where asked, and `kubeconfig.*` for a client of the API.
macro_rules! service_options {
    (
        $prefix:literal
        $(, verbosity: $verbosity:literal)?
        $(, gates: $gates_become:ident($gates:literal))?
        $(, client: $client:literal)?;
        $($own:tt)*
    ) => {
        $crate::cluster::options! {
            $($own)*
            $(
                /// Feature gates for this component, over the cluster's.
                FEATURE_GATES: $crate::kind::Gates = (concat!($prefix, ".featureGates"), $crate::kind::Kind::Gates)
                    .inherits(&$crate::components::general::FEATURE_GATES).$gates_become($gates);
            )?
            $(
                /// How much it logs: 0 is least, 4 is for debugging.
                VERBOSITY: Option<u8> = (concat!($prefix, ".verbosity"), $crate::kind::Kind::VERBOSITY).flag($verbosity);
            )?
            /// More flags: a pasted command line, a list or a map.
            EXTRA_OPTS: $crate::kind::Flags = (concat!($prefix, ".extraOpts"), $crate::kind::Kind::Flags).sensitive();
            $(
                /// Where it reaches the API.
                SERVER: $crate::kind::Url = (concat!($prefix, ".kubeconfig.server"), $crate::kind::Kind::API_ENDPOINT)
                    .of_host("the host's HAProxy, or else `apiserverAddress`", |host| host.api_endpoint().to_string().into())
                    .sensitive();
                /// The CA certificates by which it knows the API.
                CA_FILE: $crate::artifact::Credential = (concat!($prefix, ".kubeconfig.caFile"), $crate::kind::Kind::CREDENTIAL)
                    .inherits(&$crate::components::general::CA_FILE).sensitive();
                /// The certificate by which the API knows it.
                CERT_FILE: $crate::artifact::Credential = (concat!($prefix, ".kubeconfig.certFile"), $crate::kind::Kind::CREDENTIAL)
                    .issued(concat!($client, ".crt")).sensitive();
                /// That certificate's key.
                KEY_FILE: $crate::artifact::Credential = (concat!($prefix, ".kubeconfig.keyFile"), $crate::kind::Kind::CREDENTIAL)
                    .issued(concat!($client, ".key")).sensitive();
            )?
        }
        $(
            pub static CLIENT: $crate::artifact::Client = $crate::artifact::Client {
                name: $client,
                server: &SERVER,
                ca_file: &CA_FILE,
                cert_file: &CERT_FILE,
                key_file: &KEY_FILE,
            };
        )?
    };
}
use service_options;

/// What nearly every component's file uses.
mod prelude {
    pub(super) use super::{ClusterExt, Component, HostExt, service_options};
    pub(super) use crate::{
        artifact::{
            Arguments, Artifacts, Authority, Body, CONFIG_DIR, Chart, CommonFile, Credential,
            Download, Origin, Port, Program, Protocol, Request, Service, User, command,
            rbac::{
                Subject, {self},
            },
        },
        cluster::{Cluster, Host, Role, Settings, options},
        components::general,
        contract::{Care, Need, Phase},
        diagnostic::{Code, Diagnostic},
        kind::{Format, Kind, Url},
        network,
        release::{
            Project, Version, {self},
        },
        report::Report,
        syntax::systemd::{Section, Unit},
        value, vet,
    };
    pub(super) use serde_json::{Value, json};
    pub(super) use std::{collections::BTreeMap, net::IpAddr};
}
