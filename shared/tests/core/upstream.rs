//! Settings that the programs beside Kubernetes refuse, ignore or misread.

use crate::support::*;
use serde_json::json;

#[test]
fn flannel_takes_a_foreign_public_address_only_where_that_works() {
    let text = |options: &str| with(&format!("flannel: {{{options}}}"));
    let refused = "error conflicting-options flannel.publicIp";
    expect(&text("publicIp: 203.0.113.7"), refused, "wireguard");
    expect(
        &text("publicIp: 203.0.113.7, backend: host-gw, version: 0.26.0"),
        refused,
        "exits",
    );
    expect(
        &text("extraOpts: --public-ip=203.0.113.7"),
        "error conflicting-options flannel.extraOpts",
        "0.27.4",
    );
    expect_clean(&text("publicIp: 203.0.113.7, backend: wireguard"));
    expect_clean(&text("publicIp: 203.0.113.7, version: 0.27.3"));
    expect_clean(&with("").replace("name: w1,", "name: w1, flannel: {publicIp: 192.168.1.21},"));
}

#[test]
fn flannels_network_follows_the_description_alone() {
    let text = |config: &str| with(&format!("flannel: {{extraNetworkConfig: {{{config}}}}}"));
    for (config, expected, words) in [
        ("Network: 10.1.0.0/16", "error managed-flag", "Network"),
        ("network: 10.1.0.0/16", "error managed-flag", "network"),
        ("EnableIPv6: true", "error managed-flag", "EnableIPv6"),
        ("SubnetLen: 26", "warning ineffective-option", "SubnetLen"),
    ] {
        expect(
            &text(config),
            &format!("{expected} flannel.extraNetworkConfig.{words}"),
            words,
        );
    }
    expect(
        &text("Backend: {Port: 4789}"),
        "warning managed-flag flannel.extraNetworkConfig.Backend.Port",
        "flannel.port",
    );
    expect_clean(&text(
        "Network: 10.244.0.0/16, EnableIPv6: false, Backend: {DirectRouting: true}",
    ));
    let config = file(
        &with("proxy: {mode: nftables}"),
        "w1",
        "/etc/kubernetes/flannel.json",
    );
    assert!(!config.contains("NFTables"), "{config}");
}

#[test]
fn a_static_pod_refers_to_nothing_in_the_api() {
    let text = |spec: &str, container: &str| {
        let spec = format!("{{containers: [{{name: a, image: a, {container}}}], {spec}}}");
        with(&format!(
            "kubelet: {{manifests: {{a: {{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {spec}}}}}}}"
        ))
    };
    for (spec, container, field) in [
        (
            "volumes: [{name: a, secret: {secretName: a}}]",
            "",
            "secret",
        ),
        (
            "volumes: [{name: a, configMap: {name: a}}]",
            "",
            "configMap",
        ),
        (
            "volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]",
            "",
            "persistentVolumeClaim",
        ),
        (
            "volumes: [{name: a, iscsi: {secretRef: {name: a}}}]",
            "",
            "secretRef",
        ),
        (
            "volumes: [{name: a, projected: {sources: [{serviceAccountToken: {}}]}}]",
            "",
            "serviceAccountToken",
        ),
        ("serviceAccountName: a", "", "serviceAccountName"),
        ("imagePullSecrets: [{name: a}]", "", "imagePullSecrets"),
        (
            "",
            "env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: a}}}]",
            "secretKeyRef",
        ),
        (
            "initContainers: [{name: b, envFrom: [{configMapRef: {name: a}}]}]",
            "",
            "configMapRef",
        ),
    ] {
        expect(
            &text(spec, container),
            "error invalid-manifest kubelet.manifests.a",
            &format!("`{field}`"),
        );
    }
    let before_1_34 = |spec| format!("kubernetesVersion: 1.33\n{}", text(spec, ""));
    expect(
        &before_1_34("serviceAccountName: a"),
        "warning invalid-manifest kubelet.manifests.a",
        "API",
    );
    expect(
        &before_1_34("volumes: [{name: a, secret: {}}]"),
        "error invalid-manifest kubelet.manifests.a",
        "API",
    );
    expect_clean(&text(
        "imagePullSecrets: [], volumes: [{name: a, hostPath: {path: /a}}, {name: b, projected: {sources: [{downwardAPI: {}}]}}]",
        "env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]",
    ));
}

