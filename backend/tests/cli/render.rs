use crate::support::*;
use std::{fs, os::unix::fs::PermissionsExt, thread, time::Duration};

const W2: &str = "- {name: w2, address: 192.168.1.22, roles: [worker]}\n";

#[test]
fn errors_write_nothing() {
    let desk = Desk::new();
    desk.pipe("nodes: []", "render - -o out")
        .ends(1, "missing-value");
    desk.pipe("nodes: []", "render - -o out.zip")
        .ends(1, "missing-value");
    assert_eq!(desk.tree("").into_keys().collect::<Vec<_>>(), ["demo.yaml"]);
    assert!(!desk.path("out").exists());
}

#[test]
fn keys_are_for_their_owner_alone() {
    let desk = Desk::rendered();
    desk.run("render demo.yaml -o out.zip").succeeds();
    let mode = |name: &str| fs::metadata(desk.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [
            mode("out/secrets"),
            mode("out/secrets/ca/ca.key"),
            mode("out.zip")
        ],
        [0o700, 0o600, 0o600]
    );
    for (path, bytes) in desk.tree("out") {
        assert!(
            path.starts_with("secrets/")
                || !String::from_utf8(bytes)
                    .unwrap()
                    .contains("PRIVATE KEY-----"),
            "{path}"
        );
    }
}

#[test]
fn rendering_again_changes_nothing() {
    let desk = Desk::rendered();
    desk.run("render demo.yaml -o out.zip").succeeds();
    let first = desk.tree("");
    for again in [
        "demo.yaml -o out",
        "out/cluster.yaml -o out",
        "demo.yaml -o out --no-secrets",
        "demo.yaml -o out.zip",
    ] {
        desk.run(&format!("render {again}")).succeeds();
        assert!(desk.tree("") == first, "{again}");
    }
}

#[test]
fn what_is_not_a_bundle_is_left_alone() {
    let desk = Desk::new();
    for name in [
        "home/README.md",
        "other/cluster.yaml",
        "other/install.sh",
        "app/secrets/password",
        "photos.zip",
    ] {
        desk.write(name, "mine");
    }
    let before = desk.tree("");
    for place in ["home", "other", "app", "photos.zip", "demo.yaml"] {
        desk.run(&format!("render demo.yaml -o {place}"))
            .ends(1, "left alone");
    }
    desk.run("render demo.yaml -o home")
        .ends(1, "it holds `README.md`");
    assert!(desk.tree("") == before);
}

#[test]
fn what_editors_leave_beside_a_description_is_kept_and_stops_nothing() {
    let desk = Desk::new();
    let leavings = [
        "out/.cluster.yaml.swp",
        "out/cluster.yaml~",
        "out/.DS_Store",
    ];
    for name in leavings {
        desk.write(name, "mine");
    }
    desk.write("out/cluster.schema.json", "{}");
    desk.write("out/cluster.yaml", CLUSTER);
    desk.run("render out/cluster.yaml -o out").succeeds();
    for name in leavings {
        assert_eq!(desk.read(name), "mine");
    }
}

#[test]
fn a_removed_node_goes_and_the_users_files_stay() {
    let desk = Desk::new();
    desk.pipe(&format!("{CLUSTER}{W2}"), "render - -o out")
        .succeeds();
    let own = [
        "out/.git/HEAD",
        "out/notes.txt",
        "out/ansible/group_vars/all.yaml",
        "out/manifests/mine.yaml",
        "out/secrets/user/keystore",
    ];
    own.iter().for_each(|name| desk.write(name, b"\xff mine"));
    desk.run("render demo.yaml -o out").succeeds();
    assert!(!desk.path("out/nodes/w2").exists() && !desk.path("out/secrets/nodes/w2").exists());
    own.iter()
        .for_each(|name| assert_eq!(fs::read(desk.path(name)).unwrap(), b"\xff mine", "{name}"));
}

#[test]
fn a_bundles_own_description_keeps_its_comments() {
    let desk = Desk::rendered();
    desk.write("out/cluster.yaml", format!("# ours\n{CLUSTER}{W2}"));
    desk.run("plan out out/cluster.yaml")
        .ends(0, "+ w2 is added");
    desk.run("render out/cluster.yaml -o out").succeeds();
    let description = desk.read("out/cluster.yaml");
    assert!(
        description.contains("# ours\n") && description.contains("serviceCidr: 10.96.0.0/16"),
        "{description}"
    );
}

#[test]
fn a_fresh_clone_gets_no_second_ca_unasked() {
    let desk = Desk::rendered();
    let (lock, ca) = (
        desk.read("out/cluster.lock"),
        desk.read("out/secrets/ca/ca.crt"),
    );
    desk.run("render demo.yaml -o out --new-secrets")
        .ends(1, "Move it away");
    fs::rename(desk.path("out/secrets"), desk.path("vault")).unwrap();

    desk.run("render demo.yaml -o out").ends(1, "--new-secrets");
    desk.run("render demo.yaml -o out --no-secrets").succeeds();
    desk.run("render demo.yaml -o out --secrets vault")
        .ends(0, "existing CAs");
    assert_eq!(desk.read("out/cluster.lock"), lock);
    assert!(!desk.path("out/secrets").exists());

    desk.run("render demo.yaml -o out --new-secrets")
        .ends(0, "new keys");
    assert_ne!(desk.read("out/secrets/ca/ca.crt"), ca);
    desk.run("render demo.yaml -o out --secrets vault")
        .ends(1, "another cluster");
}

