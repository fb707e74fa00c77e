//! What would not start is refused, with the place and the fix. What would start is not.

use crate::support::*;
use shared::{analyse, edit};

#[test]
fn options_at_fault() {
    for (options, expected, words) in [
        (
            "apiserverAddress: 127.0.0.1",
            "warning conflicting-options apiserverAddress",
            "on `w1`",
        ),
        (
            "apiserverAddress: 192.168.1.21",
            "warning conflicting-options apiserverAddress",
            "on `w1`",
        ),
        (
            "clusterCidr: 10.0.0.0/8",
            "error cidr-overlap clusterCidr",
            "`serviceCidr` 10.96.0.0/16 (the default)",
        ),
        (
            "serviceCidr: 10.244.8.0/24",
            "error cidr-overlap serviceCidr",
            "clusterCidr",
        ),
        (
            "serviceCidr: 192.168.1.16/28",
            "error cidr-overlap nodes[1].address",
            "serviceCidr",
        ),
        (
            "clusterCidr: 172.16.5.0/16",
            "error cidr-host-bits clusterCidr",
            "172.16.0.0/16",
        ),
        (
            "clusterCidr: 10.244.0.0",
            "error invalid-cidr clusterCidr",
            "prefix length",
        ),
        (
            "clusterCidr: 10.244.0.0/24",
            "error pod-range-capacity clusterCidr",
            "room for 1 node",
        ),
        (
            "nodeCidrMaskSize: 26",
            "warning max-pods kubelet.maxPods",
            "61",
        ),
        (
            "kubelet: {extraConfig: {maxPods: 300}}",
            "warning max-pods kubelet.extraConfig.maxPods",
            "253",
        ),
        (
            "kubernetesVersion: 1.31.4\nserviceCidr: 10.0.0.0/9",
            "error service-range-size serviceCidr",
            "/12",
        ),
        (
            "serviceCidr: 10.96.0.0/29",
            "error service-range-size serviceCidr",
            "too small",
        ),
        (
            "clusterCidr: [10.1.0.0/16, 10.2.0.0/16]",
            "error address-family clusterCidr",
            "one of each",
        ),
        (
            "kubelet: {clusterDns: [10.1.0.1]}",
            "error dns-address kubelet.clusterDns[0]",
            "10.96.0.10",
        ),
        (
            "dns: {clusterIp: 10.96.0.1}",
            "error dns-address dns.clusterIp",
            "API's own",
        ),
        (
            "dns: {upstreams: 127.0.0.53}",
            "error dns-address dns.upstreams",
            "itself",
        ),
        (
            "scheduler: {port: 6443}",
            "error port-clash scheduler.port",
            "apiserver.securePort",
        ),
        (
            "keepalived: {virtualAddress: 192.168.1.21}",
            "error duplicate-address keepalived.virtualAddress",
            "w1",
        ),
        (
            "kubelet: {address: 192.168.1.10}",
            "error duplicate-address kubelet.address",
            "cp1",
        ),
        (
            "apiserverAddress: http://k8s.example.net",
            "error invalid-value apiserverAddress",
            "HTTPS",
        ),
        (
            "apiserver: {authorizationMode: AlwaysAllow}",
            "warning insecure apiserver.authorizationMode",
            "AlwaysAllow",
        ),
        (
            "apiserver: {authorizationMode: [Node, RBAC, Webhook]}",
            "error missing-value apiserver.authorizationMode",
            "webhookConfig",
        ),
        (
            "apiserver: {oidc: {clientId: k8s}}",
            "error missing-value apiserver.oidc.clientId",
            "issuerUrl",
        ),
        (
            "apiserver: {tlsCertFile: /etc/ssl/api.pem}",
            "error missing-value apiserver.tlsCertFile",
            "tlsKeyFile",
        ),
        (
            "apiserver: {tokenAuthFile: secrets/ca/ca.key}",
            "error invalid-value apiserver.tokenAuthFile",
            "secrets/user/",
        ),
        (
            "apiserver: {tokenAuthFile: secrets/user/../ca/ca.key}",
            "error invalid-value apiserver.tokenAuthFile",
            "secrets/user/",
        ),
        (
            "kubelet: {cni: {configDir: /etc/../../x}}",
            "error invalid-value kubelet.cni.configDir",
            "`..`",
        ),
        (
            "kubelet: {labels: {a.b/c: not valid}}",
            "error invalid-value kubelet.labels[\"a.b/c\"]",
            "63",
        ),
        (
            "kubelet: {manifests: {web: {kind: Deployment}}}",
            "error invalid-manifest kubelet.manifests.web",
            "Pod",
        ),
        (
            "etcd: {enable: false}",
            "error missing-component etcd.enable",
            "etcd.servers",
        ),
        (
            "kubernetesVersion: 1.30",
            "error unsupported-version kubernetesVersion",
            "not 1.30",
        ),
        (
            "kubernetesVersion: 1.99",
            "warning unknown-release kubernetesVersion",
            "1.99",
        ),
        ("schema: 3", "error unsupported-schema schema", "Upgrade"),
    ] {
        expect(&with(options), expected, words);
    }
}

