//! local-path-provisioner: a default StorageClass whose volumes are folders on the nodes.

use super::{kubelet, prelude::*};

pub static COMPONENT: Component = Component {
    title: "Storage",
    options: OPTIONS,
    check_cluster,
    charts: |cluster| Vec::from_iter(cluster.get(&ENABLE).then(|| chart(cluster))),
    ..Component::EMPTY
};

options! {
    /// Whether there is a default StorageClass, `local-path`. Each volume is a folder on one node, and its pods stay there.
    ENABLE: bool = ("addons.storage.enable", Kind::Bool).default("false").cluster_wide().basic();
    /// Where each node keeps new volumes.
    FOLDER: String = ("addons.storage.directory", Kind::FOLDER).default("/var/lib/local-path").cluster_wide().sensitive();
    /// The version of the chart `local-path-provisioner`.
    VERSION: Version = ("addons.storage.version", Kind::VERSION)
        .default(release::DEFAULT_STORAGE_CHART).cluster_wide().pinned_if(|cluster| cluster.get(&ENABLE));
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    let folder = cluster.get(&FOLDER) + "/";
    let fleeting = [
        "/tmp/",
        "/var/tmp/",
        "/run/",
        "/var/run/",
        "/dev/",
        "/proc/",
        "/sys/",
    ];
    if let Some(parent) = fleeting.iter().find(|parent| folder.starts_with(*parent)) {
        report.error(
            Code::InvalidValue,
            cluster.path(&FOLDER),
            format!("volumes in {parent} would be lost"),
            "Choose a folder under /var/lib, /srv or /opt.",
        );
    }
}

fn chart(cluster: &Cluster) -> Chart {
    let values = json!({
        "storageClass": {"defaultClass": true},
        "nodePathMap": [{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": [cluster.get(&FOLDER)]}],
        // The chart's own is `latest`.
        "helperImage": {"tag": "1.37.0"},
        // A volume is made wherever its pod may run.
        "configmap": {"helperPod": {"tolerations": [{"operator": "Exists"}]}},
        "tolerations": kubelet::on_control_planes_too(),
    });
    let url = "oci://ghcr.io/rancher/local-path-provisioner/charts/local-path-provisioner";
    let origin = Origin::registry(url, cluster.get(&VERSION));
    Chart::new(
        "local-path-provisioner",
        "local-path-storage",
        origin,
        values,
    )
}
