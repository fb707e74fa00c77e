use super::*;
use crate::{path::Segment, text::Node};
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

fn set(at: &str, value: Value) -> Edit {
    Edit::Set(path(at), value)
}

fn remove(at: &str) -> Edit {
    Edit::Remove(path(at))
}

#[track_caller]
fn check(before: &str, edit: Edit, after: &str) {
    let edits = [edit];
    assert_eq!(apply(before, &edits).unwrap(), after);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    if before.contains('\n') {
        assert_eq!(apply(&crlf(before), &edits).unwrap(), crlf(after));
    }
}

#[test]
#[rustfmt::skip]
fn a_value_changes_and_its_surroundings_stay() {
    check("# é\na:   1  # why\nodd: x\n", set("a", json!(2)), "# é\na:   2  # why\nodd: x\n");
    check("a: {b: 'x', c: 1.30}\n", set("a.b", json!("no")), "a: {b: \"no\", c: 1.30}\n");
    check("a:  # later\nb: 1\n", set("a", json!("x")), "a: x  # later\nb: 1\n");
    check("a: |\n  one\n\n# b\nb: 1\n", set("a", json!("x")), "a: x\n\n# b\nb: 1\n");
    check("a: x # c\nb: 1\n", set("a", json!("p\nq\n")), "a: | # c\n  p\n  q\nb: 1\n");
    check("a: x", set("a", json!("p\nq\n")), "a: |\n  p\n  q\n");
    check("a:\n- x # c\n- z\n", set("a[0]", json!("w")), "a:\n- w # c\n- z\n");
    check("a: 1.30\n", set("a", json!("1.30")), "a: 1.30\n");
}

#[test]
#[rustfmt::skip]
fn new_values_follow_the_style_around_them() {
    check("", set("a.b", json!(1)), "a:\n  b: 1\n");
    check("# only\n", set("a", json!(1)), "# only\na: 1\n");
    check("a:\n    b: 1 # c\n", set("a.c", json!(2)), "a:\n    b: 1 # c\n    c: 2\n");
    check("a: {} # c\n", set("a.b", json!(1)), "a: # c\n  b: 1\n");
    check("a: {b: 1}\n", set("a.c.d", json!(2)), "a: {b: 1, c: {d: 2}}\n");
    check("a: 1\n\n# hosts\nnodes: []\n", set("b", json!(2)), "a: 1\nb: 2\n\n# hosts\nnodes: []\n");
    check("l:\n  - {a: 1}\n", set("l[1]", json!({"a": 2})), "l:\n  - {a: 1}\n  - {a: 2}\n");
    check("l:\n- a: 1\n", set("l[1]", json!({"a": 2, "b": 3})), "l:\n- a: 1\n- a: 2\n  b: 3\n");
    check("l:\n- a # 1\n- c # 3\n", set("l", json!(["a", "b", "c"])), "l:\n- a # 1\n- b\n- c # 3\n");
    check("l: [b]\n", set("l", json!(["a", "b"])), "l: [a, b]\n");
}

#[test]
#[rustfmt::skip]
fn a_removal_takes_only_its_own_lines() {
    check("a: 1\n# b\nb:\n  c: 2 # c\n# d\nd: 3\n", remove("b"), "a: 1\n# b\n# d\nd: 3\n");
    check("l:\n- a: 1\n  b: 2\n", remove("l[0].a"), "l:\n- b: 2\n");
    check("l:\n- a # 1\n- b # 2\n- c # 3\n", remove("l[1]"), "l:\n- a # 1\n- c # 3\n");
    check("l:\n- a\nm: 1\n", remove("l[0]"), "l: []\nm: 1\n");
    check("a: {b: 1, c: 2}\n", remove("a.c"), "a: {b: 1}\n");
    check("a: 1\n", remove("b.c"), "a: 1\n");
}

#[test]
fn a_renamed_key_keeps_its_place_and_comment() {
    let rename = Edit::Rename(path("a"), "c".into());
    check("a: 1.30 # x\nb: 2\n", rename, "c: 1.30 # x\nb: 2\n");
}

