//! Puts members into a list or a map, and takes them out, around the comments that stand between them.

use super::source::{Source, Splice};
use crate::{diagnostic::Span, text::Node};
use serde_json::{Value, json};

pub(super) struct Members<'a> {
    pub source: &'a Source<'a>,
    /// At least one. In a block list, each starts at its dash.
    pub spans: Vec<Span>,
    pub is_flow: bool,
}

impl<'a> Members<'a> {
    /// Puts the members of `added` before the one at `position`. `block` spells them outside brackets.
    pub fn insert(&self, position: usize, added: &Value, block: &str) -> Vec<Splice> {
        let (source, newline) = (self.source, self.source.newline);
        let neighbour = &self.spans[position.saturating_sub(1)];
        let (start, end) = (neighbour.start, neighbour.end);
        let column = source.column(start);
        let at = |offset: usize, text: String| (offset..offset, text);
        let above = |lines: String| match source.starts_line(start) {
            true => at(
                source.heading_start(start),
                lines[newline.len()..].to_owned() + newline,
            ),
            false => at(
                start,
                [lines.trim_start(), newline, &" ".repeat(column)].concat(),
            ),
        };
        if !self.is_flow {
            return vec![match position {
                0 => above(source.lines(block, column)),
                _ => source.below(source.footer_end(end, column), block, column),
            }];
        }
        let (spelt, comma) = (self.spelt(added), source.comma_after(end));
        let lines = |last: &str| source.lines(&(spelt.join(",\n") + last), column);
        let below = source.line_end(end);
        match (self.fills_its_lines(neighbour), position) {
            (false, 0) => vec![at(start, spelt.join(", ") + ", ")],
            (false, _) => vec![at(end, ", ".to_owned() + &spelt.join(", "))],
            (true, 0) => vec![above(lines(","))],
            (true, _) if comma.is_some_and(|comma| comma < below) => vec![at(below, lines(","))],
            (true, _) => vec![at(end, ",".to_owned()), at(below, lines(""))],
        }
    }

    fn spelt(&self, added: &Value) -> Vec<String> {
        let source = self.source;
        let pair = |(key, value): (&String, &Value)| {
            format!("{}: {}", source.inline(&json!(key)), source.inline(value))
        };
        let pairs = added.as_object().into_iter().flatten().map(pair);
        let items = added.as_array().into_iter().flatten();
        pairs.chain(items.map(|item| source.inline(item))).collect()
    }

    /// Whether only its comma and a comment share its lines.
    fn fills_its_lines(&self, member: &Span) -> bool {
        self.source.starts_line(member.start) && {
            let rest = self.source.text[member.end..self.source.line_end(member.end)].trim_start();
            let rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
            rest.is_empty() || rest.starts_with('#')
        }
    }

    /// A member goes with the comments on its own lines. At least one must be kept.
    pub fn remove(&self, kept: &[bool]) -> Vec<Splice> {
        let (source, mut cuts) = (self.source, Vec::new());
        let lines_of =
            |member: &Span| source.line_start(member.start)..source.next_line(member.end);
        let blanks_after = |offset: usize| source.next_word(offset).min(source.line_end(offset));
        for (position, member) in self.spans.iter().enumerate().filter(|(at, _)| !kept[*at]) {
            let line_end = source.line_end(member.end);
            let comma = source.comma_after(member.end).filter(|_| self.is_flow);
            cuts.push(match comma.filter(|comma| *comma < line_end) {
                _ if self.fills_its_lines(member) => lines_of(member),
                Some(comma) if source.text[blanks_after(comma + 1)..].starts_with('#') => {
                    member.start..comma + 1
                }
                Some(comma) => member.start..blanks_after(comma + 1),
                None if self.is_flow => member.clone(),
                // It shares its line with the dash of a list's item, where the next member moves up.
                None => {
                    let next = self.spans.get(position + 1).filter(|_| kept[position + 1]);
                    let next = next.filter(|next| next.start == source.next_word(line_end));
                    member.start..next.map_or(line_end, |next| next.start)
                }
            });
            cuts.extend(
                comma
                    .filter(|comma| *comma > line_end)
                    .map(|comma| comma..comma + 1),
            );
            // JSON allows no comma after the last member.
            if self.is_flow && comma.is_none() {
                let survivor = kept.iter().rposition(|is_kept| *is_kept);
                let comma = survivor.and_then(|at| source.comma_after(self.spans[at].end));
                cuts.extend(comma.map(|comma| match blanks_after(comma + 1) {
                    next if source.text[next..].starts_with('#') => comma..comma + 1,
                    next => comma..next,
                }));
            }
        }
        cuts.into_iter().map(|cut| (cut, String::new())).collect()
    }

    /// The comments within the collection that stand on no member's lines.
    pub fn loose_comments(&self, collection: &Node) -> Vec<&'a str> {
        let source = self.source;
        let opening = self.is_flow.then_some(collection.span.start);
        let starts = self.spans.iter().map(|member| source.line_end(member.end));
        let ends = self.spans.iter().map(|member| member.start);
        let ends = ends
            .skip(usize::from(!self.is_flow))
            .chain([source.end(collection)]);
        let gaps = opening.into_iter().chain(starts).zip(ends);
        gaps.flat_map(|(start, end)| source.comments(start..end))
            .collect()
    }
}
