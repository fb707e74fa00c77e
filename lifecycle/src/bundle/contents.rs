//! What an existing bundle says of its cluster.

use super::{DESCRIPTION, GIT_FILES, LOCK, archive};
use crate::{lock::Earlier, pki::Secrets};
use shared::{render::File, text};
use std::{
    collections::BTreeMap,
    io::{Read, Seek},
};

#[derive(Default)]
pub struct Contents {
    /// As it stands, perhaps with edits that were never rendered.
    pub description: Option<String>,
    pub earlier: Earlier,
    /// Those of [`GIT_FILES`] that it has.
    pub git_files: BTreeMap<String, String>,
    /// The files of `secrets/` that are text. Any other is none of ours.
    pub secrets: Secrets,
}

impl Contents {
    /// The files outside `secrets/` that are read.
    pub const FILES: [&str; 4] = [DESCRIPTION, LOCK, GIT_FILES[0], GIT_FILES[1]];

    /// A new file, with the lines that the user has in the old one where git reads it.
    pub fn with_users_lines(&self, mut file: File) -> File {
        if let Some(theirs) = self.git_files.get(&file.path) {
            let rule = file.contents.lines().last();
            let has_rule = theirs.lines().any(|line| Some(line) == rule);
            let gap = if theirs.is_empty() || theirs.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            file.contents = if has_rule {
                theirs.clone()
            } else {
                format!("{theirs}{gap}{}", file.contents)
            };
        }
        file
    }

    /// From files by their paths in the bundle. Unless it `was_rendered`, a description lies there by itself.
    pub fn read(files: BTreeMap<String, Vec<u8>>, was_rendered: bool) -> Result<Self, String> {
        let text_of = |path: &str| {
            let bytes = files.get(path)?;
            Some(text::decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into()))
        };
        let (description, lock) = (text_of(DESCRIPTION), text_of(LOCK));
        let rendered = description.as_deref().filter(|_| was_rendered);
        let secret = |(path, bytes): (String, Vec<u8>)| {
            let name = path.strip_prefix("secrets/")?.to_owned();
            Some((name, String::from_utf8(bytes).ok()?))
        };
        let git_file =
            |path: &&str| Some((path.to_string(), text::decode(files.get(*path)?).ok()?));
        Ok(Self {
            git_files: GIT_FILES.iter().filter_map(git_file).collect(),
            earlier: Earlier::read(lock.as_deref(), rendered)?,
            description,
            secrets: files.into_iter().filter_map(secret).collect(),
        })
    }

    pub fn of_zip(zip: impl Read + Seek) -> Result<Self, String> {
        let is_wanted = |path: &str| Self::FILES.contains(&path) || path.starts_with("secrets/");
        let files = archive::Reader::open(zip)
            .and_then(|mut zip| zip.read_all(is_wanted))
            .map_err(|cause| format!("the zip is damaged, or is not a bundle: {cause}"))?;
        if !files.contains_key(DESCRIPTION) {
            return Err("the bundle has no `cluster.yaml`".to_owned());
        }
        Self::read(files, true)
    }
}
