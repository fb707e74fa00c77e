//! One file or folder for each component: its options, its checks and what it contributes.

pub mod addons;
pub mod apiserver;
pub mod cni;
pub mod containerd;
pub mod controller_manager;
pub mod dns;
pub mod etcd;
pub mod firewall;
pub mod flannel;
pub mod haproxy;
pub mod http_proxy;
pub mod keepalived;
pub mod kubelet;
pub mod pki;
pub mod proxy;
pub mod removed_nodes;
pub mod routes;
pub mod scheduler;
pub mod ssh;
pub mod system;
pub mod tools;

use crate::{
    artifact::{Artifacts, CommonFile, Port},
    cluster::{Cluster, Host},
    diagnostic::Report,
    option::Spec,
};

/// In the order in which they start. The last ones build on what the others contributed.
pub static ALL: &[&Component] = &[
    &ssh::COMPONENT,
    &etcd::COMPONENT,
    &etcd::snapshots::COMPONENT,
    &etcd::upkeep::COMPONENT,
    &apiserver::COMPONENT,
    &haproxy::COMPONENT,
    &keepalived::COMPONENT,
    &controller_manager::COMPONENT,
    &scheduler::COMPONENT,
    &addons::COMPONENT,
    &removed_nodes::COMPONENT,
    &containerd::COMPONENT,
    &kubelet::COMPONENT,
    &proxy::COMPONENT,
    &cni::COMPONENT,
    &flannel::COMPONENT,
    &routes::COMPONENT,
    &dns::COMPONENT,
    &http_proxy::COMPONENT,
    &firewall::COMPONENT,
    &tools::COMPONENT,
    &pki::COMPONENT,
    &system::COMPONENT,
];

pub struct Component {
    /// The service's name, without `.service`. Empty where the component runs no program.
    pub service: &'static str,
    pub title: &'static str,
    pub options: &'static [&'static Spec],
    pub runs_on: fn(Host) -> bool,
    pub ports: fn(Host) -> Vec<Port>,
    pub check_cluster: fn(&Cluster, &mut Report),
    /// Called for hosts on which it runs. Hosts that are set up alike may be checked only once.
    pub check_host: fn(Host, &mut Report),
    pub build: fn(Host, &mut Artifacts),
    /// What it adds to `common/` and `manifests/`.
    pub common: fn(&Cluster) -> Vec<CommonFile>,
}

impl Component {
    const EMPTY: Self = Self {
        service: "",
        title: "",
        options: &[],
        runs_on: |_| true,
        ports: |_| Vec::new(),
        check_cluster: |_, _| {},
        check_host: |_, _| {},
        build: |_, _| {},
        common: |_| Vec::new(),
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
        $crate::option::options! {
            $($own)*
            $(
                /// Feature gates for this component, over the cluster's.
                FEATURE_GATES: $crate::option::Gates = (concat!($prefix, ".featureGates"), $crate::option::Kind::Gates)
                    .inherits(&$crate::cluster::options::FEATURE_GATES).$gates_become($gates);
            )?
            $(
                /// How much it logs: 0 is least, 4 is for debugging.
                VERBOSITY: Option<u8> = (concat!($prefix, ".verbosity"), $crate::option::Kind::VERBOSITY).flag($verbosity);
            )?
            /// More flags: a pasted command line, a list or a map.
            EXTRA_OPTS: $crate::option::Flags = (concat!($prefix, ".extraOpts"), $crate::option::Kind::Flags).sensitive();
            $(
                /// Where it reaches the API.
                SERVER: $crate::option::Url = (concat!($prefix, ".kubeconfig.server"), $crate::option::Kind::API_ENDPOINT)
                    .of_host("the host's HAProxy, or else `apiserverAddress`", |host| host.api_endpoint().to_string().into())
                    .sensitive();
                /// The CA certificates by which it knows the API.
                CA_FILE: $crate::artifact::Credential = (concat!($prefix, ".kubeconfig.caFile"), $crate::option::Kind::CREDENTIAL)
                    .inherits(&$crate::cluster::options::CA_FILE).sensitive();
                /// The certificate by which the API knows it.
                CERT_FILE: $crate::artifact::Credential = (concat!($prefix, ".kubeconfig.certFile"), $crate::option::Kind::CREDENTIAL)
                    .issued(concat!($client, ".crt")).sensitive();
                /// That certificate's key.
                KEY_FILE: $crate::artifact::Credential = (concat!($prefix, ".kubeconfig.keyFile"), $crate::option::Kind::CREDENTIAL)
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
    pub(super) use super::{Component, service_options};
    pub(super) use crate::{
        artifact::{
            Arguments, Artifacts, Authority, Body, CONFIG_DIR, CommonFile, Credential, Download,
            Need, Port, Program, Protocol, Request, Service, User, command,
            rbac::{self, Subject},
        },
        cluster::{Cluster, Host, Role, Settings, network, options as general},
        diagnostic::{Code, Diagnostic, Report},
        option::{Format, Kind, Url, options},
        order,
        release::{self, Project, Version},
        syntax::systemd::{Section, Unit},
        value,
    };
    pub(super) use serde_json::{Value, json};
    pub(super) use std::{collections::BTreeMap, net::IpAddr};
}
