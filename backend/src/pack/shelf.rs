//! The folder that is being filled. It knows where each file came from, so that a later run gets only what is missing.

use crate::{
    failure::{At, Outcome},
    store,
    supply::{self, SUMS},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

const ORIGINS: &str = ".origins.json";
/// Pieces of downloads, until the folder is whole.
const UNFINISHED: &str = ".unfinished";

pub struct Shelf<'a> {
    folder: &'a Path,
    sums: BTreeMap<String, String>,
    origins: BTreeMap<String, String>,
    wanted: BTreeSet<String>,
}

impl<'a> Shelf<'a> {
    pub fn open(folder: &'a Path) -> Outcome<Self> {
        fs::create_dir_all(folder.join(UNFINISHED)).at(folder)?;
        let origins = fs::read(folder.join(ORIGINS)).unwrap_or_default();
        Ok(Self {
            folder,
            sums: supply::listed_sums(folder)?,
            origins: serde_json::from_slice(&origins).unwrap_or_default(),
            wanted: BTreeSet::new(),
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The same for one key in every run.
    pub fn scratch(&self, key: &str) -> PathBuf {
        self.folder
            .join(UNFINISHED)
            .join(lifecycle::digest(key.as_bytes()))
    }

    /// Whether the file must be got. Either way it belongs to the folder.
    pub fn lacks(&mut self, name: &str, origin: &str) -> bool {
        self.wanted.insert(name.to_owned());
        let is_whole =
            |sum: &String| supply::digest_of(&self.path(name)).is_ok_and(|found| found == *sum);
        self.origins.get(name).is_none_or(|known| known != origin)
            || !self.sums.get(name).is_some_and(is_whole)
    }

    /// Moves a verified file into place.
    pub fn put(&mut self, name: &str, origin: &str, file: &Path) -> Outcome {
        let path = self.path(name);
        self.sums
            .insert(name.to_owned(), supply::digest_of(file).at(file)?);
        self.origins.insert(name.to_owned(), origin.to_owned());
        fs::create_dir_all(store::folder_of(&path)).at(&path)?;
        fs::rename(file, &path).at(&path)?;
        self.save()
    }

    fn save(&self) -> Outcome {
        let lines = self
            .sums
            .iter()
            .map(|(name, sum)| format!("{sum}  {name}\n"));
        let texts = [
            (ORIGINS, serde_json::json!(self.origins).to_string()),
            (SUMS, lines.collect()),
        ];
        for (name, text) in texts {
            let next = self.scratch(name);
            fs::write(&next, text)
                .and_then(|()| fs::rename(&next, self.path(name)))
                .at(&self.path(name))?;
        }
        Ok(())
    }

    /// Drops what an earlier run put there and this cluster does not need. Gives the number of files, and their size.
    pub fn finish(&mut self) -> Outcome<(usize, u64)> {
        let stale = self
            .origins
            .extract_if(.., |name, _| !self.wanted.contains(name));
        for (name, _) in Vec::from_iter(stale) {
            let is_below = name.split('/').all(|part| !["", ".."].contains(&part));
            if is_below && self.sums.remove(&name) == supply::digest_of(&self.path(&name)).ok() {
                let _ = fs::remove_file(self.path(&name));
            }
        }
        self.save()?;
        fs::remove_dir_all(self.path(UNFINISHED)).at(self.folder)?;
        let sizes = self
            .wanted
            .iter()
            .filter_map(|name| fs::metadata(self.path(name)).ok());
        Ok((self.wanted.len(), sizes.map(|file| file.len()).sum()))
    }
}
