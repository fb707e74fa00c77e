//! What many components ask of a cluster or a host, and only options can answer.

use super::{APISERVER_ADDRESS, CLUSTER_CIDR, KUBERNETES_VERSION, NAME, SERVICE_CIDR, mask_option};
use crate::{
    artifact::{Port, Request},
    cluster::{Cluster, Host, Settings},
    components::{
        Component, apiserver, etcd, haproxy, kubelet, {self},
    },
    kind::Url,
    network::{
        is_ipv6, nth, {self},
    },
    release::Version,
};
use easy_ext::ext;
use ipnet::IpNet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[ext(ClusterExt)]
pub impl Cluster {
    fn name(&self) -> String {
        self.get(&NAME)
    }

    /// Sorted by name, so that the order of `nodes` changes no host's files.
    fn apiservers(&self) -> Vec<Host<'_>> {
        self.running(&self.apiservers, &apiserver::ENABLE)
    }

    /// Sorted by name.
    fn etcd_members(&self) -> Vec<Host<'_>> {
        self.running(&self.etcd_members, &etcd::ENABLE)
    }

    fn is_ipv6_first(&self) -> bool {
        self.get(&SERVICE_CIDR).first().is_some_and(is_ipv6)
    }

    fn has_ipv6(&self) -> bool {
        self.get(&CLUSTER_CIDR).iter().any(is_ipv6)
    }

    /// The address that stands for all of a host's.
    fn any_address(&self) -> IpAddr {
        if self.is_ipv6_first() {
            Ipv6Addr::UNSPECIFIED.into()
        } else {
            Ipv4Addr::UNSPECIFIED.into()
        }
    }

    /// The addresses of the `kubernetes` Service.
    fn api_service_addresses(&self) -> Vec<IpAddr> {
        self.get(&SERVICE_CIDR)
            .iter()
            .filter_map(|range| nth(range, 1))
            .collect()
    }

    fn node_mask(&self, range: &IpNet) -> u8 {
        self.get(mask_option(range))
    }
}

#[ext(HostExt)]
pub impl Host<'_> {
    /// The host's name in Kubernetes.
    fn node_name(self) -> String {
        self.get(&kubelet::HOSTNAME)
    }

    /// The node's address in the cluster's first family.
    fn address(self) -> IpAddr {
        let first = self.addresses().first().copied();
        first.unwrap_or(Ipv4Addr::UNSPECIFIED.into())
    }

    /// The node's addresses, with the cluster's first family first.
    fn addresses(self) -> Vec<IpAddr> {
        let mut addresses = self.node.addresses.clone();
        if addresses.len() > 1 {
            let is_ipv6 = self.cluster.is_ipv6_first();
            addresses.sort_by_key(|address| address.is_ipv6() != is_ipv6);
        }
        addresses
    }

    /// The version of Kubernetes that this host's kubectl has.
    fn client_version(self) -> Version {
        if self.get(&apiserver::ENABLE) {
            self.cluster.get(&KUBERNETES_VERSION)
        } else {
            self.get(&KUBERNETES_VERSION)
        }
    }

    /// Where this host's components reach the API.
    fn api_endpoint(self) -> Url {
        if self.get(&haproxy::ENABLE) {
            Url::https(network::LOOPBACK, self.get(&haproxy::PORT))
        } else {
            self.cluster.get(&APISERVER_ADDRESS)
        }
    }

    /// What runs on this host, in the order in which it starts.
    fn components(self) -> impl Iterator<Item = &'static Component> {
        components::ALL
            .iter()
            .copied()
            .filter(move |component| (component.runs_on)(self))
    }

    /// A serving certificate for the host's own name and addresses, and for `more`.
    fn serving(self, name: &'static str, more: impl IntoIterator<Item = String>) -> Request {
        let own = self.node.addresses.iter().map(ToString::to_string);
        let mut request = Request::server(name, own.chain([self.node_name()]).chain(more));
        // Each member asks for them in the order of its pool's stand-in.
        if self.node.pool.is_some() {
            request.sans.sort_by_key(|name| name.parse::<IpAddr>().ok());
        }
        request
    }

    fn certificates(self) -> Vec<Request> {
        self.components()
            .flat_map(|component| (component.certificates)(self))
            .collect()
    }

    fn ports(self) -> Vec<Port> {
        self.components()
            .flat_map(|component| (component.ports)(self))
            .collect()
    }
}
