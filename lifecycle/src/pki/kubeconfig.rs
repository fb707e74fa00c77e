//! Self-contained kubeconfigs, for people.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use shared::{
    cluster::{Cluster, Settings},
    components::{ClusterExt, apiserver, general::APISERVER_ADDRESS},
    syntax::yaml,
    text,
};

/// With several control planes, each also has a context of its own, for when the first is down.
pub fn write(cluster: &Cluster, user: &str, [ca, cert, key]: [&str; 3]) -> String {
    let (name, servers) = (cluster.name(), cluster.apiservers());
    let user = format!("{user}@{name}");
    let mut endpoints = vec![(name.clone(), cluster.get(&APISERVER_ADDRESS))];
    if servers.len() > 1 {
        endpoints.extend(
            servers
                .into_iter()
                .map(|host| (format!("{name}-{}", host.node.name), apiserver::url(host))),
        );
    }
    let clusters = endpoints.iter().map(|(name, url)| {
        json!({"name": name, "cluster": {"server": url.to_string(), "certificate-authority-data": STANDARD.encode(ca)}})
    });
    let contexts = endpoints
        .iter()
        .map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": user}}));
    yaml::document(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": clusters.collect::<Value>(),
        "users": [{
            "name": user,
            "user": {"client-certificate-data": STANDARD.encode(cert), "client-key-data": STANDARD.encode(key)},
        }],
        "contexts": contexts.collect::<Value>(),
        "current-context": name,
    }))
}

/// The first user's certificate and key, as PEM.
pub fn credentials(kubeconfig: &str) -> Option<(String, String)> {
    let root = text::parse(kubeconfig).ok()?;
    let user = root.get("users")?.items().first()?.get("user")?;
    let pem = |field| String::from_utf8(STANDARD.decode(user.get(field)?.text()?).ok()?).ok();
    Some((pem("client-certificate-data")?, pem("client-key-data")?))
}
