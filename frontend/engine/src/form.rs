//! The values in the form's fields and in its table of nodes.

use crate::{
    nodes,
    options::{
        Item, {self},
    },
    problems,
    snapshot::{Field, Form, Level, PoolRow, Problem, ROWS, Row, Table, View},
    widget::{Widget, pieces, spelling},
    words,
};
use serde_json::Value;
use shared::{
    cluster::{
        Cluster, Fallback, Origin, Pool, Role, Settings, {self},
    },
    components::{ClusterExt, general::KUBERNETES_VERSION},
    diagnostic,
    path::Path,
    text::{
        Node, {self},
    },
    value,
};

/// A longer effective value is cut. The preview has all of it.
const LONGEST_SHOWN: usize = 240;

pub struct Source<'a> {
    pub text: &'a str,
    pub root: &'a Node,
    pub cluster: &'a Cluster,
    pub problems: &'a [Problem],
}

impl<'a> Source<'a> {
    pub fn form(&self, view: &View) -> Form {
        let level = self.resolve(&view.level);
        let fields = |named: &Level, level| {
            let field = |item: &Item| match item.applies_at(named) {
                true => self.field(item, &item.path(named), level),
                false => Field::default(),
            };
            options::ALL.iter().map(field).collect()
        };
        Form {
            name: self.cluster.name(),
            version: self.cluster.get(&KUBERNETES_VERSION).to_string(),
            groups: self
                .cluster
                .groups
                .iter()
                .map(|group| group.name.clone())
                .collect(),
            registries: crate::registries::rows(self.cluster),
            pools: self
                .cluster
                .pools
                .iter()
                .map(|pool| self.pool_row(pool))
                .collect(),
            names: nodes::written(self.root).iter().map(name_of).collect(),
            level_is_gone: level.is_none(),
            cluster: fields(&Level::Cluster, cluster::Level::Cluster),
            overrides: match level {
                None | Some(cluster::Level::Cluster) => Vec::new(),
                Some(level) => fields(&view.level, level),
            },
            table: self.table(view),
        }
    }

    fn resolve(&self, level: &Level) -> Option<cluster::Level<'a>> {
        let path = level.path();
        match level {
            Level::Cluster => Some(cluster::Level::Cluster),
            Level::Group(name) => self
                .cluster
                .groups
                .iter()
                .find(|g| g.name == *name)
                .map(cluster::Level::Group),
            Level::Pool(name) => Some(cluster::Level::Node(&self.cluster.pool(name)?.node)),
            Level::Node(_) => self
                .cluster
                .nodes
                .iter()
                .find(|n| *n.path() == path)
                .map(cluster::Level::Node),
        }
    }

    fn field(&self, item: &Item, path: &Path, level: cluster::Level) -> Field {
        let widget = Widget::of(item.spec.kind);
        let written = self.root.at(path).filter(|node| !node.is_null());
        let (value, origin) = match level {
            cluster::Level::Node(node) if item.is_pod_net() => {
                (value::texts(&node.pod_nets), Origin::Derived)
            }
            _ => self.cluster.effective(item.spec, level),
        };
        let origin = match origin {
            _ if written.is_some() => "set here".to_owned(),
            Origin::Default if value.is_null() => "not set".to_owned(),
            Origin::Default => "default".to_owned(),
            Origin::Derived => "derived".to_owned(),
            Origin::Cluster => "from the cluster".to_owned(),
            Origin::Group(name) => format!("from group {name}"),
            Origin::Node => "from the node".to_owned(),
        };
        let mut problems = problems::under(self.problems, path);
        if let (Widget::Yaml, Some(typed), Some(problem)) =
            (widget, written.and_then(Node::text), problems.first_mut())
            && let Err(cause) = text::parse(typed)
        {
            (problem.message, problem.help) = (words::sentence(&cause.message), cause.help);
        }
        let is_commented = |node: &&Node| {
            let spelt = self.text.get(node.span.clone()).unwrap_or_default();
            node.text().is_none()
                && spelt.matches('#').count() > spelling(node).matches('#').count()
        };
        Field {
            written: written.map(|node| widget.cells(node)),
            effective: shown(item, &value),
            origin,
            commented_at: written
                .filter(is_commented)
                .map(|node| diagnostic::position(self.text, node.span.start).0),
            problems,
        }
    }

    fn table(&self, view: &View) -> Table {
        let nodes = nodes::written(self.root);
        let filter = view.row_filter.trim().to_ascii_lowercase();
        let matches = |index: &usize| {
            let holds = |entry: &text::Entry| {
                spelling(&entry.value)
                    .to_ascii_lowercase()
                    .contains(&filter)
            };
            filter.is_empty()
                || view.kept_row == Some(*index)
                || nodes[*index].entries().iter().any(holds)
        };
        let matching: Vec<usize> = (0..nodes.len()).filter(matches).collect();
        let page = view.page.min(matching.len().saturating_sub(1) / ROWS);
        let rows = matching.iter().skip(page * ROWS).take(ROWS);
        let selected = || view.selection.iter().filter_map(|index| nodes.get(*index));
        let is_shared = |role: &String| selected().all(|node| roles_of(node).contains(role));
        Table {
            rows: rows.map(|index| self.row(*index, &nodes[*index])).collect(),
            matching,
            page,
            shared_roles: Role::ALL
                .map(|role| role.as_str().to_owned())
                .into_iter()
                .filter(is_shared)
                .collect(),
            problems: self
                .problems
                .iter()
                .filter(|p| p.path == "nodes")
                .cloned()
                .collect(),
        }
    }

    fn pool_row(&self, Pool { name, node, .. }: &Pool) -> PoolRow {
        let addresses = self.root.at(&node.path().key("addresses"));
        PoolRow {
            name: name.clone(),
            addresses: addresses.map(pieces).unwrap_or_default().join(", "),
            has_overrides: !node.layer.is_empty(),
            problems: problems::under(self.problems, node.path()),
        }
    }

    fn row(&self, index: usize, written: &Node) -> Row {
        let list = |key| written.get(key).map(pieces).unwrap_or_default();
        let is_column = |key: &str| ["name", "address", "roles", "groups"].contains(&key);
        Row {
            index,
            name: name_of(written),
            address: list("address").join(", "),
            roles: roles_of(written),
            groups: list("groups").join(", "),
            has_overrides: written.entries().iter().any(|entry| !is_column(&entry.key)),
            problems: problems::under(self.problems, &Level::Node(index).path()),
        }
    }
}

pub fn name_of(node: &Node) -> String {
    node.get("name").map(spelling).unwrap_or_default()
}

/// Read one by one, so that a misspelt role does not hide the others.
fn roles_of(node: &Node) -> Vec<String> {
    let words = node.get("roles").map(pieces).unwrap_or_default();
    words.iter().filter_map(|word| nodes::role(word)).collect()
}

fn shown(item: &Item, value: &Value) -> String {
    let text = match (value, item.spec.default) {
        (Value::Null, Fallback::OfHost(rule, _)) => rule.replace('`', ""),
        _ if value::is_empty(value) => String::new(),
        (Value::Array(items), _) if items.iter().all(Value::is_string) => {
            value::joined(items.iter().map(value::flag_text), ", ")
        }
        (Value::String(text), _) => text.clone(),
        _ => shared::syntax::yaml::inline(value),
    };
    match text.char_indices().nth(LONGEST_SHOWN) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}
