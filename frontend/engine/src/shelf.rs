//! Earlier descriptions that the browser keeps: those that were replaced, or left behind with their tab.

use crate::history::State;
use serde::{Deserialize, Serialize};

const MOST_TEXTS: usize = 10;
/// Browsers give a site about five million characters.
const MOST_BYTES: usize = 4_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shelved {
    pub title: String,
    /// In the user's own words for dates.
    pub when: String,
    pub state: State,
}

/// Puts it first, in the place of an older text of the same work. The oldest make room.
pub fn put(shelf: &mut Vec<Shelved>, new: Shelved) {
    if new.state.text.len() > MOST_BYTES {
        return;
    }
    shelf.retain(|old| {
        old.state.origin.work != new.state.origin.work && old.state.text != new.state.text
    });
    shelf.insert(0, new);
    shelf.truncate(MOST_TEXTS);
    while shelf
        .iter()
        .map(|kept| kept.state.text.len())
        .sum::<usize>()
        > MOST_BYTES
    {
        shelf.pop();
    }
}
