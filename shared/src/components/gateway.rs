//! Traefik, which takes HTTP in for the Gateway API's routes and for Ingresses.

use super::{kubelet, load_balancer, prelude::*};

pub static COMPONENT: Component = Component {
    title: "Gateway",
    options: OPTIONS,
    downloads: &[CRDS],
    runs_on: |host| {
        let has_own_ports = host.get(&ENABLE) && !host.get(&load_balancer::ENABLE);
        has_own_ports && host.get(&kubelet::ENABLE) && !host.get(&kubelet::UNSCHEDULABLE)
    },
    ports: |_| {
        [80, 443]
            .map(|number| Port::of_pod(number, &ENABLE, "the gateway"))
            .into()
    },
    charts: |cluster| Vec::from_iter(cluster.get(&ENABLE).then(|| chart(cluster))),
    ..Component::EMPTY
};

const CRDS: &str = "gateway-api.yaml";

options! {
    /// Whether HTTPRoutes and Ingresses are served: at an address of the load balancer, or else on ports 80 and 443 of the workers.
    ENABLE: bool = ("addons.gateway.enable", Kind::Bool).default("false").cluster_wide().basic();
    /// The version of the chart `traefik`.
    VERSION: Version = ("addons.gateway.version", Kind::VERSION)
        .default(release::DEFAULT_GATEWAY_CHART).cluster_wide().pinned_if(|cluster| cluster.get(&ENABLE));
    /// The version of the Gateway API, whose standard CRDs are installed.
    API_VERSION: Version = ("addons.gateway.apiVersion", Kind::VERSION)
        .default(release::DEFAULT_GATEWAY_API).cluster_wide().pinned_if(|cluster| cluster.get(&ENABLE));
}

fn chart(cluster: &Cluster) -> Chart {
    let mut values = json!({
        "providers": {"kubernetesGateway": {"enabled": true}},
        "gateway": {"name": "default", "listeners": {"web": {"namespacePolicy": {"from": "All"}}}},
        "global": {"checkNewVersion": false},
    });
    if !cluster.get(&load_balancer::ENABLE) {
        let on_every_worker = json!({
            "deployment": {"kind": "DaemonSet"},
            // Two of its pods cannot have one node's ports.
            "updateStrategy": {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}},
            "ports": {"web": {"hostPort": 80}, "websecure": {"hostPort": 443}},
            "service": {"spec": {"type": "ClusterIP"}},
        });
        value::merge(&mut values, &on_every_worker, 1);
    }
    const PROJECT: &str = "kubernetes-sigs/gateway-api";
    let crds = Download::github(PROJECT, &cluster.get(&API_VERSION), "standard-install.yaml");
    let origin = Origin::registry("oci://ghcr.io/traefik/helm/traefik", cluster.get(&VERSION));
    Chart {
        crds: Some((CRDS, crds.checked_by_github(PROJECT))),
        ..Chart::new("traefik", "gateway", origin, values)
    }
}
