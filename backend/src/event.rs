//! What an operation has to tell while it runs.

use std::{
    path::{Path, PathBuf},
    sync::{PoisonError, RwLock},
};

#[derive(Clone, Copy)]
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

type Listener = Box<dyn Fn(Event) + Send + Sync>;

static LISTENERS: RwLock<Vec<Listener>> = RwLock::new(Vec::new());

pub fn listen(listener: impl Fn(Event) + Send + Sync + 'static) {
    let mut listeners = LISTENERS.write().unwrap_or_else(PoisonError::into_inner);
    listeners.push(Box::new(listener));
}

pub(crate) fn tell(event: Event) {
    let listeners = LISTENERS.read().unwrap_or_else(PoisonError::into_inner);
    listeners.iter().for_each(|listener| listener(event));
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
