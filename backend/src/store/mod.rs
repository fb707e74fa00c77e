//! Bundles on disk: reading the one that is there, and replacing it without ever damaging it.

pub mod description;
mod draft;
mod files;
mod folder;
mod lock;
mod swap;
mod zip_file;

pub use draft::Draft;
pub use files::{folder_of, read_limited, read_texts, real_path, write_private, write_through};

use crate::failure::{At, Failure, Outcome};
use files::if_exists;
use lifecycle::{
    bundle::{
        Contents,
        archive::Reader,
        {self},
    },
    pki,
    plan::{Files, Running},
};
use lock::FolderLock;
use shared::{artifact::CHARTS_FOLDER, cluster::Cluster};
use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

pub fn is_zip(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
        && !path.is_dir()
}

pub fn was_rendered(folder: &Path) -> bool {
    folder.join(bundle::LOCK).exists() || folder.join("common/installer").is_dir()
}

/// Waits for a kubeloom that is writing into a folder, and finishes the work of one that was killed at it.
/// The folder then stays as it is for as long as the result is held.
pub fn settle(folder: &Path) -> Outcome<Option<FolderLock>> {
    let lock = FolderLock::existing(folder)?;
    swap::recover(folder)?;
    Ok(lock)
}

/// A place for a bundle, and what it holds now.
pub struct Stored {
    pub path: PathBuf,
    /// Where the keys are, if not in the bundle.
    secrets_folder: Option<PathBuf>,
    pub contents: Contents,
    locks: Vec<FolderLock>,
}

impl Stored {
    /// For reading. Like `claim`, it refuses a place that holds something else than a bundle.
    pub fn open(path: &Path, secrets_folder: Option<&Path>) -> Outcome<Self> {
        let mut stored = Self::new(path, secrets_folder)?;
        let _lock = settle(&stored.root())?;
        stored.read()?;
        Ok(stored)
    }

    /// For writing. No other kubeloom reads or writes it from before it is read until it is dropped.
    pub fn claim(path: &Path, secrets_folder: Option<&Path>) -> Outcome<Self> {
        let mut stored = Self::new(path, secrets_folder)?;
        let keys = stored.secrets_folder.clone().map(|folder| (folder, 0o700));
        for (folder, mode) in [(stored.root(), 0o755)].into_iter().chain(keys) {
            stored.locks.insert(0, FolderLock::creating(&folder, mode)?);
            swap::recover(&folder)?;
        }
        stored.read()?;
        Ok(stored)
    }

    fn new(path: &Path, secrets_folder: Option<&Path>) -> Outcome<Self> {
        if path.is_file() && !is_zip(path) {
            return Err(not_a_bundle(path, "it is a file"));
        }
        let bundle = real_path(path);
        let is_own = |folder: &&Path| real_path(folder) == bundle.join(bundle::SECRETS);
        let secrets_folder = secrets_folder.filter(|folder| !is_own(folder));
        let refusal = match secrets_folder.map(real_path) {
            Some(keys) if keys.starts_with(&bundle) => {
                "inside the bundle, only secrets/ is kept out of git. Give `--secrets` a folder outside it."
            }
            Some(keys) if bundle.starts_with(&keys) => {
                "the bundle would lie among its keys. Give `--secrets` a folder of its own."
            }
            _ => {
                return Ok(Self {
                    path: path.to_owned(),
                    secrets_folder: secrets_folder.map(Path::to_owned),
                    contents: Contents::default(),
                    locks: Vec::new(),
                });
            }
        };
        Err(Failure::Refused(refusal.to_owned()))
    }

    /// The folder in which files are replaced. For a zip that is a link, it is that of the link's target.
    fn root(&self) -> PathBuf {
        match is_zip(&self.path) {
            true => folder_of(&real_path(&self.path)).to_owned(),
            false => self.path.clone(),
        }
    }

    fn read(&mut self) -> Outcome {
        let path = &self.path;
        self.contents = if is_zip(path) {
            read_zip(path)?
        } else {
            read_folder(path)?
        };
        let Some(folder) = &self.secrets_folder else {
            return Ok(());
        };
        if is_zip(path) && !self.contents.secrets.is_empty() {
            return Err(Failure::Refused(format!(
                "{} holds keys of its own. Leave out `--secrets`, or name another zip.",
                path.display()
            )));
        }
        self.contents.secrets = read_texts(folder)?;
        Ok(())
    }

