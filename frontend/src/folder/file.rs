//! The folder's cluster.yaml. The page follows the file while it has no edits of its own, and never writes over what it has not shown.

use super::{Folder, server};
use crate::{browser, replace, store::publish, ui};
use engine::{presets, snapshot::Tab};
use leptos::{ev, prelude::*};
use lifecycle::views::scene::Description;

impl Folder {
    pub fn is_saved(self) -> bool {
        let has_file = self.base.read().as_ref().is_some_and(|it| !it.is_empty());
        has_file && *self.store.text.read() == *self.store.saved.read()
    }

    /// The preset that a new folder starts with is not the user's work.
    fn has_work_to_lose(self) -> bool {
        let text = self.store.state().text;
        text != *self.store.saved.read_untracked() && !presets::is_stock(&text)
    }

    pub(super) fn guard_edits(self) {
        window_event_listener(ev::beforeunload, move |event| {
            if self.has_work_to_lose() {
                event.prevent_default();
            }
        });
    }

    pub(super) async fn follow_file(self, revision: &str) -> Result<(), String> {
        let base = self.base.get_untracked();
        if base.as_deref() == Some(revision) {
            publish(self.theirs, None);
            return Ok(());
        }
        if self
            .theirs
            .read_untracked()
            .as_ref()
            .is_some_and(|it| it.revision == revision)
        {
            return Ok(());
        }
        let file: Description = server::get("description").await?;
        match base {
            // Our own save came between.
            _ if base != self.base.get_untracked() || base.as_ref() == Some(&file.revision) => {}
            None => self.begin(file),
            Some(_) if self.has_work_to_lose() && !file.revision.is_empty() => {
                self.theirs.set(Some(file))
            }
            Some(_) => self.take(file),
        }
        Ok(())
    }

    fn begin(self, file: Description) {
        let is_new = file.revision.is_empty();
        let state = replace::fresh(if is_new { presets::first() } else { &file.text }, false);
        self.mark_saved(if is_new { "" } else { &state.text }, file.revision);
        self.store.begin(state);
        if !is_new {
            self.store.look(|view| view.tab = Tab::Topology);
        }
    }

    /// A file that is gone leaves the text on screen, unsaved.
    fn take(self, file: Description) {
        let text = replace::fresh(&file.text, false).text;
        if !file.revision.is_empty() {
            self.store.replace(text.clone(), None);
            self.store.origin.write().is_foreign = false;
            self.store.opened.set(text.clone());
            self.store.saved.set(text);
        }
        self.base.set(Some(file.revision));
        self.theirs.set(None);
    }

    fn mark_saved(self, text: &str, revision: String) {
        self.store.saved.set(text.to_owned());
        self.store.opened.set(text.to_owned());
        self.base.set(Some(revision));
    }

    pub fn save(self) {
        self.attempt("Nothing was saved", self.write());
    }

    pub(super) async fn write(self) -> Result<(), String> {
        let text = self.store.settled_text().await;
        if self.store.origin.get_untracked().is_foreign {
            return Err("This description came by link, and root would act on it. Undo brings yours back. To take it on, read it, and run `kubeloom render LINK -o FOLDER`.".to_owned());
        }
        let revision = self
            .base
            .get_untracked()
            .ok_or("cluster.yaml has not been read.")?;
        if !untrack(|| self.is_saved()) {
            let new = Description { text, revision };
            self.mark_saved(&new.text, server::post("description", &new).await?);
        }
        Ok(())
    }
}

pub fn conflict(folder: Folder) -> AnyView {
    let download = move || {
        let text = folder.store.state().text;
        folder.attempt("Nothing was downloaded", async move {
            browser::save("cluster.yaml", &text.as_bytes().into())
        });
    };
    ui::live(move || {
        let Some(theirs) = folder.theirs.get() else {
            return ui::nothing();
        };
        let text = "`cluster.yaml` was changed elsewhere, so your edits here cannot be saved over it. After you load it, Undo brings yours back.";
        let parts = vec![
            ui::paragraph("spacer", text),
            ui::button("", "Download mine", download),
            ui::button("", "Load the file", move || folder.take(theirs.clone())),
        ];
        ui::group("note warning", parts)
    })
}
