//! Secrets stay out of descriptions, and reach the hosts that need them as files.

use crate::support::*;

const SECRET: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}";

#[test]
fn secret_data_is_refused_with_the_way_to_move_it() {
    let list = format!("{{apiVersion: v1, kind: List, metadata: {{name: a}}, items: [{SECRET}]}}");
    for manifest in [SECRET, &format!("[{SECRET}]"), &list] {
        let text = with(&format!("addons: {{manifests: {{db: {manifest}}}}}"));
        let problem = expect(
            &text,
            "error secret-data addons.manifests.db",
            "`db: secrets/user/db.yaml`",
        );
        assert!(!format!("{problem:?}").contains("hunter2"));
    }
    let key = format!("\"-----BEGIN PRIVATE KEY-----\\n{}\"", "A".repeat(64));
    let config_map = |value: &str| {
        with(&format!(
            "addons: {{manifests: {{a: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{b: {value}}}}}}}}}"
        ))
    };
    expect(
        &config_map(&key),
        "error secret-data addons.manifests.a.data.b",
        "a private key",
    );
    expect_clean(&config_map(
        "It begins with -----BEGIN PRIVATE KEY----- and goes on",
    ));
    expect(
        &with("etcd: {extraOpts: --discovery-password=x}"),
        "error secret-data etcd.extraOpts",
        "a password",
    );
    // The control plane fills in a service account's token.
    expect_clean(&with(
        "addons: {manifests: {a: {apiVersion: v1, kind: Secret, metadata: {name: a}}}}",
    ));
}

#[test]
fn a_manifest_from_a_file_reaches_only_the_control_planes() {
    let files = files(&with("addons: {manifests: {db: secrets/user/db.yaml}}"));
    assert!(
        files["nodes/cp1/install.tsv"]
            .contains("/user/kubernetes/db.yaml\t0600\tkubernetes\tsecrets/nodes/cp1/user/db.yaml")
    );
    let worker = &files["nodes/w1/install.tsv"];
    assert!(!worker.contains("db.yaml") && !worker.contains("\tmanifests/"));
    expect(
        &with("kubelet: {manifests: {a: secrets/user/a.yaml}}"),
        "error invalid-manifest kubelet.manifests.a",
        "kind: Pod",
    );
}

#[test]
fn a_file_of_the_users_in_a_flag_or_a_field_is_shipped() {
    let text = with("apiserver: {extraOpts: '--tls-sni-cert-key=secrets/user/a.crt,secrets/user/a.key:api.example.net'}
kubelet: {extraConfig: {podLogsDir: /logs}, extraOpts: --lock-file=secrets/user/lock}
containerd: {extraConfig: {grpc: {tcp_tls_key: secrets/user/b.key}}}");
    let (own, root) = (
        "/etc/kubernetes/pki/user/kubernetes",
        "/etc/kubernetes/pki/user/root",
    );
    let apiserver = unit(&text, "cp1", "kube-apiserver");
    assert!(apiserver.contains(&format!(
        "--tls-sni-cert-key={own}/a.crt,{own}/a.key:api.example.net"
    )));
    assert!(apiserver.contains(&format!("ConditionPathExists={own}/a.key")));
    assert!(file(&text, "w1", "/etc/containerd/config.toml").contains(&format!("{root}/b.key")));
    assert!(files(&text)["nodes/w1/install.tsv"].contains("secrets/nodes/w1/user/b.key"));

    for path in ["./secrets/user/a", "secrets/user/folder/a"] {
        let text = with(&format!(
            "apiserver: {{extraOpts: --tracing-config-file={path}}}"
        ));
        expect(
            &text,
            "error invalid-value apiserver.extraOpts",
            "secrets/user/NAME",
        );
    }
    expect(
        &with("dns: {extraOpts: --pidfile=secrets/user/a}"),
        "error invalid-value dns.extraOpts",
        "cannot reach",
    );
}
