//! A node's own facts, which are not options and have no defaults.

use super::Layer;
use crate::{cluster::options, kind::Kind, path::Path};
use ipnet::IpNet;
use std::net::IpAddr;

options! {
    /// The node's name in Kubernetes and in the bundle. It need not be the host's own name.
    NAME: Option<String> = ("name", Kind::NAME);
    /// The address at which the other hosts reach this one; one of each family for dual-stack.
    ADDRESS: Vec<IpAddr> = ("address", Kind::List(&Kind::ADDRESS));
    /// What the host runs: control-plane, worker or etcd, or several of them.
    ROLES: Vec<String> = ("roles", Kind::List(&Kind::Choice(&["control-plane", "worker", "etcd"])));
    /// The groups whose options this node takes.
    GROUPS: Vec<String> = ("groups", Kind::List(&Kind::WORD));
    /// This node's part of the pod range. Once one node has one, kubeloom assigns the rest.
    POD_NET: Vec<IpNet> = ("podNet", Kind::RANGES);
}

pub const FIELD_NAMES: &[&str] = &["name", "address", "roles", "groups", "podNet"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    ControlPlane,
    Worker,
    Etcd,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::ControlPlane, Self::Worker, Self::Etcd];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::ControlPlane => "control-plane",
            Self::Worker => "worker",
            Self::Etcd => "etcd",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub addresses: Vec<IpAddr>,
    pub roles: Vec<Role>,
    /// Positions in the cluster's groups.
    pub groups: Vec<usize>,
    /// As written, or as assigned. Empty where Kubernetes hands them out.
    pub pod_nets: Vec<IpNet>,
    /// Of a machine that joined by itself. Its layer is that pool's.
    pub pool: Option<String>,
    pub layer: Layer,
    /// Whether all of these facts could be read.
    pub is_sound: bool,
}

impl Node {
    pub fn path(&self) -> &Path {
        &self.layer.path
    }

    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }
}