#[test]
fn nodes_at_fault() {
    for (node, expected, words) in [
        (
            "name: W1, address: 192.168.1.22, roles: worker",
            "error duplicate-name nodes[2].name",
            "192.168.1.21",
        ),
        (
            "name: w2, address: 192.168.1.21, roles: worker",
            "error duplicate-address nodes[2].address",
            "w1",
        ),
        (
            "name: w_2, address: 192.168.1.22, roles: worker",
            "error invalid-name nodes[2].name",
            "DNS name",
        ),
        (
            "name: ../x, address: 192.168.1.22, roles: worker",
            "error invalid-name nodes[2].name",
            "DNS name",
        ),
        (
            "name: aux, address: 192.168.1.22, roles: worker",
            "error invalid-name nodes[2].name",
            "Windows",
        ),
        (
            "name: w2, address: 127.0.0.1, roles: worker",
            "error unusable-address nodes[2].address",
            "loopback",
        ),
        (
            "name: w2, address: 169.254.0.4, roles: worker",
            "error unusable-address nodes[2].address",
            "link-local",
        ),
        (
            "name: w2, address: 0.0.0.0, roles: worker",
            "error unusable-address nodes[2].address",
            "unspecified",
        ),
        (
            "name: w2, address: 10.244.3.4, roles: worker",
            "error cidr-overlap nodes[2].address",
            "clusterCidr",
        ),
        (
            "name: w2, address: 010.0.0.1, roles: worker",
            "error invalid-address nodes[2].address",
            "octal",
        ),
        (
            "name: w2, address: 'fd00::2', roles: worker",
            "error address-family nodes[2].address",
            "family",
        ),
        (
            "name: w2, roles: worker",
            "error missing-value nodes[2].address",
            "address",
        ),
        (
            "name: w2, address: 192.168.1.22, roles: []",
            "error missing-value nodes[2].roles",
            "roles",
        ),
        (
            "name: w2, address: 192.168.1.22, roles: [wroker]",
            "error invalid-value nodes[2].roles[0]",
            "worker",
        ),
        (
            "name: w2, address: 192.168.1.22, roles: worker, groups: gpu",
            "error unknown-group nodes[2].groups",
            "gpu",
        ),
        (
            "name: w2, address: 192.168.1.22, roles: worker, podNet: 10.9.0.0/24",
            "error pod-net nodes[2].podNet",
            "outside",
        ),
        (
            "name: w2, address: 192.168.1.22, roles: worker, serviceCidr: 10.9.0.0/24",
            "error misplaced-option nodes[2].serviceCidr",
            "top level",
        ),
        (
            "name: w2, address: 192.168.1.22, roles: worker, kubernetesVersion: 1.33",
            "error version-skew nodes[2].kubernetesVersion",
            "three releases behind",
        ),
        (
            "name: cp2, address: 192.168.1.11, roles: control-plane",
            "warning etcd-even-members nodes[2].roles",
            "survive 0 failures",
        ),
    ] {
        expect(&and_nodes("", &[node]), expected, words);
    }
    expect(
        "nodes: [{name: a, address: 10.0.0.1, roles: worker}]",
        "error missing-component nodes[0].roles",
        "control-plane",
    );
    expect("", "error missing-value nodes", "no nodes");
    let without_network = "nodes:\n- {name: a, address: 10.0.0.1, roles: control-plane, flannel: {enable: false}}\n- {name: b, address: 10.0.0.2, roles: worker}";
    expect(
        without_network,
        "warning no-route-to-pods nodes[0]",
        "webhooks",
    );
}

