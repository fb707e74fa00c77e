//! Mirrors, and how each registry is trusted and logged in to.

use super::{REGISTRIES, REGISTRY_DIR, REGISTRY_MIRRORS};
use crate::components::prelude::*;

pub(super) const FILES: Kind = Kind::Record(&[
    ("caFile", Kind::CREDENTIAL),
    ("certFile", Kind::CREDENTIAL),
    ("keyFile", Kind::CREDENTIAL),
    ("loginFile", Kind::CREDENTIAL),
]);

const ALL_OTHERS: &str = "_default";

/// The host that containerd really asks, by which it looks for a login.
pub(super) fn server_of(registry: &str) -> &str {
    match registry {
        "docker.io" => "registry-1.docker.io",
        other => other,
    }
}

/// Where a registry's contents are asked for: its mirrors, and then itself. A path is what stands before an image's own.
pub fn servers_for(host: Host, registry: &str) -> Vec<Url> {
    let mut mirrors = host.get(&REGISTRY_MIRRORS);
    let mirrors = mirrors
        .remove(registry)
        .or_else(|| mirrors.remove(ALL_OTHERS));
    let own = format!("https://{}", server_of(registry));
    let server = |url: String| {
        let mut url: Url = url.trim_end_matches('/').parse().ok()?;
        url.path = url
            .path
            .split_once("/v2")
            .map_or("", |(_, rest)| rest)
            .to_owned();
        Some(url)
    };
    mirrors
        .into_iter()
        .flatten()
        .chain([own])
        .filter_map(server)
        .collect()
}

/// A server's entry of `containerd.registries`.
pub fn files_for(host: Host, server: &str) -> BTreeMap<String, Credential> {
    let mut registries = host.get(&REGISTRIES).into_iter();
    let found = registries.find(|(registry, _)| server_of(registry) == server_of(server));
    found.map(|(_, files)| files).unwrap_or_default()
}

pub(super) fn check(host: Host, report: &mut Report) {
    let registries = host.get(&REGISTRIES);
    for (registry, files) in &registries {
        let server = server_of(registry);
        let path = host.entry_path(&REGISTRIES, registry);
        if registry == ALL_OTHERS {
            report.error(
                Code::InvalidName,
                path,
                "a login or certificate is for one registry, not for all",
                "Name the registry or the mirror, as in `registry.example.net:5000`.",
            );
        } else if server != registry && registries.contains_key(server) {
            report.error(
                Code::DuplicateKey,
                path,
                format!("`{registry}` is served by `{server}`, which is listed too"),
                format!("Keep only `{registry}`."),
            );
        } else if files.contains_key("certFile") != files.contains_key("keyFile") {
            report.error(
                Code::MissingValue,
                path,
                "a client certificate needs both `certFile` and `keyFile`",
                "Set both, or neither.",
            );
        }
    }
}

/// Writes each registry's hosts.toml, and gives the logins: a server and its file in turn.
pub(super) fn build(host: Host, service: &mut Service) -> Vec<String> {
    let (mut tls, mut logins) = (BTreeMap::new(), Vec::new());
    for (registry, mut files) in host.get(&REGISTRIES) {
        let mut file = |name: &str| files.remove(name).map(|file| service.needs(file));
        let mut settings = json!({"ca": file("caFile")});
        if let (Some(cert), Some(key)) = (file("certFile"), file("keyFile")) {
            settings["client"] = json!([[cert, key]]);
        }
        if let Some(login) = file("loginFile") {
            service
                .out
                .expect(Need::Login, &login, "containerd.registries");
            logins.extend([server_of(&registry).to_owned(), login]);
        }
        value::drop_nulls(&mut settings);
        if !value::is_empty(&settings) {
            tls.insert(registry, settings);
        }
    }
    let mut mirrors = host.get(&REGISTRY_MIRRORS);
    // A registry's own folder hides the default one.
    let usual = mirrors.get(ALL_OTHERS).cloned().unwrap_or_default();
    for registry in tls.keys() {
        mirrors
            .entry(registry.clone())
            .or_insert_with(|| usual.clone());
    }
    for (registry, mirrors) in mirrors {
        let mut file = tls.get(&registry).cloned().unwrap_or(json!({}));
        // containerd 1.x ignores a file without this table, even an empty one.
        file["host"] = mirrors.into_iter().map(|url| mirror(url, &tls)).collect();
        // containerd also looks for `host_port_`, which Windows can unpack.
        let folder = if registry.contains(':') {
            registry.replace(':', "_") + "_"
        } else {
            registry
        };
        service.out.file(
            format!("{REGISTRY_DIR}/{folder}/hosts.toml"),
            Body::Toml(file),
        );
    }
    logins
}

fn mirror(url: String, tls: &BTreeMap<String, Value>) -> (String, Value) {
    let mut settings = json!({"capabilities": ["pull", "resolve"]});
    // containerd adds `/v2` to a path that does not end with it, unless told that the path is whole.
    if url.trim_end_matches('/').contains("/v2/") {
        settings["override_path"] = true.into();
    }
    if let Some(own) = url
        .parse()
        .ok()
        .and_then(|url: Url| tls.get(&url.authority()))
    {
        value::merge(&mut settings, own, 1);
    }
    (url, settings)
}
