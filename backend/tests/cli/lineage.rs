//! A bundle is one cluster, wherever it is written, and only `--new-secrets` starts another.

use crate::{keeping::unzipped, support::*};
use std::fs;

const CA: &str = "secrets/ca/ca.crt";

#[test]
fn a_bundle_as_the_source_brings_its_keys_and_its_lock() {
    let desk = Desk::new();
    desk.write("out/secrets/user/tokens.csv", "s3cret,ann,1\n");
    desk.run("render demo.yaml -o out").succeeds();
    desk.run("render out -o b.zip").ends(0, "existing CAs");
    assert!(unzipped(&desk, "b.zip") == desk.tree("out"));
    for (source, output) in [
        ("b.zip", "one"),
        ("out", "two"),
        ("out/cluster.yaml", "three"),
    ] {
        desk.run(&format!("render {source} -o {output}")).succeeds();
        assert!(desk.tree(output) == desk.tree("out"), "{source}");
    }

    desk.run("render b.zip -o another --new-secrets")
        .ends(0, "new keys");
    assert_ne!(desk.tree("another")[CA], desk.tree("out")[CA]);
    let before = desk.tree("another");
    desk.run("render b.zip -o another")
        .ends(1, "another cluster");
    desk.run("render out/cluster.yaml -o another")
        .ends(0, "existing CAs");
    assert!(desk.tree("another") == before);
}

#[test]
fn a_clone_without_its_keys_gets_no_new_ones_elsewhere() {
    let desk = Desk::rendered();
    fs::rename(desk.path("out/secrets"), desk.path("vault")).unwrap();
    desk.run("render out -o other").ends(1, "--new-secrets");
    assert!(!desk.path("other").exists());
    desk.run("render out -o other --secrets vault")
        .ends(0, "existing CAs");
    assert_eq!(
        desk.read("other/cluster.lock"),
        desk.read("out/cluster.lock")
    );
}

#[test]
fn of_two_bundles_of_one_cluster_the_later_keys_count() {
    let desk = Desk::rendered();
    desk.run("render out -o old.zip").succeeds();
    desk.run("render out -o new.zip").succeeds();
    desk.run("secrets renew new.zip").succeeds();
    for source in ["new.zip", "old.zip"] {
        desk.run(&format!("render {source} -o out")).succeeds();
        assert!(desk.tree("out") == unzipped(&desk, "new.zip"), "{source}");
    }
}

#[test]
fn what_changed_in_the_sources_secrets_reaches_a_bundle_that_went_its_own_way() {
    let desk = Desk::rendered();
    desk.write("out/secrets/user/token", "first");
    desk.run("render out -o copy").succeeds();
    desk.pipe(
        &format!("{CLUSTER}proxy: {{verbosity: 2}}"),
        "render - -o copy",
    )
    .succeeds();
    desk.write("out/secrets/user/token", "second");
    desk.run("secrets renew out").succeeds();
    desk.run("render out -o copy").succeeds();
    assert!(desk.tree("copy/secrets/nodes") == desk.tree("out/secrets/nodes"));
    assert_eq!(desk.read("copy/secrets/user/token"), "second");
    assert!(desk.read("copy/cluster.lock").contains("generation: 3\n"));
}

#[test]
fn first_renders_at_the_same_moment_make_one_cluster() {
    let desk = Desk::new();
    for output in ["a", "b", "c.zip", "d --secrets vault"] {
        let start = |_| {
            desk.command(&format!("render demo.yaml -o {output}"))
                .spawn()
                .unwrap()
        };
        let renders: Vec<_> = (0..4).map(start).collect();
        let said = renders
            .into_iter()
            .map(|render| render.wait_with_output().unwrap());
        let said: Vec<String> = said
            .map(|it| String::from_utf8(it.stderr).unwrap())
            .collect();
        let count = |words: &str| said.iter().filter(|text| text.contains(words)).count();
        assert_eq!(
            [count("new keys"), count("existing CAs")],
            [1, 3],
            "{said:#?}"
        );
    }
}

#[test]
fn a_folder_for_keys_may_hold_other_files() {
    let desk = Desk::new();
    desk.write("vault/README.md", "Ask Ann.");
    desk.write("vault/old/some.crt", "not a certificate");
    desk.run("render demo.yaml -o out --secrets vault")
        .ends(0, "new keys");
    desk.run("secrets list out --secrets vault").succeeds();
    assert_eq!(desk.read("vault/README.md"), "Ask Ann.");
}

#[test]
fn a_plan_says_where_the_keys_are_or_that_they_are_not_at_hand() {
    let desk = Desk::new();
    desk.run("render demo.yaml -o out --secrets vault")
        .succeeds();
    desk.write("next.yaml", format!("{CLUSTER}proxy: {{verbosity: 2}}"));
    let vault = desk.path("vault").canonicalize().unwrap();
    desk.run("plan out next.yaml --secrets vault")
        .ends(0, &format!("sh pack.sh w1 --secrets {} |", vault.display()));
    desk.run("plan out next.yaml")
        .ends(0, "keys are not at hand");
}
