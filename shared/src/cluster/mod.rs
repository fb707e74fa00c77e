//! A decoded description: the cluster, its groups and nodes, and each host's view of the options.

mod layer;
pub mod network;
pub mod node;
pub mod options;

pub use layer::{Layer, Level, Origin};
pub use node::{Node, Role};

use crate::{
    artifact::Port,
    components::{self, Component, apiserver, etcd, haproxy, kubelet},
    option::{Opt, Spec, Typed, Url},
    order,
    path::Path,
    release::Version,
};
use serde_json::Value;
use std::{
    net::{IpAddr, Ipv4Addr},
    sync::OnceLock,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub name: String,
    pub layer: Layer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub layer: Layer,
    /// Sorted by name.
    pub groups: Vec<Group>,
    pub nodes: Vec<Node>,
    has_etcd_role: bool,
    // Every host asks for these, so they are found once to keep rendering linear.
    apiservers: OnceLock<Vec<usize>>,
    etcd_members: OnceLock<Vec<usize>>,
    host_networks: OnceLock<Vec<ipnet::IpNet>>,
    pub(crate) assigns_subnets: bool,
}

/// One node, with the cluster around it.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub cluster: &'a Cluster,
    pub node: &'a Node,
}

/// Reading options, from the point of view of the cluster or of one host.
pub trait Settings {
    fn view(&self) -> (&Cluster, Level<'_>);

    fn value(&self, spec: &Spec) -> Value {
        let (cluster, level) = self.view();
        cluster.effective(spec, level).0
    }

    fn get<T: Typed>(&self, option: &Opt<T>) -> T {
        T::from_value(self.value(&option.spec))
    }

    /// Whether the description sets the option, or one that it inherits.
    fn is_set<T>(&self, option: &Opt<T>) -> bool {
        let (cluster, level) = self.view();
        cluster.source(&option.spec, level, None).is_some()
    }

    /// Whether checks may rely on the option's value.
    fn can_read<T>(&self, option: &Opt<T>) -> bool {
        let (cluster, level) = self.view();
        cluster.is_readable(&option.spec, level)
    }

    /// The place to blame for an option's value.
    fn path<T>(&self, option: &Opt<T>) -> Path {
        self.path_of(&option.spec, None)
    }

    /// The place to blame for one entry of a map.
    fn entry_path<T>(&self, option: &Opt<T>, entry: &str) -> Path {
        self.path_of(&option.spec, Some(entry))
    }

    fn path_of(&self, spec: &Spec, entry: Option<&str>) -> Path {
        let (cluster, level) = self.view();
        cluster
            .source(spec, level, entry)
            .unwrap_or_else(|| Path::of(spec.key))
    }
}

impl Settings for Cluster {
    fn view(&self) -> (&Cluster, Level<'_>) {
        (self, Level::Cluster)
    }
}

impl Settings for Host<'_> {
    fn view(&self) -> (&Cluster, Level<'_>) {
        (self.cluster, Level::Node(self.node))
    }
}

impl Cluster {
    pub(crate) fn new(layer: Layer, groups: Vec<Group>, nodes: Vec<Node>) -> Self {
        Self {
            has_etcd_role: nodes.iter().any(|node| node.has(Role::Etcd)),
            layer,
            groups,
            nodes,
            apiservers: OnceLock::new(),
            etcd_members: OnceLock::new(),
            host_networks: OnceLock::new(),
            assigns_subnets: false,
        }
    }

    /// The top level, and then each group's and each node's.
    pub fn all_layers(&self) -> impl Iterator<Item = &Layer> {
        let groups = self.groups.iter().map(|group| &group.layer);
        let nodes = self.nodes.iter().map(|node| &node.layer);
        [&self.layer].into_iter().chain(groups).chain(nodes)
    }

    pub fn name(&self) -> String {
        self.get(&options::NAME)
    }

    pub fn hosts(&self) -> impl Iterator<Item = Host<'_>> {
        self.nodes.iter().map(|node| Host {
            cluster: self,
            node,
        })
    }

    pub fn host(&self, name: &str) -> Option<Host<'_>> {
        self.hosts().find(|host| host.node.name == name)
    }

    pub fn groups_of<'a>(&'a self, node: &'a Node) -> impl DoubleEndedIterator<Item = &'a Group> {
        node.groups
            .iter()
            .filter_map(|index| self.groups.get(*index))
    }

    pub fn has_etcd_role(&self) -> bool {
        self.has_etcd_role
    }

    /// Sorted by name, so that the order of `nodes` changes no host's files.
    pub fn apiservers(&self) -> Vec<Host<'_>> {
        self.running(&self.apiservers, &apiserver::ENABLE)
    }

    /// Sorted by name.
    pub fn etcd_members(&self) -> Vec<Host<'_>> {
        self.running(&self.etcd_members, &etcd::ENABLE)
    }

    fn running(&self, found: &OnceLock<Vec<usize>>, enable: &Opt<bool>) -> Vec<Host<'_>> {
        let positions = found.get_or_init(|| {
            let enabled = self
                .hosts()
                .enumerate()
                .filter(|(_, host)| host.get(enable));
            let mut positions: Vec<usize> = enabled.map(|(position, _)| position).collect();
            order::sort_by_key(&mut positions, |position| &self.nodes[*position].name);
            positions
        });
        let host = |position: &usize| Host {
            cluster: self,
            node: &self.nodes[*position],
        };
        positions.iter().map(host).collect()
    }

    /// Whether every node's own facts could be read.
    pub fn has_sound_nodes(&self) -> bool {
        !self.nodes.is_empty() && self.nodes.iter().all(|node| node.is_sound)
    }
}

impl<'a> Host<'a> {
    /// The host's name in Kubernetes.
    pub fn node_name(self) -> String {
        self.get(&kubelet::HOSTNAME)
    }

    /// The node's address in the cluster's first family.
    pub fn address(self) -> IpAddr {
        let first = self.addresses().first().copied();
        first.unwrap_or(Ipv4Addr::UNSPECIFIED.into())
    }

    /// The node's addresses, with the cluster's first family first.
    pub fn addresses(self) -> Vec<IpAddr> {
        let mut addresses = self.node.addresses.clone();
        if addresses.len() > 1 {
            let is_ipv6 = self.cluster.is_ipv6_first();
            order::sort_by_key(&mut addresses, |address| address.is_ipv6() != is_ipv6);
        }
        addresses
    }

    /// The version of Kubernetes that this host's kubectl has.
    pub fn client_version(self) -> Version {
        if self.get(&apiserver::ENABLE) {
            self.cluster.get(&options::KUBERNETES_VERSION)
        } else {
            self.get(&options::KUBERNETES_VERSION)
        }
    }

    /// Where this host's components reach the API.
    pub fn api_endpoint(self) -> Url {
        if self.get(&haproxy::ENABLE) {
            Url::https(network::LOOPBACK, self.get(&haproxy::PORT))
        } else {
            self.cluster.get(&options::APISERVER_ADDRESS)
        }
    }

    pub fn is_named_by(self, url: &Url) -> bool {
        match url.address() {
            Some(address) => self.node.addresses.contains(&address),
            None => [&url.host, url.host.split('.').next().unwrap_or_default()]
                .contains(&self.node.name.as_str()),
        }
    }

    /// What runs on this host, in the order in which it starts.
    pub fn components(self) -> impl Iterator<Item = &'static Component> + 'a {
        components::ALL
            .iter()
            .copied()
            .filter(move |component| (component.runs_on)(self))
    }

    pub fn ports(self) -> Vec<Port> {
        self.components()
            .flat_map(|component| (component.ports)(self))
            .collect()
    }
}
