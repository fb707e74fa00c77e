//! The control that suits each kind of option, and the way between its cells and a value.
//!
//! What cannot be read yet, such as half a number, is written as text. So it is never lost, and
//! the ordinary checks say what is wrong with it.

use serde_json::{Map, Value};
use shared::{
    edit::value_of,
    kind::{Format, Kind},
    syntax::{shell, yaml},
    text::{
        Node, {self},
    },
};

/// Rows of cells. A control that is not a table has one of each.
pub type Cells = Vec<Vec<String>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Widget {
    Switch,
    Choice(&'static [&'static str]),
    Line,
    Number,
    /// A short list on one line, such as a dual-stack pair.
    Commas,
    Lines,
    Flags,
    Yaml,
    /// With the items to suggest.
    List(&'static [&'static str]),
    Map,
    Gates,
    Taints,
}

impl Widget {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Bool => Self::Switch,
            Kind::Integer { .. } => Self::Number,
            Kind::Choice(choices) => Self::Choice(choices),
            Kind::Text(Format::Lines) => Self::Lines,
            Kind::Text(_) => Self::Line,
            Kind::List(Kind::Text(Format::Range | Format::Address)) => Self::Commas,
            Kind::List(Kind::Text(_) | Kind::Integer { .. }) => Self::List(&[]),
            Kind::List(Kind::Choice(choices)) => Self::List(choices),
            Kind::Map(_, Kind::Text(format)) if *format != Format::Lines => Self::Map,
            Kind::Gates => Self::Gates,
            Kind::Flags => Self::Flags,
            Kind::Taints => Self::Taints,
            _ => Self::Yaml,
        }
    }

    pub fn cells(self, node: &Node) -> Cells {
        let pair =
            |entry: &text::Entry| vec![entry.key.trim_end().to_owned(), spelling(&entry.value)];
        let is_map = matches!(node.kind, text::Kind::Map(_));
        let one = |text: String| vec![vec![text]];
        match self {
            Self::Map | Self::Gates if is_map => node.entries().iter().map(pair).collect(),
            Self::Gates => pieces(node).iter().map(|gate| gate_cells(gate)).collect(),
            Self::Taints if node.text().is_some() => pieces(node)
                .iter()
                .map(|taint| taint_parts(taint).into())
                .collect(),
            Self::Taints => taint_members(node)
                .into_iter()
                .map(|(name, member)| taint_cells(member, name).into())
                .collect(),
            Self::List(_) if node.text().is_none() && !is_map => node
                .items()
                .iter()
                .map(|item| vec![spelling(item)])
                .collect(),
            Self::Commas if node.text().is_none() && !is_map => one(pieces(node).join(", ")),
            Self::Flags if node.text().is_none() => one(command_line(node)),
            Self::Yaml if node.text().is_none() => one(yaml::document(&value_of(node))),
            Self::Line if is_map => one(shared::value::flag_text(&node.to_json())),
            _ => one(spelling(node)),
        }
    }

    /// Null if the cells are empty.
    pub fn value(self, cells: &Cells) -> Value {
        let cell = |row: &Vec<String>, column: usize| row.get(column).cloned().unwrap_or_default();
        let text = cells.first().map(|row| cell(row, 0)).unwrap_or_default();
        let rows = cells.iter().filter(|row| self.is_filled(row));
        if rows.clone().next().is_none() {
            return Value::Null;
        }
        match self {
            Self::Choice(_) | Self::Line | Self::Lines | Self::Flags => text.into(),
            Self::Switch => truth(text),
            Self::Number => number(text),
            Self::Commas if text.contains(',') => comma_list(&text),
            Self::Commas => text.into(),
            Self::Yaml => match text::parse(&text) {
                Ok(node) if node.text().is_none() && !node.is_null() => value_of(&node),
                _ => text.into(),
            },
            Self::List(_) => rows.map(|row| number(cell(row, 0))).collect(),
            Self::Taints => rows
                .map(|row| taint_text(&[0, 1, 2].map(|column| cell(row, column))))
                .collect(),
            Self::Map | Self::Gates => {
                let mut entries = Map::new();
                for row in rows {
                    let value = if self == Self::Gates {
                        truth(cell(row, 1))
                    } else {
                        cell(row, 1).into()
                    };
                    // YAML has no room for a key twice. With a space after it, the checks still see the repeat.
                    let mut key = cell(row, 0);
                    while entries.contains_key(&key) {
                        key.push(' ');
                    }
                    entries.insert(key, value);
                }
                entries.into()
            }
        }
    }

    /// A cell that is a menu always holds something, so it does not count.
    pub fn is_filled(self, row: &[String]) -> bool {
        let typed = if self == Self::Gates { 1 } else { 2 };
        row.iter().take(typed).any(|cell| !cell.is_empty())
    }
}

/// A value as written, on one line.
pub fn spelling(node: &Node) -> String {
    match node.text() {
        Some(text) => text.to_owned(),
        None if node.is_null() => String::new(),
        None => yaml::inline(&value_of(node)),
    }
}

