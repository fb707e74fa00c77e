//! Whole bundles: their files, their zips, and which of their files a person wrote.

pub mod archive;
mod authorship;
mod contents;
mod inheritance;
mod job;

pub use crate::lock::LOCK;
pub use authorship::{Authorship, Described, aside, checksums, keeps_comments};
pub use contents::Contents;
pub use inheritance::Inheritance;
pub use job::{Job, Part, Tally, keys_and_lock};

use crate::{
    assets,
    views::{inventory, playbooks, readme},
};
use shared::{
    cluster::Cluster,
    description,
    render::{File, component_files, host_files},
    schema,
};

pub const DESCRIPTION: &str = "cluster.yaml";
/// The user may add lines to these. Ours is the last of each.
pub const GIT_FILES: [&str; 2] = [".gitignore", ".gitattributes"];
pub const INSTALLER: &str = "install.sh";
pub const SECRETS: &str = "secrets";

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

/// The files that every bundle has alike.
pub fn static_files() -> impl Iterator<Item = File> {
    assets::files()
        .into_iter()
        .chain(playbooks::files())
        .chain([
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
