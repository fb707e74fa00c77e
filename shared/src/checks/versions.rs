//! The releases that kubeloom renders for, and Kubernetes' rules on skew.

use crate::{
    catalogue,
    cluster::{Cluster, Host, Settings},
    components::{etcd, general::KUBERNETES_VERSION},
    diagnostic::Code,
    path::Path,
    release::{
        Version, {self},
    },
    report::Report,
};

pub fn check_cluster(cluster: &Cluster, report: &mut Report) {
    known(
        &cluster.get(&KUBERNETES_VERSION),
        cluster.path(&KUBERNETES_VERSION),
        report,
    );
    let version = cluster.get(&etcd::VERSION);
    let newest = catalogue::ETCD.at(&version).minor;
    if version.major == 3 && version.minor > newest {
        let message =
            format!("etcd {version} is newer than kubeloom knows, and is rendered as 3.{newest}");
        report.warning(
            Code::UnknownRelease,
            cluster.path(&etcd::VERSION),
            message,
            "Upgrade kubeloom, or read that release's notes for removed flags.",
        );
    }
}

pub fn check_host(host: Host, report: &mut Report) {
    let (own, api) = (
        host.get(&KUBERNETES_VERSION),
        host.cluster.get(&KUBERNETES_VERSION),
    );
    let path = host.path(&KUBERNETES_VERSION);
    if own == api || !host.can_read(&KUBERNETES_VERSION) || !known(&own, path.clone(), report) {
        return;
    }
    let message = match api.minor.checked_sub(own.minor) {
        None => format!("a kubelet of {own} is newer than the API server's {api}"),
        Some(4..) => {
            format!("a kubelet of {own} is more than three releases behind the API server's {api}")
        }
        Some(_) => return,
    };
    let help = format!(
        "Use a release from 1.{} to 1.{}, or change the cluster's first.",
        api.minor.saturating_sub(3),
        api.minor
    );
    report.error(Code::VersionSkew, path, message, help);
}

fn known(version: &Version, path: Path, report: &mut Report) -> bool {
    let (oldest, newest) = (release::OLDEST.minor, release::NEWEST.minor);
    let name = format!("{}.{}", version.major, version.minor);
    if version.major != 1 || version.minor < oldest {
        report.error(
            Code::UnsupportedVersion,
            path,
            format!("kubeloom renders for Kubernetes 1.{oldest} and later, not {name}"),
            format!("Use a release from 1.{oldest} to 1.{newest}."),
        );
        return false;
    }
    if version.minor > newest {
        report.warning(
            Code::UnknownRelease,
            path,
            format!(
                "Kubernetes {name} is newer than kubeloom knows, and is rendered as 1.{newest}"
            ),
            "Upgrade kubeloom, or read that release's notes for removed flags.",
        );
    }
    true
}
