//! YAML (and so JSON) to [`Node`]s, with aliases and merge keys expanded within the limits.

use super::{Entry, Kind, Node, encoding::too_large, invisible, json_comment};
use crate::{
    diagnostic::{Code, Diagnostic, Span},
    limits::{
        Room, {self},
    },
};
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use std::collections::{BTreeMap, BTreeSet};

/// Reads a text that holds one document. An empty text is a null.
pub fn parse(text: &str) -> Result<Node, Diagnostic> {
    parse_within(text, Room::DESCRIPTION)
}

pub fn parse_within(text: &str, room: Room) -> Result<Node, Diagnostic> {
    let mut documents = parse_all_within(text, room)?.into_iter();
    let first = documents.next().unwrap_or(Node {
        span: 0..0,
        kind: Kind::Null,
    });
    match documents.next() {
        None => Ok(first),
        Some(second) => Err(several_documents(&second).positioned_in(text)),
    }
}

pub(crate) fn several_documents(second: &Node) -> Diagnostic {
    Diagnostic::error(Code::Syntax, "a second YAML document starts here")
        .span(second.span.start..second.span.start)
        .help("A description is one document: remove the `---` between them.")
}

/// Reads every document that is not empty.
pub fn parse_all(text: &str) -> Result<Vec<Node>, Diagnostic> {
    parse_all_within(text, Room::DESCRIPTION)
}

pub(crate) fn parse_all_within(text: &str, room: Room) -> Result<Vec<Node>, Diagnostic> {
    if text.len() > room.bytes {
        return Err(too_large());
    }
    let options = granit_parser::options! { emit_comments: false };
    let mut reader = Reader {
        text,
        events: Parser::new_from_str_with_options(text, options),
        anchors: BTreeMap::new(),
        room,
        used: Size::default(),
        deepest: 0,
    };
    json_comment::refuse(text)
        .and_then(|()| reader.documents())
        .map_err(|problem| problem.positioned_in(text))
}

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    values: usize,
}

struct Anchored {
    node: Node,
    size: Size,
    height: usize,
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    anchors: BTreeMap<usize, Anchored>,
    room: Room,
    used: Size,
    deepest: usize,
}

