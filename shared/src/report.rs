//! Collects diagnostics, and ties each to its place in the text.

use crate::{
    diagnostic::{Code, Cursor, Diagnostic, Edit, Severity, Span},
    limits,
    path::{Path, Segment},
    text::{Kind, Node, invisible},
};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    seen: BTreeSet<(Code, Path, String)>,
    unreadable: BTreeSet<Path>,
    overflow: Option<Severity>,
}

impl Report {
    /// Adds a problem once, however many hosts share the setting at fault.
    /// A problem with a value that could not even be read is only an echo, and is dropped.
    pub fn add(&mut self, problem: Diagnostic) {
        let segments = problem.path.segments();
        let is_echo = !self.unreadable.is_empty()
            && (1..=segments.len()).any(|end| self.unreadable.contains(&segments[..end].into()));
        if is_echo {
            return;
        }
        if self.is_full() {
            let worst = self.overflow.unwrap_or(Severity::Warning);
            self.overflow = Some(worst.min(problem.severity));
            return;
        }
        let identity = (problem.code, problem.path.clone(), problem.message.clone());
        if self.seen.insert(identity) {
            self.diagnostics.push(problem);
        }
    }

    pub fn error(
        &mut self,
        code: Code,
        at: Path,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.add(Diagnostic::error(code, message).at(at).help(help));
    }

    pub fn warning(
        &mut self,
        code: Code,
        at: Path,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.add(Diagnostic::warning(code, message).at(at).help(help));
    }

    /// Silences whatever is found later about this value.
    pub fn mark_unreadable(&mut self, path: Path) {
        self.unreadable.insert(path);
    }

    pub fn is_full(&self) -> bool {
        self.diagnostics.len() >= limits::DIAGNOSTICS
    }

    /// The diagnostics in the order of the text, less the warnings with an `ignored` code.
    pub fn finish(self, text: &str, root: &Node, ignored: &[String]) -> Vec<Diagnostic> {
        let mut diagnostics = self.diagnostics;
        diagnostics.retain(|d| d.is_error() || !ignored.iter().any(|c| c == d.code.as_str()));
        for problem in diagnostics.iter_mut().filter(|d| d.span.is_none()) {
            locate(problem, text, root);
        }
        if !text.is_ascii() {
            diagnostics
                .iter_mut()
                .for_each(|problem| blame_invisible(problem, text));
        }
        diagnostics.sort_by_key(|d| d.span.as_ref().map_or(usize::MAX, |span| span.start));
        let mut cursor = Cursor::new(text);
        for problem in &mut diagnostics {
            if let Some(span) = &problem.span {
                let (line, column) = cursor.advance_to(span.start);
                (problem.line, problem.column) = (Some(line), Some(column));
            }
        }
        diagnostics.extend(self.overflow.map(|severity| {
            Diagnostic {
                severity,
                ..Diagnostic::error(
                    Code::TooManyProblems,
                    "there are more problems than can be listed",
                )
                .help("Mend these first.")
            }
        }));
        diagnostics
    }
}

/// A key or a value that looks right, and cannot be read, has something in it that nobody sees.
fn blame_invisible(problem: &mut Diagnostic, text: &str) {
    const UNREAD: [Code; 8] = [
        Code::UnknownOption,
        Code::WrongType,
        Code::InvalidValue,
        Code::InvalidName,
        Code::InvalidAddress,
        Code::InvalidCidr,
        Code::InvalidFlags,
        Code::UnknownField,
    ];
    let span = problem
        .span
        .clone()
        .filter(|_| UNREAD.contains(&problem.code) && problem.help != invisible::ADVICE);
    // A long value may hold one by right, far from the fault.
    let span = span.filter(|span| span.len() < 400);
    if let Some((span, name)) = span.and_then(|span| invisible::find(text, span)) {
        problem.message = format!("this holds {name}");
        (problem.help, problem.span) = (invisible::ADVICE.to_owned(), Some(span));
    }
}

/// Checks name values in their normal form (`address[0]`, `extraOpts.v`), but people may write one
/// value for a list, or a string for a map. The path is cut back to what the text really holds.
fn locate(problem: &mut Diagnostic, text: &str, root: &Node) {
    let segments = problem.path.segments();
    let (mut node, mut depth) = (root, 0);
    while let Some(child) = segments.get(depth).and_then(|segment| node.child(segment)) {
        (node, depth) = (child, depth + 1);
    }
    let Some(missing) = segments.get(depth) else {
        problem.span = Some(node.span.clone());
        return;
    };
    let is_default = matches!(node.kind, Kind::Map(_) | Kind::Null);
    if !is_default {
        problem.span = Some(narrow(text, node.span.clone(), missing));
    } else if let Some(Segment::Index(_)) = segments.last() {
        depth = segments.len() - 1;
    } else {
        return;
    }
    let is_whole_value =
        matches!(missing, Segment::Index(0)) && node.text().is_some_and(|text| !text.contains(','));
    let path = Path::from(&segments[..depth]);
    if let Some(fix) = &mut problem.fix {
        match &mut fix.edit {
            Edit::Set(at, _) | Edit::Remove(at) | Edit::Rename(at, _) if *at != problem.path => {}
            Edit::Set(at, _) | Edit::Remove(at) if is_whole_value => *at = path.clone(),
            _ => problem.fix = None,
        }
    }
    problem.path = path;
}

/// The place of a flag or gate within the string or list that holds it.
fn narrow(text: &str, span: Span, wanted: &Segment) -> Span {
    let (Segment::Key(key), Some(written)) = (wanted, text.get(span.clone())) else {
        return span;
    };
    let is_name = |c: char| c.is_ascii_alphanumeric();
    written
        .match_indices(key.as_str())
        .find(|(at, _)| {
            !written[..*at].ends_with(is_name) && !written[at + key.len()..].starts_with(is_name)
        })
        .map_or(span.clone(), |(at, _)| {
            span.start + at..span.start + at + key.len()
        })
}
