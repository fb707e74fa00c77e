//! Characters that come along from web pages and chats. An editor shows them as a space, or not at all.

use crate::diagnostic::Span;

pub const ADVICE: &str =
    "Retype that place: the character came from a web page or a word processor.";

pub fn has_no_width(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}'
    )
}

pub fn name(c: char) -> Option<&'static str> {
    match c {
        '\u{a0}' | '\u{202f}' | '\u{2007}' => Some("a non-breaking space"),
        _ if has_no_width(c) => Some("a zero-width space or another invisible character"),
        _ if c.is_whitespace() && !c.is_ascii() => Some("an unusual kind of space"),
        _ => None,
    }
}

/// The first one in a part of the text, outside comments.
pub fn find(text: &str, within: Span) -> Option<(Span, &'static str)> {
    let mut start = within.start;
    text.get(within)?.split_inclusive('\n').find_map(|line| {
        let offset = start;
        start += line.len();
        let code = line.split('#').next()?;
        // A byte order mark is at home at the very start.
        let mut characters = code
            .char_indices()
            .filter(|(at, c)| offset + at > 0 || *c != '\u{feff}');
        characters.find_map(|(at, c)| Some((offset + at..offset + at + c.len_utf8(), name(c)?)))
    })
}