/// The items of a list, or of a comma-separated text.
pub fn pieces(node: &Node) -> Vec<String> {
    match node.text() {
        Some(text) => split(text).map(str::to_owned).collect(),
        None => node.items().iter().map(spelling).collect(),
    }
}

pub fn comma_list(text: &str) -> Value {
    split(text).collect()
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
}

fn truth(text: String) -> Value {
    text::boolean(&text).map_or(text.into(), Value::from)
}

fn number(text: String) -> Value {
    let number = text
        .parse::<u32>()
        .ok()
        .filter(|number| number.to_string() == text);
    number.map_or(text.into(), Value::from)
}

pub(crate) fn gate_cells(gate: &str) -> Vec<String> {
    let (name, state) = gate.split_once('=').unwrap_or((gate, "true"));
    vec![name.to_owned(), state.to_owned()]
}

/// Taints come as `key=value:Effect`, as maps of those parts, or as a map from key to either.
pub(crate) fn taint_members(node: &Node) -> Vec<(Option<&str>, &Node)> {
    match &node.kind {
        text::Kind::Map(entries) if node.get("effect").is_none() => entries
            .iter()
            .map(|entry| (Some(entry.key.as_str()), &entry.value))
            .collect(),
        text::Kind::Map(_) => vec![(None, node)],
        _ => node.items().iter().map(|item| (None, item)).collect(),
    }
}

pub(crate) fn taint_cells(member: &Node, name: Option<&str>) -> [String; 3] {
    match (member.text(), name) {
        (Some(text), None) => taint_parts(text),
        (Some(text), Some(key)) if text.contains(':') => taint_parts(&format!("{key}={text}")),
        (Some(effect), Some(key)) => taint_parts(&format!("{key}:{effect}")),
        (None, _) => {
            let part = |key| member.get(key).and_then(Node::text);
            [part("key").or(name), part("value"), part("effect")]
                .map(|part| part.unwrap_or_default().to_owned())
        }
    }
}

pub(crate) fn taint_parts(text: &str) -> [String; 3] {
    let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    [key, value, effect].map(str::to_owned)
}

pub(crate) fn taint_text([key, value, effect]: &[String; 3]) -> String {
    let equals = if value.is_empty() { "" } else { "=" };
    format!("{key}{equals}{value}:{effect}")
}

/// Flags that were written as a list or a map, one to a line.
fn command_line(node: &Node) -> String {
    let listed = node.items().iter().map(spelling).map(|item| {
        let is_two_words = item
            .split('=')
            .next()
            .is_some_and(|name| name.contains(' '));
        if is_two_words {
            item
        } else {
            shell::word(&item)
        }
    });
    let named = node.entries().iter().flat_map(|entry| {
        let values = match &entry.value.kind {
            text::Kind::List(values) => values.iter().map(spelling).collect(),
            text::Kind::Null => vec!["true".to_owned()],
            _ => vec![spelling(&entry.value)],
        };
        let name = entry.key.trim_start_matches('-');
        values
            .into_iter()
            .map(move |value| shell::word(&format!("--{name}={value}")))
    });
    listed.chain(named).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use shared::{path::Path, report::Report};

    #[test]
    fn showing_a_value_and_writing_it_back_keeps_its_meaning() {
        let labels = Kind::Map(Format::LabelKey, &Kind::Text(Format::LabelValue));
        for (kind, written) in [
            (Kind::Bool, "yes"),
            (Kind::PORT, "6443"),
            (Kind::Text(Format::Release), "1.30"),
            (Kind::RANGES, "[10.0.0.0/16, 'fd00::/56']"),
            (Kind::List(&Kind::WORD), "[no, 010]"),
            (labels, "{a: yes, b: 1.10, c: }"),
            (Kind::Gates, "[A, B=false]"),
            (Kind::Gates, "{A: on}"),
            (Kind::Taints, "a=b:NoSchedule, c:NoExecute"),
            (
                Kind::Taints,
                "{a: {value: b, effect: NoSchedule}, c: NoExecute}",
            ),
            (Kind::Flags, "{a: [x y, \"it's\"], b: }"),
            (Kind::Flags, "['--a b', '--c=d e']"),
            (Kind::Object, "{a: {b: [1, '2']}}"),
        ] {
            let meaning = |text: &str| {
                let node = text::parse(text).unwrap();
                kind.read(&node, &Path::root(), &mut Report::default())
                    .unwrap()
            };
            let widget = Widget::of(kind);
            let value = widget.value(&widget.cells(&text::parse(written).unwrap()));
            assert_eq!(
                meaning(&yaml::inline(&value)),
                meaning(written),
                "{written}"
            );
        }
    }

    #[test]
    fn half_typed_input_is_written_as_it_is() {
        for (widget, typed) in [
            (Widget::Number, "64x"),
            (Widget::Number, "007"),
            (Widget::Yaml, "a: [1"),
        ] {
            assert_eq!(widget.value(&vec![vec![typed.into()]]), typed);
        }
    }
}
