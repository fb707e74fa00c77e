//! What an operation has to tell while it runs.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

pub enum Event<'a> {
    /// Another kubeloom holds this folder.
    Waiting(&'a Path),
    /// A killed command's write to this folder is being finished.
    Finishing(&'a Path),
    Rendering {
        done: usize,
        hosts: usize,
    },
    /// These had to make room, and may hold what a person wrote.
    SetAside(&'a [PathBuf]),
    /// A CA or key of the cluster has given way to another, and is in this folder.
    Retired(&'a Path),
    /// The description names this file of `secrets/user/`, and it is not there as text.
    MissingFile(&'a Path),
}

static LISTENER: OnceLock<fn(Event)> = OnceLock::new();

/// The first listener stays.
pub fn listen(listener: fn(Event)) {
    LISTENER.get_or_init(|| listener);
}

pub(crate) fn tell(event: Event) {
    if let Some(listener) = LISTENER.get() {
        listener(event);
    }
}

/// Nobody must be told to delete a cluster's old keys.
pub(crate) fn tell_set_aside(paths: &[PathBuf]) {
    let is_key = |path: &PathBuf| {
        path.parent()
            .is_some_and(|folder| folder.ends_with("replaced/ca"))
    };
    let (keys, others): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(is_key);
    if let Some(folder) = keys.first().and_then(|key| key.parent()) {
        tell(Event::Retired(folder));
    }
    tell(Event::SetAside(&others));
}
