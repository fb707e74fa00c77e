//! What the page has to say about the last thing that the user did.

use crate::{
    download::{Downloads, save},
    store::{Notice, Store},
    ui::{
        icons, {self},
    },
};
use leptos::prelude::*;

/// More than these get a dialog of their own.
const FEW_DETAILS: usize = 3;

pub fn latest(store: Store) -> AnyView {
    ui::live(move || store.notice.get().map(|it| notice(store, it)).into_any())
}

pub fn risk(downloads: Downloads) -> AnyView {
    let store = downloads.store;
    let is_at_risk = Memo::new(move |_| store.is_readable.get() && store.has_edits_nowhere_else());
    let risk = move || {
        let text = "No link can hold this description: it is too large, or has a secret in it. Save it before you leave.";
        let parts = vec![
            ui::paragraph("spacer", text),
            ui::button("", "Save it", move || save::save(downloads)),
        ];
        ui::group("note warning", parts)
    };
    ui::live(move || is_at_risk.get().then(risk).into_any())
}

fn notice(
    store: Store,
    Notice {
        tone,
        text,
        details,
    }: Notice,
) -> AnyView {
    let is_open = RwSignal::new(false);
    let first = list(details.iter().take(FEW_DETAILS));
    let all = (details.len() > FEW_DETAILS).then(|| {
        ui::button("", format!("Read all {}", details.len()), move || {
            is_open.set(true)
        })
    });
    view! {
        <div class=tone.class("note")>
            <div class="spacer">{ui::paragraph("", &text)}{first}</div>
            {all}
            {ui::icon_button(icons::CLOSE, "Dismiss", move || store.notice.set(None))}
        </div>
        {ui::modal("What was left out or assumed", is_open, move || report(&details))}
    }
    .into_any()
}

fn list<'a>(details: impl Iterator<Item = &'a (bool, String)>) -> AnyView {
    let items =
        Vec::from_iter(details.map(|(_, text)| view! { <li>{ui::prose(text)}</li> }.into_any()));
    (!items.is_empty())
        .then(|| view! { <ul class="remarks">{items}</ul> })
        .into_any()
}

fn report(details: &[(bool, String)]) -> AnyView {
    let text = String::from_iter(details.iter().flat_map(|(_, text)| [text, "\n"]));
    let mut parts = vec![ui::group(
        "row actions",
        vec![ui::copy_button("the list".into(), text.into())],
    )];
    for run in details.chunk_by(|one, other| one.0 == other.0) {
        let title = if run[0].0 {
            "Check these"
        } else {
            "Of the old tool, or of little weight"
        };
        parts.extend([ui::heading(title), list(run.iter())]);
    }
    ui::group("stack", parts)
}
