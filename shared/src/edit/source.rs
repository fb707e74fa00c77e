//! The layout of a text: lines, columns and punctuation, which the parser's tree leaves out.
use crate::{diagnostic::Span, syntax::yaml, text::Node};
use serde_json::Value;

/// Text to put in the place of a span.
pub(super) type Splice = (Span, String);

/// Splices at one offset go in in the order given.
pub(super) fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for (span, new) in splices {
        // One that overlaps the last is left for the next pass.
        if let Some(kept) = text.get(copied..span.start) {
            out.extend([kept, &new]);
            copied = span.end;
        }
    }
    out + &text[copied..]
}

pub(super) struct Source<'a> {
    pub text: &'a str,
    pub newline: &'static str,
    is_json: bool,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let is_crlf = text.find('\n').is_some_and(|at| text[..at].ends_with('\r'));
        let inside_brace = text.trim_start_matches(is_blank).strip_prefix('{');
        Self {
            text,
            newline: if is_crlf { "\r\n" } else { "\n" },
            is_json: inside_brace.is_some_and(|rest| rest.trim_start().starts_with(['"', '}'])),
        }
    }

    /// A value on one line. JSON stays JSON.
    pub fn inline(&self, value: &Value) -> String {
        if self.is_json {
            value.to_string()
        } else {
            yaml::inline(value)
        }
    }

    /// The lines of `block`, each after a line break and indented to `column`.
    pub fn lines(&self, block: &str, column: usize) -> String {
        let indent = " ".repeat(column);
        let pad = |line: &str| if line.is_empty() { "" } else { &indent };
        block
            .lines()
            .flat_map(|line| [self.newline, pad(line), line])
            .collect()
    }

    /// Adds lines below the one that holds `offset`, so after its comment.
    pub fn below(&self, offset: usize, block: &str, column: usize) -> Splice {
        let end = self.line_end(offset);
        // A block of text at the very end needs its last line break.
        let closing = if end == self.text.len() {
            self.newline
        } else {
            ""
        };
        (end..end, self.lines(block, column) + closing)
    }

    pub fn starts_with(&self, node: &Node, marks: &[char]) -> bool {
        // The span of a list that is not indented starts with its first item, whose mark that is.
        let first_item = node.items().first().map(|item| item.span.start);
        first_item != Some(node.span.start) && self.text[node.span.start..].starts_with(marks)
    }

    /// Where a value's own characters end: a block's span can take in blank lines, and leaves
    /// out the colon of a last key that has no value.
    pub fn end(&self, node: &Node) -> usize {
        if self.text[node.span.end..].starts_with(':') {
            return node.span.end + 1;
        }
        self.text[..node.span.end].trim_end().len()
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset]
            .rfind(['\n', '\r'])
            .map_or(0, |at| at + 1)
    }

    pub fn line_end(&self, offset: usize) -> usize {
        let rest = &self.text[offset..];
        offset + rest.find(['\n', '\r']).unwrap_or(rest.len())
    }

    pub fn next_line(&self, offset: usize) -> usize {
        (self.line_end(offset) + self.newline.len()).min(self.text.len())
    }

    pub fn next_word(&self, offset: usize) -> usize {
        self.text.len() - self.text[offset..].trim_start().len()
    }

    fn before(&self, offset: usize) -> &str {
        self.text[self.line_start(offset)..offset].trim_start_matches('\u{feff}')
    }

    pub fn column(&self, offset: usize) -> usize {
        self.before(offset).chars().count()
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        let before = self.text[..offset].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    }

    pub fn indentation(&self, offset: usize) -> usize {
        let before = self.before(offset);
        before.len() - before.trim_start_matches(' ').len()
    }

    /// The comments in a stretch that holds no value.
    pub fn comments(&self, gap: Span) -> impl Iterator<Item = &'a str> + use<'a> {
        let lines = self.text.get(gap).unwrap_or_default().lines();
        lines.filter_map(|line| Some(&line[line.find('#')?..]))
    }

    /// The start of the comments right above a line, which introduce it.
    pub fn heading_start(&self, offset: usize) -> usize {
        let mut start = self.line_start(offset);
        while let Some(end) = start.checked_sub(self.newline.len())
            && self.before(end).trim_start().starts_with('#')
        {
            start = self.line_start(end);
        }
        start
    }

    /// The end of a line, or of the comments below it that stand further in than `column`, and so belong to it.
    pub fn footer_end(&self, offset: usize, column: usize) -> usize {
        let mut end = self.line_end(offset);
        loop {
            let next = self.next_word(end);
            if !self.text[next..].starts_with('#') || self.column(next) <= column {
                return end;
            }
            end = self.line_end(next);
        }
    }

    /// The comma that follows a member within brackets.
    pub fn comma_after(&self, end: usize) -> Option<usize> {
        let mut next = self.next_word(end);
        while self.text[next..].starts_with('#') {
            next = self.next_word(self.line_end(next));
        }
        self.text[next..].starts_with(',').then_some(next)
    }

    /// The offset after the colon that follows a key.
    pub fn after_colon(&self, key: &Span) -> Option<usize> {
        let colon = self.next_word(key.end);
        self.text[colon..].starts_with(':').then_some(colon + 1)
    }

    /// The offset of the dash that opens an item of a block list.
    pub fn dash(&self, item: &Node) -> Option<usize> {
        let mut end = item.span.start;
        loop {
            let line = self.before(end);
            let marks = line.len() - line.trim_start_matches([' ', '-']).len();
            if let Some(dash) = line[..marks].rfind('-') {
                return Some(end - line.len() + dash);
            }
            end = self.line_start(end).checked_sub(1)?;
        }
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}
