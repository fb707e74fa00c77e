use crate::support::*;
use serde_json::json;
use shared::{
    cluster::{Cluster, Settings},
    components::{charts, metrics, network_policy},
    description,
};

fn chart(entry: &str) -> String {
    with(&format!("addons: {{charts: {{a: {{{entry}}}}}}}"))
}

fn balancer(addresses: &str, more: &str) -> String {
    with(&format!(
        "addons: {{loadBalancer: {{enable: true, addresses: [{addresses}]}}}}\n{more}"
    ))
}

fn defaults(cluster: &Cluster) -> [bool; 2] {
    [&network_policy::ENABLE, &metrics::ENABLE].map(|switch| cluster.get(switch))
}

#[test]
fn only_a_new_cluster_gets_policies_and_metrics_unasked() {
    assert_eq!(defaults(&cluster(&with(""))), [true, true]);
    assert_eq!(
        defaults(&cluster(&with("podNetwork: external"))),
        [false, true]
    );
    let old = cluster(&with("schema: 1"));
    assert_eq!(defaults(&old), [false, false]);
    assert!(!description::pinned(&old).contains("addons"));
    assert!(!files(&with("schema: 1"))["nodes/cp1/install.tsv"].contains("helm"));
    assert_eq!(
        defaults(after(&old, &with("")).accepted().unwrap()),
        [false, false]
    );
    assert_eq!(
        defaults(after(&old, &with("schema: 2")).accepted().unwrap()),
        [true, true]
    );
}

#[test]
fn an_add_on_keeps_its_version_and_helm_outlasts_the_last_chart() {
    let old = cluster(&with("addons: {metrics: {version: 3.13.0}}"));
    let kept = after(&old, &with(""));
    assert_eq!(
        kept.accepted().unwrap().get(&metrics::VERSION).to_string(),
        "3.13.0"
    );
    let without = after(&old, &with("addons: {metrics: {enable: false}}"));
    assert_eq!(without.diagnostics, []);
    assert!(charts::uses_helm(&cluster(&description::pinned(
        without.accepted().unwrap()
    ))));
}

#[test]
fn a_chart_that_could_not_be_pulled_is_refused() {
    for (entry, problem, words) in [
        ("", "missing-value addons.charts.a", "`chart`"),
        (
            "chart: b, version: 1.0.0",
            "missing-value addons.charts.a",
            "`repository`",
        ),
        (
            "chart: 'oci://r.example.net/b'",
            "missing-value addons.charts.a",
            "`version`",
        ),
        (
            "chart: 'oci://r.example.net/b:1.0.0'",
            "invalid-value addons.charts.a.chart",
            "as `version`",
        ),
        (
            "chart: 'oci://me:pw@r.example.net/b'",
            "invalid-value addons.charts.a.chart",
            "this does not name",
        ),
        (
            "chart: jetstack/b",
            "invalid-value addons.charts.a.chart",
            "name alone",
        ),
        (
            "chart: 'https://r.example.net'",
            "invalid-value addons.charts.a.chart",
            "as `repository`",
        ),
        (
            "chart: b-1.0.0.tgz",
            "invalid-value addons.charts.a.chart",
            "charts/FILE.tgz",
        ),
        (
            "chart: charts/../b.tgz",
            "invalid-value addons.charts.a.chart",
            "charts/FILE.tgz",
        ),
        (
            "chart: 'oci://r.example.net/b', version: ^1.0",
            "invalid-value addons.charts.a.version",
            "three numbers",
        ),
        (
            "chart: charts/b.tgz, version: 1.0.0",
            "conflicting-options addons.charts.a.version",
            "one version",
        ),
        (
            "chart: charts/b.tgz, namespace: a.b",
            "invalid-name addons.charts.a",
            "without dots",
        ),
    ] {
        expect(&chart(entry), &format!("error {problem}"), words);
    }
    expect(
        &chart("chart: charts/b.tgz, values: {db: {adminPassword: x}}"),
        "warning secret-data addons.charts.a.values.db.adminPassword",
        "valuesFile",
    );
    let twins = "addons: {charts: {a: {chart: 'oci://one.example.net/b', version: 1.0.0}, b: {chart: 'oci://two.example.net/b', version: 1.0.0}}}";
    expect(
        &with(twins),
        "error conflicting-options addons.charts.b",
        "b-1.0.0.tgz",
    );
}

