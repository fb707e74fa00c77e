//! One kubeloom at a time in a folder.

use super::files::make_folder;
use crate::{
    event::{Event, tell},
    failure::{At, Outcome},
};
use std::{
    fs::{
        TryLockError, {self},
    },
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

pub struct FolderLock {
    /// Those that were made only to be locked, the innermost first.
    made: Vec<PathBuf>,
    _folder: fs::File,
}

impl FolderLock {
    /// None where there is no folder that could be opened.
    pub fn existing(path: &Path) -> Outcome<Option<Self>> {
        while let Ok(folder) = fs::File::open(path) {
            // Some network file systems have no locks, and are no reason to refuse.
            if let Err(TryLockError::WouldBlock) = folder.try_lock() {
                tell(Event::Waiting(path));
                folder.lock().at(path)?;
            }
            // The one before may have taken away the folder that it had made.
            let held = folder.metadata().at(path)?.ino();
            if fs::metadata(path).is_ok_and(|now| now.ino() == held) {
                let (made, _folder) = (Vec::new(), folder);
                return Ok(Some(Self { made, _folder }));
            }
        }
        Ok(None)
    }

    pub fn creating(path: &Path, mode: u32) -> Outcome<Self> {
        loop {
            let is_absent = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
            let made = path
                .ancestors()
                .take_while(is_absent)
                .map(Path::to_owned)
                .collect();
            make_folder(path, mode)?;
            match Self::existing(path)? {
                Some(mut lock) => {
                    lock.made = made;
                    return Ok(lock);
                }
                None if path.exists() => drop(fs::File::open(path).at(path)?),
                None => {}
            }
        }
    }
}

impl Drop for FolderLock {
    /// A command that wrote nothing leaves nothing.
    fn drop(&mut self) {
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}
