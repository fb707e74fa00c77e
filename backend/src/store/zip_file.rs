//! Stages a whole zip, with the files that a person had put into the old one.

use super::{
    Stored,
    files::{if_exists, real_path},
    swap::Staging,
};
use crate::failure::{At, Outcome};
use lifecycle::bundle::{Described, Inheritance, archive::Archive};
use shared::render::File;
use std::{
    fs,
    io::{BufReader, BufWriter},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

pub struct ZipDraft {
    path: PathBuf,
    archive: Archive<BufWriter<fs::File>>,
    inheritance: Option<Inheritance<BufReader<fs::File>>>,
    staging: Staging,
}

impl ZipDraft {
    pub fn new(
        stored: &Stored,
        new: Described,
        cluster_name: &str,
        with_secrets: bool,
    ) -> Outcome<Self> {
        let path = real_path(&stored.path);
        let name = path.file_name().unwrap_or_default();
        let mut staging = Staging::new(&stored.root())?;
        let mut inheritance = None;
        if let Some(old) = if_exists(fs::File::open(&path)).at(&path)? {
            let digest = lifecycle::digest(&fs::read(&path).at(&path)?);
            staging
                .journal
                .discardable
                .insert(name.to_string_lossy().into(), digest);
            let old = Inheritance::open(BufReader::new(old), &stored.contents, new, with_secrets);
            inheritance = Some(old.at(&path)?);
        }
        // It is for its owner alone, as it may hold keys.
        let mut options = fs::File::options();
        let file = options
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(staging.place_of(name))
            .at(&path)?;
        let archive = Archive::new(BufWriter::with_capacity(1 << 16, file), cluster_name);
        Ok(Self {
            path,
            archive,
            inheritance,
            staging,
        })
    }

    pub fn write(&mut self, file: &File) -> Outcome {
        if let Some(old) = &mut self.inheritance {
            old.give_way_to(file).at(&self.path)?;
        }
        self.archive.add(file).at(&self.path)
    }

    /// It also gives the paths in the zip of what was set aside.
    pub fn finish(mut self) -> Outcome<(Staging, Vec<String>)> {
        let set_aside = self.inheritance.map(|old| old.hand_over(&mut self.archive));
        let set_aside = set_aside.transpose().at(&self.path)?;
        self.archive
            .finish()
            .at(&self.path)?
            .into_inner()
            .at(&self.path)?;
        Ok((self.staging, set_aside.unwrap_or_default()))
    }
}
