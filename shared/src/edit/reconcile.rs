//! Finds the smallest changes of spelling that make a text say a given value.

use super::{
    members::Members,
    source::{Source, Splice},
    value_of,
};
use crate::{
    diagnostic::Span,
    path::{Path, Segment},
    syntax::yaml,
    text::{Entry, Kind, Node},
};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

/// Long lists that close a description. New settings go above them, where they are seen.
const CLOSING_KEYS: [&str; 2] = ["groups", "nodes"];

/// What a value hangs from.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Root,
    Key(&'a Span),
    Item,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    node: &'a Node,
    slot: Slot<'a>,
    /// Inside brackets, where indentation means nothing.
    in_flow: bool,
}

/// None if the layout is one that cannot be followed.
pub(super) fn splices(
    source: &Source,
    root: &Node,
    scope: &Path,
    wanted: &Value,
) -> Option<Vec<Splice>> {
    let mut writer = Writer {
        source,
        splices: Vec::new(),
    };
    let root = Place {
        node: root,
        slot: Slot::Root,
        in_flow: false,
    };
    writer.descend(root, scope.segments(), wanted)?;
    Some(writer.splices)
}

struct Writer<'a> {
    source: &'a Source<'a>,
    splices: Vec<Splice>,
}

impl<'s> Writer<'s> {
    fn descend(&mut self, place: Place, path: &[Segment], wanted: &Value) -> Option<()> {
        let Some((segment, rest)) = path.split_first() else {
            return self.reconcile(place, wanted);
        };
        let own = match segment {
            _ if self.source.starts_with(place.node, &['*']) => None,
            Segment::Index(_) => place.node.child(segment).map(|item| (item, Slot::Item)),
            Segment::Key(key) => own_entries(place.node)
                .find(|entry| entry.key == *key)
                .map(|entry| (&entry.value, Slot::Key(&entry.key_span))),
        };
        if let Some((node, slot)) = own {
            return self.descend(self.inside(place, node, slot), rest, wanted);
        }
        // The rest of the way is borrowed from an anchor, which others may share.
        let mut whole = value_of(place.node);
        *super::target::find(&mut whole, path)? = wanted.clone();
        self.reconcile(place, &whole)
    }

    fn is_flow(&self, place: Place) -> bool {
        place.in_flow || self.source.starts_with(place.node, &['[', '{'])
    }

    fn inside<'a>(&self, parent: Place, node: &'a Node, slot: Slot<'a>) -> Place<'a> {
        let in_flow = self.is_flow(parent);
        Place {
            node,
            slot,
            in_flow,
        }
    }

    fn reconcile(&mut self, place: Place, wanted: &Value) -> Option<()> {
        if says(place.node, wanted) {
            return Some(());
        }
        // An alias has no members of its own, and the pair in `[a: 1]` no room for more.
        let is_open = match place.in_flow {
            true => self.source.starts_with(place.node, &['[', '{']),
            false => !self.source.starts_with(place.node, &['*']),
        };
        let start = self.splices.len();
        let done = match (&place.node.kind, wanted) {
            (Kind::Map(_), Value::Object(entries)) if is_open => self.map(place, entries),
            (Kind::List(_), Value::Array(items)) if is_open => self.list(place, items),
            _ => None,
        };
        done.or_else(|| {
            self.splices.truncate(start);
            self.replace(place, wanted)
        })
    }

