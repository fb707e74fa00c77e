//! From a parsed description to a [`Cluster`], and from a cluster back to its pinned description.

mod keep;
mod layer;
mod pin;
mod renamed;
mod unknown;

pub(crate) use keep::{keep_versions, note_removed_nodes};
pub(crate) use pin::MOST_PIN_BYTES;
pub use pin::{SCHEMA_FILE, pinned, pinned_text, with_pins, with_schema};
pub use renamed::{Successor, successor};

use crate::{
    cluster::{Cluster, Group, Layer, Node, Opt, Pool, Role, node, pool},
    components::general::NEWEST_SCHEMA,
    diagnostic::{Code, Diagnostic, nearest, quoted},
    kind::{Format, Typed},
    limits,
    path::Path,
    report::Report,
    text::{
        Entry, Kind, {self},
    },
};
use layer::Reader;
use serde_json::Value;

pub(crate) fn decode(root: &text::Node, report: &mut Report) -> Cluster {
    let mut reader = Reader::new(Path::root(), &["nodes", "groups", "pools"], report);
    if reader.expect_map(root, &Path::root()) {
        // `x-` keys hold anchors, as in Compose files. `$schema` is for editors.
        let is_option = |entry: &&Entry| !entry.key.starts_with("x-") && entry.key != "$schema";
        reader.read(root.entries().iter().filter(is_option));
    }
    let layer = reader.finish();
    let groups = groups(root.get("groups"), report);
    let nodes = nodes(root, &groups, report);
    Cluster::new(layer, groups, pools(root.get("pools"), report), nodes)
}

/// The entries of a map of groups or pools, in the order of their names.
fn named<'a>(written: Option<&'a text::Node>, path: &Path, report: &mut Report) -> Vec<&'a Entry> {
    let map = written.filter(|map| Reader::new(path.clone(), &[], report).expect_map(map, path));
    let mut entries = Vec::from_iter(map.into_iter().flat_map(text::Node::entries));
    entries.sort_by_key(|entry| &entry.key);
    entries
}

fn groups(written: Option<&text::Node>, report: &mut Report) -> Vec<Group> {
    let (list, mut groups) = (Path::of("groups"), Vec::new());
    for entry in named(written, &list, report) {
        let path = list.key(&entry.key);
        if let Err(rejection) = Format::Word.read(&entry.key) {
            let problem =
                Diagnostic::error(Code::InvalidName, rejection.message).help(rejection.help);
            report.add(problem.at(path.clone()).span(entry.key_span.clone()));
        }
        let (name, layer) = (
            entry.key.clone(),
            layer::read(&entry.value, path, &[], report),
        );
        groups.push(Group { name, layer });
    }
    groups
}

fn pools(written: Option<&text::Node>, report: &mut Report) -> Vec<Pool> {
    let list = Path::of("pools");
    let entries = named(written, &list, report);
    if entries.len() > limits::POOLS {
        let message = format!("{} pools are more than the limit of 100", entries.len());
        report.error(
            Code::TooLarge,
            list,
            message,
            "Let machines that are set up alike share one.",
        );
        return Vec::new();
    }
    let one = |entry: &Entry| {
        let path = list.key(&entry.key);
        if !pool::is_name(&entry.key) {
            let problem = Diagnostic::error(
                Code::InvalidName,
                format!("{} cannot be a pool's name", quoted(&entry.key)),
            );
            report.add(
                problem
                    .at(path.clone())
                    .span(entry.key_span.clone())
                    .help(pool::NAME_RULE),
            );
        }
        let layer = layer::read(&entry.value, path, &["addresses"], report);
        let mut fields = Fields {
            owner: "pool",
            written: &entry.value,
            layer: &layer,
            report,
            is_sound: true,
        };
        let (addresses, is_sound) = (fields.required(&pool::ADDRESSES), fields.is_sound);
        Pool::new(entry.key.clone(), addresses, layer, is_sound)
    };
    entries.into_iter().map(one).collect()
}

fn nodes(root: &text::Node, groups: &[Group], report: &mut Report) -> Vec<Node> {
    let path = Path::of("nodes");
    let example =
        "List them as `- {name: cp1, address: 192.168.1.10, roles: [control-plane, worker]}`.";
    let written = root.get("nodes");
    let items = match written {
        Some(one) if one.get("name").is_some() => std::slice::from_ref(one),
        _ => written.map(text::Node::items).unwrap_or_default(),
    };
    let problem = match written.map(|nodes| &nodes.kind) {
        _ if items.len() > limits::NODES => Diagnostic::error(
            Code::TooLarge,
            format!("{} nodes are more than the limit of 10,000", items.len()),
        )
        .help("Split the cluster. Kubernetes itself supports 5,000 nodes."),
        _ if !items.is_empty() => {
            let present = items.iter().enumerate().filter(|(_, item)| !item.is_null());
            return present
                .map(|(index, item)| one_node(item, path.index(index), groups, report))
                .collect();
        }
        Some(Kind::Scalar { .. } | Kind::Map(_)) => {
            Diagnostic::error(Code::WrongType, "`nodes` takes a list").help(example)
        }
        _ => Diagnostic::error(Code::MissingValue, "the description has no nodes").help(example),
    };
    let start = written.unwrap_or(root).span.start;
    report.add(problem.at(path.clone()).span(start..start));
    report.mark_unreadable(path);
    Vec::new()
}

