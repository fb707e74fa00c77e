//! The API server's `EncryptionConfiguration`. Its first key encrypts, and all of them decrypt.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use shared::{syntax::yaml, text};

fn with_keys(keys: &[Value]) -> Value {
    json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [{"resources": ["secrets"], "providers": [{"secretbox": {"keys": keys}}, {"identity": {}}]}],
    })
}

pub fn create(name: &str, secret: &[u8]) -> String {
    yaml::document(&with_keys(&[
        json!({"name": name, "secret": STANDARD.encode(secret)}),
    ]))
}

fn parse(configuration: &str) -> Option<Value> {
    Some(text::parse(configuration).ok()?.to_json())
}

fn keys(configuration: &str) -> Option<Vec<Value>> {
    let root = parse(configuration)?;
    let mut providers = root["resources"][0]["providers"].as_array()?.iter();
    providers
        .find_map(|provider| provider["secretbox"]["keys"].as_array())
        .cloned()
}

pub fn count(configuration: &str) -> usize {
    keys(configuration).map_or(0, |keys| keys.len())
}

/// The last key, so that newer ones can be put before it by hand.
pub fn secret(configuration: &str) -> Option<Vec<u8>> {
    let secret = STANDARD
        .decode(keys(configuration)?.last()?["secret"].as_str()?)
        .ok()?;
    (secret.len() == 32).then_some(secret)
}

/// Whether it says nothing but its keys that kubeloom's own would not.
pub fn is_usual(configuration: &str) -> bool {
    keys(configuration).is_some_and(|keys| parse(configuration) == Some(with_keys(&keys)))
}

/// The keys of all, each name once.
pub fn joined<'a>(first: &str, others: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut all = keys(first)?;
    for key in others.into_iter().filter_map(keys).flatten() {
        if all.iter().all(|other| other["name"] != key["name"]) {
            all.push(key);
        }
    }
    Some(yaml::document(&with_keys(&all)))
}
