//! The nodes that are ticked, and the bar that edits them all at once.

use super::nodes;
use crate::{
    browser,
    store::{Store, part},
    ui,
};
use engine::snapshot::{Change, NodeChange};
use leptos::prelude::*;
use shared::kind::Format;

/// A box for one node, or for all that pass the filter.
pub fn tick(
    store: Store,
    label: Signal<String>,
    nodes: impl Fn() -> Vec<usize> + Copy + Send + Sync + 'static,
) -> AnyView {
    let is_ticked = Memo::new(move |_| {
        let view = store.view.read();
        !view.selection.is_empty()
            && nodes()
                .iter()
                .all(|node| view.selection.binary_search(node).is_ok())
    });
    let changed = move |is_ticked: bool| {
        let nodes = untrack(nodes);
        store.look(|view| {
            view.selection
                .retain(|node| nodes.binary_search(node).is_err());
            view.selection.extend(nodes.iter().filter(|_| is_ticked));
            view.selection.sort_unstable();
        });
    };
    ui::checkbox(label, is_ticked.into(), Callback::new(changed))
}

pub fn bar(store: Store) -> AnyView {
    let count = part(store.view, |view| view.selection.len());
    let change = move |change| {
        store.change(
            Change::Nodes(store.view.get_untracked().selection, change),
            None,
        )
    };
    let group = RwSignal::new(String::new());
    let name = Memo::new(move |_| Format::Word.read(&group.read()).ok());
    let regroup = move |label: &'static str, is_given: bool| {
        let apply = move |_| {
            name.get_untracked()
                .into_iter()
                .for_each(|name| change(NodeChange::Group(name, is_given)))
        };
        view! { <button type="button" disabled=move || name.read().is_none() on:click=apply>{label}</button> }.into_any()
    };
    let remove = move || {
        change(NodeChange::Remove);
        store.look(|view| view.selection.clear());
        browser::focus(".add-node".into());
    };
    let shared = part(store.form, |form| form.table.shared_roles.clone());
    view! {
        <div class="selection row" role="group" aria-label="Selected nodes" hidden=move || count.get() == 0>
            <strong>{move || format!("{} selected", count.get())}</strong>
            {nodes::roles(None, shared, Callback::new(change))}
            {ui::button("", "Remove them", remove)}
            <div class="row">
                <input type="text" aria-label="Group of the selected nodes" placeholder="group" spellcheck="false"
                    autocapitalize="off" on:input=move |event| group.set(event_target_value(&event)) />
                {regroup("Put in", true)}
                {regroup("Take out", false)}
            </div>
        </div>
    }
    .into_any()
}
