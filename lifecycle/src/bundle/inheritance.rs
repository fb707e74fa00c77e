//! A zip is written anew each time, so what a person put into the old one is carried over.

use super::{
    Authorship, Contents, Described,
    archive::{Archive, Reader},
    aside,
};
use shared::render::File;
use std::{
    collections::{BTreeMap, BTreeSet},
    io::{
        Read, Seek, Write, {self},
    },
};

pub struct Inheritance<R> {
    old: Reader<R>,
    /// A person's files, and whether each must leave its place.
    files: BTreeMap<String, bool>,
}

impl<R: Read + Seek> Inheritance<R> {
    /// `contents` are those of `zip`. Unless the new zip `has_secrets`, the old ones stay as they are.
    pub fn open(
        zip: R,
        contents: &Contents,
        new: Described,
        has_secrets: bool,
    ) -> io::Result<Self> {
        let mut old = Reader::open(zip)?;
        let paths: BTreeSet<String> = old.paths().map(str::to_owned).collect();
        let authorship = Authorship::read(contents, new, &paths, |path| old.read(path).ok());
        let mut files = BTreeMap::new();
        for path in paths {
            let is_generated =
                authorship.is_generated(&path) && (has_secrets || !path.starts_with("secrets/"));
            if !is_generated || !authorship.is_untouched(&path, &old.read(&path)?) {
                files.insert(path, is_generated);
            }
        }
        Ok(Self { old, files })
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Takes note of a file of the new zip.
    pub fn give_way_to(&mut self, file: &File) -> io::Result<()> {
        if self.files.remove(&file.path).is_some()
            && self.old.read(&file.path)? != file.contents.as_bytes()
        {
            self.files.insert(file.path.clone(), true);
        }
        Ok(())
    }

    /// Call it after the last new file. It gives the paths of those that were set aside.
    pub fn hand_over<W: Write>(mut self, new: &mut Archive<W>) -> io::Result<Vec<String>> {
        let mut set_aside = Vec::new();
        for (path, must_leave) in &self.files {
            let mut place = path.clone();
            if *must_leave {
                place = aside(path, |name| self.files.contains_key(name));
                set_aside.push(place.clone());
            }
            new.copy(&mut self.old, path, &place)?;
        }
        new.copy_outsiders(&mut self.old)?;
        Ok(set_aside)
    }
}
