//! From typed artifacts to the files of a bundle. Everything here is the same on every surface.

pub mod archive;
mod authorship;
mod contents;
mod host;
mod inheritance;
mod inventory;
mod lock;
mod readme;

pub use authorship::{Authorship, Described, aside, checksums, digest, keeps_comments};
pub use contents::Contents;
pub use host::{files_of, host_files, hosts_entries, restarts};
pub use inheritance::Inheritance;
pub use lock::{Earlier, Lock};
pub use readme::{Shipping, Step, next_steps, steps_page};

use crate::{cluster::Cluster, components, description, schema};

pub const DESCRIPTION: &str = "cluster.yaml";
pub const LOCK: &str = "cluster.lock";
/// The user may add lines to these. Ours is the last of each.
pub const GIT_FILES: [&str; 2] = [".gitignore", ".gitattributes"];
pub const INSTALLER: &str = "install.sh";
pub const SECRETS: &str = "secrets";

static ASSETS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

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

/// Everything outside `nodes/`, `secrets/` and the lock.
pub fn common_files(cluster: &Cluster, description: String) -> Vec<File> {
    let described = described_files(cluster, description).into_iter();
    described.chain(static_files()).collect()
}

/// The common files that depend on the description.
pub fn described_files(cluster: &Cluster, description: String) -> Vec<File> {
    let mut files = vec![
        File::new("README.md", readme::page(cluster)),
        File::new(DESCRIPTION, description),
        File::new("ansible/inventory.yaml", inventory::write(cluster)),
    ];
    files.extend(component_files(cluster));
    files
}

/// What components put in `common/` and `manifests/`.
pub fn component_files(cluster: &Cluster) -> impl Iterator<Item = File> {
    let files = components::ALL
        .iter()
        .flat_map(|component| (component.common)(cluster));
    files.map(|file| File::new(file.path, file.body.write()))
}

/// The files that every bundle has alike.
pub fn static_files() -> impl Iterator<Item = File> {
    let assets = ASSETS
        .iter()
        .map(|(name, contents)| match name.split_once('/') {
            None => File {
                mode: 0o755,
                ..File::new(*name, *contents)
            },
            Some(("ansible", _)) => File::new(*name, *contents),
            Some(_) => File::new(format!("common/{name}"), *contents),
        });
    assets.chain([
        File::new(".gitignore", format!("/{SECRETS}/\n")),
        File::new(
            ".gitattributes",
            "# Scripts and units break on CRLF, so git must convert nothing.\n* -text\n",
        ),
        File::new(description::SCHEMA_FILE, schema::text()),
    ])
}

/// Every file outside `secrets/` and the lock, one host at a time, with the description in normal form.
pub fn files(cluster: &Cluster) -> impl Iterator<Item = File> {
    common_files(cluster, description::pinned(cluster))
        .into_iter()
        .chain(cluster.hosts().flat_map(host_files))
}
