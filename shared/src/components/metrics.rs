//! metrics-server, for `kubectl top` and autoscaling.

use super::{apiserver, kubelet, prelude::*};

pub static COMPONENT: Component = Component {
    title: "Metrics",
    options: OPTIONS,
    check_cluster,
    charts: |cluster| Vec::from_iter(cluster.get(&ENABLE).then(|| chart(cluster))),
    ..Component::EMPTY
};

options! {
    /// Whether metrics-server runs, for `kubectl top` and autoscaling. It verifies the kubelets' certificates.
    ENABLE: bool = ("addons.metrics.enable", Kind::Bool)
        .of_cluster("from `schema: 2`, where the API servers reach Services", |cluster| {
            (cluster.get(&general::SCHEMA) >= 2 && cut_off(cluster).is_none()).into()
        })
        .cluster_wide().basic();
    /// The version of the chart `metrics-server`.
    VERSION: Version = ("addons.metrics.version", Kind::VERSION)
        .default(release::DEFAULT_METRICS_CHART).cluster_wide().pinned_if(|cluster| cluster.get(&ENABLE));
}

fn cut_off(cluster: &Cluster) -> Option<Host<'_>> {
    let mut servers = cluster.apiservers().into_iter();
    servers.find(|host| !apiserver::reaches_services(*host))
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    if let Some(host) = cut_off(cluster).filter(|_| cluster.get(&ENABLE)) {
        report.error(
            Code::NoRouteToPods,
            cluster.path(&ENABLE),
            format!("the API server of {} would not reach metrics-server, and then no namespace can be deleted", host.node.name),
            "Leave the kubelet, kube-proxy and the pod network enabled on control planes, or turn this off.",
        );
    }
}

fn chart(cluster: &Cluster) -> Chart {
    let version = cluster.get(&VERSION);
    let archive = format!(
        "github.com/kubernetes-sigs/metrics-server/releases/download/metrics-server-helm-chart-{version}/metrics-server-{version}.tgz"
    );
    let url = general::official_url(cluster, &archive)
        .parse()
        .unwrap_or_default();
    let values = json!({"tolerations": kubelet::on_control_planes_too()});
    Chart::new(
        "metrics-server",
        "kube-system",
        Origin::Download(url),
        values,
    )
}
