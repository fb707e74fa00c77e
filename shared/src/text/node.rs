use crate::{
    diagnostic::Span,
    path::{Path, Segment},
};
use serde_json::Value;

/// A value as written. Scalars stay text until an option says what they are, so `1.30` is never 1.3.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Null,
    Scalar { text: String, plain: bool },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn is_null(&self) -> bool {
        self.kind == Kind::Null
    }

    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            _ => &[],
        }
    }

    /// A map's entries; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            Kind::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let entry = self.entries().iter().find(|entry| entry.key == key)?;
        Some(&entry.value)
    }

    pub fn child(&self, segment: &Segment) -> Option<&Node> {
        match segment {
            Segment::Key(key) => self.get(key),
            Segment::Index(index) => self.items().get(*index),
        }
    }

    pub fn at(&self, path: &Path) -> Option<&Node> {
        path.segments().iter().try_fold(self, Node::child)
    }

    /// What kind of value this is, for messages.
    pub fn describe(&self) -> &'static str {
        match self.kind {
            Kind::Null => "nothing",
            Kind::Scalar { .. } => "a single value",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a map",
        }
    }

    /// Free-form YAML, with unquoted scalars typed as Kubernetes would type them.
    pub fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Null => Value::Null,
            Kind::Scalar { text, plain: true } => {
                typed(text).unwrap_or_else(|| text.as_str().into())
            }
            Kind::Scalar { text, .. } => text.as_str().into(),
            Kind::List(items) => items.iter().map(Node::to_json).collect(),
            Kind::Map(entries) => entries
                .iter()
                .map(|entry| (entry.key.clone(), entry.value.to_json()))
                .collect(),
        }
    }
}

pub fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_any(["true", "yes", "on"]) {
        Some(true)
    } else {
        is_any(["false", "no", "off"]).then_some(false)
    }
}

fn typed(text: &str) -> Option<Value> {
    if let Some(boolean) = boolean(text) {
        return Some(boolean.into());
    }
    // File modes, as in `defaultMode: 0644`.
    if let Some(octal) = text.strip_prefix("0o").or(text.strip_prefix('0'))
        && octal.bytes().all(|digit| digit.is_ascii_digit())
        && let Ok(number) = i64::from_str_radix(octal, 8)
    {
        return Some(number.into());
    }
    let number: serde_json::Number = text.parse().ok()?;
    // A float with more digits than survive being written and read stays text, or it would drift.
    let is_stable = !number.is_f64() || number.to_string().parse().ok().as_ref() == Some(&number);
    is_stable.then(|| number.into())
}
