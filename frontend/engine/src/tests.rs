use super::*;
use serde_json::{Value, json};
use snapshot::{Change, NodeChange, View};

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
        ..Job::default()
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
    assert_eq!(snapshot.form.unwrap().names.len(), 3);
    assert_eq!(snapshot.problems.listed, []);
    assert_eq!(
        sensitive::settings(&pinned(presets::first(), None).unwrap()),
        []
    );
}

#[test]
fn pinning_keeps_the_comments_and_the_meaning() {
    let normal =
        |text: &str| shared::description::pinned(shared::analyse(text).accepted().unwrap());
    for (title, text) in presets::all() {
        let pinned = pinned(text, None).unwrap();
        assert!(pinned.contains("schema: 2"), "{title}");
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
    let reset = |text: &str, path: &str| changed(text, Change::Fill(path.into(), Value::Null));
    assert_eq!(reset("a:\n  b: {c: 1}\nd: 2\n", "a.b.c"), "d: 2\n");
    assert_eq!(reset("a:\n  # why\n  b: 1\n", "a.b"), "a:\n  # why\n");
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
        .run(Job {
            edit: 1,
            ..job(PAIR, vec![change], Tab::Files)
        })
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

/// The text after each value was typed into one control.
fn typed(text: &str, path: &str, values: &[Value]) -> String {
    let mut engine = Engine::default();
    values.iter().fold(text.to_owned(), |text, value| {
        let change = Change::Type(path.into(), value.clone());
        engine
            .run(job(&text, vec![change], Tab::Files))
            .text
            .unwrap_or(text)
    })
}

#[test]
fn a_value_that_is_cleared_and_typed_again_keeps_its_place_and_its_comments() {
    let text = "clusterCidr: # 1\n  # 2\n  - 10.1.0.0/16 # 3\n  - fd00::/56 # 4\nname: a\n";
    let keys = [
        Value::Null,
        json!("1"),
        json!("10.2.0.0/16"),
        json!(["10.2.0.0/16", "fd00::/56"]),
    ];
    assert_eq!(
        typed(text, "clusterCidr", &keys),
        text.replace("10.1.", "10.2.")
    );
    assert_eq!(
        typed(
            "kubelet:\n  maxPods: 5\nname: a\n",
            "kubelet.maxPods",
            &[Value::Null]
        ),
        "name: a\n"
    );
}

#[test]
#[rustfmt::skip]
fn an_edit_keeps_the_style_of_what_it_does_not_touch() {
    for (path, before, value, after) in [
        ("featureGates", "featureGates:\n- A # 1\n- B=no # 2\n", json!({"A": false, "B": false}), "featureGates:\n- A=false # 1\n- B=no # 2\n"),
        ("kubelet.labels", "kubelet:\n  labels:\n    a: 1 # 1\n    b: x\n", json!({"a": "1", "b": "z"}), "kubelet:\n  labels:\n    a: 1 # 1\n    b: z\n"),
        ("kubelet.taints", "kubelet:\n  taints:\n  - key: a # 1\n    effect: NoSchedule\n  - {key: b, effect: NoExecute} # 2\n", json!(["a:NoSchedule", "c:NoExecute"]),
            "kubelet:\n  taints:\n  - key: a # 1\n    effect: NoSchedule\n  - {key: c, effect: NoExecute} # 2\n"),
        ("kubelet.taints", "kubelet:\n  taints:\n    a: NoSchedule # 1\n    b: {effect: NoExecute} # 2\n", json!(["a=v:NoSchedule", "b:NoExecute"]),
            "kubelet:\n  taints:\n    a: v:NoSchedule # 1\n    b: {effect: NoExecute} # 2\n"),
    ] {
        assert_eq!(typed(before, path, &[value]), after);
    }
}

#[test]
fn several_nodes_change_at_once_and_keep_their_spelling() {
    let text = "nodes:\n- name: a # 1\n  roles:\n  - node # 2\n- {name: b} # 3\n# 4\n- {name: c, roles: [master]} # 5\n";
    let each = |change| changed(text, Change::Nodes(vec![0, 2], change));
    assert_eq!(
        each(NodeChange::Role("control-plane".into(), true)),
        text.replace("# 2\n", "# 2\n  - control-plane\n")
    );
    assert_eq!(each(NodeChange::Remove), "nodes:\n- {name: b} # 3\n# 4\n");
    assert!(
        each(NodeChange::Group("gpu".into(), true))
            .ends_with("groups: [gpu]} # 5\ngroups:\n  gpu: {}\n")
    );
}

#[test]
fn a_new_node_takes_neither_the_virtual_address_nor_the_networks_edge() {
    let text = format!("keepalived: {{virtualAddress: 192.168.1.22}}\n{PAIR}");
    assert!(changed(&text, Change::AddNode).contains("name: w2, address: 192.168.1.23"));
    assert!(changed(&PAIR.replace(".21", ".254"), Change::AddNode).contains("192.168.2.1,"));
}

#[test]
fn a_repeated_key_in_the_form_is_an_error() {
    let rows = vec![
        vec!["zone".to_owned(), "a".to_owned()],
        vec!["zone".to_owned(), "b".to_owned()],
    ];
    let text = typed(PAIR, "kubelet.labels", &[widget::Widget::Map.value(&rows)]);
    let problems = Engine::default()
        .run(job(&text, Vec::new(), Tab::Files))
        .problems;
    assert_eq!(problems.listed[0].message, "`zone` is repeated.");
}

#[test]
fn the_marks_last_for_a_whole_edit_and_show_what_was_removed() {
    let mut engine = Engine::default();
    let text = |name: &str, port: u16| format!("scheduler: {{port: {port}}}\n{PAIR}# {name}\n");
    engine.run(job(&text("", 7000), Vec::new(), Tab::Files));
    let mut typed = |text: &str| {
        engine
            .run(Job {
                edit: 1,
                ..job(text, Vec::new(), Tab::Files)
            })
            .preview
            .unwrap()
            .file
    };
    typed(&text("", 7001));
    let file = typed(&text("later", 7001));
    assert_eq!(
        file.removed_lines,
        [(file.changed_lines[0], "  --secure-port=7000".to_owned())]
    );
}

#[test]
fn an_api_that_is_reached_at_one_host_survives_no_failure() {
    let more = "  - {name: cp2, address: 192.168.1.11, roles: [control-plane]}\n  - {name: cp3, address: 192.168.1.12, roles: [control-plane]}\n";
    let finding = |options: &str| {
        let snapshot = Engine::default().run(job(
            &format!("{PAIR}{more}{options}"),
            Vec::new(),
            Tab::Topology,
        ));
        snapshot.topology.unwrap().verdicts.remove(0).finding
    };
    assert_eq!(finding(""), "Survives 1 failure");
    assert!(finding("apiserverAddress: cp2.example.net").starts_with("Fails with cp2"));
    assert!(finding("haproxy: {enable: false}").starts_with("Fails with cp1"));
}

#[test]
fn saving_hands_no_running_subnet_to_another_node() {
    let running = pinned(&format!("podNetwork: routes\n{PAIR}"), None).unwrap();
    let next = format!(
        "podNetwork: routes\n{}",
        PAIR.replace("w1, address: 192.168.1.21", "w2, address: 192.168.1.22")
    );
    assert!(running.contains("10.244.1.0/24"));
    assert!(
        !pinned(&next, Some(&running))
            .unwrap()
            .contains("10.244.1.0/24")
    );
}
