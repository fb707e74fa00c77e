//! Changes values in a description's text, and leaves the rest as written: comments, order, style
//! and unknown keys. A comment goes only with a removed value on whose lines it stands.
//!
//! The edits are first applied to plain values. The text is then compared with that target, and
//! respelt only where it differs. The result is read again, so a layout that the comparison
//! misjudges ends in a refusal and never in another meaning.

mod members;
mod reconcile;
mod source;
mod target;
#[cfg(test)]
mod tests;

pub use target::value_of;

use crate::{
    diagnostic::{Code, Diagnostic, Edit},
    path::Path,
    text::{
        Node, {self},
    },
};
use source::Source;

/// One to take members out, one to put new ones in, one to write out aliases whose anchor changed, one to confirm.
const PASSES: usize = 4;

/// The text with each edit applied in turn. Setting the index past a list's end appends to it.
pub fn apply(text: &str, edits: &[Edit]) -> Result<String, Diagnostic> {
    Ok(apply_parsed(text, text::parse(text)?, edits)?.0)
}

/// As [`apply`], from a text and its root to the next ones, for a caller that edits at each keystroke.
pub fn apply_parsed(
    text: &str,
    mut root: Node,
    edits: &[Edit],
) -> Result<(String, Node), Diagnostic> {
    let (scope, wanted) = target::of(&root, edits)?;
    let mut text = text.to_owned();
    for _ in 0..PASSES {
        let splices = reconcile::splices(&Source::new(&text), &root, &scope, &wanted);
        match splices {
            Some(splices) if splices.is_empty() => return Ok((text, root)),
            Some(splices) => text = source::spliced(&text, splices),
            None => break,
        }
        let Ok(changed) = text::parse(&text) else {
            break;
        };
        root = changed;
    }
    Err(refusal(
        &scope,
        "this change would disturb other values, such as an alias of this one",
    ))
}

fn refusal(path: &Path, message: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, message)
        .at(path.clone())
        .help("Make the change in the text.")
}
