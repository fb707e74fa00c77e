//! A value reaches its program as it was meant, or a problem says why it cannot.

use crate::support::*;
use shared::{analyse, components::table, description};

const OIDC: &str = "apiserver: {oidc: {issuerUrl: 'https://id.example.net', clientId: k8s}}";

fn three_control_planes(third: &str) -> String {
    let second = "name: cp2, address: 192.168.1.11, roles: [control-plane]";
    and_nodes(
        "",
        &[
            second,
            &format!("name: cp3, address: 192.168.1.12, roles: [control-plane], {third}"),
        ],
    )
}

#[test]
fn an_option_that_nothing_there_reads_gets_a_warning() {
    let worker =
        |options: &str| format!("name: w2, address: 192.168.1.22, roles: [worker], {options}");
    for (text, path) in [
        (
            and_nodes("", &[&worker("apiserver: {oidc: {clientId: k8s}}")]),
            "nodes[2].apiserver.oidc.clientId",
        ),
        (
            and_nodes(
                "groups: {g: {scheduler: {verbosity: 2}}}",
                &[&worker("groups: [g]")],
            ),
            "groups.g.scheduler.verbosity",
        ),
        (with("haproxy: {port: 7000}"), "haproxy.port"),
        (
            with("podNetwork: routes\nflannel: {backend: host-gw}"),
            "flannel.backend",
        ),
    ] {
        expect(&text, &format!("warning ineffective-option {path}"), "it");
    }
}

#[test]
fn an_option_that_is_called_ineffective_changes_no_file_of_that_host() {
    use shared::kind::Kind;
    let mut idle = 0;
    for spec in table::all() {
        let value = match spec.kind {
            Kind::CREDENTIAL | Kind::FOLDER => "/srv/other",
            Kind::PORT => "7001",
            Kind::NAME | Kind::LINE => "other",
            Kind::API_ENDPOINT => "'https://other:1'",
            Kind::Flags => "--v=1",
            _ => continue,
        };
        let setting = spec
            .key
            .rsplit('.')
            .fold(value.to_owned(), |inner, key| format!("{{{key}: {inner}}}"));
        let setting = &setting[1..setting.len() - 1];
        for roles in [
            "worker",
            "etcd",
            "control-plane, kubelet: {enable: false}, addons: {enable: false}",
        ] {
            let node = format!("name: x, address: 192.168.1.30, roles: {roles}");
            let etcd = "name: e, address: 192.168.1.31, roles: etcd";
            let text = |node: &str| and_nodes("dns: {mode: host}", &[node, etcd]);
            let analysis = analyse(&text(&format!("{node}, <<: {{{setting}}}")));
            if analysis
                .diagnostics
                .iter()
                .any(|problem| problem.message.contains("does nothing here"))
            {
                let of_x = |cluster: &shared::cluster::Cluster| {
                    shared::render::host_files(cluster.host("x").unwrap())
                };
                assert!(
                    of_x(&analysis.cluster.unwrap()) == of_x(&cluster(&text(&node))),
                    "{} on {roles}",
                    spec.key
                );
                idle += 1;
            }
        }
    }
    assert!(idle > 100, "{idle}");
}

#[test]
fn api_servers_must_agree_on_who_gets_in() {
    let text = three_control_planes("apiserver: {tokenAuthFile: /srv/tokens}");
    expect(
        &text,
        "warning conflicting-options nodes[3].apiserver.tokenAuthFile",
        "`cp2` and `cp3`",
    );
    assert_eq!(analyse(&three_control_planes(OIDC)).diagnostics.len(), 2);
    expect_clean(&format!(
        "{OIDC}\n{}",
        three_control_planes("apiserver: {verbosity: 4}")
    ));
}

#[test]
fn an_address_that_the_network_would_not_carry_gets_a_warning() {
    let virtual_address =
        |address: &str| with(&format!("keepalived: {{virtualAddress: {address}}}"));
    expect(
        &virtual_address("192.168.7.9"),
        "warning doubtful-address keepalived.virtualAddress",
        "192.168.1.0/24",
    );
    expect_clean(&virtual_address("192.168.1.200"));
    let text = and_nodes("", &["name: w2, address: 192.168.1.255, roles: [worker]"]);
    expect(&text, "warning doubtful-address nodes[2].address", "/24");
}