    /// None if no entry survives to hang the new ones from.
    fn map(&mut self, place: Place, wanted: &Map<String, Value>) -> Option<()> {
        let own: Vec<&Entry> = own_entries(place.node).collect();
        let merged = &place.node.entries()[own.len()..];
        if merged.iter().any(|entry| !wanted.contains_key(&entry.key)) {
            return None;
        }
        let unchanged = merged.iter().filter(|e| says(&e.value, &wanted[&e.key]));
        let mut written = BTreeSet::new();
        written.extend(unchanged.map(|entry| &entry.key));
        let mut kept = Vec::new();
        for (position, entry) in own.iter().enumerate() {
            let mut key = &entry.key;
            // A new key in the place of a lost one is the same entry, renamed.
            if !wanted.contains_key(key)
                && let Some(name) = wanted.keys().nth(position)
                && place.node.get(name).is_none()
            {
                let spelt = self.source.inline(&json!(name));
                self.splices.push((entry.key_span.clone(), spelt));
                key = name;
            }
            written.insert(key);
            kept.push(wanted.contains_key(key));
            if let Some(value) = wanted.get(key) {
                let slot = Slot::Key(&entry.key_span);
                self.reconcile(self.inside(place, &entry.value, slot), value)?;
            }
        }
        let mut survivors = (0..own.len()).filter(|at| kept[*at]);
        let is_setting = |at: &usize| !CLOSING_KEYS.contains(&own[*at].key.as_str());
        let last_setting = survivors.clone().take_while(is_setting).last();
        let anchor = last_setting.or(survivors.next_back())?;
        let added: Map<_, _> = wanted
            .iter()
            .filter(|(key, _)| !written.contains(key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        let members = self.members(place)?;
        self.splices.extend(match kept.contains(&false) {
            true => members.remove(&kept),
            false if added.is_empty() => Vec::new(),
            false => {
                let added = Value::Object(added);
                members.insert(anchor + 1, &added, &yaml::document(&added))
            }
        });
        Some(())
    }

    /// None if no item survives to hang the new ones from.
    fn list(&mut self, place: Place, wanted: &[Value]) -> Option<()> {
        let items = place.node.items();
        let neighbour = items.last().filter(|_| !wanted.is_empty())?;
        let (members, pairs) = (self.members(place)?, paired(items, wanted));
        let (mut kept, mut next) = (vec![false; items.len()], 0);
        for (item, value) in pairs.into_iter().chain([(items.len(), wanted.len())]) {
            if value > next {
                let added = &wanted[next..value];
                let block = self.items_like(items[..item].last().unwrap_or(neighbour), added);
                self.splices
                    .extend(members.insert(item, &added.into(), &block));
            }
            if let Some(node) = items.get(item) {
                self.reconcile(self.inside(place, node, Slot::Item), &wanted[value])?;
                (kept[item], next) = (true, value + 1);
            }
        }
        self.splices.extend(members.remove(&kept));
        Some(())
    }

    /// New items take the style of their neighbour.
    fn items_like(&self, neighbour: &Node, added: &[Value]) -> String {
        let line = |value| format!("- {}\n", yaml::inline(value));
        match neighbour.entries().is_empty() || self.source.starts_with(neighbour, &['{']) {
            true => added.iter().map(line).collect(),
            false => yaml::document(&added.into()),
        }
    }

    /// None for what is no collection of its own.
    fn members(&self, place: Place) -> Option<Members<'s>> {
        let (source, is_flow) = (self.source, self.is_flow(place));
        let entry = |entry: &Entry| {
            let colon = source.after_colon(&entry.key_span);
            let colon = colon.filter(|_| entry.value.span.is_empty());
            Some(entry.key_span.start..colon.unwrap_or_else(|| source.end(&entry.value)))
        };
        let item = |item: &Node| {
            let start = if is_flow {
                item.span.start
            } else {
                source.dash(item)?
            };
            Some(start..source.end(item))
        };
        if source.starts_with(place.node, &['*']) {
            return None;
        }
        let spans = (own_entries(place.node).map(entry)).chain(place.node.items().iter().map(item));
        let spans: Vec<Span> = spans.collect::<Option<_>>()?;
        (!spans.is_empty()).then_some(Members {
            source,
            spans,
            is_flow,
        })
    }

    fn replace(&mut self, place: Place, wanted: &Value) -> Option<()> {
        let (source, node) = (self.source, place.node);
        let members = self.members(place);
        let comments = members
            .iter()
            .flat_map(|members| members.loose_comments(node));
        let mut comments: Vec<&str> = comments.collect();
        let is_block = members.as_ref().is_some_and(|members| !members.is_flow);
        let (mut end, line_end) = (source.end(node), source.line_end(source.end(node)));
        let rest = source.text[end..line_end].trim_start();
        if is_block {
            end = line_end;
        } else if rest.starts_with('#') && !comments.is_empty() {
            // It follows the closing bracket, and so stays after the others.
            comments.push(rest);
            end = line_end;
        }
        let (inline, mut column) = (source.inline(wanted), source.indentation(node.span.start));
        match place.slot {
            Slot::Key(key) => {
                let (colon, is_taller) = self.replace_entry(place, key, end, is_block, wanted)?;
                if is_block {
                    comments.splice(
                        ..0,
                        source.comments(source.line_end(colon)..members?.spans[0].start),
                    );
                }
                // Further in, a comment would become part of a block of text.
                column = if is_taller {
                    source.column(key.start)
                } else {
                    column
                };
            }
            Slot::Root if node.is_null() => {
                let end = source.text.trim_end().len();
                let lines = source.lines(&yaml::document(wanted), 0) + source.newline;
                let lines = if end == 0 { lines.trim_start() } else { &lines };
                self.splices.push((end..source.text.len(), lines.into()));
            }
            Slot::Item if !place.in_flow => {
                let dash = source.dash(node)?;
                comments.splice(..0, source.comments(dash..node.span.start));
                self.splices.push((dash..end, format!("- {inline}")));
            }
            Slot::Root | Slot::Item => self.splices.push((node.span.start..end, inline)),
        }
        if !comments.is_empty() {
            let below = source.line_end(end);
            self.splices
                .push((below..below, source.lines(&comments.join("\n"), column)));
        }
        Some(())
    }

    /// Gives the offset after the colon, and whether the new value goes on below its key.
    fn replace_entry(
        &mut self,
        place: Place,
        key: &Span,
        end: usize,
        is_block: bool,
        wanted: &Value,
    ) -> Option<(usize, bool)> {
        let (source, node) = (self.source, place.node);
        let (colon, column) = (source.after_colon(key)?, source.column(key.start));
        let end = if node.span.is_empty() { colon } else { end };
        // A block of text would take in a comment that stands further in below it.
        let has_footer = source.footer_end(end, column) > source.line_end(end);
        let spelt = match wanted {
            _ if place.in_flow || has_footer && !wanted.is_null() => {
                format!("k: {}", source.inline(wanted))
            }
            Value::Null => "k:".to_owned(),
            _ => yaml::document(&json!({"k": wanted})),
        };
        let spelt = spelt.strip_prefix("k:")?;
        let (head, below) = spelt.split_once('\n').unwrap_or((spelt, ""));
        let gap = source.text.get(colon..node.span.start).unwrap_or("!");
        let key_line_end = source.line_end(colon);
        if is_block || end > key_line_end && gap.contains(['|', '>']) {
            // The comment on the key's own line stays there.
            let rest = &source.text[colon..key_line_end];
            let marks = rest
                .split_once(" #")
                .map_or(rest, |(marks, _)| marks)
                .trim_end();
            self.splices
                .push((colon..colon + marks.len(), head.to_owned()));
            self.splices.push((key_line_end..end, String::new()));
        } else if end > colon
            && !gap.is_empty()
            && !gap.contains('!')
            && !head.is_empty()
            && (below.is_empty() || !gap.contains('\n'))
        {
            // Alignment, comments and an anchor between the colon and the value stay.
            self.splices
                .push((node.span.start..end, head.trim_start().to_owned()));
        } else {
            self.splices.push((colon..end, head.to_owned()));
        }
        if !below.is_empty() {
            self.splices.push(source.below(end, below, column));
        }
        Some((colon, !below.is_empty()))
    }
}

/// Which item becomes which value. Items are only taken out, or only put in, and equal ones are sought first.
fn paired(items: &[Node], wanted: &[Value]) -> Vec<(usize, usize)> {
    let from_end = items.iter().rev().zip(wanted.iter().rev());
    let is_same = |(item, value): &(&Node, &Value)| says(item, value);
    let head = items.iter().zip(wanted).take_while(is_same).count();
    let most = items.len().min(wanted.len()) - head;
    let tail = from_end.take(most).take_while(is_same).count();
    let (mut pairs, mut item, mut value) = (Vec::new(), 0, 0);
    while item < items.len() && value < wanted.len() {
        let (items_left, values_left) = (items.len() - item, wanted.len() - value);
        let surplus = items_left.abs_diff(values_left);
        let is_removal = items_left > values_left;
        let skipped = match is_removal {
            _ if items_left.min(values_left) == tail => Some(surplus),
            true => (0..=surplus).find(|more| says(&items[item + more], &wanted[value])),
            false => (0..=surplus).find(|more| says(&items[item], &wanted[value + more])),
        };
        *(if is_removal { &mut item } else { &mut value }) += skipped.unwrap_or(0);
        pairs.push((item, value));
        (item, value) = (item + 1, value + 1);
    }
    pairs
}

/// The entries written in the map itself. Those that `<<` merged in follow them in the tree.
fn own_entries(map: &Node) -> impl Iterator<Item = &Entry> {
    let entries = map.entries().iter();
    entries.take_while(|entry| entry.key_span.start >= map.span.start)
}

fn says(node: &Node, wanted: &Value) -> bool {
    match (&node.kind, wanted) {
        (Kind::List(items), Value::Array(values)) => {
            items.len() == values.len() && items.iter().zip(values).all(|(a, b)| says(a, b))
        }
        (Kind::Map(entries), Value::Object(values)) => {
            let agrees = |entry: &Entry| {
                values
                    .get(&entry.key)
                    .is_some_and(|v| says(&entry.value, v))
            };
            entries.len() == values.len() && entries.iter().all(agrees)
        }
        (Kind::List(_) | Kind::Map(_), _) => false,
        (Kind::Scalar { text, plain: false }, _) => wanted == text,
        _ => value_of(node) == *wanted,
    }
}
