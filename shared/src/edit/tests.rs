use super::*;
use crate::{diagnostic, path::Segment, text::Node};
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
#[rustfmt::skip]
fn comments_stay_with_their_members() {
    let flow = "l: [ # 0\n  a, # 1\n  # above b\n  b # 2\n]\n";
    check(flow, remove("l[0]"), "l: [ # 0\n  # above b\n  b # 2\n]\n");
    check(flow, remove("l[1]"), "l: [ # 0\n  a # 1\n  # above b\n]\n");
    check(flow, set("l[2]", json!("c")), "l: [ # 0\n  a, # 1\n  # above b\n  b, # 2\n  c\n]\n");
    let block = "l: # 0\n  # above a\n  - a # 1\n  # above b\n  - b # 2\n  - c # 3\n  - d # 4\n";
    check(block, set("l", json!(["b", "d"])), "l: # 0\n  # above a\n  # above b\n  - b # 2\n  - d # 4\n");
    check(block, set("l", json!([])), "l: [] # 0\n  # above a\n  # above b\n");
    check(block, set("l", Value::Null), "l: # 0\n  # above a\n  # above b\n");
    check("l:\n# above b\n- b\n", set("l", json!(["a", "b"])), "l:\n- a\n# above b\n- b\n");
    check("l:\n- a: 1\n  # b: 2\n", set("l[1]", json!({"a": 2})), "l:\n- a: 1\n  # b: 2\n- a: 2\n");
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

/// Every value differs from every other, so that an item is known by what it says.
const COMMENTED: &str = "# top
name: demo # 1
# 2
ranges: # 3
  # 4
  - 10.1.0.0/16 # 5
  # 6
  - fd00::/56 # 7
one:
# 8
- only # 9
note: | # 10
  text
gates: { # 11
  A: 1, # 12
  # 13
  B: [x, z], C: 3, # 14
  D: [ # 15
    p, # 16
    q # 17
    # 18
  ]
} # 19
nodes:
  # 20
  - {name: a, roles: [r, s]} # 21

  # 22
  - name: b # 23
    # 24
    taints:
      - key: k # 25
        effect: e # 26
      # 27
      - t # 28
    # 29
  - # 30
    name: c
# end
";

/// Each value's path, and the lines on which it stands.
fn lines_of_values(text: &str) -> Vec<(Path, std::ops::RangeInclusive<usize>)> {
    let root = text::parse(text).unwrap();
    let line = |offset| diagnostic::position(text, offset).0;
    let mut all = Vec::new();
    paths(&root, &Path::root(), &mut all);
    let extent = |path: Path| {
        let (node, source) = (root.at(&path)?, Source::new(text));
        let (last, parent) = path.segments().split_last()?;
        let siblings = root.at(&parent.into())?;
        let start = match last {
            Segment::Key(key) => {
                siblings
                    .entries()
                    .iter()
                    .find(|entry| entry.key == *key)?
                    .key_span
                    .start
            }
            Segment::Index(_) if source.starts_with(siblings, &['[']) => node.span.start,
            Segment::Index(_) => source.dash(node)?,
        };
        Some((path, line(start)..=line(source.end(node).max(start))))
    };
    all.into_iter().filter_map(extent).collect()
}

/// Each comment, its line, and the values that start on that line.
fn comments(text: &str) -> Vec<(String, usize, Vec<Path>)> {
    let values = lines_of_values(text);
    let comment = |(line, words): (usize, &str)| {
        let here = values.iter().filter(|(_, lines)| *lines.start() == line);
        Some((
            words.split_once("# ")?.1.to_owned(),
            line,
            here.map(|(path, _)| path.clone()).collect(),
        ))
    };
    (1..).zip(text.lines()).filter_map(comment).collect()
}

/// Where the value at `path` is once `removed` has gone.
fn after_removal(path: &Path, removed: &Path) -> Path {
    let (mut segments, depth) = (path.segments().to_vec(), removed.segments().len() - 1);
    if path.starts_with(&removed.segments()[..depth].into())
        && let (Some(Segment::Index(index)), Segment::Index(gone)) =
            (segments.get_mut(depth), &removed.segments()[depth])
    {
        *index -= usize::from(*index > *gone);
    }
    segments[..].into()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_comment_that_is_not_on_a_removed_value_stands_where_it_stood(
        steps in prop::collection::vec((any::<Index>(), 0..8_usize), 1..5),
    ) {
        let mut text = COMMENTED.to_owned();
        for (step, (choice, shape)) in steps.into_iter().enumerate() {
            let (mut candidates, word) = (Vec::new(), format!("new{step}"));
            paths(&text::parse(&text).unwrap(), &Path::root(), &mut candidates);
            let at = choice.get(&candidates);
            let shapes = [json!(word), json!(format!("{word}\nlines\n")), json!([word]), json!({&word: 1}), json!([]), Value::Null];
            let edit = shapes.get(shape).map_or(Edit::Remove(at.clone()), |value| Edit::Set(at.clone(), value.clone()));
            let edited = apply(&text, std::slice::from_ref(&edit));
            prop_assert!(edited.is_ok(), "{:?} in\n{}", edit, text);
            let edited = edited.unwrap();

            let is_removal = matches!(edit, Edit::Remove(_));
            let is_gone = |path: &Path| path.starts_with(at) && (is_removal || path != at);
            let gone = Vec::from_iter(lines_of_values(&text).into_iter().filter(|(path, _)| is_gone(path)));
            let mut found = comments(&edited).into_iter();
            for (words, line, beside) in comments(&text) {
                if gone.iter().any(|(_, lines)| lines.contains(&line)) {
                    continue;
                }
                let same = found.find(|(other, ..)| *other == words);
                prop_assert!(same.is_some(), "{:?} lost or reordered `# {}`:\n{}\n{}", edit, words, text, edited);
                let now_beside = same.unwrap().2;
                let moved = |path: &Path| if is_removal { after_removal(path, at) } else { path.clone() };
                // Brackets that opened on a line of their own may have gone, and with them the comment's line.
                let stays = |path: &Path| now_beside.contains(&moved(path)) || now_beside.is_empty() && (at.starts_with(path) || path.starts_with(at));
                prop_assert!(beside.iter().all(stays), "{:?} moved `# {}`:\n{}\n{}", edit, words, text, edited);
                prop_assert!(!beside.is_empty() || now_beside.iter().all(|path| path.starts_with(at)), "{:?} moved `# {}`:\n{}\n{}", edit, words, text, edited);
            }
            text = edited;
        }
    }
}
