//! The table of nodes, a page at a time.

use super::{
    add_nodes, card,
    input::{Binding, Text, menu_entries},
    sections, selection,
};
use crate::{
    browser, findings,
    form::problems,
    store::{Store, part, shielded_part},
    ui::{
        icons, {self},
    },
};
use engine::{
    snapshot::{Change, Level, NodeChange, ROWS, Row},
    widget::{Widget, comma_list},
};
use leptos::prelude::*;
use serde_json::Value;
use shared::cluster::Role;

/// The characters that fit a name and an address while a node has one line.
const SHORT: (usize, usize) = (11, 15);

pub fn nodes(store: Store) -> AnyView {
    let counts = part(store.form, |form| {
        (form.names.len(), form.table.matching.len())
    });
    let indices = part(store.form, |form| {
        form.table.rows.iter().map(|row| row.index).collect()
    });
    let is_long = part(store.form, |form| {
        form.table
            .rows
            .iter()
            .any(|row| row.name.len() > SHORT.0 || row.address.len() > SHORT.1)
    });
    let pasted = move |event: web_sys::ClipboardEvent| {
        let text = event
            .clipboard_data()
            .and_then(|data| data.get_data("text/plain").ok());
        if let Some(text) = text.filter(|text| text.trim().contains(['\n', '\t'])) {
            event.prevent_default();
            store.pasted_rows.set(Some(text));
        }
    };
    let table = view! {
        <div class="nodes stack" class:long=is_long>
            <div class="node-head">
                {selection::tick(store, "Select all nodes".into(), move || store.form.read().table.matching.clone())}
                <span>"Name"</span><span>"Address"</span><span>"Roles"</span><span>"Groups"</span>
            </div>
            {selection::bar(store)}
            <div on:paste=pasted>{ui::keyed(indices, move |index| row(store, index))}</div>
            {problems::beside(store, "nodes-problems".into(), part(store.form, |form| form.table.problems.clone()))}
            {add_nodes::buttons(store)}
        </div>
    };
    let summary = move || match counts.get() {
        (nodes, matching) if nodes == matching => ui::count(nodes, "node"),
        (nodes, matching) => format!("{matching} of {}", ui::count(nodes, "node")),
    };
    let filter = part(store.view, |view| view.row_filter.clone());
    let filtered = move |event| {
        store.look(|view| {
            (view.row_filter, view.kept_row, view.page) = (event_target_value(&event), None, 0);
            view.selection.clear();
        })
    };
    let tools = view! {
        <span class="muted spacer">{summary}</span>
        {pages(store, part(counts, |counts| counts.1))}
        <input type="search" class="filter" aria-label="Filter nodes" placeholder="Filter" prop:value=filter
            hidden=move || counts.get().0 <= ROWS / 3 && filter.read().is_empty() on:input=filtered />
    };
    card("Nodes", vec![tools.into_any()], vec![table.into_any()])
}

fn pages(store: Store, rows: Memo<usize>) -> AnyView {
    let chosen = part(store.form, |form| form.table.page.to_string());
    let entries = move || {
        let entry = |page: usize| {
            (
                page.to_string(),
                format!(
                    "{} to {}",
                    page * ROWS + 1,
                    rows.get().min((page + 1) * ROWS)
                ),
            )
        };
        menu_entries((0..rows.get().div_ceil(ROWS)).map(entry), chosen.into())
    };
    let turn =
        move |event| store.look(|view| view.page = event_target_value(&event).parse().unwrap_or(0));
    view! { <select class="pages" aria-label="Nodes shown" hidden=move || rows.get() <= ROWS on:change=turn>{entries}</select> }.into_any()
}

pub fn show_row(store: Store, row: usize) {
    store.look(|view| (view.row_filter, view.page) = (String::new(), row / ROWS));
}

fn row(store: Store, index: usize) -> AnyView {
    let row = shielded_part(store.form, move |form| {
        let row = form.table.rows.iter().find(|row| row.index == index);
        row.cloned().unwrap_or_default()
    });
    let problems = part(row, |row| row.problems.clone());
    let problems_id = format!("nodes[{index}]-problems");
    let bind = |key: &str| {
        Binding::new(
            store,
            format!("nodes[{index}].{key}"),
            problems_id.clone(),
            problems,
        )
    };
    let cell = |key: &'static str, value: fn(&Row) -> String, read: fn(String) -> Value| {
        let text = Text {
            binding: bind(key),
            label: Some(format!("Node {} {key}", index + 1)),
            value: part(row, value),
            placeholder: key.into(),
            read: Callback::new(read),
            is_read_only: false.into(),
        };
        text.line()
    };
    let label =
        move |verb: &'static str| Signal::derive(move || format!("{verb} {}", row.read().name));
    let change = move |change| store.change(Change::Nodes(vec![index], change), None);
    let remove = move || {
        change(NodeChange::Remove);
        if add_nodes::size(store) <= index {
            browser::focus(".add-node".into());
        }
    };
    let keep_in_sight = move |_| {
        if store
            .view
            .with_untracked(|view| !view.row_filter.is_empty())
        {
            store.look(|view| view.kept_row = Some(index));
        }
    };
    view! {
        <div class="node" role="group" aria-label=format!("Node {}", index + 1) on:focusin=keep_in_sight>
            {selection::tick(store, label("Select"), move || vec![index])}
            {cell("name", |row| row.name.clone(), Value::from)}
            {cell("address", |row| row.address.clone(), |text| if text.is_empty() { text.into() } else { Widget::Commas.value(&vec![vec![text]]) })}
            {roles(Some(bind("roles")), part(row, |row| row.roles.clone()), Callback::new(change))}
            {cell("groups", |row| row.groups.clone(), |text| if text.is_empty() { Value::Null } else { comma_list(&text) })}
            <div class="node-actions" class:overridden=move || row.read().has_overrides>
                {ui::icon_button(icons::OVERRIDES, label("Options of"), move || sections::show_level(store, Level::Node(index)))}
                {ui::icon_button(icons::COPY, label("Duplicate"), move || add_nodes::add(store, vec![Change::DuplicateNode(index)], index + 1))}
                {ui::icon_button(icons::CLOSE, label("Remove"), remove)}
            </div>
            {problems::beside(store, problems_id, problems)}
            {findings::beside_row(store, part(row, |row| row.name.clone()))}
        </div>
    }
    .into_any()
}

/// `binding` is that of one node's roles.
pub fn roles(
    binding: Option<Binding>,
    held: Memo<Vec<String>>,
    change: Callback<NodeChange>,
) -> AnyView {
    let toggle = move |role: &'static str| {
        let toggled = move |event| {
            change.run(NodeChange::Role(
                role.to_owned(),
                event_target_checked(&event),
            ))
        };
        view! {
            <label>
                <input type="checkbox" name=binding.map(|it| it.name.get_value()) value=role
                    prop:checked=move || held.read().iter().any(|held| held == role)
                    aria-invalid=move || binding?.invalid()() aria-describedby=binding.map(|it| it.described_by.get_value())
                    on:change=toggled />
                {role}
            </label>
        }
        .into_any()
    };
    ui::group("roles", Role::ALL.map(Role::as_str).map(toggle).into())
}
