//! Keeps the address bar a link to the current text, and opens the links that arrive in it.

use crate::{
    browser, reload,
    replace::{
        Offer, {self},
    },
    store::Store,
    ui::Tone,
};
use leptos::{ev, prelude::*};
use shared::link;
use std::time::Duration;
use wasm_bindgen::JsValue;

/// Browsers ignore a page that rewrites its address more than about ten times a second for long.
const DELAY: Duration = Duration::from_millis(120);

pub fn connect(store: Store) {
    // Read even where the tab has its own text, so that a damaged link says so after a reload too.
    let linked = linked_text(store);
    if !reload::resume(store) {
        let state = replace::fresh(
            linked.as_deref().unwrap_or(engine::presets::first()),
            linked.is_some(),
        );
        store.opened.set(state.text.clone());
        store.begin(state);
    }
    reload::keep_text_on_leaving(store);
    let written = follow(store);
    window_event_listener(ev::hashchange, move |_| {
        if let Some(text) = linked_text(store) {
            Offer::new("the link", replace::fresh(&text, true)).make(store);
            // Until it is taken, the address bar is a link to the text on screen.
            written.set(None);
        }
    });
}

/// The page's own address, which a reverse proxy may have put anywhere.
pub fn base() -> String {
    let href = window().location().href().unwrap_or_default();
    href.split(['#', '?']).next().unwrap_or_default().to_owned()
}

/// In place of the present one, with no step in the browser's history.
pub fn show(address: &str) {
    if let Ok(history) = window().history() {
        let _ = history.replace_state_with_url(&JsValue::NULL, "", Some(address));
    }
}

fn linked_text(store: Store) -> Option<String> {
    let fragment = Some(browser::fragment()).filter(|fragment| !fragment.is_empty())?;
    link::decode(&fragment)
        .inspect_err(|error| {
            let text = format!(
                "Nothing was opened, because {error}. What you see below is not from the link."
            );
            store.tell(Tone::Error, text);
        })
        .ok()
}

/// Gives what the address bar is known to hold.
fn follow(store: Store) -> RwSignal<Option<Option<String>>> {
    let (is_due, written) = (StoredValue::new(false), RwSignal::new(None));
    // A damaged link stays in the address bar until the first edit, to be compared with its source.
    if store.notice.with_untracked(Option::is_some) {
        written.set(Some(store.fragment.get_untracked()));
    }
    let write = move || {
        is_due.set_value(false);
        let fragment = store.fragment.get_untracked();
        let address = fragment
            .as_ref()
            .map_or_else(base, |fragment| format!("#{fragment}"));
        reload::note_address();
        show(&address);
        written.set(Some(fragment));
    };
    Effect::new(move || {
        let is_new = written.read().as_ref() != Some(&*store.fragment.read());
        let is_known = store.is_readable.get() || store.problems.with(|p| p.errors > 0);
        if is_known && is_new && !is_due.get_value() {
            is_due.set_value(true);
            set_timeout(write, DELAY);
        }
    });
    written
}
