//! What comes in: files that are opened or dropped, and text that is pasted. None of it leaves the browser.

use crate::{
    browser,
    download::Downloads,
    files::{Files, Given},
    replace::{
        Offer, {self},
    },
    store::Store,
    ui::{
        Tone, {self},
    },
    worker,
};
use engine::task::{Imported, Task};
use leptos::{ev, prelude::*, task::spawn_local};
use shared::link;
use web_sys::HtmlInputElement;

const ZIP_START: [u8; 4] = *b"PK\x03\x04";

/// The hidden file pickers, and the hint that covers the page while files are dragged over it.
pub fn drop_target(store: Store, downloads: Downloads) -> AnyView {
    // Each element that the pointer crosses raises its own pair of events.
    let depth = RwSignal::new(0_i32);
    let has_files = |event: &ev::DragEvent| {
        event
            .data_transfer()
            .is_some_and(|data| data.types().includes(&"Files".into(), 0))
    };
    window_event_listener(ev::dragenter, move |event| {
        *depth.write() += i32::from(has_files(&event))
    });
    window_event_listener(ev::dragleave, move |_| {
        depth.update(|depth| *depth = 0.max(*depth - 1))
    });
    window_event_listener(ev::dragover, move |event| {
        if has_files(&event) {
            event.prevent_default();
        }
    });
    window_event_listener(ev::drop, move |event| {
        depth.set(0);
        if let Some(data) = event.data_transfer().filter(|_| has_files(&event)) {
            event.prevent_default();
            open_files(store, downloads, Given::dropped(&data));
        }
    });
    window_event_listener(ev::paste, move |event| pasted(store, downloads, &event));
    let picked = move |event| {
        let picker: HtmlInputElement = event_target(&event);
        open_files(store, downloads, Given::picked(picker.files()));
        picker.set_value("");
    };
    view! {
        <input type="file" multiple hidden on:change=picked />
        {view! { <input type="file" hidden on:change=picked /> }.attr("webkitdirectory", "")}
        <div class="drop-hint" hidden=move || depth.get() == 0>
            "Drop a description, an earlier bundle, a list of hosts, or kubeadm, NixOS or Ansible files and folders"
        </div>
    }
    .into_any()
}

/// Files and links can be pasted anywhere, and other text wherever it would not go into a field.
fn pasted(store: Store, downloads: Downloads, event: &ev::ClipboardEvent) {
    let Some(data) = event
        .clipboard_data()
        .filter(|_| !event.default_prevented())
    else {
        return;
    };
    let text = data.get_data("text/plain").unwrap_or_default();
    if text.trim().is_empty() {
        open_files(store, downloads, Given::picked(data.files()));
    } else if browser::is_inside(event, "input:not([type=checkbox]), textarea, dialog") {
    } else if link::is_link(&text) {
        match link::decode(&text) {
            Ok(text) => Offer::new("the link", replace::fresh(&text, true)).make(store),
            Err(error) => store.tell(Tone::Error, format!("Nothing was opened, because {error}.")),
        }
    } else {
        let files = vec![("the pasted text".to_owned(), text.as_bytes().into())];
        spawn_local(async move { report(store, open(store, downloads, files).await) });
    }
}

fn report(store: Store, outcome: Result<(), String>) {
    if let Err(reason) = outcome {
        store.tell(Tone::Error, format!("Nothing was opened. {reason}"));
    }
}

fn open_files(store: Store, downloads: Downloads, given: Given) {
    let read = async move { open(store, downloads, given.read().await?).await };
    spawn_local(async move { report(store, read.await) });
}

async fn open(store: Store, downloads: Downloads, files: Files) -> Result<(), String> {
    let source = match &files[..] {
        [] => return Ok(()),
        [(name, _)] => format!("`{name}`"),
        _ => ui::count(files.len(), "file"),
    };
    if let [(name, bytes)] = &files[..] {
        if bytes.slice(0, 4).to_vec() == ZIP_START {
            if downloads.adopt(name, bytes).await? {
                return Ok(());
            }
        } else if let Some(text) = engine::description_in(name, &bytes.to_vec()) {
            let said = format!("Opened {source}.");
            Offer::new(source, replace::fresh(&text, false))
                .then(move || store.tell(Tone::Good, &said))
                .make(store);
            return Ok(());
        }
    }
    let (names, contents): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    match worker::ask(&worker::BUNDLES, &Task::Import(names), &contents)
        .await?
        .0
    {
        Imported::Hosts(rows) => store.pasted_rows.set(Some(rows)),
        Imported::Description {
            text: None,
            remarks,
        } => {
            store.tell_in_detail(
                Tone::Error,
                format!("Nothing could be imported from {source}."),
                remarks,
            );
        }
        Imported::Description {
            text: Some(text),
            remarks,
        } => {
            let tone = if remarks.is_empty() {
                Tone::Good
            } else {
                Tone::Warning
            };
            let said = format!("Imported {source}. Anything still missing shows as a problem.");
            let tell = move || store.tell_in_detail(tone, &said, remarks.clone());
            Offer::new(
                format!("the import of {source}"),
                replace::fresh(&text, false),
            )
            .then(tell)
            .make(store);
        }
    }
    Ok(())
}