    /// What was last rendered here, as the old side of a plan.
    pub fn running(&self) -> Outcome<Option<Running<'_>>> {
        let (path, earlier) = (&self.path, &self.contents.earlier);
        let Some(cluster) = &earlier.cluster else {
            return Ok(None);
        };
        let files: Files = match is_zip(path) {
            true => fs::File::open(path)
                .map(io::BufReader::new)
                .and_then(Reader::open)
                .at(path)?
                .into_files(),
            // A list may have come with a clone, and what it names is shown in diffs.
            false => Box::new(|name| {
                let file = real_path(&path.join(name));
                let folder = real_path(path);
                let is_plain =
                    file.starts_with(&folder) && !file.starts_with(folder.join(bundle::SECRETS));
                fs::read_to_string(file).ok().filter(|_| is_plain)
            }),
        };
        Ok(Some(Running::new(cluster, earlier.lock.as_ref(), files)))
    }

    /// Lets other commands in again.
    pub fn release(self) -> Contents {
        self.contents
    }

    /// As it was last rendered.
    pub fn cluster(&self) -> Outcome<&Cluster> {
        let cluster = self.contents.earlier.cluster.as_ref();
        cluster.ok_or_else(|| Failure::Refused(format!("{} holds no bundle", self.path.display())))
    }

    pub fn has_keys(&self) -> bool {
        pki::has_keys(&self.contents.secrets)
    }

    /// Whether a file is this bundle's own cluster.yaml.
    pub fn is_described_by(&self, file: Option<&Path>) -> bool {
        file.is_some_and(|file| real_path(file) == real_path(&self.path.join(bundle::DESCRIPTION)))
    }

    pub fn secrets_path(&self) -> PathBuf {
        self.secrets_folder
            .clone()
            .unwrap_or_else(|| self.path.join(bundle::SECRETS))
    }
}

fn not_a_bundle(path: &Path, sign: &str) -> Failure {
    Failure::Refused(format!(
        "{} is not a kubeloom bundle, and {sign}, so it is left alone. Name a new or empty folder.",
        path.display()
    ))
}

fn read_zip(path: &Path) -> Outcome<Contents> {
    let Some(zip) = if_exists(fs::File::open(path)).at(path)? else {
        return Ok(Contents::default());
    };
    Contents::of_zip(io::BufReader::new(zip))
        .map_err(|cause| Failure::Refused(format!("{} is left alone: {cause}", path.display())))
}

fn read_folder(path: &Path) -> Outcome<Contents> {
    let mut files = BTreeMap::new();
    for name in Contents::FILES {
        let file = path.join(name);
        files.extend(
            if_exists(fs::read(&file))
                .at(&file)?
                .map(|bytes| (name.to_owned(), bytes)),
        );
    }
    let was_rendered = was_rendered(path);
    let mut contents = Contents::read(files, was_rendered).map_err(Failure::Refused)?;
    contents.secrets = read_texts(&path.join(bundle::SECRETS))?;
    if !was_rendered && let Some(name) = foreign_file(path, &contents)? {
        return Err(not_a_bundle(path, &format!("it holds `{name}`")));
    }
    Ok(contents)
}

/// A new repository is as good as empty, also with a description and the user's own secrets and charts put ready.
fn foreign_file(path: &Path, contents: &Contents) -> Outcome<Option<String>> {
    let is_description = |text: &String| {
        let cluster = shared::analyse(text).cluster;
        cluster.is_some_and(|cluster| !cluster.nodes.is_empty())
    };
    let is_for_kubeloom = |name: &String| {
        name.starts_with("user/") || name.starts_with('.') || name.starts_with("README")
    };
    let secrets = &contents.secrets;
    let is_harmless = |name: &str| match name {
        bundle::DESCRIPTION => contents.description.as_ref().is_some_and(is_description),
        bundle::SECRETS => secrets.contains_key("ca/ca.crt") || secrets.keys().all(is_for_kubeloom),
        CHARTS_FOLDER | shared::description::SCHEMA_FILE => true,
        ".git" | ".gitignore" | ".gitattributes" | ".DS_Store" | ".idea" | ".vscode" => true,
        // An editor's swap file or backup.
        _ => name.contains(bundle::DESCRIPTION),
    };
    Ok(files::names(path)?
        .into_iter()
        .find(|name| !is_harmless(name)))
}
