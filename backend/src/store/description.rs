//! A folder's cluster.yaml, for an editor that is not alone with it.

use super::{
    files::{if_exists, read_limited, replace, write_through},
    lock::FolderLock,
    settle, swap,
};
use crate::failure::{At, Failure, Outcome};
use lifecycle::{bundle::DESCRIPTION, digest, views::scene::Description};
use shared::text;
use std::{fs, os::unix::fs::PermissionsExt, path::Path};

fn bytes(folder: &Path) -> Outcome<Option<Vec<u8>>> {
    let path = folder.join(DESCRIPTION);
    if_exists(fs::File::open(&path).and_then(read_limited)).at(&path)
}

fn decoded(bytes: &[u8]) -> Outcome<String> {
    text::decode(bytes).map_err(|problem| {
        Failure::Refused(format!(
            "{DESCRIPTION}: {}. {}",
            problem.message, problem.help
        ))
    })
}

pub fn revision(folder: &Path) -> Outcome<String> {
    Ok(bytes(folder)?.as_deref().map(digest).unwrap_or_default())
}

pub fn read(folder: &Path) -> Outcome<Description> {
    let _lock = settle(folder)?;
    let bytes = bytes(folder)?;
    Ok(Description {
        text: decoded(bytes.as_deref().unwrap_or_default())?,
        revision: bytes.as_deref().map(digest).unwrap_or_default(),
    })
}

pub fn refuse_if_changed(folder: &Path, seen: &str) -> Outcome {
    let changed = || Failure::Refused(format!("{DESCRIPTION} has changed since the page read it."));
    (revision(folder)? == seen)
        .then_some(())
        .ok_or_else(changed)
}

/// Replaces the revision that `new` names, and no other. Gives the new one.
pub fn write(folder: &Path, new: &Description) -> Outcome<String> {
    // What could not be read again is not written.
    decoded(new.text.as_bytes())?;
    let _lock = FolderLock::creating(folder, 0o755)?;
    swap::recover(folder)?;
    refuse_if_changed(folder, &new.revision)?;
    let path = folder.join(DESCRIPTION);
    match new.revision.is_empty() {
        true => replace(
            &super::real_path(&path),
            &new.text,
            Some(fs::Permissions::from_mode(0o644)),
        )?,
        false => write_through(&path, &new.text)?,
    }
    Ok(digest(new.text.as_bytes()))
}
