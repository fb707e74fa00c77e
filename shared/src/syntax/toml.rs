//! TOML, for containerd.

use serde_json::Value;

pub fn document(value: &Value) -> String {
    let mut value = value.clone();
    leave_out_nulls(&mut value);
    // TOML has a form for all else that a map of JSON can hold.
    toml::to_string(&value).unwrap_or_default()
}

fn leave_out_nulls(value: &mut Value) {
    let keeps = |inner: &mut Value| {
        leave_out_nulls(inner);
        !inner.is_null()
    };
    match value {
        Value::Array(items) => items.retain_mut(keeps),
        Value::Object(entries) => entries.retain(|_, inner| keeps(inner)),
        _ => {}
    }
}
