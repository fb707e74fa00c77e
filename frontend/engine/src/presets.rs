//! The descriptions to start from.

use shared::examples;

/// Three nodes, which is where most people start.
const FIRST: &str = "home-lab";

/// Each one's title and text.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    examples::ALL
        .iter()
        .map(|example| (example.title, example.text))
}

pub fn first() -> &'static str {
    let example = examples::ALL.iter().find(|example| example.name == FIRST);
    example.map_or("", |example| example.text)
}

/// Whether nothing of the user's is in it: it is blank, or a preset as it came.
pub fn is_stock(text: &str) -> bool {
    text.trim().is_empty() || all().any(|(_, preset)| text == preset)
}
