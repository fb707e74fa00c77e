//! Each writer's output, on generated values, read back by a program that shares no code with it.

use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use serde_json::{Value, json};
use shared::{syntax, text};
use std::process::Command;

fn awkward_text() -> impl Strategy<Value = String> {
    prop_oneof![
        r#"[%$"'\\;: #\n\t{}\[\],&*!|>`a1.=-]{0,12}"#,
        r"[a-c :#\n]{0,12}\n",
        "(no|On|y|~|null|1e3|0x1F|0o7|007|1_000|1:30|.inf|2001-01-01|<<|=|1\\.30|1\\.2\\.3|-)",
        r"[^\x00]{0,8}",
    ]
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![1 => any::<bool>().prop_map(Value::from), 1 => any::<i32>().prop_map(Value::from), 6 => awkward_text().prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(awkward_text(), inner, 0..4)
                .prop_map(|map| map.into_iter().collect()),
        ]
    })
}

/// The same values on every run, for readers that are too slow to start for each one.
fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn yaml_reads_back(value in value()) {
        let value = json!({"key": value});
        for written in [syntax::yaml::document(&value), syntax::yaml::inline(&value)] {
            prop_assert_eq!(&serde_saphyr::from_str::<Value>(&written).unwrap(), &value, "{}", written);
            prop_assert_eq!(&text::parse(&written).unwrap().to_json(), &value, "{}", written);
        }
    }

    #[test]
    fn toml_reads_back(value in value()) {
        let value = json!({"key": value});
        let written = syntax::toml::document(&value);
        prop_assert_eq!(toml::from_str::<Value>(&written).unwrap(), value, "{}", written);
    }
}

#[test]
fn bash_reads_words_and_rows_back() {
    let words = samples(awkward_text(), 300);
    let script: String = words
        .iter()
        .map(|word| format!("printf '%s\\0' {}\n", syntax::shell::word(word)))
        .collect();
    let printed = Command::new("bash")
        .args(["-c", &script])
        .output()
        .unwrap()
        .stdout;
    assert_eq!(
        String::from_utf8(printed)
            .unwrap()
            .split_terminator('\0')
            .collect::<Vec<_>>(),
        words
    );

    let fields: Vec<String> = words
        .into_iter()
        .filter(|word| !word.is_empty() && !word.contains(char::is_control))
        .collect();
    let script = r#"IFS=$'\t' read -ra row <<<"$1"; printf '%s\0' "${row[@]}""#;
    let printed = Command::new("bash")
        .args(["-c", script, "-", &syntax::table::row(&fields)])
        .output()
        .unwrap()
        .stdout;
    assert_eq!(
        String::from_utf8(printed)
            .unwrap()
            .split_terminator('\0')
            .collect::<Vec<_>>(),
        fields
    );
}
