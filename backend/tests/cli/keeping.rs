//! Nothing that a person wrote is lost by a render.

use crate::support::*;
use lifecycle::bundle::archive;
use shared::render::File;
use std::{fs, io::Cursor, os::unix::fs::symlink};

const UNIT: &str = "nodes/w1/rootfs/etc/systemd/system/kubelet.service";

#[test]
fn an_edited_file_is_set_aside_and_a_users_file_stays() {
    let desk = Desk::rendered();
    let own = [
        "secrets/nodes/cp1/notes.txt",
        "nodes/cp1/notes.txt",
        "secrets/nodes/w1/user/own",
    ];
    own.iter()
        .for_each(|name| desk.write(&format!("out/{name}"), "mine"));
    for (edit, aside) in [("first", ""), ("second", ".2")] {
        desk.write(&format!("out/{UNIT}"), edit);
        desk.run("render demo.yaml -o out")
            .ends(0, "1 file had to make room");
        assert_eq!(desk.read(&format!("out/replaced/{UNIT}{aside}")), edit);
        assert!(desk.read(&format!("out/{UNIT}")).contains("ExecStart"));
    }

    let kubeconfig = desk.read("out/secrets/admin.kubeconfig") + "# my context\n";
    desk.write("out/secrets/admin.kubeconfig", &kubeconfig);
    desk.run("secrets renew out")
        .ends(0, "1 file had to make room");
    assert_eq!(
        desk.read("out/secrets/replaced/admin.kubeconfig"),
        kubeconfig
    );

    desk.write("out/nodes/w1/firewall.md", "of a host that leaves");
    desk.pipe(&CLUSTER.replace("w1", "w2"), "render - -o out")
        .succeeds();
    assert_eq!(
        desk.read("out/replaced/nodes/w1/firewall.md"),
        "of a host that leaves"
    );
    assert!(
        !desk.path("out/nodes/w1").exists()
            && !desk.path("out/secrets/nodes/w1/kubelet.key").exists()
    );
    own.iter()
        .for_each(|name| assert_eq!(desk.read(&format!("out/{name}")), "mine"));
}

#[test]
fn without_checksums_what_differs_is_set_aside() {
    let desk = Desk::rendered();
    for path in desk
        .tree("out")
        .keys()
        .filter(|path| path.ends_with("checksums.txt"))
    {
        fs::remove_file(desk.path(&format!("out/{path}"))).unwrap();
    }
    desk.write(&format!("out/{UNIT}"), "edited");
    desk.write("out/checksums.txt", "a list of the user's own");
    desk.pipe(
        &format!("{CLUSTER}proxy: {{verbosity: 2}}"),
        "render - -o out",
    )
    .succeeds();
    assert_eq!(
        Vec::from_iter(desk.tree("out/replaced").into_keys()),
        ["checksums.txt", UNIT]
    );
}

#[test]
fn every_description_that_says_more_than_the_new_one_is_kept() {
    for flags in ["", " --no-secrets"] {
        let desk = Desk::new();
        let render = |file: &str| desk.run(&format!("render {file} -o out{flags}")).succeeds();
        render("demo.yaml");
        let unrendered = format!("{CLUSTER}proxy: {{verbosity: 2}}\n");
        desk.write("out/cluster.yaml", &unrendered);
        render("demo.yaml");

        desk.write(
            "out/cluster.yaml",
            format!("{CLUSTER}# rendered, but nowhere else\n"),
        );
        render("out");
        render("demo.yaml");
        assert_eq!(desk.read("out/cluster.unrendered.yaml"), unrendered);
        assert!(
            desk.read("out/cluster.unrendered.2.yaml")
                .contains("# rendered, but")
        );

        desk.write("demo.yaml", &unrendered);
        assert!(!render("demo.yaml").stderr.contains("warning"));
    }
}

