//! Diagnostics as the page shows them.

use crate::words::sentence;
use crate::{
    form, nodes,
    snapshot::{Change, Level, Problem, Problems},
    widget::pieces,
};
use serde_json::json;
use shared::{
    diagnostic::{Code, Diagnostic, Edit},
    path::{Path, Segment},
    text::Node,
};

const MOST_LISTED: usize = 50;

/// Errors first, and otherwise in the order of the text.
pub fn all(diagnostics: &[Diagnostic], root: Option<&Node>) -> Vec<Problem> {
    let problem = |diagnostic: &Diagnostic| Problem {
        is_error: diagnostic.is_error(),
        path: diagnostic.path.to_string(),
        place: place(&diagnostic.path, root),
        line: diagnostic.line,
        message: sentence(&diagnostic.message),
        help: diagnostic.help.clone(),
        fix: fix(diagnostic).or_else(|| new_group(diagnostic, root?)),
    };
    let (errors, warnings): (Vec<_>, Vec<_>) =
        diagnostics.iter().map(problem).partition(|p| p.is_error);
    errors.into_iter().chain(warnings).collect()
}

fn place(path: &Path, root: Option<&Node>) -> String {
    let Level::Node(index) = Level::of(path) else {
        return path.to_string();
    };
    let name = root
        .and_then(|root| nodes::written(root).get(index))
        .map(form::name_of);
    let name = name
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| format!("node {}", index + 1));
    match Path::from(&path.segments()[2..]).to_string() {
        rest if rest.is_empty() => name,
        rest => format!("{name}: {rest}"),
    }
}

pub fn summary(problems: &[Problem]) -> Problems {
    let errors = problems.partition_point(|problem| problem.is_error);
    let mut lines = std::collections::BTreeMap::new();
    for problem in problems {
        if let Some(line) = problem.line {
            lines.entry(line).or_insert(problem.is_error);
        }
    }
    Problems {
        errors,
        warnings: problems.len() - errors,
        listed: problems.iter().take(MOST_LISTED).cloned().collect(),
        lines: lines.into_iter().collect(),
    }
}

/// Those at `path` or inside its value.
pub fn under(problems: &[Problem], path: &Path) -> Vec<Problem> {
    if problems.is_empty() {
        return Vec::new();
    }
    let path = path.to_string();
    let is_inside = |problem: &&Problem| {
        let rest = problem.path.strip_prefix(&path);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    problems
        .iter()
        .filter(is_inside)
        .take(MOST_LISTED)
        .cloned()
        .collect()
}

fn fix(diagnostic: &Diagnostic) -> Option<(String, Change)> {
    let fix = diagnostic.fix.as_ref()?;
    let change = match &fix.edit {
        Edit::Set(path, value) => Change::Set(path.to_string(), value.clone()),
        Edit::Remove(path) => Change::Remove(path.to_string()),
        Edit::Rename(path, name) => Change::Rename(path.to_string(), name.clone()),
    };
    Some((fix.label.clone(), change))
}

/// Typing a new name into the table is the form's way to start a group.
fn new_group(diagnostic: &Diagnostic, root: &Node) -> Option<(String, Change)> {
    let (Code::UnknownGroup, [list @ .., Segment::Index(index)]) =
        (diagnostic.code, diagnostic.path.segments())
    else {
        return None;
    };
    let name = pieces(root.at(&list.into())?).into_iter().nth(*index)?;
    let path = Path::of("groups").key(&name).to_string();
    Some((format!("Create group {name}"), Change::Set(path, json!({}))))
}
