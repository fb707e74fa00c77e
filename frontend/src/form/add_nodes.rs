//! The buttons that add nodes, and the dialog for a numbered range of them.

use super::{input::menu_entries, nodes};
use crate::{
    browser,
    store::Store,
    ui::{
        Tone, icons, {self},
    },
};
use engine::{
    series,
    snapshot::Change,
    widget::{Widget, comma_list},
};
use leptos::prelude::*;
use serde_json::{Value, json};
use shared::cluster::Role;

pub fn buttons(store: Store) -> AnyView {
    let is_ranging = RwSignal::new(false);
    view! {
        <div class="row">
            <button type="button" class="add-node" on:click=move |_| add(store, vec![Change::AddNode], size(store))>
                {ui::icon(icons::ADD)}"Add node"
            </button>
            {ui::button("", "Add a range", move || is_ranging.set(true))}
            {ui::button("", "Paste rows", move || store.pasted_rows.set(Some(String::new())))}
            {ui::modal("Add a range of nodes", is_ranging, move || range(store, is_ranging))}
        </div>
    }
    .into_any()
}

pub fn size(store: Store) -> usize {
    store.form.with_untracked(|form| form.names.len())
}

/// Makes changes that add nodes, and goes to the first of them.
pub fn add(store: Store, changes: Vec<Change>, row: usize) {
    store.change_all(changes, None);
    store.query.set(String::new());
    nodes::show_row(store, row);
    browser::focus(browser::control(&format!("nodes[{row}].name")));
}

fn range(store: Store, is_open: RwSignal<bool>) -> AnyView {
    let [names, first, groups] = [(); 3].map(|()| RwSignal::new(String::new()));
    let role = RwSignal::new(Role::Worker.as_str().to_owned());
    let nodes = Memo::new(move |_| {
        let node = |(name, address): (String, String)| {
            let mut node = json!({"name": name, "address": Widget::Commas.value(&vec![vec![address]]), "roles": [role.get()]});
            if !groups.read().trim().is_empty() {
                node["groups"] = comma_list(&groups.read());
            }
            node
        };
        series::expand(&names.read(), &first.read())
            .map(|nodes| nodes.into_iter().map(node).collect())
    });
    let roles = Role::ALL.map(|role| (role.as_str().to_owned(), role.as_str().to_owned()));
    let role_menu = view! {
        <label>"Role"<select on:change=move |event| role.set(event_target_value(&event))>{menu_entries(roles, role.into())}</select></label>
    };
    let fields = vec![
        ui::labelled_input("Names", "worker-[01-20]", names),
        ui::labelled_input("First address", "10.0.0.21", first),
        role_menu.into_any(),
        ui::labelled_input("Groups", "optional", groups),
    ];
    confirmation(ui::group("columns", fields), nodes, move |nodes| {
        is_open.set(false);
        add(store, vec![Change::AddNodes(nodes)], size(store));
    })
}

/// Says which nodes would be added, or why none, above the button that adds them.
fn confirmation(
    fields: AnyView,
    nodes: Memo<Result<Vec<Value>, String>>,
    add: impl Fn(Vec<Value>) + Send + Sync + 'static,
) -> AnyView {
    let describe = |node: &Value| {
        let text = |key: &str| shared::value::flag_text(node.get(key).unwrap_or(&json!("?")));
        format!("`{}` at `{}`", text("name"), text("address"))
    };
    let outcome = ui::live(move || match nodes.read().as_deref() {
        Ok([first, .., last]) => ui::note(
            Tone::Accent,
            &format!("From {} to {}.", describe(first), describe(last)),
        ),
        Ok(one) => ui::note(Tone::Accent, &one.iter().map(describe).collect::<String>()),
        Err(reason) => ui::note(Tone::Plain, reason),
    });
    let label = Signal::derive(move || {
        Some(format!(
            "Add {}",
            ui::count(nodes.read().as_ref().ok()?.len(), "node")
        ))
    });
    ui::question(
        vec![fields, outcome],
        label,
        Callback::new(move |()| add(nodes.get_untracked().unwrap_or_default())),
    )
}
