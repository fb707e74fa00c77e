//! From typed artifacts to the files that hosts get. Everything here is the same on every surface.

mod list;

use crate::{
    artifact::{Artifacts, Source},
    cluster::{Cluster, Host},
    components::{
        firewall, {self},
    },
};

/// In a host's folder.
pub const LIST: &str = "install.tsv";
pub const NFTABLES: &str = "firewall.nft";

#[derive(Clone, PartialEq, Eq)]
pub struct File {
    /// Relative to the bundle's folder, with `/` between its parts.
    pub path: String,
    pub mode: u32,
    pub contents: String,
}

impl File {
    pub fn is_secret(&self) -> bool {
        self.path.starts_with("secrets/")
    }

    pub fn new(path: impl Into<String>, contents: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            mode: 0o644,
            contents: contents.into(),
        }
    }
}

/// What components put in `common/` and `manifests/`.
pub fn component_files(cluster: &Cluster) -> impl Iterator<Item = File> {
    let files = components::ALL
        .iter()
        .flat_map(|component| [component.common, component.tables])
        .flat_map(|files| files(cluster));
    files.map(|file| File::new(file.path, file.body.write()))
}

pub fn host_files(host: Host) -> Vec<File> {
    if host.node.pool.is_none() {
        return files_of(&components::artifacts(host));
    }
    // A member gets the very bytes that it made for itself when it joined.
    let node = &host.node.stand_in();
    let own = |file: File| {
        File::new(
            host.node.fill_in(&file.path),
            host.node.fill_in(&file.contents),
        )
    };
    files_of(&components::artifacts(Host { node, ..host }))
        .into_iter()
        .map(own)
        .collect()
}

/// One host's folder: its files at their real paths, and the list that the installer follows.
pub fn files_of(artifacts: &Artifacts) -> Vec<File> {
    let (host, ports) = (artifacts.host, firewall::ports(artifacts.host));
    let file =
        |name: &str, contents| File::new(format!("nodes/{}/{name}", host.node.name), contents);
    let mut files = vec![
        file(LIST, list::write(artifacts, &ports)),
        file("firewall.md", firewall::page(host, &ports)),
        file(NFTABLES, firewall::nftables(host, &ports)),
    ];
    for (path, own) in &artifacts.files {
        if let Source::Own(body) = &own.source {
            files.push(file(&format!("rootfs{path}"), body.write()));
        }
    }
    files
}
