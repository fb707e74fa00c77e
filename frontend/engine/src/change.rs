//! From the form's changes to edits of the text.

use crate::{
    nodes,
    options::{
        Control, {self},
    },
    snapshot::{Change, Level},
    style,
    widget::Widget,
};
use serde_json::Value;
use shared::{
    diagnostic::{Code, Diagnostic, Edit},
    edit,
    path::Path,
    text::{
        Node, {self},
    },
};

/// A text, and its root.
type Parsed = (String, Node);

#[derive(Default)]
pub struct Editor {
    typing: Option<Typing>,
}

struct Typing {
    path: String,
    /// As it was before the first keystroke.
    base: Parsed,
    /// The text after the last.
    result: String,
}

impl Editor {
    /// `root` is that of `text`, where it is known.
    pub fn apply(
        &mut self,
        text: &str,
        root: Option<Node>,
        changes: &[Change],
    ) -> Result<Parsed, Diagnostic> {
        let mut parsed = (text.to_owned(), root.map_or_else(|| text::parse(text), Ok)?);
        for (position, change) in changes.iter().enumerate() {
            parsed = match (change, changes.get(position + 1)) {
                // Keystrokes that piled up in one field: only the last counts.
                (Change::Type(path, _), Some(Change::Type(next, _))) if path == next => continue,
                (Change::Type(path, _), _) => self.keystroke(parsed, path, change)?,
                _ => changed(parsed, change)?,
            };
        }
        Ok(parsed)
    }

    fn keystroke(
        &mut self,
        parsed: Parsed,
        path: &str,
        change: &Change,
    ) -> Result<Parsed, Diagnostic> {
        let going_on = self
            .typing
            .take()
            .filter(|last| last.path == path && last.result == parsed.0);
        let base = going_on.map_or(parsed, |typing| typing.base);
        let parsed = changed(base.clone(), change)?;
        let (path, result) = (path.to_owned(), parsed.0.clone());
        self.typing = Some(Typing { path, base, result });
        Ok(parsed)
    }
}

fn changed((text, root): Parsed, change: &Change) -> Result<Parsed, Diagnostic> {
    let parse = |path: &str| {
        path.parse::<Path>()
            .map_err(|reason| Diagnostic::error(Code::Syntax, reason))
    };
    let with_nodes = |change: &dyn Fn(&mut Vec<Value>)| {
        let mut list = Vec::from_iter(nodes::written(&root).iter().map(edit::value_of));
        change(&mut list);
        Edit::Set(Path::of("nodes"), list.into())
    };
    let edit = match change {
        Change::Set(path, value) => Edit::Set(parse(path)?, value.clone()),
        Change::Remove(path) => Edit::Remove(parse(path)?),
        Change::Rename(path, name) => Edit::Rename(parse(path)?, name.clone()),
        Change::Fill(path, Value::Null) | Change::Type(path, Value::Null) => {
            reset(&text, &root, &parse(path)?)
        }
        Change::Fill(name, value) | Change::Type(name, value) => {
            let (path, value) = (parse(name)?, value.clone());
            let value = match root.at(&path) {
                Some(written) => style::like(written, widget_at(name), value),
                None => value,
            };
            Edit::Set(path, value)
        }
        Change::AddNodes(added) => with_nodes(&|list| list.extend(added.iter().cloned())),
        Change::AddNode => with_nodes(&|list| list.push(nodes::next_worker(list, &root))),
        Change::DuplicateNode(index) => with_nodes(&|list| {
            if let Some(original) = list.get(*index) {
                list.insert(index + 1, nodes::copy_of(original, list, &root));
            }
        }),
        Change::Nodes(chosen, change) => {
            with_nodes(&|list| nodes::change_each(list, chosen, change))
        }
    };
    let groups = nodes::missing_groups(&root, change);
    let (text, root) = edit::apply_parsed(&text, root, &[edit])?;
    match groups.is_empty() {
        true => Ok((text, root)),
        false => edit::apply_parsed(&text, root, &groups),
    }
}

fn widget_at(path: &str) -> Widget {
    match options::control_for(path) {
        Some(Control::Option { item, .. }) => Widget::of(options::ALL[item].spec.kind),
        _ => Widget::Commas,
    }
}

/// A section goes with its last option, unless it holds a comment. A group, a pool or a node stays.
fn reset(text: &str, root: &Node, path: &Path) -> Edit {
    let level = Level::of(path).path();
    let floor = if *path == level {
        0
    } else {
        level.segments().len()
    };
    let mut doomed = path.segments();
    while let [parent @ .., _] = doomed
        && parent.len() > floor
        && root.at(&doomed.into()).is_some()
        && let Some([only]) = root.at(&parent.into()).map(Node::entries)
    {
        let above = text[..only.key_span.start].trim_end();
        if above
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.contains('#'))
        {
            return Edit::Set(parent.into(), Value::Null);
        }
        doomed = parent;
    }
    Edit::Remove(doomed.into())
}