#[test]
fn a_range_over_the_hosts_is_blamed_once() {
    expect(
        &with("clusterCidr: 192.168.0.0/16"),
        "error cidr-overlap clusterCidr",
        "`cp1` and 1 more",
    );
}

#[test]
fn values_that_are_compared_exactly_stay_as_written() {
    let text = with(
        "apiserver: {oidc: {issuerUrl: 'https://Login.Example.net/Realms/A/', clientId: k8s, usernamePrefix: 'oidc: '}}",
    );
    let text = description::pinned(&cluster(&text));
    let unit = unit(&text, "cp1", "kube-apiserver");
    assert!(
        unit.contains("--oidc-issuer-url=https://Login.Example.net/Realms/A/ "),
        "{unit}"
    );
    assert!(unit.contains("\"--oidc-username-prefix=oidc: \""), "{unit}");
}

#[test]
fn a_proxy_is_read_as_other_programs_read_it() {
    let text = with("httpProxy: {http: 'p.corp:3128', noProxy: 'a.corp b.corp, c.corp'}");
    let unit = unit(&text, "w1", "containerd");
    assert!(
        unit.contains("HTTPS_PROXY=http://p.corp:3128\n")
            && unit.contains(",a.corp,b.corp,c.corp\n"),
        "{unit}"
    );
}

#[test]
fn a_flag_that_is_meant_for_a_shell_gets_a_warning() {
    for value in ["$(hostname)", "`hostname`", "${HOSTNAME}", "aws://$ID"] {
        let text = with(&format!(
            "kubelet: {{extraOpts: {{provider-id: '{value}'}}, extraConfig: {{}}}}\nchecks: {{ignore: [deprecated-flag]}}"
        ));
        expect(
            &text,
            "warning not-expanded kubelet.extraOpts.provider-id",
            "letter for letter",
        );
    }
}

#[test]
fn snapshots_go_wherever_scp_would_put_them() {
    let text = |place: &str| with(&format!("etcd: {{snapshots: {{copyTo: '{place}'}}}}"));
    for (place, argument) in [
        ("backup@nas:etcd", " backup@nas:etcd\n"),
        ("nas:~/etcd", " nas:etcd\n"),
        ("backup@[fd00::5]:/srv", " backup@[fd00::5]:/srv\n"),
        ("/mnt/NAS Backup", " \"/mnt/NAS Backup\"\n"),
    ] {
        assert!(
            unit(&text(place), "cp1", "etcd-snapshot").contains(argument),
            "{place}"
        );
    }
    for place in [
        "nas",
        "-oProxyCommand=x:/srv",
        "nas:2222:/srv",
        "s3://bucket",
    ] {
        expect(
            &text(place),
            "error invalid-value etcd.snapshots.copyTo",
            "/mnt/backup",
        );
    }
}

#[test]
fn a_character_that_nobody_sees_is_named() {
    for (text, cause) in [
        (with("name: de\u{200b}mo"), "zero-width"),
        (with("\u{200b}name: demo"), "zero-width"),
        (
            with("apiserver: {oidc: {issuerUrl: 'https://a', clientId: k8s\u{200b}}}"),
            "zero-width",
        ),
        (with("name:\u{a0}demo"), "non-breaking"),
        (with("kubelet:\n\u{a0}\u{a0}maxPods: 50"), "non-breaking"),
        (with("kubelet: {maxPods:\u{a0}50}"), "non-breaking"),
        (
            with("scheduler:\n  extraOpts: --v=2\u{a0}--profiling=true"),
            "non-breaking",
        ),
        (NODES.replace("- {", "-\u{a0}{"), "non-breaking"),
        (
            format!("Here it is:\n```yaml\n{NODES}```\n"),
            "Markdown fence",
        ),
        (format!("{NODES}```\n"), "Markdown fence"),
    ] {
        let problems = analyse(&text).diagnostics;
        assert!(
            problems
                .first()
                .is_some_and(|first| first.message.contains(cause)),
            "{text}\n{problems:#?}"
        );
    }
}

#[test]
fn pinning_keeps_a_list_of_one_with_its_comments() {
    let list = "serviceCidr:\n  # above\n  - FD00:60::/112 # beside\n";
    let text = format!("{list}nodes:\n- {{name: a, address: 'fd00::1', roles: [control-plane]}}\n");
    let pinned = description::with_pins(&text, &cluster(&text)).unwrap();
    assert!(
        pinned.starts_with(&list.replace("FD00:60::/112", "fd00:60::/112")),
        "{pinned}"
    );
}
