//! Which versions a cluster gets, keeps, is warned of and may move to.

use crate::support::*;
use lifecycle::plan::refusals;
use shared::{Context, analyse_in, description::pinned};

/// What format 1 gave a description that named no version.
const FORMAT_1: &str = "kubernetesVersion: 1.34.3
etcd: {version: 3.5.33}
containerd: {version: 1.7.34, runcVersion: 1.4.3, pauseImage: 'registry.k8s.io/pause:3.10'}
kubelet: {cni: {version: 1.9.1}}
flannel: {pluginVersion: 1.9.1-flannel1}";

#[test]
fn a_cluster_keeps_each_version_that_its_description_leaves_open() {
    let old = cluster(&with(FORMAT_1));
    let analysis = after(&old, &with(""));
    assert_eq!(pinned(analysis.accepted().unwrap()), pinned(&old));
    let [notice] = &analysis.diagnostics[..] else {
        panic!("{:?}", analysis.diagnostics)
    };
    assert_eq!(notice.code.as_str(), "kept-version");
    assert!(
        notice.message.contains("`etcd.version: 3.5.33`"),
        "{notice:?}"
    );

    let raised = after(&old, &with("kubernetesVersion: 1.35.4"));
    let expected = cluster(&with(&FORMAT_1.replace("1.34.3", "1.35.4")));
    assert_eq!(pinned(raised.accepted().unwrap()), pinned(&expected));
    assert_eq!(after(&cluster(&with("")), &with("")).diagnostics, []);
}

#[test]
fn a_release_without_a_patch_keeps_the_running_one() {
    let describe = |cluster: &str, worker: &str| {
        with(&format!("kubernetesVersion: {cluster}")).replace(
            "name: w1,",
            &format!("name: w1, kubernetesVersion: {worker},"),
        )
    };
    let old = cluster(&describe("1.36.1", "1.35.2"));
    let again = after(&old, &describe("1.36", "v1.35"));
    assert_eq!(pinned(again.accepted().unwrap()), pinned(&old));
    let raised = after(&old, &describe("1.36.5", "1.35.4"));
    assert_eq!(raised.diagnostics, []);
}

#[test]
fn a_release_past_its_end_of_life_gets_a_warning() {
    let on = |today, options: &str| -> Vec<String> {
        let context = Context {
            today,
            ..Context::default()
        };
        analyse_in(&with(options), context)
            .diagnostics
            .iter()
            .map(summary)
            .collect()
    };
    assert_eq!(on("2026-09-01", FORMAT_1), [""; 0]);
    assert_eq!(
        on("2026-12-01", FORMAT_1),
        [
            "warning end-of-life kubernetesVersion",
            "warning end-of-life containerd.version"
        ]
    );
    assert!(on("2027-08-01", FORMAT_1).contains(&"warning end-of-life etcd.version".to_owned()));
    assert_eq!(on("2027-10-01", ""), [""; 0]);
    assert_eq!(
        on("2027-11-01", ""),
        ["warning end-of-life kubernetesVersion"]
    );
}

#[test]
fn only_the_upgrades_that_upstream_supports_are_planned() {
    for (program, from, to, help) in [
        ("etcd", "3.5.31", "3.6.18", "3.5.32 or a later"),
        ("etcd", "3.5.32", "3.6.18", ""),
        ("etcd", "3.6.4", "3.7.5", "3.6.11 or a later"),
        ("etcd", "3.6.11", "3.7.5", ""),
        ("etcd", "3.6.4", "3.6.18", ""),
        ("etcd", "3.5.33", "3.7.5", "3.6 first"),
        ("containerd", "1.7.34", "2.3.7", ""),
        ("containerd", "1.7.34", "2.0.7", ""),
        ("containerd", "2.2.1", "2.3.7", ""),
        ("containerd", "2.3.7", "2.3.4", ""),
        ("containerd", "1.7.34", "2.2.1", "2.0 first"),
        ("containerd", "1.7.34", "2.4.0", "2.3 first"),
        ("containerd", "2.0.7", "2.2.1", "2.1 first"),
        ("containerd", "2.3.7", "1.7.34", "Keep the running version"),
    ] {
        let [old, new] =
            [from, to].map(|version| with(&format!("{program}: {{version: {version}}}")));
        let old = cluster(&old);
        let refused = refusals(&old, &after(&old, &new), &new);
        assert_eq!(
            refused.len(),
            usize::from(!help.is_empty()),
            "{from} to {to}: {refused:?}"
        );
        assert!(
            refused.iter().all(|problem| problem.help.contains(help)),
            "{refused:?}"
        );
    }
}

#[test]
fn an_etcd_that_cannot_be_restored_is_refused() {
    expect(
        &with("etcd: {version: 3.5.9}"),
        "error unsupported-version etcd.version",
        "3.5.10",
    );
    expect_clean(&with("etcd: {version: 3.5.10}"));
}

#[test]
fn a_kubelet_is_never_newer_than_the_api() {
    let text =
        with("kubernetesVersion: 1.36").replace("name: w1,", "name: w1, kubernetesVersion: 1.37,");
    expect(
        &text,
        "error version-skew nodes[1].kubernetesVersion",
        "newer",
    );
}
