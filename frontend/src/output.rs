//! The pane of results: the files and the two pictures, each on a tab.

use crate::{
    browser,
    folder::{Folder, health},
    pictures, preview,
    store::{Store, part},
    ui::{
        Tone, {self},
    },
};
use engine::snapshot::Tab;
use leptos::prelude::*;

const TABS: [(Tab, &str); 3] = [
    (Tab::Files, "Files"),
    (Tab::Topology, "Topology"),
    (Tab::Addresses, "Addresses"),
];

pub fn output(store: Store, folder: Option<Folder>) -> AnyView {
    let chosen = part(store.view, |view| {
        TABS.iter()
            .position(|(tab, _)| *tab == view.tab)
            .unwrap_or(0)
    });
    let choose = move |position: usize| store.look(|view| view.tab = TABS[position % TABS.len()].0);
    // The pictures follow a description with errors too, since they help to see what is wrong.
    let is_stale = Memo::new(move |_| match TABS[chosen.get()].0 {
        Tab::Files => store.problems.with(|problems| problems.errors > 0),
        Tab::Topology | Tab::Addresses => !store.is_readable.get(),
    });
    let tab = move |position: usize| {
        let is_chosen = move || chosen.get() == position;
        view! {
            <button type="button" role="tab" aria-selected=move || is_chosen().to_string()
                tabindex=move || if is_chosen() { "0" } else { "-1" } on:click=move |_| choose(position)>
                {TABS[position].1}
            </button>
        }
        .into_any()
    };
    let arrows = move |event: web_sys::KeyboardEvent| {
        let step = match event.key().as_str() {
            "ArrowRight" => 1,
            "ArrowLeft" => TABS.len() - 1,
            _ => return,
        };
        choose(chosen.get_untracked() + step);
        browser::focus("[role=tab][aria-selected=true]".into());
    };
    let stale_tag = move || {
        is_stale
            .get()
            .then(|| ui::tag(Tone::Warning, "Stale: fix the errors"))
    };
    view! {
        <section class="pane output" class:stale=is_stale aria-label="Preview">
            <div class="pane-head">
                <div role="tablist" on:keydown=arrows>{(0..TABS.len()).map(tab).collect::<Vec<_>>()}</div>
                <span class="spacer" />
                {stale_tag}
            </div>
            <div class="panel" role="tabpanel" tabindex="0" aria-label=move || TABS[chosen.get()].1>
                {ui::live(move || match TABS[chosen.get()].0 {
                    Tab::Files => preview::preview(store),
                    Tab::Topology => view! {
                        {folder.map(health::overview)}
                        {ui::live(move || store.topology.with(|topology| pictures::topology(store, topology)))}
                    }.into_any(),
                    Tab::Addresses => ui::live(move || store.addresses.with(|maps| pictures::addresses(maps))),
                })}
            </div>
        </section>
    }
    .into_any()
}
