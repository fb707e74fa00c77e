//! Problems in a description: each has a code, a place, a reason and a remedy.

mod code;
mod place;

pub use code::Code;
pub use place::{Cursor, Span, position};

use crate::path::Path;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub path: Path,
    /// None where the value is a default.
    pub line: Option<usize>,
    pub column: Option<usize>,
    #[serde(skip)]
    pub span: Option<Span>,
    pub message: String,
    pub help: String,
    /// Given only where the remedy is certain.
    #[serde(skip)]
    pub fix: Option<Box<Fix>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub label: String,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Set(Path, Value),
    Remove(Path),
    /// Gives the last key of the path another name.
    Rename(Path, String),
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            path: Path::root(),
            line: None,
            column: None,
            span: None,
            message: message.into(),
            help: String::new(),
            fix: None,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(code, message)
        }
    }

    pub fn at(self, path: Path) -> Self {
        Self { path, ..self }
    }

    /// Where to point, when that is not the value at the path.
    pub fn span(self, span: Span) -> Self {
        let span = Some(span);
        Self { span, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        let help = help.into();
        Self { help, ..self }
    }

    pub fn fix(self, label: impl Into<String>, edit: Edit) -> Self {
        let label = label.into();
        let fix = Some(Box::new(Fix { label, edit }));
        Self { fix, ..self }
    }

    /// Offers to replace the value at this diagnostic's path.
    pub fn fix_with(self, value: impl Into<Value>) -> Self {
        let value = value.into();
        let label = format!("Use {}", crate::syntax::yaml::inline(&value));
        let edit = Edit::Set(self.path.clone(), value);
        self.fix(label, edit)
    }

    /// Offers to remove the value at this diagnostic's path.
    pub fn fix_by_removing(self) -> Self {
        let edit = Edit::Remove(self.path.clone());
        self.fix("Remove it", edit)
    }

    /// Fills in the line and column from the span.
    pub fn positioned_in(mut self, text: &str) -> Self {
        if let Some(span) = &self.span {
            let (line, column) = position(text, span.start);
            (self.line, self.column) = (Some(line), Some(column));
        }
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The candidate that `word` most likely misspells.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > 128 {
        return None;
    }
    let fold = |text: &str| text.to_ascii_lowercase().replace(['-', '_'], "");
    let word = fold(word);
    candidates
        .into_iter()
        .map(|candidate| (fold(candidate), candidate))
        .filter(|(folded, _)| folded.len().abs_diff(word.len()) <= 4)
        .map(|(folded, candidate)| (strsim::osa_distance(&word, &folded), candidate))
        .filter(|(distance, _)| *distance <= (word.len() / 3).clamp(1, 4))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// A user's text, cut short enough to stand in a message.
pub fn quoted(text: &str) -> String {
    let mut shown = String::from("`");
    for c in text.chars().take(80) {
        if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    let is_cut = text.chars().nth(80).is_some();
    shown + if is_cut { "…`" } else { "`" }
}