impl<'a> Reader<'a> {
    fn documents(&mut self) -> Result<Vec<Node>, Diagnostic> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, span) if event.is_node() => {
                    let document = self.node(event, span, 0)?;
                    if !document.is_null() {
                        documents.push(document);
                    }
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                let offset = |marker: granit_parser::Marker| marker.byte_offset().unwrap_or(0);
                Ok((event, offset(span.start)..offset(span.end)))
            }
            Some(Err(error)) => Err(syntax_error(self.text, &error)),
            None => Ok((Event::stream_end(), self.text.len()..self.text.len())),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let (before, deepest_before) = (self.used, std::mem::take(&mut self.deepest));
        let anchor = event.anchor_id();
        let plain_text_tag = read_tag(event.tag(), &span)?;
        let bytes = 1 + event.scalar().map_or(0, |(text, _)| text.len());
        self.spend(Size { bytes, values: 1 }, depth, &span)?;
        let node = match event {
            Event::Scalar { value, style, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. }) && !plain_text_tag;
                let kind = match &*value {
                    "" | "~" | "null" | "Null" | "NULL" if plain => Kind::Null,
                    _ => Kind::Scalar {
                        text: value.into_owned(),
                        plain,
                    },
                };
                Node { span, kind }
            }
            Event::SequenceStart { .. } => self.list(span, depth + 1)?,
            Event::MappingStart { .. } => self.map(span, depth + 1)?,
            other => self.alias(other.alias_id(), span, depth)?,
        };
        if let Some(anchor) = anchor {
            let size = Size {
                bytes: self.used.bytes - before.bytes,
                values: self.used.values - before.values,
            };
            // The copy that is kept for aliases takes memory too.
            self.spend(Size { bytes: 0, ..size }, depth, &node.span)?;
            let (node, height) = (node.clone(), self.deepest - depth);
            self.anchors.insert(anchor, Anchored { node, size, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn spend(&mut self, size: Size, depth: usize, span: &Span) -> Result<(), Diagnostic> {
        self.used.bytes += size.bytes;
        self.used.values += size.values;
        self.deepest = self.deepest.max(depth);
        let refusal = if depth > limits::NESTING {
            too_deep()
        } else if self.used.bytes > self.room.bytes || self.used.values > self.room.values {
            let message = "with its aliases expanded, the description is larger than 8 MiB or a million values";
            Diagnostic {
                message: message.to_owned(),
                ..too_large()
            }
        } else {
            return Ok(());
        };
        Err(refusal.span(span.clone()))
    }

    fn alias(&mut self, id: Option<usize>, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let Some((id, anchored)) = id.and_then(|id| Some((id, self.anchors.get(&id)?))) else {
            return Err(Diagnostic::error(
                Code::Syntax,
                "this alias is inside the value that it names",
            )
            .span(span)
            .help("Write the value out, or move the anchor."));
        };
        self.spend(anchored.size, depth + anchored.height, &span)?;
        let kind = self.anchors[&id].node.kind.clone();
        Ok(Node { span, kind })
    }

    /// The next node of a collection, or none at its end. Either way `span` grows to cover it.
    fn member(&mut self, span: &mut Span, depth: usize) -> Result<Option<Node>, Diagnostic> {
        let (event, at) = self.next()?;
        if !event.is_node() {
            // A block collection ends with its last value, a flow collection with its bracket.
            if !at.is_empty() && matches!(self.text.as_bytes().get(at.start), Some(b']' | b'}')) {
                span.end = at.start + 1;
            }
            return Ok(None);
        }
        let node = self.node(event, at, depth)?;
        span.end = span.end.max(node.span.end);
        Ok(Some(node))
    }

    fn list(&mut self, mut span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let mut items = Vec::new();
        while let Some(item) = self.member(&mut span, depth)? {
            items.push(item);
        }
        items.shrink_to_fit();
        let kind = Kind::List(items);
        Ok(Node { span, kind })
    }

    fn map(&mut self, mut span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        while let Some(key) = self.member(&mut span, depth)?
            && let Some(value) = self.member(&mut span, depth)?
        {
            match key.kind {
                Kind::Scalar { text, plain: true } if text == "<<" => merge(value, &mut merged)?,
                Kind::Scalar { text, .. } => entries.push(Entry {
                    key: text,
                    key_span: key.span,
                    value,
                }),
                _ => {
                    return Err(Diagnostic::error(Code::Syntax, "a key must be text")
                        .span(key.span)
                        .help("Put quotes around it. Templates such as `{{ name }}` must be filled in first."));
                }
            }
        }
        self.refuse_repeats(&entries)?;
        if !merged.is_empty() {
            let mut seen: BTreeSet<String> = entries.iter().map(|e| e.key.clone()).collect();
            entries.extend(merged.into_iter().filter(|e| seen.insert(e.key.clone())));
        }
        entries.shrink_to_fit();
        let kind = Kind::Map(entries);
        Ok(Node { span, kind })
    }

    fn refuse_repeats(&self, entries: &[Entry]) -> Result<(), Diagnostic> {
        let mut seen = BTreeMap::new();
        for Entry { key, key_span, .. } in entries {
            if let Some(first) = seen.insert(key, key_span.start) {
                let (line, _) = crate::diagnostic::position(self.text, first);
                let message = format!("`{key}` is repeated: it is already set on line {line}");
                return Err(Diagnostic::error(Code::DuplicateKey, message)
                    .span(key_span.clone())
                    .help("Keep one, or move these settings under the first."));
            }
        }
        Ok(())
    }
}

fn merge(source: Node, into: &mut Vec<Entry>) -> Result<(), Diagnostic> {
    match source.kind {
        Kind::Map(entries) => into.extend(entries),
        Kind::List(sources) => return sources.into_iter().try_for_each(|s| merge(s, into)),
        _ => {
            return Err(Diagnostic::error(Code::Syntax, "`<<` merges maps only")
                .span(source.span)
                .help("Give it an alias of a map, as in `<<: *defaults`."));
        }
    }
    Ok(())
}

/// Whether the tag is `!!str`. A tag of another tool, such as `!vault`, is refused, not dropped.
fn read_tag(tag: Option<&Tag>, span: &Span) -> Result<bool, Diagnostic> {
    let Some(tag) = tag else { return Ok(false) };
    match tag.core_suffix() {
        Some("str") => Ok(true),
        Some("int" | "float" | "bool" | "null" | "seq" | "map") => Ok(false),
        _ => {
            let message = format!("the YAML tag `{}` has no meaning here", tag.original());
            Err(Diagnostic::error(Code::Syntax, message)
                .span(span.clone())
                .help("Write the value itself, in quotes if it starts with `!`."))
        }
    }
}

fn too_deep() -> Diagnostic {
    Diagnostic::error(Code::TooLarge, "values are nested more than 64 deep")
        .help("Look for brackets or indentation that never close.")
}

fn fence(text: &str) -> Option<usize> {
    let marks = text.match_indices("```").chain(text.match_indices("~~~"));
    marks
        .map(|(at, _)| at)
        .find(|at| text[..*at].trim().is_empty() || text[..*at].ends_with('\n'))
}

fn syntax_error(text: &str, error: &ScanError) -> Diagnostic {
    let offset = error.marker().byte_offset().unwrap_or(0);
    let line = text.lines().nth(error.marker().line().saturating_sub(1));
    let line = line.unwrap_or_default();
    let line_end = text
        .get(offset..)
        .and_then(|rest| rest.find('\n'))
        .map_or(text.len(), |end| offset + end);
    let indentation = &line[..line.len() - line.trim_start().len()];
    let syntax = |message: &str, help: &str| Diagnostic::error(Code::Syntax, message).help(help);
    let problem = if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        too_deep()
    } else if indentation.contains('\t') {
        syntax(
            "this line is indented with a tab",
            "Indent with spaces: YAML does not allow tabs there.",
        )
    } else if let Some(at) = fence(text) {
        let help = "Remove the lines of backticks, and all that stands outside them.";
        return syntax("this line is a Markdown fence", help).span(at..at);
    } else if let Some((span, name)) = invisible::find(text, 0..line_end) {
        // It joins words that belong apart, so the error may show only further on.
        return syntax(&format!("this line holds {name}"), invisible::ADVICE).span(span);
    } else if line.contains(['“', '”', '‘', '’']) {
        syntax(
            "this line holds curly quotes",
            "Replace them with straight quotes.",
        )
    } else {
        syntax(
            &format!("this is not valid YAML or JSON: {}", error.info()),
            "Check the indentation, brackets and quotes here and just above. A value with `: ` or ` #` in it needs quotes.",
        )
    };
    problem.span(offset..offset)
}
