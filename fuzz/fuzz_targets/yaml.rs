//! Any bytes are refused or read. What is read has its places in the text, and survives being written.
#![no_main]

use shared::{
    syntax::yaml,
    text::{
        Node, {self},
    },
};

fn assert_places(node: &Node, text: &str) {
    assert!(text.get(node.span.clone()).is_some(), "{:?}", node.span);
    node.items()
        .iter()
        .for_each(|item| assert_places(item, text));
    for entry in node.entries() {
        assert!(text.get(entry.key_span.clone()).is_some());
        assert_places(&entry.value, text);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = text::decode(bytes) else {
        return;
    };
    let Ok(node) = text::parse(&text) else { return };
    assert_places(&node, &text);
    let value = node.to_json();
    for written in [yaml::document(&value), yaml::inline(&value)] {
        assert_eq!(
            text::parse(&written).expect(&written).to_json(),
            value,
            "{written}"
        );
    }
});
