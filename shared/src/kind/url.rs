//! The few forms of URL that options take: a scheme, a host, a port and a path.

use fluent_uri::UriRef;
use std::{
    fmt,
    net::{IpAddr, Ipv6Addr},
    num::NonZeroU16,
    str::FromStr,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Url {
    /// Empty where none was written.
    pub scheme: String,
    /// A name or an address, without brackets.
    pub host: String,
    pub port: Option<u16>,
    pub path: String,
}

impl Url {
    pub fn https(host: impl ToString, port: u16) -> Self {
        Self {
            scheme: "https".to_owned(),
            host: host.to_string(),
            port: Some(port),
            path: String::new(),
        }
    }

    pub fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// `host:port`, with brackets around an IPv6 address.
    pub fn authority(&self) -> String {
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        if self.host.contains(':') {
            format!("[{}]{port}", self.host)
        } else {
            format!("{}{port}", self.host)
        }
    }
}

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains(['?', '#']) {
            return Err("it has a query or a fragment");
        }
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let rest = match rest.trim_end_matches('/').parse::<Ipv6Addr>() {
            Ok(address) => format!("//[{address}]"),
            Err(_) => format!("//{rest}"),
        };
        let url = UriRef::parse(rest.as_str())
            .map_err(|_| "it holds a character that a URL cannot, or its port is no number")?;
        let authority = url.authority().ok_or("it has no host")?;
        if authority.has_userinfo() {
            return Err("it holds a user or a password, and a description holds no secret");
        }
        let port = authority
            .port()
            .map(|port| port.as_str().parse::<NonZeroU16>());
        let port = port
            .transpose()
            .map_err(|_| "its port is not between 1 and 65535")?;
        Ok(Self {
            scheme: scheme.to_ascii_lowercase(),
            host: authority
                .host()
                .trim_matches(['[', ']'])
                .to_ascii_lowercase(),
            port: port.map(NonZeroU16::get),
            path: url.path().to_string(),
        })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority(), self.path)
    }
}
