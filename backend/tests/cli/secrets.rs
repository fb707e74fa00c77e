use crate::support::*;
use std::fs;

#[test]
fn list_can_fail_a_job_when_an_expiry_is_near() {
    let desk = Desk::rendered();
    desk.run("secrets list out --fail-within 30")
        .ends(0, "nodes/w1/kubelet.crt");
    desk.run("secrets list out --fail-within 400")
        .ends(1, "secrets renew");
    let certificates = desk.run("secrets list out --json").json()["certificates"].take();
    let admin = certificates
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["path"] == "admin.kubeconfig")
        .unwrap();
    assert!(
        [364, 365].contains(&admin["days"].as_i64().unwrap()),
        "{admin}"
    );
}

#[test]
fn renew_gives_every_leaf_a_new_key_under_the_same_cas() {
    let desk = Desk::rendered();
    let before = desk.tree("out/secrets");
    desk.run("secrets renew out").succeeds();
    for (path, bytes) in desk.tree("out/secrets") {
        let name = path.rsplit('/').next().unwrap();
        let is_root =
            shared::artifact::ROOT_FILES.contains(&name) || name == shared::artifact::SIGNING_CA;
        assert_eq!(bytes == before[&path], is_root, "{path}");
    }
    assert!(desk.read("out/cluster.lock").contains("generation: 2\n"));
}

#[test]
fn no_command_works_around_a_missing_or_damaged_key() {
    let desk = Desk::rendered();
    fs::remove_file(desk.path("out/secrets/ca/encryption.yaml")).unwrap();
    let before = desk.tree("out");
    for command in [
        "render demo.yaml -o out",
        "secrets renew out",
        "secrets list out",
        "secrets kubeconfig out --name ann",
    ] {
        desk.run(command).ends(1, "secrets/ca/encryption.yaml");
    }
    assert!(desk.tree("out") == before);

    let desk = Desk::rendered();
    desk.write(
        "out/secrets/nodes/w1/kubelet.key",
        "-----BEGIN PRIVATE KEY-----\nAAAA",
    );
    desk.run("render demo.yaml -o out")
        .ends(1, "secrets/nodes/w1/kubelet.key is damaged");
}

#[test]
fn recover_rebuilds_the_keys_from_a_control_plane() {
    let desk = Desk::rendered();
    let roots = desk.tree("out/secrets/ca");
    fs::rename(desk.path("out/secrets"), desk.path("hosts")).unwrap();
    desk.run("render demo.yaml -o stranger").succeeds();

    desk.run("secrets recover out --from hosts/nodes/w1")
        .ends(1, "ca.key");
    desk.run("secrets recover out --from stranger/secrets/nodes/cp1")
        .ends(1, "another cluster");
    desk.run("secrets recover out --from hosts/nodes/cp1")
        .succeeds();
    assert!(desk.tree("out/secrets/ca") == roots);
    assert!(
        desk.tree("out/secrets")
            .keys()
            .eq(desk.tree("hosts").keys())
    );
}

#[test]
fn a_renewal_is_planned_though_no_description_changes() {
    let desk = Desk::rendered();
    for (path, bytes) in desk.tree("out") {
        desk.write(&format!("old/{path}"), bytes);
    }
    desk.run("plan old out").ends(0, "No host changes");
    desk.run("secrets renew out").ends(0, "w1 will restart: ");
    let plan = desk.run("plan old out --json").json();
    let mut restarts = plan["nodes"][1]["restarts"].as_array().unwrap().clone();
    restarts.sort_by_key(ToString::to_string);
    assert_eq!(
        restarts,
        ["flannel.service", "kube-proxy.service", "kubelet.service"]
    );
    assert!(!plan.to_string().contains("BEGIN"));

    desk.run("render demo.yaml -o stranger").succeeds();
    desk.run("plan out stranger").ends(1, "another cluster");
    desk.run("plan out stranger/cluster.yaml")
        .ends(0, "No host changes");
}

#[test]
fn a_changed_file_of_the_users_is_planned() {
    let desk = Desk::new();
    desk.write(
        "demo.yaml",
        format!("{CLUSTER}apiserver: {{tokenAuthFile: secrets/user/tokens.csv}}"),
    );
    desk.write("out/secrets/user/tokens.csv", "first,ann,1");
    desk.run("render demo.yaml -o out").succeeds();
    desk.write("out/secrets/user/tokens.csv", "second,ann,1");
    let plan = desk.run("plan out demo.yaml --json").json();
    assert_eq!(
        plan["nodes"][0]["restarts"],
        serde_json::json!(["kube-apiserver.service"])
    );
    assert!(!plan.to_string().contains("second"));
}

