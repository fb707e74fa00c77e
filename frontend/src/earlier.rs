//! Descriptions that were replaced, or left behind with their tab. The browser keeps the last few.

use crate::{browser::Memory, replace::Offer, store::Store, ui};
use engine::shelf::{
    Shelved, {self},
};
use leptos::prelude::*;

const KEY: &str = "earlier";

fn shelved() -> Vec<Shelved> {
    Memory::of_browser().get(KEY).unwrap_or_default()
}

/// Keeps the present text if it was edited. One that holds a secret is not left on the disk.
pub fn shelve(store: Store) {
    if !untrack(|| store.has_edits()) || store.has_secret.get_untracked() {
        return;
    }
    let (mut all, form) = (shelved(), store.form.read_untracked());
    let new = Shelved {
        title: format!("`{}`, {}", form.name, ui::count(form.names.len(), "node")),
        when: js_sys::Date::new_0()
            .to_locale_string("default", &js_sys::Object::new())
            .into(),
        state: store.state(),
    };
    shelf::put(&mut all, new);
    while !Memory::of_browser().set(KEY, &all) && all.pop().is_some() {}
}

pub fn list(store: Store, is_open: RwSignal<bool>) -> AnyView {
    let row = move |Shelved { title, when, state }| {
        let open = move || {
            is_open.set(false);
            Offer::new("the earlier one", state.clone()).make(store);
        };
        let parts = vec![
            ui::paragraph("spacer", &title),
            ui::paragraph("muted", &when),
            ui::button("", "Open", open),
        ];
        ui::group("row", parts)
    };
    let forget = move || {
        Memory::of_browser().take::<Vec<Shelved>>(KEY);
        is_open.set(false);
    };
    let mut parts = Vec::from_iter(shelved().into_iter().map(row));
    let about = "This browser keeps the last ten descriptions that you edited and then replaced or left. It keeps no keys.";
    parts.push(match parts.is_empty() {
        true => ui::paragraph("", "There are none yet."),
        false => ui::button("link", "Forget them all", forget),
    });
    parts.insert(0, ui::paragraph("muted", about));
    ui::group("stack", parts)
}
