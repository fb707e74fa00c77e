//! The description as a file.

use crate::{address_bar, browser, download::Downloads, store::Store, ui::Tone};
use leptos::{prelude::*, task::spawn_local};
use shared::description;

/// Writes the defaults into the text, so that what is handed on means the same next year.
/// Gives the text, and whether that could be done.
pub async fn pin(downloads: Downloads) -> (String, bool) {
    let store = downloads.store;
    let text = store.settled_text().await;
    let pinned = engine::pinned(&text, downloads.earlier_description().as_deref());
    let is_pinned = pinned.is_some();
    if let Some(pinned) = pinned.filter(|pinned| *pinned != text) {
        store.replace(pinned, None);
    }
    (store.settled_text().await, is_pinned)
}

pub fn file_name(store: Store) -> String {
    let is_json = store.text.read_untracked().trim_start().starts_with('{');
    let name = store.form.with_untracked(|form| form.name.clone());
    let name = if name.is_empty() { "cluster" } else { &name };
    format!("{name}.{}", if is_json { "json" } else { "yaml" })
}

pub fn save(downloads: Downloads) {
    let store = downloads.store;
    spawn_local(async move {
        let schema = address_bar::base()
            .rsplit_once('/')
            .map(|(folder, _)| format!("{folder}/schema.json"));
        let (text, _) = pin(downloads).await;
        let file = description::with_schema(&text, &schema.unwrap_or_default());
        match browser::save(&file_name(store), &file.as_bytes().into()) {
            Ok(()) => store.saved.set(text),
            Err(reason) => store.tell(Tone::Error, reason),
        }
    });
}
