//! Address arithmetic.

use ipnet::{IpNet, Ipv4Subnets, Ipv6Subnets};
use std::{
    collections::BTreeMap,
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
};

/// An IPv6-only host still has this one, while a host with IPv6 turned off has no `::1`.
pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

pub fn is_ipv6(net: &IpNet) -> bool {
    net.addr().is_ipv6()
}

pub fn family_name(is_ipv6: bool) -> &'static str {
    if is_ipv6 { "IPv6" } else { "IPv4" }
}

pub fn overlap(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

/// Whether it would be the network's own address in a /24, or its broadcast address.
pub fn is_at_edge(address: IpAddr) -> bool {
    matches!(address, IpAddr::V4(address) if [0, 255].contains(&address.octets()[3]))
}

pub fn host_bits(net: &IpNet) -> u8 {
    net.max_prefix_len() - net.prefix_len()
}

/// The address `offset` places after the start of a range, if it lies within.
pub fn nth(net: &IpNet, offset: u128) -> Option<IpAddr> {
    let address: IpAddr = match net.network() {
        IpAddr::V4(start) => {
            Ipv4Addr::from(u32::from(start).checked_add(offset.try_into().ok()?)?).into()
        }
        IpAddr::V6(start) => Ipv6Addr::from(u128::from(start).checked_add(offset)?).into(),
    };
    net.contains(&address).then_some(address)
}

/// The private network that an address lies in, or else a usual one.
pub fn surrounding(address: IpAddr) -> Option<IpNet> {
    let length = match address {
        IpAddr::V4(v4) => match v4.octets() {
            [10, ..] => 8,
            [100, 64..=127, ..] => 10,
            [172, 16..=31, ..] => 12,
            [192, 168, ..] => 16,
            _ => 24,
        },
        IpAddr::V6(_) => 48,
    };
    IpNet::new(address, length).ok().map(|net| net.trunc())
}

/// The network of the usual size around an address.
pub fn usual(address: IpAddr) -> Option<IpNet> {
    let length = if address.is_ipv6() { 64 } else { 24 };
    IpNet::new(address, length).ok().map(|net| net.trunc())
}

/// Addresses of one family that follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: IpAddr,
    pub last: IpAddr,
}

impl Span {
    pub fn holds(self, address: IpAddr) -> bool {
        (self.first..=self.last).contains(&address)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.holds(other.first) || other.holds(self.first)
    }

    pub fn lies_in(self, net: &IpNet) -> bool {
        net.contains(&self.first) && net.contains(&self.last)
    }

    /// The one [`surrounding`] network, or else those that make it up.
    pub fn networks(self) -> Vec<IpNet> {
        match (
            surrounding(self.first).filter(|net| self.lies_in(net)),
            self.first,
            self.last,
        ) {
            (Some(net), ..) => vec![net],
            (_, IpAddr::V4(first), IpAddr::V4(last)) => {
                Ipv4Subnets::new(first, last, 0).map(IpNet::from).collect()
            }
            (_, IpAddr::V6(first), IpAddr::V6(last)) => {
                Ipv6Subnets::new(first, last, 0).map(IpNet::from).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn size(self) -> u128 {
        let number = |address| match address {
            IpAddr::V4(address) => address.to_bits().into(),
            IpAddr::V6(address) => address.to_bits(),
        };
        u128::saturating_sub(number(self.last), number(self.first)).saturating_add(1)
    }
}

impl From<IpAddr> for Span {
    fn from(address: IpAddr) -> Self {
        Self {
            first: address,
            last: address,
        }
    }
}

impl From<IpNet> for Span {
    fn from(net: IpNet) -> Self {
        Self {
            first: net.network(),
            last: net.broadcast(),
        }
    }
}

impl std::str::FromStr for Span {
    type Err = std::net::AddrParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(net) = text.parse::<IpNet>() {
            return Ok(net.into());
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Ok(Self {
            first: first.parse()?,
            last: last.parse()?,
        })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.first == self.last {
            true => self.first.fmt(f),
            false => write!(f, "{}-{}", self.first, self.last),
        }
    }
}

/// Subnets that do not overlap, by their first address.
#[derive(Default)]
pub struct Taken(BTreeMap<IpAddr, IpNet>);

impl Taken {
    /// The claimed subnet that overlaps this one, if any.
    pub fn holder(&self, net: &IpNet) -> Option<IpNet> {
        let (_, nearest) = self.0.range(..=net.broadcast()).next_back()?;
        overlap(nearest, net).then_some(*nearest)
    }

    pub fn claim(&mut self, net: IpNet) -> bool {
        let is_free = self.holder(&net).is_none();
        if is_free {
            self.0.insert(net.network(), net);
        }
        is_free
    }
}
