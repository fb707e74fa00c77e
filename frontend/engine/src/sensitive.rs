//! The settings that run code, grant access or redirect a download. They are shown before a
//! description that came by link is handed on, since root will run what it says.

use serde_json::Value;
use shared::{
    cluster::Fallback,
    components::{containerd::PAUSE_IMAGE, table},
    release::DEFAULT_PAUSE_IMAGE,
    syntax::yaml,
};

/// Each one's path and its whole value, at every level.
pub fn settings(text: &str) -> Vec<(String, String)> {
    let Some(cluster) = shared::analyse(text).cluster else {
        return Vec::new();
    };
    let mut settings = Vec::new();
    for layer in cluster.all_layers() {
        for (key, value) in layer.values().filter(|(key, value)| matters(key, value)) {
            let shown = match value {
                Value::Object(_) => yaml::document(value),
                _ => yaml::inline(value),
            };
            settings.push((layer.path.keys(key).to_string(), shown));
        }
    }
    settings
}

/// A default that is only spelt out, as when it is pinned, asks for no trust. Nor does an earlier pause image.
fn matters(key: &str, value: &Value) -> bool {
    let repository = |image: &str| {
        image
            .split_once(':')
            .map(|(repository, _)| repository.to_owned())
    };
    if key == PAUSE_IMAGE.spec.key
        && value.as_str().and_then(repository) == repository(DEFAULT_PAUSE_IMAGE)
    {
        return false;
    }
    table::find(key).is_some_and(|spec| {
        let is_default = |text| {
            spec.kind
                .read_text(text)
                .is_ok_and(|default| default == *value)
        };
        spec.sensitive && !matches!(spec.default, Fallback::Fixed(text) if is_default(text))
    })
}