#[test]
fn the_bundle_has_the_users_own_text_with_the_pins() {
    let desk = Desk::new();
    let text = "# The rack.\nnodes:\n  # Under the desk.\n  - {roles: [master, node], name: a, address: 10.0.0.1, kubernetesVersion: 1.37}\nclusterCidr:\n  - 10.8.0.0/16  # pods\n";
    desk.write(
        "crlf.yaml",
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    desk.pipe(text, "render - -o out --no-secrets").succeeds();
    let pinned = desk.read("out/cluster.yaml");
    let with_patch = text.replace("1.37", shared::release::DEFAULT_KUBERNETES);
    assert!(
        pinned.contains(&with_patch) && pinned.contains("serviceCidr: 10.96.0.0/16"),
        "{pinned}"
    );
    for source in ["crlf.yaml", "out/cluster.yaml"] {
        desk.run(&format!("render {source} -o again --no-secrets"))
            .succeeds();
        assert!(desk.tree("again") == desk.tree("out"), "{source}");
    }
}

#[test]
fn a_zip_keeps_the_users_files_and_edits() {
    let desk = Desk::rendered();
    desk.write("out/notes.txt", "mine");
    desk.write("out/.gitignore", "*.pem");
    desk.write("out/secrets/user/unused", "my secret");
    desk.write(&format!("out/{UNIT}"), "edited");
    let mut zip = archive::Archive::new(Vec::new(), "renamed");
    for (path, bytes) in desk.tree("out") {
        zip.add(&File::new(path, String::from_utf8(bytes).unwrap()))
            .unwrap();
    }
    desk.write("out.zip", zip.finish().unwrap());

    for flags in ["", " --no-secrets"] {
        desk.run(&format!("render demo.yaml -o out.zip{flags}"))
            .succeeds();
        let files = unzipped(&desk, "out.zip");
        assert_eq!(files["notes.txt"], b"mine");
        assert_eq!(files[".gitignore"], b"*.pem\n/secrets/\n");
        assert_eq!(files["secrets/user/unused"], b"my secret");
        assert_eq!(files[&format!("replaced/{UNIT}")], b"edited");
        assert_eq!(
            files
                .keys()
                .filter(|path| path.contains("replaced/"))
                .count(),
            1
        );
        assert_eq!(
            files["secrets/ca/ca.key"],
            desk.tree("out")["secrets/ca/ca.key"]
        );
    }
}

pub fn unzipped(desk: &Desk, name: &str) -> std::collections::BTreeMap<String, Vec<u8>> {
    let zip = Cursor::new(fs::read(desk.path(name)).unwrap());
    archive::Reader::open(zip)
        .unwrap()
        .read_all(|_| true)
        .unwrap()
}

#[test]
fn links_stay_links() {
    let desk = Desk::new();
    fs::create_dir(desk.path("vault")).unwrap();
    symlink("vault/real.zip", desk.path("x.zip")).unwrap();
    desk.run("render demo.yaml -o x.zip").ends(0, "new keys");
    desk.run("secrets renew x.zip").succeeds();
    assert!(desk.path("x.zip").is_symlink());
    assert_eq!(Vec::from_iter(desk.tree("vault").into_keys()), ["real.zip"]);

    fs::create_dir(desk.path("out")).unwrap();
    symlink("../demo.yaml", desk.path("out/cluster.yaml")).unwrap();
    desk.run("render out -o out").succeeds();
    assert!(desk.path("out/cluster.yaml").is_symlink());
    assert!(desk.read("demo.yaml").contains("serviceCidr"));
}

#[test]
fn a_journal_that_came_with_a_clone_touches_nothing_outside_it() {
    let desk = Desk::rendered();
    symlink("..", desk.path("out/up")).unwrap();
    for path in ["../demo.yaml", "up/demo.yaml"] {
        let journal = format!(r#"{{"prefix": "", "discardable": {{}}, "removed": ["{path}"]}}"#);
        desk.write("out/.kubeloom-staging-x/ready.json", journal);
        desk.run("check out").ends(1, "outside the bundle");
        assert_eq!(desk.read("demo.yaml"), CLUSTER);
    }
}

#[test]
fn what_was_written_can_be_read_however_much_it_grew() {
    let desk = Desk::new();
    let lines = "  a\n".repeat(1_000_000);
    let manifest = "addons: {manifests: {big: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: *text}}}}";
    desk.write(
        "demo.yaml",
        format!("x-text: &text |\n{lines}{CLUSTER}{manifest}\n"),
    );
    desk.run("render demo.yaml -o out").succeeds();
    assert!(desk.read("out/cluster.lock").len() > shared::limits::DESCRIPTION_BYTES);
    desk.run("plan out out").ends(0, "No host changes");
}
