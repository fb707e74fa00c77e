//! From bytes to a tree of values that remember where they were written.

mod encoding;
pub mod invisible;
mod json_comment;
mod node;
mod parse;

pub use encoding::{decode, too_large};
pub use node::{Entry, Kind, Node, boolean};
pub use parse::{parse, parse_all, parse_within};
pub(crate) use parse::{parse_all_within, several_documents};
