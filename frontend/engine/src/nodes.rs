//! Changes to the list of nodes: the next worker, a copy, and the same edit of several.

use crate::{
    series::{address_after, name_after},
    snapshot::{Change, NodeChange},
    widget::comma_list,
};
use serde_json::{Value, json};
use shared::{
    cluster::node,
    components::{general::APISERVER_ADDRESS, keepalived::VIRTUAL_ADDRESS},
    diagnostic::Edit,
    kind::Url,
    network,
    path::Path,
    text::Node,
    value::flag_text,
};
use std::collections::BTreeSet;

/// One node may stand without a list around it.
pub fn written(root: &Node) -> &[Node] {
    match root.get("nodes") {
        Some(one) if one.get("name").is_some() => std::slice::from_ref(one),
        nodes => nodes.map(Node::items).unwrap_or_default(),
    }
}

/// Where a node is after an edit, by the names before and after it. A single name that differs was retyped.
pub fn follow(index: usize, before: &[String], after: &[String]) -> Option<usize> {
    let differences = || before.iter().zip(after).filter(|(old, new)| old != new);
    if before.len() == after.len() && differences().nth(1).is_none() {
        return Some(index);
    }
    let name = before.get(index)?;
    after.iter().position(|other| other == name)
}

/// A role's usual name, however it is spelt.
pub fn role(word: &str) -> Option<String> {
    Some(flag_text(&node::ROLES.spec.kind.read_text(word).ok()?))
}

pub fn next_worker(nodes: &[Value], root: &Node) -> Value {
    let is_worker = |node: &&Value| role(&flag_text(&node["roles"])).as_deref() == Some("worker");
    let model = match (nodes.iter().rfind(is_worker), nodes.last()) {
        (Some(worker), _) => {
            json!({"name": worker["name"], "address": worker["address"], "roles": ["worker"]})
        }
        (None, Some(last)) => {
            json!({"name": "w0", "address": last["address"], "roles": ["worker"]})
        }
        (None, None) => {
            return json!({"name": "cp1", "address": "192.168.1.10", "roles": ["control-plane", "worker"]});
        }
    };
    copy_of(&model, nodes, root)
}

/// With the next name and address that are free, and no pod subnet, since that cannot be shared.
pub fn copy_of(original: &Value, nodes: &[Value], root: &Node) -> Value {
    let written = |node: &Value, key: &str| {
        node.get(key)
            .filter(|value| !value.is_null())
            .map(flag_text)
    };
    let of_api = [&VIRTUAL_ADDRESS.spec, &APISERVER_ADDRESS.spec].map(|spec| {
        let url: Url = root.at(&Path::of(spec.key))?.text()?.parse().ok()?;
        Some(url.host)
    });
    let next_free = |key: &str, after: &dyn Fn(&str, u32) -> Option<String>| {
        let all = nodes
            .iter()
            .map(|node| written(node, key))
            .chain(of_api.clone());
        let all = Vec::from_iter(all.flatten());
        let taken: BTreeSet<&str> = all
            .iter()
            .flat_map(|text| text.split(','))
            .map(str::trim)
            .collect();
        let is_free =
            |part: &str| !taken.contains(part) && !part.parse().is_ok_and(network::is_at_edge);
        let start = written(original, key)?;
        let mut candidates = (1..).map_while(|steps| after(&start, steps));
        candidates.find(|text| text.split(", ").all(is_free))
    };
    let mut copy = original.as_object().cloned().unwrap_or_default();
    copy.shift_remove("podNet");
    copy.insert(
        "name".into(),
        next_free("name", &|name, steps| Some(name_after(name, steps))).into(),
    );
    copy.insert(
        "address".into(),
        next_free("address", &address_after).into(),
    );
    copy.into()
}

pub fn change_each(nodes: &mut Vec<Value>, chosen: &[usize], change: &NodeChange) {
    let (chosen, mut positions) = (BTreeSet::from_iter(chosen), 0..);
    nodes.retain_mut(|node| {
        match change {
            _ if positions.next().is_none_or(|at| !chosen.contains(&at)) => {}
            NodeChange::Remove => return false,
            NodeChange::Role(name, is_given) => set_member(node, "roles", name, *is_given, role),
            NodeChange::Group(name, is_given) => {
                set_member(node, "groups", name, *is_given, |word| {
                    Some(word.to_owned())
                })
            }
        }
        true
    });
}

/// The other members keep their order and their spelling.
fn set_member(
    node: &mut Value,
    key: &str,
    name: &str,
    is_given: bool,
    meaning: fn(&str) -> Option<String>,
) {
    let Some(node) = node.as_object_mut() else {
        return;
    };
    let list = node
        .get(key)
        .map(|written| written.as_str().map_or_else(|| written.clone(), comma_list));
    let mut members = list
        .and_then(|list| list.as_array().cloned())
        .unwrap_or_default();
    let is_it = |member: &Value| meaning(&flag_text(member)).as_deref() == Some(name);
    match (members.iter().any(is_it), is_given) {
        (false, true) => members.push(name.into()),
        (true, false) => members.retain(|member| !is_it(member)),
        _ => return,
    }
    match members.is_empty() && key == "groups" {
        true => node.shift_remove(key),
        false => node.insert(key.to_owned(), members.into()),
    };
}

/// Defines the groups that a change puts nodes into.
pub fn missing_groups(root: &Node, change: &Change) -> Vec<Edit> {
    let names: BTreeSet<&str> = match change {
        Change::Nodes(_, NodeChange::Group(name, true)) => [name.as_str()].into(),
        Change::AddNodes(nodes) => {
            let lists = nodes.iter().filter_map(|node| node["groups"].as_array());
            lists.flatten().filter_map(Value::as_str).collect()
        }
        _ => BTreeSet::new(),
    };
    let paths = names.into_iter().map(|name| Path::of("groups").key(name));
    paths
        .filter(|path| root.at(path).is_none())
        .map(|path| Edit::Set(path, json!({})))
        .collect()
}
