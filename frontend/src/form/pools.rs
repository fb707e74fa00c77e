//! The pools: a row for each, and the dialog for a new one.

use super::{
    card,
    input::{Binding, Text},
    problems, sections,
};
use crate::{
    browser,
    store::{Store, part},
    ui::{self, icons},
};
use engine::{
    snapshot::{Change, Level},
    widget::comma_list,
};
use leptos::prelude::*;
use serde_json::{Value, json};
use shared::cluster::pool;

const EXAMPLE: &str = "192.168.2.0/24";

pub fn pools(store: Store) -> AnyView {
    let is_adding = RwSignal::new(false);
    let names = part(store.form, |form| {
        Vec::from_iter(form.pools.iter().map(|pool| pool.name.clone()))
    });
    let tools = vec![
        ui::paragraph("muted spacer", "Workers that join by themselves"),
        ui::button("add-pool", "Add pool", move || is_adding.set(true)),
        ui::modal("New pool", is_adding, move || new_pool(store, is_adding)),
    ];
    let rows = ui::live(move || {
        Vec::from_iter(names.get().into_iter().map(|name| row(store, name))).into_any()
    });
    card("Pools", tools, vec![rows])
}

fn addresses_path(name: &str) -> String {
    Level::Pool(name.to_owned())
        .path()
        .key("addresses")
        .to_string()
}

fn row(store: Store, name: String) -> AnyView {
    let (own, level) = (name.clone(), Level::Pool(name.clone()));
    let row = part(store.form, move |form| {
        form.pools
            .iter()
            .find(|pool| pool.name == own)
            .cloned()
            .unwrap_or_default()
    });
    let (path, problems) = (
        level.path().to_string(),
        part(row, |row| row.problems.clone()),
    );
    let problems_id = format!("{}-problems", path.replace(' ', "_"));
    let addresses = Text {
        binding: Binding::new(store, addresses_path(&name), problems_id.clone(), problems),
        label: Some(format!("Addresses of {name}")),
        value: part(row, |row| row.addresses.clone()),
        placeholder: EXAMPLE.into(),
        read: Callback::new(|text: String| comma_list(&text)),
        is_read_only: false.into(),
    };
    let remove = move || {
        store.change(Change::Fill(path.clone(), Value::Null), None);
        browser::focus(".add-pool".into());
    };
    let actions = vec![
        ui::icon_button(icons::OVERRIDES, format!("Options of {name}"), move || {
            sections::show_level(store, level.clone())
        }),
        ui::icon_button(icons::CLOSE, format!("Remove {name}"), remove),
    ];
    view! {
        <div class="pool" role="group" aria-label=format!("Pool {name}")>
            <code>{name.clone()}</code>
            {addresses.line()}
            <div class="node-actions" class:overridden=move || row.read().has_overrides>{actions}</div>
            {problems::beside(store, problems_id, problems)}
        </div>
    }
    .into_any()
}

fn new_pool(store: Store, is_open: RwSignal<bool>) -> AnyView {
    let [name, addresses] = [(); 2].map(|()| RwSignal::new(String::new()));
    let obstacle = Memo::new(move |_| {
        let name = name.read().trim().to_owned();
        let is_taken = store.form.read().pools.iter().any(|pool| pool.name == name);
        (!pool::is_name(&name))
            .then_some(pool::NAME_RULE)
            .or(is_taken.then_some("There is a pool of this name."))
    });
    let create = move |()| {
        let name = name.read_untracked().trim().to_owned();
        let facts = json!({"addresses": comma_list(&addresses.read_untracked())});
        store.change(
            Change::Set(Level::Pool(name.clone()).path().to_string(), facts),
            None,
        );
        is_open.set(false);
        browser::focus(browser::control(&addresses_path(&name)));
    };
    let advice = "`kubeloom join` prints the user data for its machines. Each brings its own name and address.";
    let fields = vec![
        ui::labelled_input("Name", "burst", name),
        ui::labelled_input("Addresses", EXAMPLE, addresses),
    ];
    ui::question(
        vec![
            ui::group("columns", fields),
            ui::live(move || ui::paragraph("muted", obstacle.get().unwrap_or(advice))),
        ],
        Signal::derive(move || obstacle.read().is_none().then(|| "Add pool".to_owned())),
        Callback::new(create),
    )
}
