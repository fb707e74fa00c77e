//! root's kubectl, etcdctl and crictl, which work on a host without flags.

use super::{addons, apiserver, etcd, kubelet, prelude::*};

pub static COMPONENT: Component = Component {
    title: "Tools",
    options: OPTIONS,
    downloads: &["kubectl", "crictl"],
    certificates: |host| {
        let borrows = host.get(&apiserver::ENABLE) && !host.get(&addons::ENABLE);
        Vec::from_iter(borrows.then(addons::identity))
    },
    build,
    ..Component::EMPTY
};

/// Root's PATH, and sudo's, have it before the usual `binDir`.
const WRAPPER_DIR: &str = "/usr/local/sbin";
pub const ROOT_KUBECONFIG: &str = "/etc/kubernetes/root.kubeconfig";

options! {
    /// The version of crictl.
    CRICTL_VERSION: Version = ("kubelet.crictlVersion", Kind::VERSION).of_cluster("the one made for the Kubernetes release", |cluster| {
        release::crictl_for(&cluster.get(&general::KUBERNETES_VERSION)).into()
    });
}

fn build(host: Host, out: &mut Artifacts) {
    let is_off_path = !kubelet::USUAL_PATH.contains(&host.get(&general::BIN_DIR).as_str());
    let (is_control_plane, is_node) = (host.get(&apiserver::ENABLE), host.get(&kubelet::ENABLE));
    if is_control_plane {
        kubectl(host, out);
    }
    if is_control_plane && !host.get(&etcd::ENABLE) {
        etcd::as_apiserver(host, out);
    }
    if is_node {
        crictl(host, out);
    }
    let wrapped = [
        ("etcdctl", is_control_plane || host.get(&etcd::ENABLE)),
        ("kubectl", is_control_plane && is_off_path),
        ("crictl", is_node && is_off_path),
    ];
    for (name, is_wrapped) in wrapped {
        let path = format!("{WRAPPER_DIR}/{name}");
        if is_wrapped && !out.binaries.contains_key(&path) {
            out.common_file(path, "common/helpers/tool").mode = 0o755;
        }
    }
}

/// Root borrows the add-on manager's identity, so that the host holds no further key.
fn kubectl(host: Host, out: &mut Artifacts) {
    out.kubectl();
    let kubeconfig = addons::kubeconfig_for_root(host, out);
    out.file(ROOT_KUBECONFIG, Body::Yaml(kubeconfig)).mode = 0o600;
    out.links
        .insert("/root/.kube/config", ROOT_KUBECONFIG.to_owned());
}

fn crictl(host: Host, out: &mut Artifacts) {
    let version = host.get(&CRICTL_VERSION);
    let archive = format!("crictl-v{version}-linux-{{arch}}.tar.gz");
    let download = Download::github("kubernetes-sigs/cri-tools", &version, &archive);
    let path = out.binary(
        "crictl",
        download.checked_by_suffix(".sha256").member("crictl"),
    );
    out.optional_binaries.insert(path);
    let config = json!({"runtime-endpoint": host.get(&kubelet::RUNTIME_ENDPOINT), "timeout": 30});
    out.file("/etc/crictl.yaml", Body::Yaml(config));
}
