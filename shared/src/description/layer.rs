//! Reads the options of one layer: the top level, a group, a pool or a node.

use super::unknown;
use crate::{
    catalogue,
    cluster::{Layer, Scope, Spec},
    components::table,
    diagnostic::{Code, Diagnostic},
    path::Path,
    report::Report,
    text::{Entry, Kind, Node},
};

/// `key:` and `key: ""` both leave an option at its default.
pub(super) fn is_unset(node: &Node) -> bool {
    node.is_null() || node.text().is_some_and(|text| text.trim().is_empty())
}

/// The options of a group, a pool or a node. `fields` are the keys that its caller reads.
pub(super) fn read(
    written: &Node,
    path: Path,
    fields: &'static [&'static str],
    report: &mut Report,
) -> Layer {
    let mut reader = Reader::new(path.clone(), fields, report);
    if reader.expect_map(written, &path) {
        reader.read(written.entries().iter());
    }
    reader.finish()
}

pub(super) struct Reader<'a> {
    layer: Layer,
    /// Keys at this level that are not options, and that the caller reads.
    fields: &'static [&'static str],
    report: &'a mut Report,
}

impl<'a> Reader<'a> {
    pub fn new(path: Path, fields: &'static [&'static str], report: &'a mut Report) -> Self {
        let layer = Layer::new(path);
        Self {
            layer,
            fields,
            report,
        }
    }

    pub fn finish(self) -> Layer {
        self.layer
    }

    pub fn expect_map(&mut self, node: &Node, path: &Path) -> bool {
        if is_unset(node) || matches!(node.kind, Kind::Map(_)) {
            return true;
        }
        self.report.add(
            Diagnostic::error(
                Code::WrongType,
                format!("this takes a map of options, not {}", node.describe()),
            )
            .at(path.clone())
            .span(node.span.clone())
            .help("Write one `option: value` a line, with a space after the colon."),
        );
        self.report.mark_unreadable(path.clone());
        false
    }

    pub fn read<'e>(&mut self, entries: impl Iterator<Item = &'e Entry>) {
        let fields = self.fields;
        for entry in entries.filter(|entry| !fields.contains(&entry.key.as_str())) {
            self.entry(entry, "", &self.layer.path.key(&entry.key));
        }
    }

    fn entry(&mut self, entry: &Entry, prefix: &str, path: &Path) {
        let key = format!("{prefix}{}", entry.key);
        let section = format!("{key}.");
        let is_one_name = !entry.key.contains('.');
        if let Some(spec) = table::find(&key).filter(|_| is_one_name) {
            self.option(spec, entry, path);
        } else if is_one_name && table::below(&section).next().is_some() {
            if self.expect_map(&entry.value, path) {
                for entry in entry.value.entries() {
                    self.entry(entry, &section, &path.key(&entry.key));
                }
            }
        } else if !self.report.is_full() {
            let fields = if prefix.is_empty() { self.fields } else { &[] };
            let problem = unknown::explain(prefix, &entry.key, fields, path);
            self.report.add(problem.span(entry.key_span.clone()));
        } else {
            self.report.add(Diagnostic::error(Code::UnknownOption, ""));
        }
    }

    fn option(&mut self, spec: &'static Spec, entry: &Entry, path: &Path) {
        if is_unset(&entry.value) {
            return;
        }
        if spec.scope == Scope::Cluster && self.layer.path != Path::root() {
            let message = format!(
                "`{}` holds for the whole cluster, so a group, pool or node cannot set it",
                spec.key
            );
            let problem = Diagnostic::error(Code::MisplacedOption, message).at(path.clone());
            self.report.add(
                problem
                    .span(entry.key_span.clone())
                    .help("Move it to the top level."),
            );
            return;
        }
        match spec.kind.read(&entry.value, path, self.report) {
            Some(mut value) => {
                catalogue::coerce(spec.key, &mut value);
                self.layer.set(spec, value);
            }
            None => {
                self.layer.mark_unreadable(spec);
                self.report.mark_unreadable(path.clone());
            }
        }
    }
}
