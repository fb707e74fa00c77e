//! What users stored with format 1 opens in every later release. Never change these fixtures:
//! add new ones beside them. Their keys were made for this test and guard nothing.

use crate::support::*;
use std::path::Path;

/// The fixture has no host's files, so only its keys can be behind.
const ONLY_CHANGE: &str = "~ cp1 changes\n    restarts: kube-controller-manager.service\n    /etc/kubernetes/pki/signing-ca.crt\n\nSteps";

fn desk() -> Desk {
    let desk = Desk::new();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    tree(&fixtures)
        .into_iter()
        .for_each(|(path, bytes)| desk.write(&path, bytes));
    desk
}

#[test]
fn the_description_and_its_link_keep_their_meaning() {
    let desk = desk();
    let link = desk.read("link.txt");
    assert_eq!(
        shared::link::decode(link.trim()).unwrap(),
        desk.read("cluster.yaml")
    );
    desk.run(&format!("plan bundle {}", link.trim()))
        .ends(0, ONLY_CHANGE);

    let written = shared::text::parse(&desk.read("cluster.yaml"))
        .unwrap()
        .to_json();
    desk.run("render cluster.yaml -o out --no-secrets")
        .succeeds();
    let mut pinned = shared::text::parse(&desk.read("out/cluster.yaml"))
        .unwrap()
        .to_json();
    let whole = pinned.clone();
    shared::value::merge(&mut pinned, &written, usize::MAX);
    assert_eq!(pinned, whole);
}

#[test]
fn the_keys_and_the_lock_open_and_are_kept() {
    let desk = desk();
    let before = desk.tree("bundle/secrets");
    desk.run("render cluster.yaml -o bundle")
        .ends(0, "existing CAs");
    let after = desk.tree("bundle/secrets");
    for (path, bytes) in before.iter().filter(|(path, _)| {
        // A certificate that has come near its end is renewed, with a new key.
        let certificate = path.replace(".key", ".crt");
        let is_kept_key =
            path.ends_with(".key") && before.get(&certificate) == after.get(&certificate);
        path.starts_with("ca/") || is_kept_key || path.contains("user/")
    }) {
        assert!(after.get(path) == Some(bytes), "{path}");
    }
}

#[test]
fn a_description_without_versions_upgrades_nothing_and_is_told_what_has_ended() {
    let desk = desk();
    let mut unpinned = shared::text::parse(&desk.read("cluster.yaml"))
        .unwrap()
        .to_json();
    for key in [
        "kubernetesVersion",
        "etcd",
        "containerd",
        "flannel",
        "kubelet.cni",
        "dns.version",
    ] {
        shared::value::set(&mut unpinned, key, serde_json::Value::Null);
    }
    desk.write("unpinned.json", unpinned.to_string());
    desk.run("plan bundle unpinned.json").ends(0, ONLY_CHANGE);
    for flags in ["", " --force"] {
        desk.run(&format!("render unpinned.json -o bundle{flags}"))
            .ends(0, "keeps `kubernetesVersion: 1.34.3`")
            .ends(0, "Kubernetes 1.34 reached its end of life");
        assert!(
            desk.read("bundle/nodes/cp1/install.tsv")
                .contains("/etcd\t3.5.16\t")
        );
    }
    desk.run("check bundle --strict")
        .ends(1, "containerd 1.7 reached its end of life");
    desk.run("render unpinned.json -o new").succeeds();
    assert!(
        desk.read("new/cluster.yaml")
            .contains(shared::release::DEFAULT_KUBERNETES)
    );
}