#[test]
fn an_add_ons_values_are_changed_under_its_name() {
    let text = with(
        "addons: {charts: {metrics-server: {values: {replicas: 2, affinity: null, word: 'on'}}}}",
    );
    let values = yaml(&file(
        &text,
        "cp1",
        "/etc/kubernetes/charts/metrics-server.values.yaml",
    ));
    assert_eq!(
        [&values["replicas"], &values["word"]],
        [&json!(2), &json!("on")]
    );
    assert!(values["tolerations"].is_array() && values.get("affinity").is_some());
    expect(
        &with("addons: {charts: {metrics-server: {version: 1.0.0}}}"),
        "error conflicting-options addons.charts.metrics-server.version",
        "of its own",
    );
}

#[test]
fn a_chart_is_pulled_as_an_image_would_be_and_only_control_planes_get_its_secrets() {
    let text = with(
        "addons: {charts: {a: {chart: 'oci://r.example.net/team/b', version: v1.0.0, valuesFile: secrets/user/hidden}}}
containerd:
  registryMirrors: {_default: ['http://near:5000', 'https://far/v2/cache']}
  registries: {r.example.net: {caFile: /ca.crt}}",
    );
    let table = file(&text, "cp1", "/etc/kubernetes/charts/charts.tsv");
    let pulls = Vec::from_iter(
        table
            .lines()
            .filter_map(|row| row.strip_prefix("pull\ta\t")),
    );
    assert_eq!(
        pulls,
        [
            "oci://near:5000/team/b\tv1.0.0\tnear:5000\t-\t--plain-http",
            "oci://far/cache/team/b\tv1.0.0\tfar\t-",
            "oci://r.example.net/team/b\tv1.0.0\tr.example.net\t-\t--ca-file=/ca.crt",
        ]
    );
    let lists = files(&text);
    assert!(
        lists["nodes/cp1/install.tsv"].contains("hidden")
            && !lists["nodes/w1/install.tsv"].contains("hidden")
    );
}

#[test]
fn the_load_balancers_addresses_must_be_free() {
    for clean in [
        "192.168.1.200-192.168.1.220",
        "192.168.1.200 – 220",
        "192.168.1.224/28, 192.168.1.99",
    ] {
        expect_clean(&balancer(clean, ""));
    }
    for (addresses, more, problem, words) in [
        ("192.168.1.20-30", "", "error duplicate-address", "`w1`'s"),
        (
            "192.168.1.200-220",
            "keepalived: {virtualAddress: 192.168.1.210}",
            "error duplicate-address",
            "the API",
        ),
        ("10.244.3.0/24", "", "error cidr-overlap", "pod range"),
        ("10.0.0.0/9", "", "error cidr-overlap", "service range"),
        ("'fd00::10-fd00::20'", "", "error address-family", "IPv6"),
        (
            "192.168.1.220-200",
            "",
            "error invalid-cidr",
            "lower address first",
        ),
        ("127.0.0.5", "", "error unusable-address", "loopback"),
        (
            "192.168.7.200-220",
            "",
            "warning doubtful-address",
            "any node's network",
        ),
    ] {
        expect(
            &balancer(addresses, more),
            &format!("{problem} addons.loadBalancer.addresses[0]"),
            words,
        );
    }
    expect(
        &balancer("192.168.1.200-220, 192.168.1.210", ""),
        "error cidr-overlap addons.loadBalancer.addresses[1]",
        "overlaps",
    );
    expect(
        &balancer("", ""),
        "error missing-value addons.loadBalancer.enable",
        "no addresses",
    );
    expect(
        &balancer(
            "192.168.1.200",
            "kubernetesVersion: 1.34\nproxy: {mode: ipvs}",
        ),
        "error conflicting-options proxy.mode",
        "strictARP",
    );
}

#[test]
fn ports_follow_from_the_switches() {
    let rules = |text: &str| files(text).remove("nodes/w1/firewall.nft").unwrap();
    let gateway = rules(&with("addons: {gateway: {enable: true}}"));
    assert!(gateway.contains("tcp dport 443 accept") && !gateway.contains("7946"));
    let both = rules(&with(
        "addons: {gateway: {enable: true}, loadBalancer: {enable: true, addresses: 192.168.1.200}}",
    ));
    assert!(both.contains("udp dport 7946 accept") && !both.contains("dport 443"));
    expect(
        &with("addons: {gateway: {enable: true}}\nkubelet: {port: 443}"),
        "error port-clash addons.gateway.enable",
        "gateway",
    );
    expect(
        &with("addons: {storage: {directory: /tmp/volumes}}"),
        "error invalid-value addons.storage.directory",
        "lost",
    );
}
