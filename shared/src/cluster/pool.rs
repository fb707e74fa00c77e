//! Workers that nobody lists. Each machine says what it is called, and where it is, when it joins.

use super::{Layer, Node, Role};
use crate::{
    cluster::options,
    kind::{Format, Kind},
    network::Span,
};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

options! {
    /// The addresses that its machines have, as `192.168.2.0/24` or `192.168.1.100-192.168.1.199`. With both families, a machine has one of each.
    ADDRESSES: Vec<Span> = ("addresses", Kind::List(&Kind::Text(Format::Span)));
}

/// A pool's files have this name, and these addresses, where a machine puts its own. YAML quotes it, as some names need.
pub const STAND_IN: &str = "0-member.invalid";
pub const STAND_IN_IPV4: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 254);
pub const STAND_IN_IPV6: Ipv6Addr = Ipv6Addr::new(
    0x2001, 0xdb8, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xfffe,
);

pub const NAME_RULE: &str =
    "Use up to 63 lower-case letters and digits, with hyphens between them.";

/// It is also a label's value, and part of the name of its tokens' group.
pub fn is_name(text: &str) -> bool {
    text.len() <= 63
        && !text.contains('.')
        && Format::Name.read(text).is_ok_and(|name| name == text)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    pub name: String,
    pub addresses: Vec<Span>,
    /// Stands for every member, under the name `pools.NAME`.
    pub node: Node,
}

/// A machine that has joined.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub pool: String,
    pub addresses: Vec<IpAddr>,
}

impl Pool {
    pub(crate) fn new(name: String, addresses: Vec<Span>, layer: Layer, is_sound: bool) -> Self {
        let mut families = Vec::from_iter(addresses.iter().map(|span| stand_in_for(span.first)));
        families.sort();
        families.dedup();
        let any = Member {
            name: format!("pools.{name}"),
            pool: name.clone(),
            addresses: families,
        };
        let node = Node {
            is_sound,
            ..any.node(layer)
        };
        Self {
            name,
            addresses,
            node,
        }
    }
}

impl Member {
    pub(super) fn node(&self, layer: Layer) -> Node {
        Node {
            name: self.name.clone(),
            addresses: self.addresses.clone(),
            roles: vec![Role::Worker],
            groups: Vec::new(),
            pod_nets: Vec::new(),
            pool: Some(self.pool.clone()),
            layer,
            is_sound: true,
        }
    }
}

fn stand_in_for(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => STAND_IN_IPV4.into(),
        IpAddr::V6(_) => STAND_IN_IPV6.into(),
    }
}

impl Node {
    /// This member, before it has said who it is.
    pub fn stand_in(&self) -> Self {
        Self {
            name: STAND_IN.to_owned(),
            addresses: self.addresses.iter().copied().map(stand_in_for).collect(),
            ..self.clone()
        }
    }

    /// Makes the stand-in's text this member's, as `host/helpers/pool-lib` does.
    pub fn fill_in(&self, text: &str) -> String {
        let named = text.replace(STAND_IN, &self.name);
        self.addresses.iter().fold(named, |text, address| {
            text.replace(&stand_in_for(*address).to_string(), &address.to_string())
        })
    }
}
