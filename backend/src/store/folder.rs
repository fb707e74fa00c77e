//! Stages the files of a folder that change. The others, and all of the user's own, are never touched.

use super::{
    files::{folder_of, make_folder, names, walk},
    swap::Staging,
};
use crate::failure::{At, Failure, Outcome};
use lifecycle::bundle::{
    Authorship, Contents, Described, INSTALLER, {self},
};
use shared::render::File;
use std::{
    collections::BTreeSet,
    fs,
    io::Write,
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

/// The folders of a bundle that hold generated files.
const GENERATED: [&str; 4] = ["ansible", "common", "manifests", "nodes"];
const SECRETS: &str = "secrets/";

/// Paths are those within the bundle, also where the folder is only its `secrets/`.
pub struct FolderDraft {
    root: PathBuf,
    staging: Staging,
    authorship: Authorship,
    /// Generated files that have no successor yet.
    stale: BTreeSet<String>,
    folders: BTreeSet<PathBuf>,
    installer: Option<File>,
}

impl FolderDraft {
    pub fn for_bundle(
        root: &Path,
        old: &Contents,
        new: Described,
        with_secrets: bool,
    ) -> Outcome<Self> {
        let mut paths = BTreeSet::from_iter(names(root)?);
        for folder in GENERATED
            .into_iter()
            .chain(with_secrets.then_some(bundle::SECRETS))
        {
            paths.extend(
                walk(&root.join(folder))?
                    .iter()
                    .map(|path| format!("{folder}/{path}")),
            );
        }
        Self::new(root, "", paths, old, new)
    }

    pub fn for_secrets(root: &Path, old: &Contents, new: Described) -> Outcome<Self> {
        let paths = walk(root)?
            .into_iter()
            .map(|path| format!("{SECRETS}{path}"));
        Self::new(root, SECRETS, paths.collect(), old, new)
    }

    fn new(
        root: &Path,
        prefix: &str,
        mut paths: BTreeSet<String>,
        old: &Contents,
        new: Described,
    ) -> Outcome<Self> {
        let read = |path: &str| fs::read(root.join(path.strip_prefix(prefix)?)).ok();
        let authorship = Authorship::read(old, new, &paths, read);
        paths.retain(|path| authorship.is_generated(path));
        let mut staging = Staging::new(root)?;
        staging.journal.prefix = prefix.to_owned();
        Ok(Self {
            root: root.to_owned(),
            staging,
            authorship,
            stale: paths,
            folders: BTreeSet::new(),
            installer: None,
        })
    }

    fn local<'a>(&self, path: &'a str) -> &'a str {
        path.strip_prefix(&self.staging.journal.prefix)
            .unwrap_or(path)
    }

    pub fn write(&mut self, file: &File) -> Outcome {
        self.stale.remove(&file.path);
        let place = self.root.join(self.local(&file.path));
        let is_same = fs::read(&place).is_ok_and(|old| old == file.contents.as_bytes());
        if !is_same || !has_mode(&place, file.mode) {
            return self.stage(file);
        }
        if file.path == INSTALLER {
            self.installer = Some(file.clone());
        }
        Ok(())
    }

    fn stage(&mut self, file: &File) -> Outcome {
        self.note_old(&file.path, Some(&file.contents));
        let local = self.local(&file.path);
        let path = self.staging.place_of(local);
        if self.folders.insert(folder_of(&path).to_owned()) {
            self.refuse_other_file_systems(local)?;
            make_folder(
                folder_of(&path),
                if file.is_secret() { 0o700 } else { 0o755 },
            )?;
        }
        let mut options = fs::File::options();
        let mut output = options
            .write(true)
            .create_new(true)
            .mode(file.mode)
            .open(&path)
            .at(&path)?;
        output.write_all(file.contents.as_bytes()).at(&path)
    }

    /// Notes whether the file that is at a path now may be thrown away.
    fn note_old(&mut self, path: &str, successor: Option<&str>) {
        let local = self.local(path);
        if let Ok(old) = fs::read(self.root.join(local))
            && (successor.map(str::as_bytes) == Some(&old)
                || self.authorship.is_untouched(path, &old))
        {
            self.staging
                .journal
                .discardable
                .insert(local.to_owned(), lifecycle::digest(&old));
        }
    }

    /// Only within one file system can a file be put in place in one step.
    fn refuse_other_file_systems(&self, path: &str) -> Outcome {
        let device = self.root.metadata().at(&self.root)?.dev();
        for (end, _) in path.match_indices('/') {
            let folder = self.root.join(&path[..end]);
            if folder
                .symlink_metadata()
                .is_ok_and(|it| it.is_symlink() || it.is_dir() && it.dev() != device)
            {
                return Err(Failure::Refused(format!(
                    "{} is a link or a mount, which a render cannot write through. Keys that live elsewhere are named with `--secrets DIR`.",
                    folder.display()
                )));
            }
        }
        Ok(())
    }

    /// With `is_other_changed`, the bundle changes even if this folder does not.
    pub fn finish(mut self, is_other_changed: bool) -> Outcome<Staging> {
        for path in std::mem::take(&mut self.stale) {
            self.note_old(&path, None);
            let local = self.local(&path).to_owned();
            self.staging.journal.removed.push(local);
        }
        // Its absence is what marks a half-swapped bundle, so it takes part in every change.
        if let Some(installer) = self.installer.take()
            && (is_other_changed || !self.staging.is_empty()?)
        {
            self.stage(&installer)?;
        }
        Ok(self.staging)
    }
}

/// A key is private and a script runs. A secret that is a link, as sops makes them, is its owner's business.
fn has_mode(path: &Path, mode: u32) -> bool {
    path.symlink_metadata().is_ok_and(|found| {
        let is_exposed = mode & 0o077 == 0 && found.mode() & 0o077 != 0;
        found.is_symlink() || !is_exposed && found.mode() & 0o100 >= mode & 0o100
    })
}