fn one_node(written: &text::Node, path: Path, groups: &[Group], report: &mut Report) -> Node {
    let layer = layer::read(written, path, node::FIELD_NAMES, report);
    let mut fields = Fields {
        owner: "node",
        written,
        layer: &layer,
        report,
        is_sound: true,
    };
    let name = fields.required(&node::NAME).unwrap_or_default();
    let addresses = fields.required(&node::ADDRESS);
    let role_names = fields.required(&node::ROLES);
    let roles = Role::ALL
        .into_iter()
        .filter(|role| role_names.iter().any(|name| name == role.as_str()))
        .collect();
    let pod_nets = fields.optional(&node::POD_NET);
    let groups = fields.groups(groups);
    let is_sound = fields.is_sound;
    Node {
        name,
        addresses,
        roles,
        groups,
        pod_nets,
        pool: None,
        layer,
        is_sound,
    }
}

/// Reads the facts of one node or pool.
struct Fields<'a> {
    owner: &'static str,
    written: &'a text::Node,
    layer: &'a Layer,
    report: &'a mut Report,
    is_sound: bool,
}

impl Fields<'_> {
    fn value(&mut self, key: &str, kind: crate::kind::Kind) -> Option<Value> {
        let Some(written) = self.written.get(key).filter(|node| !layer::is_unset(node)) else {
            return Some(Value::Null);
        };
        let path = self.layer.path.key(key);
        let value = kind.read(written, &path, self.report);
        if value.is_none() {
            self.give_up(path);
        }
        value
    }

    fn give_up(&mut self, path: Path) {
        self.report.mark_unreadable(path);
        self.is_sound = false;
    }

    fn optional<T: Typed>(&mut self, field: &Opt<T>) -> T {
        let value = self.value(field.spec.key, field.spec.kind);
        value.and_then(T::read).unwrap_or_else(T::undecided)
    }

    fn required<T: Typed>(&mut self, field: &Opt<T>) -> T {
        let key = field.spec.key;
        let value = self.value(key, field.spec.kind);
        if value
            .as_ref()
            .is_some_and(|v| v.is_null() || v.as_array().is_some_and(Vec::is_empty))
        {
            let path = self.layer.path.key(key);
            let start = self.written.get(key).unwrap_or(self.written).span.start;
            let problem = Diagnostic::error(
                Code::MissingValue,
                format!("this {} has no `{key}`", self.owner),
            );
            let help = format!("Add `{key}`. {}", field.spec.help);
            self.report
                .add(problem.at(path.clone()).span(start..start).help(help));
            self.give_up(path);
        }
        value.and_then(T::read).unwrap_or_else(T::undecided)
    }

    fn groups(&mut self, defined: &[Group]) -> Vec<usize> {
        let mut found = Vec::new();
        for (index, name) in self.optional(&node::GROUPS).iter().enumerate() {
            if let Ok(group) = defined.binary_search_by(|group| group.name.cmp(name)) {
                found.push(group);
                continue;
            }
            let problem = Diagnostic::error(
                Code::UnknownGroup,
                format!("there is no group {}", quoted(name)),
            )
            .at(self.layer.path.key("groups").index(index));
            let names = defined.iter().take(100).map(|group| group.name.as_str());
            self.report.add(match nearest(name, names) {
                Some(meant) => problem
                    .help(format!("Did you mean `{meant}`?"))
                    .fix_with(meant),
                None => problem.help(format!(
                    "Define it at the top level, as `groups: {{{name}: {{}}}}`."
                )),
            });
        }
        found.sort();
        found.dedup();
        found
    }
}

/// Reasons to read no further, since every later message would mislead.
pub(crate) fn refusal(documents: &[text::Node]) -> Option<Diagnostic> {
    let first = documents.first()?;
    if let Some(tool) = documents.iter().find_map(other_tool) {
        let problem = Diagnostic::error(
            Code::WrongFile,
            format!("this is {tool}, not a kubeloom description"),
        );
        let help = "`kubeloom import FILE` makes a description from kubeadm, NixOS and Ansible files, and from host lists.";
        return Some(problem.span(first.span.start..first.span.start).help(help));
    }
    if let Some(second) = documents.get(1) {
        return Some(text::several_documents(second));
    }
    let schema = first.get("schema")?;
    let number = schema
        .text()?
        .trim()
        .parse::<u64>()
        .ok()
        .filter(|number| *number > NEWEST_SCHEMA.into())?;
    let message = format!(
        "this description has format {number}, and this kubeloom reads up to format {NEWEST_SCHEMA}"
    );
    let problem = Diagnostic::error(Code::UnsupportedSchema, message).help("Upgrade kubeloom.");
    Some(problem.at(Path::of("schema")).span(schema.span.clone()))
}

fn other_tool(document: &text::Node) -> Option<&'static str> {
    let is_inventory = |group: &text::Node| group.get("hosts").or(group.get("children")).is_some();
    match document.get("apiVersion").and_then(text::Node::text) {
        _ if document.get("nodes").is_some() && document.get("kind").is_none() => None,
        Some(api) if api.starts_with("kubeadm.k8s.io") => Some("a kubeadm configuration"),
        Some(_) => Some("a Kubernetes object"),
        None => document
            .get("all")
            .is_some_and(is_inventory)
            .then_some("an Ansible inventory"),
    }
}
