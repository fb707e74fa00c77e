//! A decoded description: the cluster, its groups, pools and nodes, and each host's view of the options. It knows no particular option.

mod layer;
pub mod node;
mod option;
pub mod pool;

pub use layer::{Layer, Level, Origin};
pub use node::{Node, Role};
pub(crate) use option::options;
pub use option::{Becomes, Fallback, Opt, Scope, Spec};
pub use pool::{Member, Pool};

use crate::{
    kind::{Typed, Url},
    network,
    path::Path,
};
use ipnet::IpNet;
use serde_json::Value;
use std::{collections::BTreeSet, sync::OnceLock};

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
    /// Sorted by name.
    pub pools: Vec<Pool>,
    pub nodes: Vec<Node>,
    has_etcd_role: bool,
    // Every host asks for these, so they are found once to keep rendering linear.
    pub(crate) apiservers: OnceLock<Vec<usize>>,
    pub(crate) etcd_members: OnceLock<Vec<usize>>,
    host_networks: OnceLock<Vec<IpNet>>,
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
        let value = self.value(&option.spec);
        let is_undecided = value.is_null();
        T::read(value).unwrap_or_else(|| {
            debug_assert!(
                is_undecided,
                "`{}` has a default of another type",
                option.spec.key
            );
            T::undecided()
        })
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
    pub(crate) fn new(
        layer: Layer,
        groups: Vec<Group>,
        pools: Vec<Pool>,
        nodes: Vec<Node>,
    ) -> Self {
        Self {
            has_etcd_role: nodes.iter().any(|node| node.has(Role::Etcd)),
            layer,
            groups,
            pools,
            nodes,
            apiservers: OnceLock::new(),
            etcd_members: OnceLock::new(),
            host_networks: OnceLock::new(),
            assigns_subnets: false,
        }
    }

    /// The top level, and then each group's, each node's and each pool's.
    pub fn all_layers(&self) -> impl Iterator<Item = &Layer> {
        let groups = self.groups.iter().map(|group| &group.layer);
        let nodes = self.hosts_and_pools().map(|host| &host.node.layer);
        [&self.layer].into_iter().chain(groups).chain(nodes)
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

    /// For each pool, the host that stands for its members.
    pub fn pool_hosts(&self) -> impl Iterator<Item = Host<'_>> {
        self.pools.iter().map(|pool| Host {
            cluster: self,
            node: &pool.node,
        })
    }

    pub fn hosts_and_pools(&self) -> impl Iterator<Item = Host<'_>> {
        self.hosts().chain(self.pool_hosts())
    }

    pub fn pool(&self, name: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.name == name)
    }

    /// The cluster as it runs, for commands that reach its hosts. No bundle is rendered from it. A listed name counts as listed.
    pub fn with_members<'a>(&self, members: impl IntoIterator<Item = &'a Member>) -> Self {
        let listed = BTreeSet::from_iter(self.nodes.iter().map(|node| &node.name));
        let node = |member: &Member| {
            let pool = self.pool(&member.pool);
            member.node(pool.map_or_else(
                || Layer::new(Path::of("pools")),
                |pool| pool.node.layer.clone(),
            ))
        };
        let mut cluster = self.clone();
        cluster.nodes.extend(
            members
                .into_iter()
                .filter(|it| !listed.contains(&it.name))
                .map(node),
        );
        cluster
    }

    /// Those that [`Cluster::with_members`] added.
    pub fn members(&self) -> impl Iterator<Item = Host<'_>> {
        self.hosts().filter(|host| host.node.pool.is_some())
    }

    pub fn groups_of<'a>(&'a self, node: &'a Node) -> impl DoubleEndedIterator<Item = &'a Group> {
        node.groups
            .iter()
            .filter_map(|index| self.groups.get(*index))
    }

    pub fn has_etcd_role(&self) -> bool {
        self.has_etcd_role
    }

    /// The hosts on which a switch is on, sorted by name.
    pub(crate) fn running(
        &self,
        found: &OnceLock<Vec<usize>>,
        enable: &Opt<bool>,
    ) -> Vec<Host<'_>> {
        let positions = found.get_or_init(|| {
            let enabled = self
                .hosts()
                .enumerate()
                .filter(|(_, host)| host.get(enable));
            let mut positions: Vec<usize> = enabled.map(|(position, _)| position).collect();
            positions.sort_by_key(|position| &self.nodes[*position].name);
            positions
        });
        let host = |position: &usize| Host {
            cluster: self,
            node: &self.nodes[*position],
        };
        positions.iter().map(host).collect()
    }

    /// Whether kubeloom assigns the pod subnets, in place of Kubernetes.
    pub fn assigns_subnets(&self) -> bool {
        self.assigns_subnets
    }

    /// A few networks that hold every node and pool, and that stay the same as nodes are added.
    pub fn host_networks(&self) -> &[IpNet] {
        self.host_networks.get_or_init(|| {
            let listed = self.nodes.iter().filter(|node| node.pool.is_none());
            let spans = self.pools.iter().flat_map(|pool| &pool.addresses);
            let mut networks: Vec<IpNet> = listed
                .flat_map(|node| &node.addresses)
                .filter_map(|address| network::surrounding(*address))
                .chain(spans.flat_map(|span| span.networks()))
                .collect();
            networks.sort();
            networks.dedup();
            networks
        })
    }

    /// Whether every node's own facts could be read.
    pub fn has_sound_nodes(&self) -> bool {
        !self.nodes.is_empty() && self.nodes.iter().all(|node| node.is_sound)
    }
}

impl Host<'_> {
    pub fn is_named_by(self, url: &Url) -> bool {
        match url.address() {
            Some(address) => self.node.addresses.contains(&address),
            None => [&url.host, url.host.split('.').next().unwrap_or_default()]
                .contains(&self.node.name.as_str()),
        }
    }
}
