//! The option table, and the JSON Schema that is made from it.

use crate::support::*;
use shared::{cluster::Fallback, components::table, examples, schema};

#[test]
fn every_option_is_declared_once_with_help_and_a_valid_default() {
    let mut keys = std::collections::BTreeSet::new();
    for spec in table::all() {
        assert!(keys.insert(spec.key), "{}", spec.key);
        assert!(spec.help.ends_with('.'), "{}", spec.key);
        assert!(
            table::below(&format!("{}.", spec.key)).next().is_none(),
            "{}",
            spec.key
        );
        if let Fallback::Fixed(text) = spec.default {
            assert!(spec.kind.read_text(text).is_ok(), "{}", spec.key);
        }
    }
}

#[test]
fn the_schema_takes_the_examples_and_finds_mistakes() {
    let validator = jsonschema::validator_for(&schema::document()).unwrap();
    for example in examples::ALL {
        for text in [example.text, &files(example.text)["cluster.yaml"]] {
            validator.validate(&yaml(text)).unwrap();
        }
    }
    for text in [
        with("kubelet: {prot: 1}"),
        with("apiserver: {securePort: 70000}"),
        and_nodes("", &["name: a, roles: worker"]),
        and_nodes(
            "",
            &["name: a, address: 10.0.0.1, roles: worker, serviceCidr: 10.1.0.0/16"],
        ),
        and_nodes(
            "",
            &["name: a, address: 10.0.0.1, roles: worker, proxy: {mood: 1}"],
        ),
    ] {
        assert!(!validator.is_valid(&yaml(&text)), "{text}");
    }
}

#[test]
fn the_catalogues_advice_names_options_that_exist() {
    let quoted = include_str!("../../catalogue/notes.txt")
        .split('`')
        .skip(1)
        .step_by(2);
    for key in quoted.filter(|word| word.contains('.') && !word.starts_with('-')) {
        let is_section = table::below(&format!("{key}.")).next().is_some();
        assert!(is_section || table::find(key).is_some(), "{key}");
    }
}