#[test]
fn every_download_has_a_checksum_and_a_given_one_is_never_idle() {
    for options in ["dns: {mode: host}", "podNetwork: external"] {
        let list = &files(&with(options))["nodes/cp1/install.tsv"];
        let downloads: Vec<Vec<&str>> = list
            .lines()
            .filter(|row| row.starts_with("binary"))
            .map(|row| row.split('\t').collect())
            .collect();
        assert!(downloads.len() > 10);
        for row in downloads {
            assert!(row[4].starts_with("https://"), "{row:?}");
            let name = row[1].rsplit('/').next().unwrap();
            let given = with(&format!(
                "{options}\ndownloads: {{checksums: {{{name}-arm64: '{}'}}}}",
                "1".repeat(64)
            ));
            expect_clean(&given);
            let list = &files(&given)["nodes/cp1/install.tsv"];
            for same in list
                .lines()
                .filter(|other| other.contains(&format!("\t{}\t", row[3])))
            {
                assert!(
                    same.contains(&format!("\tarm64={} {}\t", "1".repeat(64), row[4])),
                    "{same}"
                );
            }
        }
    }
    let given = |one: &str, other: &str| {
        with(&format!(
            "downloads: {{checksums: {{{one}: '{}', {other}: '{}'}}}}",
            "1".repeat(64),
            "2".repeat(64)
        ))
    };
    expect(
        &given("etcd-amd64", "etcdctl-amd64"),
        "error conflicting-options downloads.checksums.etcdctl-amd64",
        "one archive",
    );
    expect(
        &given("etcd-amd64", "kubelte-amd64"),
        "warning ineffective-option downloads.checksums.kubelte-amd64",
        "`kubelet-amd64`",
    );
}

#[test]
fn a_private_registry_keeps_the_default_mirrors_and_its_login_stays_out_of_the_files() {
    let text = with(
        "containerd:
  extraConfig: {imports: [conf.d/*.toml]}
  registryMirrors: {_default: ['https://cache.example.net']}
  registries:
    docker.io: {loginFile: secrets/user/hub}
    cache.example.net: {caFile: /etc/cache.crt}
    'own.example.net:5000': {certFile: /etc/a.crt, keyFile: /etc/a.key}",
    );
    let hosts = file(
        &text,
        "w1",
        "/etc/containerd/certs.d/own.example.net_5000_/hosts.toml",
    );
    assert_eq!(
        toml::from_str::<serde_json::Value>(&hosts).unwrap(),
        json!({
            "client": [["/etc/a.crt", "/etc/a.key"]],
            "host": {"https://cache.example.net": {"capabilities": ["pull", "resolve"], "ca": "/etc/cache.crt"}},
        })
    );
    assert!(unit(&text, "w1", "containerd").contains("registry-1.docker.io"));
    assert!(
        file(&text, "w1", "/etc/containerd/config.toml")
            .contains("\"/etc/containerd/conf.d/*.toml\"")
    );
    let twice = text.replace("cache.example.net: {", "registry-1.docker.io: {");
    expect(
        &twice,
        r#"error duplicate-key containerd.registries["docker.io"]"#,
        "listed too",
    );
}

#[test]
fn containerd_settings_that_would_stop_it_are_refused() {
    let registry = |files: &str| with(&format!("containerd: {{registries: {{own: {{{files}}}}}}}"));
    expect(
        &registry("certFile: /a.crt"),
        "error missing-value containerd.registries.own",
        "keyFile",
    );
    expect(
        &registry("password: x"),
        "error unknown-option containerd.registries.own.password",
        "loginFile",
    );
    expect(
        &with("httpProxy: {loginFile: /a}"),
        "error missing-value httpProxy.loginFile",
        "no proxy",
    );

    for (version, plugin, settings, expected, words) in [
        (
            "1.7.34",
            "grpc.v1.cri",
            "registry: {configs: {own: {tls: {ca_file: /a}}}}",
            "error managed-flag",
            "containerd.registries.own",
        ),
        (
            "2.3.7",
            "cri.v1.images",
            "registry: {configs: {own: {tls: {ca_file: /a}}}}",
            "error managed-flag",
            "containerd.registries.own",
        ),
        (
            "2.3.7",
            "cri.v1.images",
            "registry: {configs: {own: {auth: {password: a}}}}",
            "error secret-data",
            "containerd.registries.own",
        ),
        (
            "2.3.7",
            "cri.v1.images",
            "image_pull_progress_timeout: 300",
            "error invalid-value",
            "duration",
        ),
        (
            "2.3.7",
            "cri.v1.runtime",
            "containerd: {default_runtime_name: nvidia}",
            "error invalid-value",
            "no runtime `nvidia`",
        ),
        (
            "2.3.7",
            "cri.v1.runtime",
            "cni: {bin_dir: /a, bin_dirs: [/b]}",
            "error invalid-value",
            "not both",
        ),
        (
            "1.7.34",
            "grpc.v1.cri",
            "systemd_cgroup: true",
            "error invalid-value",
            "kubelet.cgroupDriver",
        ),
    ] {
        let config = format!("{{plugins: {{io.containerd.{plugin}: {{{settings}}}}}}}");
        let text = with(&format!(
            "kubernetesVersion: 1.35\ncontainerd: {{version: {version}, extraConfig: {config}}}"
        ));
        let problems = shared::analyse(&text).diagnostics;
        let [problem] = &problems[..] else {
            panic!("{settings}: {problems:?}")
        };
        assert!(summary(problem).starts_with(expected), "{problem:?}");
        assert!(
            format!("{} {}", problem.message, problem.help).contains(words),
            "{problem:?}"
        );
    }
}