#[test]
fn a_bundle_without_keys_gets_them_by_its_readmes_command() {
    let desk = Desk::new();
    desk.run("render demo.yaml -o out --no-secrets").succeeds();
    assert!(!desk.path("out/secrets").exists() && !desk.path("out/cluster.lock").exists());
    assert!(
        desk.read("out/README.md")
            .contains("`kubeloom render cluster.yaml -o .`")
    );
    assert!(
        desk.command("render cluster.yaml -o .")
            .current_dir(desk.path("out"))
            .output()
            .unwrap()
            .status
            .success()
    );
    desk.run("secrets list out").ends(0, "admin.kubeconfig");
}

#[test]
fn a_change_that_would_break_the_cluster_needs_force() {
    let desk = Desk::rendered();
    let (before, moved) = (
        desk.tree("out"),
        format!("{CLUSTER}serviceCidr: 10.1.0.0/16"),
    );
    desk.pipe(&moved, "render - -o out").ends(1, "--force");
    assert!(desk.tree("out") == before);
    desk.pipe(&moved, "render - -o out --force")
        .ends(0, "existing CAs");
}

#[test]
fn the_users_secrets_reach_only_the_hosts_that_name_them() {
    let desk = Desk::new();
    desk.write(
        "demo.yaml",
        format!("{CLUSTER}apiserver: {{tokenAuthFile: secrets/user/tokens.csv}}"),
    );
    desk.run("render demo.yaml -o out")
        .ends(0, "secrets/user/tokens.csv is missing");
    desk.write("out/secrets/user/tokens.csv", "s3cret,ann,1\n");
    desk.run("render demo.yaml -o out").succeeds();
    let holders: Vec<String> = desk
        .tree("out")
        .into_iter()
        .filter(|(_, bytes)| bytes.starts_with(b"s3cret"))
        .map(|(path, _)| path)
        .collect();
    assert_eq!(
        holders,
        [
            "secrets/nodes/cp1/user/tokens.csv",
            "secrets/user/tokens.csv"
        ]
    );
}

#[test]
fn a_killed_render_damages_nothing() {
    let desk = Desk::rendered();
    let before = desk.tree("out");
    let workers: String = (1..250)
        .map(|n| format!("- {{name: n{n}, address: 192.168.2.{n}, roles: [worker]}}\n"))
        .collect();
    desk.write("large.yaml", format!("{CLUSTER}{workers}"));
    let is_staging = |path: &str| path.starts_with(".kubeloom-staging-");
    let has_written_keys = || {
        let mut entries = fs::read_dir(desk.path("out"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        entries.any(|entry| entry.join("new/secrets/nodes/n1").exists())
    };
    let mut child = desk.command("render large.yaml -o out").spawn().unwrap();
    while !has_written_keys() {
        assert!(
            child.try_wait().unwrap().is_none(),
            "the render ended before it could be killed"
        );
        thread::sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let mut after = desk.tree("out");
    after.retain(|path, _| !is_staging(path));
    assert!(after == before);
    desk.run("render demo.yaml -o out").succeeds();
    assert!(desk.tree("out") == before);
}

#[test]
fn keys_are_never_dropped_from_a_zip_or_put_where_git_takes_them() {
    let desk = Desk::rendered();
    desk.run("render demo.yaml -o out.zip").succeeds();
    let before = desk.tree("");
    desk.run("render demo.yaml -o out.zip --secrets vault --new-secrets")
        .ends(1, "keys of its own");
    desk.run("render demo.yaml -o new --secrets new/keys")
        .ends(1, "out of git");
    desk.run("render demo.yaml -o out --secrets out/secrets")
        .ends(0, "existing CAs");
    assert!(desk.tree("") == before);
    desk.run("render demo.yaml -o out.zip --no-secrets")
        .ends(0, "still holds the keys");
}

#[test]
fn what_the_user_did_to_a_bundle_outlasts_a_render() {
    let desk = Desk::rendered();
    let edited = format!("{CLUSTER}{W2}");
    desk.write("out/cluster.yaml", &edited);
    desk.write("out/.gitignore", "*.swp");
    fs::rename(desk.path("out/secrets/ca/ca.key"), desk.path("ca.key")).unwrap();
    std::os::unix::fs::symlink(desk.path("ca.key"), desk.path("out/secrets/ca/ca.key")).unwrap();
    desk.run("render demo.yaml -o out")
        .ends(0, "cluster.unrendered.yaml");
    assert_eq!(desk.read("out/cluster.unrendered.yaml"), edited);
    assert_eq!(desk.read("out/.gitignore"), "*.swp\n/secrets/\n");
    assert!(desk.path("out/secrets/ca/ca.key").is_symlink());
    assert!(
        !desk
            .run("render demo.yaml -o out")
            .stderr
            .contains("warning")
    );
}

#[test]
fn a_description_becomes_a_bundle_where_it_lies() {
    let desk = Desk::new();
    desk.write("out/cluster.yaml", format!("# ours\n{CLUSTER}{W2}"));
    desk.run("render out/cluster.yaml -o out --no-secrets")
        .succeeds();
    assert!(desk.read("out/cluster.yaml").contains("# ours"));

    desk.write("out/cluster.yaml", CLUSTER);
    desk.run("plan out out").ends(1, "no cluster.lock");
    desk.run("secrets list out").ends(1, "no keys yet");
    desk.run("render out -o out --no-secrets").succeeds();
    assert!(!desk.path("out/nodes/w2").exists());
}