#[test]
#[rustfmt::skip]
fn json_stays_json() {
    check("{\n  \"a\": \"x\"\n}\n", set("b", json!("z")), "{\n  \"a\": \"x\",\n  \"b\": \"z\"\n}\n");
    check(r#"{"a":"x","b":[1]}"#, set("a", json!("z")), r#"{"a": "z","b":[1]}"#);
    check("{}", set("a", json!("z")), r#"{"a":"z"}"#);
}

#[test]
#[rustfmt::skip]
fn a_change_through_an_alias_leaves_the_anchor_alone() {
    check("a: &x {v: 1.30}\nb: *x\n", set("b.w", json!(1)), "a: &x {v: 1.30}\nb:\n  v: \"1.30\"\n  w: 1\n");
    check("a: &x {v: 1}\nb: {<<: *x, w: 1}\n", set("b.v", json!(2)), "a: &x {v: 1}\nb: {<<: *x, w: 1, v: 2}\n");
    check("a: &x 1\nb: *x\n", set("a", json!(2)), "a: &x 2\nb: *x\n");
}

#[test]
fn what_would_lose_text_is_refused() {
    for (text, edit) in [
        ("a: half-typed\n", set("a.b", json!(1))),
        ("a: &x 1\nb: *x\n", remove("a")),
        ("a: [1\n", set("b", json!(1))),
        ("a: 1\nb: 2\n", Edit::Rename(path("a"), "b".into())),
    ] {
        assert!(apply(text, &[edit]).is_err(), "{text}");
    }
}

#[test]
fn many_values_are_set_at_once() {
    let pins = [("d.v", 1), ("d.w", 2), ("nodes[0].p", 3), ("nodes[1].p", 4)];
    let text = "a: 0\nnodes:\n- &n {k: 1}\n- <<: *n\n  j: 2\n";
    assert_eq!(
        apply(
            text,
            &pins.map(|(at, value)| Edit::Set(path(at), json!(value)))
        )
        .unwrap(),
        "a: 0\nd:\n  v: 1\n  w: 2\nnodes:\n- &n {k: 1, p: 3}\n- <<: *n\n  j: 2\n  p: 4\n"
    );
}

const LAYOUTS: [&str; 3] = [
    "# top
name: 'démo'   # aligned
empty:
text: >-
  folded
  text

deep:
    list:
    - one
    -
    - - x
      - z
    - k: 1
      m:
    flow: [a, {b: c, d: }, [e]]
    multi: [
      p,
      q,
    ]
nodes:
  - {name: a, roles: [worker]} # first
  -   name: b
      note: |
        kept
last:",
    "\u{feff}---\na:\n  b: \"x\" # c\nl:\n- 1\n...\n",
    "{\n\t\"a\": {\"b\":1},\n\t\"l\": [\n\t\t{\"c\": null},\n\t\t[]\n\t]\n}",
];

fn paths(node: &Node, at: &Path, out: &mut Vec<Path>) {
    let entries = node.entries().iter().map(|e| (at.key(&e.key), &e.value));
    let items = node
        .items()
        .iter()
        .enumerate()
        .map(|(i, n)| (at.index(i), n));
    for (path, child) in entries.chain(items) {
        paths(child, &path, out);
        out.push(path);
    }
    match &node.kind {
        text::Kind::Map(_) => out.push(at.key("new")),
        text::Kind::List(items) => out.push(at.index(items.len())),
        _ => {}
    }
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i32>().prop_map(Value::from),
        "[a-c #:,\\-\"'\\]é\n]{0,6}".prop_map(Value::from),
        Just(json!("two\nlines\n")),
    ];
    leaf.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("[a-c :]{1,2}", inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn read(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

proptest! {
    #[test]
    fn another_reader_finds_each_edit_and_no_other_change(
        layout in prop::sample::select(&LAYOUTS[..]),
        steps in prop::collection::vec((any::<Index>(), prop::option::of(values())), 1..4),
    ) {
        let mut text = layout.to_owned();
        for (choice, value) in steps {
            let mut candidates = Vec::new();
            paths(&text::parse(&text).unwrap(), &Path::root(), &mut candidates);
            let at = choice.get(&candidates);
            let mut expected = read(&text);
            let (last, parent) = at.segments().split_last().unwrap();
            match (target::find(&mut expected, parent).unwrap(), last, value.clone()) {
                (Value::Object(map), Segment::Key(key), Some(value)) => drop(map.insert(key.clone(), value)),
                (Value::Object(map), Segment::Key(key), None) => drop(map.remove(key)),
                (Value::Array(items), Segment::Index(index), value) => {
                    items.splice(*index..items.len().min(index + 1), value);
                }
                other => panic!("{other:?}"),
            }
            let edit = value.map_or(Edit::Remove(at.clone()), |value| Edit::Set(at.clone(), value));
            let edited = apply(&text, std::slice::from_ref(&edit));
            prop_assert!(edited.is_ok(), "{:?} in\n{}", edit, text);
            text = edited.unwrap();
            prop_assert_eq!(read(&text), expected, "{:?} gave\n{}", edit, text);
            prop_assert_eq!(text.starts_with("# top"), layout.starts_with("# top"));
        }
    }
}
