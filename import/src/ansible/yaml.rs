//! Inventories in Ansible's YAML form, and in the JSON that `ansible-inventory --list` prints.

use super::Inventory;
use crate::{source::Source, tree};
use shared::{
    diagnostic,
    diagnostic::{Code, Diagnostic, quoted},
    text::{Entry, Kind, Node},
};

const META: &str = "_meta";
const PARTS: [&str; 3] = ["hosts", "children", "vars"];

pub fn is_yaml_inventory(root: &Node) -> bool {
    let is_group = |entry: &Entry| PARTS.iter().any(|part| entry.value.get(part).is_some());
    root.entries().iter().any(is_group)
        && root
            .entries()
            .iter()
            .all(|entry| entry.value.text().is_none())
}

pub fn read_yaml(source: &Source, root: &Node) -> Result<Inventory, Diagnostic> {
    let mut inventory = Inventory::starting_at(source.start);
    for entry in root.entries().iter().filter(|entry| entry.key != META) {
        group(&mut inventory, &entry.key, &entry.value).map_err(|(at, problem)| Diagnostic {
            line: Some(diagnostic::position(&source.text, at - source.start).0),
            ..problem
        })?;
    }
    let listed = root.get(META).and_then(|meta| meta.get("hostvars"));
    for Entry { key, value, .. } in listed.iter().flat_map(|hosts| hosts.entries()) {
        if inventory.has_host(key) {
            inventory.add_host_variables(key, &unwrapped(value));
        }
    }
    Ok(inventory)
}

/// Ansible prints a text that is no template as `{"__ansible_unsafe": TEXT}`, and a secret likewise.
fn unwrapped(value: &Node) -> Node {
    let kind = match &value.kind {
        Kind::Map(entries) => match &entries[..] {
            [only] if only.key.starts_with("__ansible_") => only.value.kind.clone(),
            _ => Kind::Map(
                entries
                    .iter()
                    .map(|entry| tree::entry(&entry.key, unwrapped(&entry.value)))
                    .collect(),
            ),
        },
        Kind::List(items) => Kind::List(items.iter().map(unwrapped).collect()),
        scalar => scalar.clone(),
    };
    tree::node(kind, value.span.start)
}

fn group(inventory: &mut Inventory, name: &str, written: &Node) -> Result<(), (usize, Diagnostic)> {
    for Entry { key, value, .. } in written.entries() {
        match key.as_str() {
            "vars" => inventory.add_group_variables(name, value.entries().to_vec()),
            "hosts" => {
                for (host, variables) in members(value) {
                    let at = variables.span.start;
                    inventory
                        .add_hosts(host, at, name, variables.entries().to_vec())
                        .map_err(|problem| (at, problem))?;
                }
            }
            "children" => {
                for (child, written) in members(value) {
                    inventory.add_child(name, child);
                    group(inventory, child, written)?;
                }
            }
            _ => {
                let message = format!(
                    "the group {} holds {}, which is not `hosts`, `children` or `vars`",
                    quoted(name),
                    quoted(key)
                );
                return Err((
                    value.span.start,
                    Diagnostic::error(Code::Syntax, message).help("Check its indentation."),
                ));
            }
        }
    }
    Ok(())
}

/// A map of names, though people also write one name or a list.
fn members(written: &Node) -> Vec<(&str, &Node)> {
    match &written.kind {
        Kind::Null => Vec::new(),
        Kind::Scalar { text, .. } => text
            .split_whitespace()
            .map(|name| (name, written))
            .collect(),
        Kind::List(items) => items.iter().flat_map(members).collect(),
        Kind::Map(entries) => entries
            .iter()
            .map(|entry| (entry.key.as_str(), &entry.value))
            .collect(),
    }
}
