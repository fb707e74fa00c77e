//! What a host listens on. Firewall rules and port clashes both follow from these.

use crate::cluster::{Host, Opt, Settings, Spec};
use std::{net::IpAddr, ops::RangeInclusive};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    Tcp,
    Udp,
    Vrrp,
}

#[derive(Clone)]
pub struct Port {
    pub protocol: Protocol,
    pub numbers: RangeInclusive<u16>,
    /// None where the kernel or a pod answers, and no service of the host binds it.
    pub bind: Option<IpAddr>,
    pub service: &'static str,
    pub purpose: &'static str,
    /// The option that moves it.
    pub option: &'static Spec,
}

impl Port {
    pub fn tcp(
        host: Host,
        option: &'static Opt<u16>,
        bind: IpAddr,
        service: &'static str,
        purpose: &'static str,
    ) -> Self {
        let number = host.get(option);
        Self {
            protocol: Protocol::Tcp,
            numbers: number..=number,
            bind: Some(bind),
            service,
            purpose,
            option: &option.spec,
        }
    }

    /// One of the host's that an add-on's pod takes.
    pub fn of_pod(number: u16, switch: &'static Opt<bool>, purpose: &'static str) -> Self {
        Self {
            protocol: Protocol::Tcp,
            numbers: number..=number,
            bind: None,
            service: "",
            purpose,
            option: &switch.spec,
        }
    }

    pub fn over(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Whether other machines must be let in.
    pub fn is_open(&self) -> bool {
        !self.bind.is_some_and(|address| address.is_loopback())
    }

    /// `6443`, or a range with this separator.
    pub fn numbers_text(&self, separator: char) -> String {
        match (self.numbers.start(), self.numbers.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}{separator}{last}"),
        }
    }

    pub fn clashes_with(&self, other: &Self) -> bool {
        let share_an_address = match (self.bind, other.bind) {
            (Some(a), Some(b)) => a == b || a.is_unspecified() || b.is_unspecified(),
            _ => true,
        };
        // A listener among the node ports is safe until a Service is given that very port.
        share_an_address && self.protocol == other.protocol && self.numbers == other.numbers
    }
}
