//! An option may be written in several styles, and its control gives one. An edit keeps the one that the text has.

use crate::widget::{Widget, gate_cells, spelling, taint_cells, taint_members, taint_text};
use serde_json::{Map, Value, json};
use shared::{
    edit::value_of,
    text::{
        Kind, Node, {self},
    },
    value::flag_text,
};

/// `wanted`, with each part that did not change as it is `written`.
pub fn like(written: &Node, widget: Widget, wanted: Value) -> Value {
    match (&written.kind, widget, wanted) {
        (Kind::List(_) | Kind::Map(_), Widget::Taints, Value::Array(taints)) => {
            like_taints(written, &taints)
        }
        (Kind::List(items), Widget::Gates, Value::Object(gates)) => {
            let gate = |(name, state): (&String, &Value)| {
                let is_same = |item: &&Node| {
                    let cells = gate_cells(&spelling(item));
                    cells[0] == *name && text::boolean(&cells[1]) == state.as_bool()
                };
                items
                    .iter()
                    .find(is_same)
                    .map_or_else(|| format!("{name}={}", flag_text(state)).into(), value_of)
            };
            gates.iter().map(gate).collect()
        }
        (Kind::List(_), Widget::Commas, one @ Value::String(_)) => {
            like(written, widget, vec![one].into())
        }
        (Kind::List(items), Widget::Commas | Widget::List(_), Value::Array(values)) => values
            .into_iter()
            .map(|value| unchanged(items.iter(), value))
            .collect(),
        (Kind::Map(_), Widget::Map, Value::Object(entries)) => {
            let entry = |(key, value): (String, Value)| {
                (key.clone(), unchanged(written.get(&key).into_iter(), value))
            };
            entries.into_iter().map(entry).collect()
        }
        (.., wanted) => wanted,
    }
}

fn unchanged<'a>(mut written: impl Iterator<Item = &'a Node>, value: Value) -> Value {
    written
        .find(|node| spelling(node) == flag_text(&value))
        .map_or(value, value_of)
}

fn like_taints(written: &Node, taints: &[Value]) -> Value {
    let members = taint_members(written);
    let is_named = members.iter().any(|(name, _)| name.is_some());
    let member = |(position, taint): (usize, &Value)| {
        let is_same = |(name, member): &&(Option<&str>, &Node)| {
            taint_text(&taint_cells(member, *name)) == *taint
        };
        if let Some((name, member)) = members.iter().find(is_same) {
            return (name.unwrap_or_default().to_owned(), value_of(member));
        }
        let [key, value, effect] = crate::widget::taint_parts(taint.as_str().unwrap_or_default());
        let model = members.get(position).or(members.last());
        if model.is_none_or(|(_, model)| model.text().is_some()) {
            let rest = if value.is_empty() {
                effect
            } else {
                format!("{value}:{effect}")
            };
            return (key, if is_named { rest.into() } else { taint.clone() });
        }
        let mut parts = json!({"key": key, "value": value, "effect": effect});
        let has = |part: &str| model.is_some_and(|(_, model)| model.get(part).is_some());
        if let Some(parts) = parts.as_object_mut() {
            parts.retain(|part, value| {
                has(part)
                    || if part == "key" {
                        !is_named
                    } else {
                        value != ""
                    }
            });
        }
        (key, parts)
    };
    let mut styled = Vec::from_iter(taints.iter().enumerate().map(member));
    if is_named {
        let named = Map::from_iter(styled);
        // Two effects of one key do not fit a map.
        return if named.len() == taints.len() {
            named.into()
        } else {
            taints.into()
        };
    }
    match (&written.kind, styled.len()) {
        (Kind::Map(_), 1) => styled.remove(0).1,
        _ => styled.into_iter().map(|(_, member)| member).collect(),
    }
}
