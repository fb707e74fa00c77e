//! Places in a text.

pub type Span = std::ops::Range<usize>;

/// The line and column of a byte offset. Both start at 1, and columns count characters.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    Cursor::new(text).advance_to(offset)
}

/// Finds the positions of rising offsets in one pass over the text.
pub struct Cursor<'a> {
    rest: std::iter::Peekable<std::str::CharIndices<'a>>,
    line: usize,
    column: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text.char_indices().peekable(),
            line: 1,
            column: 1,
        }
    }

    pub fn advance_to(&mut self, offset: usize) -> (usize, usize) {
        while let Some((_, c)) = self.rest.next_if(|(at, _)| *at < offset) {
            let before_newline = matches!(self.rest.peek(), Some((_, '\n')));
            match c {
                '\u{feff}' => {}
                '\r' if before_newline => {}
                '\n' | '\r' => (self.line, self.column) = (self.line + 1, 1),
                _ => self.column += 1,
            }
        }
        (self.line, self.column)
    }
}
