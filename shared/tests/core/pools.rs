use crate::support::*;
use shared::{
    cluster::{Host, Member},
    description, render,
};
use std::{collections::BTreeMap, fs, process::Command};

fn pool(options: &str, own: &str) -> String {
    with(&format!(
        "{options}\npools:\n  burst: {{addresses: 192.168.0.0/22, {own}}}"
    ))
}

/// Runs a script after the hosts' own library, with this description's table of pools.
fn on_a_host(text: &str, script: &str) -> String {
    let table = tempfile::NamedTempFile::new().unwrap();
    fs::write(&table, &files(text)["common/pools.tsv"]).unwrap();
    let helpers = concat!(env!("CARGO_MANIFEST_DIR"), "/../host/helpers");
    let script = format!("set -u; cd {helpers}; . ./lib; . ./pool-lib; {script}");
    let output = Command::new("bash")
        .args(["-c", &script])
        .env("POOLS", table.path())
        .output()
        .unwrap();
    assert!(output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn what_cannot_work_is_refused() {
    expect_clean(&pool(
        "",
        "kubelet: {labels: {a: b}, address: 0.0.0.0}, flannel: {iface: eth1}",
    ));
    for (options, words) in [
        ("podNetwork: routes", "host-gw"),
        ("pki: {caKeysOnControlPlanes: false}", "cannot sign"),
        (
            "apiserver: {enableAdmissionPlugins: [AlwaysPullImages]}",
            "NodeRestriction",
        ),
    ] {
        let found = shared::analyse(&pool(options, "")).diagnostics;
        let error = found.iter().find(|it| it.is_error()).unwrap();
        assert_eq!(summary(error), "error unfit-pool pools.burst");
        assert!(
            format!("{} {}", error.message, error.help).contains(words),
            "{error:?}"
        );
    }
    for (own, path) in [
        ("kubelet: {hostname: one}", "kubelet.hostname"),
        ("kubelet: {nodeIp: 192.168.2.5}", "kubelet.nodeIp"),
        ("flannel: {iface: 192.168.2.5}", "flannel.iface"),
        ("ssh: {host: one.example.net}", "ssh.host"),
        ("kubelet: {enable: false}", "kubelet.enable"),
        (
            "etcd: {enable: true, extraOpts: {log-level: debug}}",
            "etcd.enable",
        ),
        ("apiserver: {enable: true}", "apiserver.enable"),
    ] {
        let found = Vec::from_iter(
            shared::analyse(&pool("", own))
                .diagnostics
                .iter()
                .map(summary),
        );
        assert!(
            found.contains(&format!("error unfit-pool pools.burst.{path}")),
            "{found:?}"
        );
    }
    for (pools, expected, words) in [
        (
            "{a: {}}",
            "missing-value pools.a.addresses",
            "this pool has no",
        ),
        (
            "{a: {addresses: [10.244.3.0/24]}}",
            "cidr-overlap pools.a.addresses[0]",
            "clusterCidr",
        ),
        (
            "{a: {addresses: ['fd00::/64']}}",
            "address-family pools.a.addresses",
            "each family",
        ),
        (
            "{a: {addresses: [127.0.0.0/8]}}",
            "unusable-address pools.a.addresses[0]",
            "loopback",
        ),
        (
            "{A_b: {addresses: 192.168.2.0/24}}",
            "invalid-name pools.A_b",
            "lower-case",
        ),
        (
            "{a: {addresses: 192.168.2.0/24, name: b}}",
            "misplaced-option pools.a.name",
            "top level",
        ),
        (
            "{a: {addresses: 192.168.2.0/24, kubelet: {extraOpts: --nonsense=1}}}",
            "unknown-flag pools.a.kubelet.extraOpts",
            "--nonsense",
        ),
    ] {
        expect(
            &with(&format!("pools: {pools}")),
            &format!("error {expected}"),
            words,
        );
    }
}

#[test]
fn a_pool_outlasts_the_normal_form_and_is_reached_without_the_proxy() {
    let text = with(
        "httpProxy: {http: 'http://proxy:3128'}\npools: {a: {addresses: 198.51.100.0/23, kubelet: {maxPods: 9}}}",
    );
    let normal = description::pinned(&cluster(&text));
    assert_eq!(cluster(&normal).pools, cluster(&text).pools);
    assert!(unit(&text, "cp1", "containerd").contains("198.51.100.0/23"));
}

#[test]
fn a_machine_makes_the_files_that_kubeloom_would_give_it() {
    let text = "clusterCidr: [10.244.0.0/16, 'fd00:10:244::/56']
nodes: [{name: cp1, address: [192.168.1.10, 'fd77::10'], roles: control-plane}]
pools: {a: {addresses: [192.168.1.0/24, 'fd77::/64']}}";
    let addresses = ["192.168.1.7", "fd77::7"]
        .map(|it| it.parse().unwrap())
        .into();
    let listed = cluster(text);
    let running = listed.with_members(&[Member {
        name: "no".to_owned(),
        pool: "a".to_owned(),
        addresses,
    }]);
    let by_name = |host: Host| {
        BTreeMap::from_iter(render::host_files(host).into_iter().map(|it| {
            (
                it.path.splitn(3, '/').last().unwrap().to_owned(),
                it.contents,
            )
        }))
    };
    let given = by_name(running.members().next().unwrap());
    let template = tempfile::NamedTempFile::new().unwrap();
    let stand_in = Host {
        cluster: &listed,
        node: &listed.pools[0].node.stand_in(),
    };
    fs::write(
        &template,
        String::from_iter(by_name(stand_in).into_values()),
    )
    .unwrap();
    let made = on_a_host(
        text,
        &format!(
            "fill_in no 192.168.1.7,fd77::7 {}",
            template.path().display()
        ),
    );
    assert_eq!(made, String::from_iter(given.values().cloned()));
    assert!(!made.contains("203.0.113") && !made.contains("2001:db8"));
    assert_eq!(
        yaml(&given["rootfs/etc/kubernetes/kube-proxy.yaml"])["hostnameOverride"],
        "no"
    );
    assert_eq!(description::pinned(&running), description::pinned(&listed));
}

#[test]
fn a_control_plane_knows_which_addresses_are_free_however_they_are_spelt() {
    let text = "clusterCidr: [10.244.0.0/16, 'fd00:10:244::/56']
addons: {loadBalancer: {enable: true, addresses: 192.168.1.200-192.168.1.220}}
nodes: [{name: cp1, address: [192.168.1.10, 'fd77::10'], roles: control-plane}]
pools: {a: {addresses: [192.168.1.9-192.168.1.210, 'fd77::/64']}, ab: {addresses: [10.0.0.0/24, 'fd78::/64']}}";
    let verdicts = [
        (
            "free",
            "192.168.1.9 192.168.1.100 fd77::1 fd77:0:0:0:ffff:0:0:1 fd77::",
        ),
        ("held", "192.168.1.10 192.168.1.200 fd77::10 fd77:0::0010"),
        (
            "outside",
            "192.168.1.8 192.168.1.211 10.0.0.1 fd77:0:0:1::1 fd78::1",
        ),
        (
            "unreadable",
            "192.168.1.010 192.168.1.256 192.168.1 fd77::1::1 fd77:1 fd77:0:0:0:0:0:0::1 FD77::1 fd77::1/64 x",
        ),
    ];
    for (verdict, addresses) in verdicts {
        let script = format!(
            "for it in {addresses}; do if ! address_key $it; then echo unreadable; elif ! lies_in range a; then echo outside; elif lies_in held -; then echo held; else echo free; fi; done"
        );
        assert_eq!(
            on_a_host(text, &script),
            format!("{verdict}\n").repeat(addresses.split(' ').count()),
            "{addresses}"
        );
    }
}
