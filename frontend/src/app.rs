//! The page's frame, and the keys that work everywhere in it.

use crate::{
    address_bar, browser,
    download::{
        Downloads, save, {self},
    },
    editor,
    folder::{self, Folder},
    form,
    form::problems,
    notices, open, output, replace,
    store::Store,
    toolbar,
};
use engine::history::History;
use leptos::{ev, prelude::*};

pub fn app() -> AnyView {
    let store = Store::default();
    let downloads = Downloads::new(store);
    let folder = Folder::connect(store);
    if folder.is_none() {
        address_bar::connect(store);
    }
    let save = Callback::new(move |()| folder.map_or_else(|| save::save(downloads), Folder::save));
    window_event_listener(ev::keydown, move |event| shortcut(store, save, &event));
    let standing = match folder {
        Some(folder) => folder::notices(folder),
        None => vec![notices::risk(downloads), download::reminders(downloads)].into_any(),
    };
    view! {
        <div class="app">
            {toolbar::toolbar(downloads, folder, save)}
            <section class="notices" aria-label="Notices" aria-live="polite">{notices::latest(store)}{standing}</section>
            <main class="workspace">
                <div class="form-column">{form::form(store)}{problems::list(store)}</div>
                <div class="side">{editor::editor(store)}{output::output(store, folder)}</div>
            </main>
            {open::drop_target(store, downloads)}
            {form::paste_dialog(store)}
            {replace::question(store)}
        </div>
    }
    .into_any()
}

fn shortcut(store: Store, save: Callback<()>, event: &ev::KeyboardEvent) {
    // These hold text that is no part of the description, and have the browser's own undo.
    let is_apart = browser::is_inside(event, "dialog, [type=search]");
    let is_typing = browser::is_inside(event, "[type=text], textarea, select");
    let is_command = (event.ctrl_key() || event.meta_key()) && !event.alt_key();
    match (is_command, event.key().to_ascii_lowercase().as_str()) {
        (true, "s") => save.run(()),
        (true, "k") => form::focus_search(),
        _ if is_apart => return,
        (false, "/") if !is_typing => form::focus_search(),
        (true, "z") if !event.shift_key() => store.travel(History::undo),
        (true, "z" | "y") => store.travel(History::redo),
        _ => return,
    }
    event.prevent_default();
}
