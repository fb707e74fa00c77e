use super::*;
use serde_json::json;
use snapshot::{Change, View};

const PAIR: &str = "nodes:
  - {name: cp1, address: 192.168.1.10, roles: [control-plane]}
  - {name: w1, address: 192.168.1.21, roles: [worker]}
";

fn job(text: &str, changes: Vec<Change>, tab: Tab) -> Job {
    let view = View {
        tab,
        ..View::default()
    };
    Job {
        text: text.to_owned(),
        changes,
        view,
        today: "2026-12-01".to_owned(),
    }
}

fn changed(text: &str, change: Change) -> String {
    Engine::default()
        .run(job(text, vec![change], Tab::Files))
        .text
        .unwrap_or_else(|| text.to_owned())
}

#[test]
fn the_page_opens_on_three_nodes_without_problems_or_sensitive_settings() {
    let snapshot = Engine::default().run(job(presets::first(), Vec::new(), Tab::Files));
    assert_eq!(snapshot.form.unwrap().table.nodes, 3);
    assert_eq!(snapshot.problems.listed, []);
    assert_eq!(sensitive::settings(&pinned(presets::first())), []);
}

#[test]
fn pinning_keeps_the_comments_and_the_meaning() {
    let normal =
        |text: &str| shared::description::pinned(shared::analyse(text).accepted().unwrap());
    for (title, text) in presets::all() {
        let pinned = pinned(text);
        assert!(pinned.contains("schema: 1"), "{title}");
        assert_eq!(
            pinned.matches('#').count(),
            text.matches('#').count(),
            "{title}"
        );
        assert_eq!(normal(&pinned), normal(text), "{title}");
    }
}

#[test]
fn a_reset_removes_the_sections_that_it_empties_but_no_comment_or_group() {
    let reset = |text: &str, path: &str| changed(text, Change::Reset(path.into()));
    assert_eq!(reset("a:\n  b: {c: 1}\nd: 2\n", "a.b.c"), "d: 2\n");
    assert_eq!(
        reset("a:\n  # why\n  b: 1\n", "a.b"),
        "a:\n  # why\n  b: null\n"
    );
    assert_eq!(
        reset("groups: {g: {a: {b: 1}}}\n", "groups.g.a.b"),
        "groups: {g: {}}\n"
    );
    assert_eq!(reset("a: {b: 1}\n", "a.c"), "a: {b: 1}\n");
}

#[test]
fn a_copy_keeps_the_overrides_but_not_the_subnet() {
    let text = "nodes:\n- {name: a1, address: 10.0.0.1, podNet: 10.244.0.0/24, kubernetesVersion: 1.30}\n- {name: a2, address: 10.0.0.2}\n";
    let copy = "\n- {name: a3, address: 10.0.0.3, kubernetesVersion: \"1.30\"}\n- {name: a2";
    assert!(changed(text, Change::DuplicateNode(0)).contains(copy));
}

#[test]
fn the_preview_follows_an_edit_to_the_host_that_it_changes() {
    let mut engine = Engine::default();
    engine.run(job(PAIR, Vec::new(), Tab::Files));
    let change = Change::Set("nodes[1].kubelet.verbosity".into(), json!(4));
    let file = engine
        .run(job(PAIR, vec![change], Tab::Files))
        .preview
        .unwrap()
        .file;
    assert_eq!(
        file.path,
        "nodes/w1/rootfs/etc/systemd/system/kubelet.service"
    );
    let lines: Vec<&str> = file.contents.lines().collect();
    assert!(matches!(file.changed_lines[..], [line] if lines[line].contains("--v=4")));
    assert!(
        file.sources
            .contains(&("--v".into(), "nodes[1].kubelet.verbosity".into()))
    );
}

#[test]
fn a_range_between_two_hosts_is_no_overlap() {
    let text = format!("{PAIR}serviceCidr: 192.168.1.12/30\n");
    let maps = Engine::default()
        .run(job(&text, Vec::new(), Tab::Addresses))
        .addresses
        .unwrap();
    assert!(maps[0].ranges.iter().all(|range| range.clashes.is_empty()));
}

#[test]
fn every_half_typed_description_can_be_shown() {
    let dual = format!("clusterCidr: ['::/0', 0.0.0.0/0]\nserviceCidr: 10.0.0.1/32\n{PAIR}");
    for text in [presets::first(), &dual] {
        let mut engine = Engine::default();
        for (end, _) in text.char_indices() {
            for tab in [Tab::Files, Tab::Topology, Tab::Addresses] {
                let snapshot = engine.run(job(&text[..end], Vec::new(), tab));
                assert!(snapshot.form.is_some() || snapshot.problems.errors > 0);
            }
        }
    }
}

#[test]
fn descriptions_are_told_from_other_files() {
    let is_ours = |text: &str| description_in("file", text.as_bytes()).is_some();
    assert!([PAIR, "serviceCidr: 10.0.0.0/24", "nodes:\n- {name: ["].map(is_ours) == [true; 3]);
    let others = [
        "etcd:\n  hosts: {a: }",
        "kind: Cluster\nnodes: []",
        "[nodes]\na",
        "a,10.0.0.1",
        "",
    ];
    assert_eq!(others.map(is_ours), [false; 5]);
}

#[test]
fn a_description_with_a_secret_gets_no_link() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: YQ==}}";
    let link = |text: &str| {
        Engine::default()
            .run(job(text, Vec::new(), Tab::Files))
            .fragment
    };
    assert!(link(PAIR).is_some());
    assert_eq!(
        link(&format!("{PAIR}addons: {{manifests: {{a: {secret}}}}}\n")),
        None
    );
}
