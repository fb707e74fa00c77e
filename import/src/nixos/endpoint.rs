//! Servers that the machines reach by name. Names from `networking.extraHosts` end with NixOS.

use super::host::{Names, reachable};
use crate::{
    draft::{Draft, Host, Target},
    source::Place,
    tree,
};
use shared::{cluster::Role, diagnostic::quoted, kind::Url};

pub struct Network<'a> {
    pub names: Names,
    pub hosts: &'a [Host],
}

fn is_local(host: &str) -> bool {
    ["localhost", "etcd.local"].contains(&host)
        || host.parse::<std::net::IpAddr>().is_ok() && reachable(host).is_none()
}

impl Network<'_> {
    /// The API's URL as the new hosts can reach it, or why there is none.
    pub fn api(&self, written: &str, at: Place, draft: &mut Draft) -> Result<String, &'static str> {
        let mut url: Url = written.parse()?;
        if is_local(&url.host) {
            return Err(
                "only the host itself reaches this address, and kubeloom derives one from the nodes",
            );
        }
        if url.scheme == "http" {
            return Err("the API has served HTTPS alone since Kubernetes 1.24");
        }
        // Every host learns the control planes' own names.
        let is_node_name = self.hosts.iter().any(|host| {
            host.roles.contains(&Role::ControlPlane) && host.name.as_ref() == Some(&url.host)
        });
        if let Some(address) = self.names.get(&url.host).filter(|_| !is_node_name) {
            let message = format!(
                "{} became {address}, since only the old hosts' /etc/hosts knew the name. It stays on the API's certificate",
                quoted(&url.host)
            );
            draft.explain(at, message);
            draft.set(
                Target::Cluster,
                "apiserver.extraSANs",
                "masterAddress",
                &tree::texts([&url.host], at),
            );
            url.host = address.to_string();
        }
        Ok(Url::https(url.host, url.port.unwrap_or(443)).to_string())
    }

    /// Whether this etcd server is one of the machines, where kubeloom will run it.
    pub fn is_own_etcd(&self, server: &str) -> bool {
        let Ok(Url { host: name, .. }) = server.parse() else {
            return false;
        };
        let address = self
            .names
            .get(&name)
            .map_or(name.clone(), ToString::to_string);
        let is_it = |host: &Host| host.aliases.contains(&name) || host.addresses.contains(&address);
        is_local(&name)
            || self
                .hosts
                .iter()
                .any(|host| host.roles != [Role::Worker] && is_it(host))
    }
}
