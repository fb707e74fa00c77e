//! The form: presets, the nodes and pools, the few options that matter first, and all the rest.

mod add_nodes;
mod field;
mod input;
mod nodes;
mod paste;
mod pools;
pub mod problems;
mod registries;
mod rows;
mod sections;
mod selection;
mod version;

pub use paste::dialog as paste_dialog;
pub use sections::focus_search;

use crate::{
    browser, editor,
    replace::{
        Offer, {self},
    },
    store::{Store, part},
    ui::{
        Tone, {self},
    },
};
use engine::{
    options::{
        Control, {self},
    },
    presets,
    snapshot::Level,
};
use leptos::prelude::*;

pub fn form(store: Store) -> AnyView {
    let is_searching = part(store.query, |query| !query.trim().is_empty());
    let everything = move || {
        let cards = vec![
            nodes::nodes(store),
            leading(store, "SSH"),
            leading(store, "Cluster"),
            leading(store, "Add-ons"),
            pools::pools(store),
            registries::registries(store),
            sections::sections(store),
        ];
        ui::group("stack", cards)
    };
    // In a folder that has a description, a preset is one click from replacing it.
    let hides_presets = part(store.scene, move |scene| {
        is_searching.get() || !scene.revision.is_empty()
    });
    let is_locked =
        Memo::new(move |_| !store.is_readable.get() && store.problems.with(|p| p.errors > 0));
    let lock_note = "The form waits until the YAML can be read again. Fix it, or undo.";
    view! {
        {sections::search_box(store)}
        <div class="form-scroll stack">
            {presets(store, hides_presets)}
            {move || is_locked.get().then(|| ui::note(Tone::Warning, lock_note))}
            <fieldset disabled=is_locked aria-label="Form">
                {ui::live(move || match is_searching.get() {
                    true => sections::results(store),
                    false => untrack(everything),
                })}
            </fieldset>
        </div>
    }
    .into_any()
}

fn leading(store: Store, title: &'static str) -> AnyView {
    let items = options::ALL.iter().enumerate();
    let own = items.filter(|(_, item)| item.leads_at(&Level::Cluster) && item.card() == title);
    let fields = own.map(|(at, _)| field::field(store, at, Level::Cluster));
    card(
        title,
        Vec::new(),
        vec![ui::group("fields", fields.collect())],
    )
}

fn presets(store: Store, is_hidden: Memo<bool>) -> AnyView {
    let preset = move |(title, text): (&'static str, &'static str)| {
        let is_current = move || (*store.text.read() == text).to_string();
        let choose = move |_| {
            Offer::new(format!("the preset {title}"), replace::fresh(text, false)).make(store)
        };
        view! { <button type="button" aria-pressed=is_current on:click=choose>{title}</button> }
            .into_any()
    };
    view! {
        <div class="presets row" role="group" aria-label="Presets" hidden=is_hidden>
            <span class="muted">"Start from"</span>
            {presets::all().map(preset).collect::<Vec<_>>()}
        </div>
    }
    .into_any()
}

fn card(title: &'static str, beside_title: Vec<AnyView>, body: Vec<AnyView>) -> AnyView {
    view! {
        <section class="card stack" aria-label=title>
            <div class="row"><h2>{title}</h2>{beside_title}</div>
            {body}
        </section>
    }
    .into_any()
}

/// Focuses the control for a path. Where the form has none, the caret goes to `line` of the text.
pub fn reveal(store: Store, path: &str, line: Option<usize>) {
    let control = options::control_for(path).filter(|_| store.is_readable.get_untracked());
    if control.is_some() {
        store.query.set(String::new());
    }
    match control {
        Some(Control::Cell { row, name }) => {
            nodes::show_row(store, row);
            browser::focus(browser::control(&name));
        }
        Some(Control::PoolAddresses { name }) => browser::focus(browser::control(&name)),
        Some(Control::Option { level, item }) => {
            let item = &options::ALL[item];
            browser::focus(browser::control(&item.path(&level).to_string()));
            if !item.leads_at(&level) {
                sections::unfold(store, item.section, true);
                store.look(|view| view.level = level);
            }
        }
        None => editor::go_to(store, line.unwrap_or(1)),
    }
}