#[test]
fn clusters_that_work_are_not_refused() {
    for options in [
        "kubelet: {clusterDns: [169.254.25.10]}",
        "kubelet: {clusterDns: [10.96.0.53]}",
        "serviceCidr: 10.0.0.0/9",
        "serviceCidr: 10.96.0.0/28",
        "kubelet: {labels: {node-role.kubernetes.io/storage: ''}}",
        "apiserver: {securePort: 443}",
        "podNetwork: external\nproxy: {enable: false}",
        "etcd: {servers: etcd.example.net, caFile: /etc/etcd/ca.pem}",
        "checks: {ignore: [insecure]}\napiserver: {authorizationMode: AlwaysAllow}",
    ] {
        expect_clean(&with(options));
    }
    expect_clean("nodes: [{name: a, address: 'fd00::1', roles: [master, node]}]");
}

#[test]
fn an_error_cannot_be_silenced() {
    expect(
        &with("checks: {ignore: [cidr-overlap]}\nclusterCidr: 10.0.0.0/8"),
        "error cidr-overlap clusterCidr",
        "overlaps",
    );
}

#[test]
fn all_problems_come_at_once_and_without_echoes() {
    let text = and_nodes(
        "serviceCidr: nonsense\ndns: {clusterIp: 10.3.0.10}\nproxy: {mode: 3}",
        &["name: é, address: x, roles: worker"],
    );
    let found: Vec<_> = analyse(&text)
        .diagnostics
        .iter()
        .map(|d| (summary(d), d.line.unwrap(), d.column.unwrap()))
        .collect();
    let expected = [
        ("error invalid-cidr serviceCidr", 1, 14),
        ("error invalid-value proxy.mode", 3, 15),
        ("error invalid-name nodes[2].name", 7, 10),
        ("error invalid-address nodes[2].address", 7, 22),
    ];
    assert_eq!(
        found,
        expected.map(|(summary, line, column)| (summary.to_owned(), line, column))
    );
}

#[test]
fn a_default_has_no_line() {
    let problem = expect(
        &(with("") + &workers(255)),
        "error pod-range-capacity clusterCidr",
        "256 nodes",
    );
    assert_eq!((problem.line, problem.column), (None, None));
}

#[test]
fn an_offered_fix_mends_the_problem() {
    for options in [
        "clusterCidr: 172.16.5.0/16",
        "clusterCIDR: 172.16.0.0/16",
        "proxy: {mode: iptable}",
        "name: my_cluster",
        "name: “demo”",
        "kubelet: {clusterDns: 10.1.0.1}",
        "apiserverAddress: http://k8s.example.net",
        "apiserver: {admissionControl: [NodeRestriction]}",
        "apiserver: {enableAdmissionPlugins: [AlwaysPullImages]}",
    ] {
        let text = with(options);
        let fix = analyse(&text)
            .diagnostics
            .remove(0)
            .fix
            .unwrap_or_else(|| panic!("no fix for {options}"));
        expect_clean(&edit::apply(&text, &[fix.edit]).unwrap());
    }
}

#[test]
fn limits() {
    let bomb = (1..12).fold(
        "x-0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned(),
        |text, n| {
            format!(
                "{text}x-{n}: &a{n} [{}]\n",
                vec![format!("*a{}", n - 1); 8].join(", ")
            )
        },
    );
    let deep_alias = format!(
        "x-a: &a {}{}\nx-b: {}*a{}",
        "[".repeat(40),
        "]".repeat(40),
        "[".repeat(40),
        "]".repeat(40)
    );
    let bulky = format!(
        "clusterCidr: 10.0.0.0/10\nkubelet: {{extraConfig: {{providerID: {}}}}}",
        "x".repeat(1 << 20)
    );
    expect(&with(&bomb), "error too-large", "aliases");
    expect(&with(&deep_alias), "error too-large", "64");
    expect(&"[".repeat(100_000), "error too-large", "64");
    expect(&"#".repeat((8 << 20) + 1), "error too-large", "8 MiB");
    expect(
        &(with("") + &workers(9_999)),
        "error too-large nodes",
        "10,000",
    );
    expect(
        &(with("") + &workers(100).replace("worker", "master")),
        "error too-large nodes",
        "limit is 100",
    );
    expect(
        &(with(&bulky) + &workers(2_100)),
        "error too-large nodes",
        "2 GiB",
    );
}