#[test]
fn recover_leaves_another_clusters_keys_alone() {
    let desk = Desk::rendered();
    desk.run("render demo.yaml -o stranger").succeeds();
    let before = desk.tree("");
    desk.run("secrets recover out --from out/secrets/nodes/cp1 --secrets stranger/secrets")
        .ends(1, "Move it away");
    assert!(desk.tree("") == before);
}

#[test]
fn list_says_what_is_missing_and_what_renewing_cannot_mend() {
    let desk = Desk::new();
    desk.pipe(
        &format!("{CLUSTER}pki: {{caDays: 400, leafDays: 400}}"),
        "render - -o out",
    )
    .succeeds();
    desk.run("secrets list out --fail-within 500")
        .ends(1, "secrets rotate");
    fs::remove_file(desk.path("out/secrets/admin.kubeconfig")).unwrap();
    desk.run("secrets list out")
        .ends(1, "secrets/admin.kubeconfig");
}

#[test]
fn no_command_renders_a_description_that_has_errors() {
    let desk = Desk::rendered();
    let lock = desk.read("out/cluster.lock");
    desk.write(
        "out/cluster.lock",
        lock.replace("  nodes:\n", "  proxy: {verbosity: much}\n  nodes:\n"),
    );
    let before = desk.tree("out");
    for command in ["renew out", "recover out --from out/secrets/nodes/cp1"] {
        desk.run(&format!("secrets {command}"))
            .ends(1, "proxy.verbosity");
    }
    assert!(desk.tree("out") == before);
}

#[test]
fn a_bundle_with_a_secret_in_its_description_opens_and_can_be_rid_of_it() {
    let desk = Desk::new();
    let with = |manifest: &str| format!("{CLUSTER}addons: {{manifests: {{db: {manifest}}}}}\n");
    let config_map =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}, data: {password: hunter2}}";
    desk.pipe(&with(config_map), "render - -o out").succeeds();
    for name in ["out/cluster.yaml", "out/cluster.lock"] {
        desk.write(name, desk.read(name).replace("ConfigMap", "Secret"));
    }
    for command in ["check out", "secrets renew out"] {
        let ran = desk.run(command).ends(1, "secrets/user/db.yaml");
        assert!(!ran.stderr.contains("hunter2"));
    }
    desk.run("secrets list out").succeeds();

    desk.write("out/secrets/user/db.yaml", "hunter2");
    desk.pipe(&with("secrets/user/db.yaml"), "render - -o out")
        .ends(0, "existing CAs");
    let mut holders = desk.tree("out");
    holders.retain(|_, bytes| String::from_utf8_lossy(bytes).contains("hunter2"));
    assert_eq!(
        Vec::from_iter(holders.keys()),
        ["secrets/nodes/cp1/user/db.yaml", "secrets/user/db.yaml"]
    );
}

#[test]
fn a_rotation_keeps_the_old_keys_for_snapshots_from_before() {
    let desk = Desk::rendered();
    let old = desk.read("out/secrets/ca/encryption.yaml");
    let rotate = "secrets rotate out --by-hand";
    desk.run("secrets old-keys out")
        .ends(1, "no encryption key");
    desk.run(&format!("{rotate} --only encryption"))
        .ends(0, "Round 1");
    desk.run(&format!("{rotate} --only ca"))
        .ends(1, "is under way");
    desk.run(&format!("{rotate} --done 1"))
        .ends(0, "--settle secrets");
    desk.run(&format!("{rotate} --done 2"))
        .ends(0, "Keep them as long as the snapshots");
    desk.run(&format!("{rotate} --done 3"))
        .ends(0, "The rotation is over");
    assert_eq!(desk.read("out/secrets/replaced/ca/encryption.yaml"), old);

    let on_host = || desk.read("out/secrets/nodes/cp1/encryption.yaml");
    assert!(!on_host().contains("key1"));
    desk.run("secrets old-keys out").succeeds();
    assert!(on_host().find("key-").unwrap() < on_host().find("key1").unwrap());
}

#[test]
fn a_backup_opens_with_its_key_however_that_was_saved() {
    use age::secrecy::ExposeSecret;
    let (desk, key) = (Desk::rendered(), age::pq::Identity::generate());
    let mut archive = tar::Builder::new(Vec::new());
    for (file, name) in [
        ("cluster.lock", "cluster.lock"),
        ("cluster.yaml", "snapshot.db"),
    ] {
        archive
            .append_path_with_name(desk.path("out").join(file), name)
            .unwrap();
    }
    desk.write(
        "backup.age",
        age::encrypt(&key.to_public(), &archive.into_inner().unwrap()).unwrap(),
    );

    let text = format!(
        "\u{feff}# a comment\r\n{}\r\n",
        key.to_string().expose_secret()
    );
    let wide = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [text.into_bytes(), wide] {
        desk.write("key.txt", bytes);
        desk.run("restore backup.age -o new --identity key.txt")
            .ends(1, "This backup of");
    }
}
