//! Carries the text and its last steps over a reload, even what was too new, or too large, for the address bar.

use crate::{
    browser::{
        Memory, {self},
    },
    earlier,
    store::Store,
};
use engine::history::{History, State};
use js_sys::Reflect;
use leptos::{ev, prelude::*};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

const KEY: &str = "left";
const HISTORY_BYTES: usize = 1 << 20;

thread_local! {
    /// The mark of each address that this page has had.
    static ADDRESSES: RefCell<String> = RefCell::default();
}

#[derive(Serialize, Deserialize)]
struct Left {
    addresses: String,
    state: State,
    has_edits: bool,
    past: Vec<State>,
}

/// Goes on with what this tab left at the present address, and says whether it left anything.
pub fn resume(store: Store) -> bool {
    // A busy browser reloads an address that the page has replaced several times since.
    let here = address_mark();
    let is_own = |left: &Left| {
        left.addresses.ends_with(&here) || is_reload() && left.addresses.contains(&here)
    };
    // Taken, since after a crash the address bar is newer than what was left here.
    let Some(left) = Memory::of_tab().take(KEY).filter(is_own) else {
        return false;
    };
    if !left.has_edits {
        store.opened.set(left.state.text.clone());
    }
    store.history.set(History::with_past(left.past));
    store.begin(left.state);
    true
}

pub fn keep_text_on_leaving(store: Store) {
    window_event_listener(ev::pagehide, move |_| keep_text(store));
    window_event_listener(ev::beforeunload, move |event| {
        keep_text(store);
        if untrack(|| store.has_edits_nowhere_else()) {
            event.prevent_default();
        }
    });
}

/// To be called before the address is replaced.
pub fn note_address() {
    ADDRESSES.with_borrow_mut(|addresses| addresses.push_str(&address_mark()));
}

/// A link ends in the checksum of its text, which is enough to tell it from the others.
fn address_mark() -> String {
    let end: String = browser::fragment().chars().rev().take(12).collect();
    format!("<{end}>")
}

fn is_reload() -> bool {
    let kind = window().performance().and_then(|performance| {
        let navigation = performance.get_entries_by_type("navigation").get(0);
        Reflect::get(&navigation, &"type".into()).ok()?.as_string()
    });
    kind.as_deref() == Some("reload")
}

fn keep_text(store: Store) {
    note_address();
    earlier::shelve(store);
    let mut left = Left {
        addresses: ADDRESSES.with_borrow(String::clone),
        state: store.state(),
        has_edits: untrack(|| store.has_edits()),
        past: store.history.read_untracked().last_steps(HISTORY_BYTES),
    };
    // A full storage must leave no older text under the new addresses.
    let tab = Memory::of_tab();
    tab.take::<()>(KEY);
    if !tab.set(KEY, &left) {
        left.past.clear();
        tab.set(KEY, &left);
    }
}
