//! The JSON Schema of a description, for editors. It admits every form that the decoder does;
//! the decoder alone judges the values.

use crate::{
    cluster::{Fallback, Scope, Spec, node, pool},
    components::table,
    kind::{Format, Kind},
};
use serde_json::{Value, json};
use std::sync::LazyLock;

pub fn text() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| format!("{}\n", document()));
    &TEXT
}

pub fn document() -> Value {
    let mut per_host = section();
    let mut top = section();
    for spec in table::all() {
        insert(&mut top, spec);
        if spec.scope == Scope::Host {
            insert(&mut per_host, spec);
        }
    }
    let mut one_node = section();
    // A node takes a group's options, which are too many to write twice.
    for key in per_host["properties"]
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys())
    {
        one_node["properties"][key] = json!({"$ref": format!("#/$defs/group/properties/{key}")});
    }
    let mut one_pool = one_node.clone();
    insert(&mut one_pool, &pool::ADDRESSES.spec);
    one_pool["required"] = json!(["addresses"]);
    for spec in node::OPTIONS {
        insert(&mut one_node, spec);
    }
    one_node["type"] = "object".into();
    one_node["required"] = json!(["name", "address", "roles"]);
    top["properties"]["groups"] = json!({
        "description": "Options that several nodes share, by the group's name.",
        "type": ["object", "null"],
        "additionalProperties": {"$ref": "#/$defs/group"},
    });
    top["properties"]["pools"] = json!({
        "description": "Workers that are not listed and join by themselves, by the pool's name.",
        "type": ["object", "null"],
        "additionalProperties": {"$ref": "#/$defs/pool"},
    });
    top["properties"]["nodes"] = json!({
        "description": "The hosts of the cluster.",
        "type": "array",
        "minItems": 1,
        "maxItems": crate::limits::NODES,
        "items": {"$ref": "#/$defs/node"},
    });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "kubeloom cluster description",
        "type": "object",
        "required": ["nodes"],
        "properties": top["properties"],
        "patternProperties": {"^(x-|\\$schema$)": true},
        "additionalProperties": false,
        "$defs": {"group": per_host, "node": one_node, "pool": one_pool},
    })
}

fn section() -> Value {
    json!({"type": ["object", "null"], "properties": {}, "additionalProperties": false})
}

fn insert(root: &mut Value, spec: &Spec) {
    let mut place = root;
    for key in spec.key.split('.') {
        if place.is_null() {
            *place = section();
        }
        place = &mut place["properties"][key];
    }
    *place = of_kind(spec.kind);
    place["description"] = spec.help.into();
    if let Fallback::Fixed(text) = spec.default {
        place["default"] = spec.kind.read_text(text).unwrap_or_default();
    }
}

fn of_kind(kind: Kind) -> Value {
    match kind {
        Kind::Bool => json!({"type": ["boolean", "string", "null"]}),
        Kind::Integer { min, max } => {
            json!({"type": ["integer", "string", "null"], "minimum": min, "maximum": max})
        }
        // The decoder also takes other cases and synonyms, so the choices are offered, not enforced.
        Kind::Choice(choices) => {
            json!({"anyOf": [{"enum": choices}, {"type": ["string", "null"]}]})
        }
        Kind::Text(Format::Pairs) => json!({"type": ["string", "object", "null"]}),
        Kind::Text(_) => json!({"type": ["string", "number", "boolean", "null"]}),
        Kind::List(item) => {
            json!({"anyOf": [{"type": "array", "items": of_kind(*item)}, of_kind(*item)]})
        }
        Kind::Map(_, value) => {
            json!({"type": ["object", "null"], "additionalProperties": of_kind(*value)})
        }
        Kind::Record(fields) => {
            let mut record = section();
            record["properties"] = fields
                .iter()
                .map(|(name, kind)| (*name, of_kind(*kind)))
                .collect();
            record
        }
        Kind::Gates | Kind::Flags | Kind::Taints => {
            json!({"type": ["object", "array", "string", "null"]})
        }
        Kind::Object => json!({"type": ["object", "null"]}),
        Kind::Manifest => json!({"type": ["object", "array", "boolean", "string"]}),
    }
}
