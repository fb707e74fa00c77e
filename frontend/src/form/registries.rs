//! Mirrors and private registries: a row for each, and the dialog for a new one.

use super::{card, reveal};
use crate::{
    browser,
    store::{Store, part},
    ui::{self, icons},
};
use engine::{
    registries::{self, NewRegistry},
    snapshot::{Change, RegistryRow},
};
use leptos::prelude::*;
use serde_json::Value;

pub fn registries(store: Store) -> AnyView {
    let is_adding = RwSignal::new(false);
    let tools = vec![
        ui::paragraph("muted spacer", "Mirrors and logins for images"),
        ui::button("add-registry", "Add registry", move || is_adding.set(true)),
        ui::modal("New registry", is_adding, move || {
            new_registry(store, is_adding)
        }),
    ];
    let rows = part(store.form, |form| form.registries.clone());
    let rows = ui::live(move || {
        Vec::from_iter(rows.get().into_iter().map(|it| row(store, it))).into_any()
    });
    card("Registries", tools, vec![rows])
}

fn row(
    store: Store,
    RegistryRow {
        name,
        title,
        detail,
        path,
    }: RegistryRow,
) -> AnyView {
    let edited = path.clone();
    let remove = move || {
        store.change(Change::Fill(path.clone(), Value::Null), None);
        browser::focus(".add-registry".into());
    };
    let actions = vec![
        ui::icon_button(
            icons::OVERRIDES,
            format!("Edit the {title} of {name}"),
            move || reveal(store, &edited, None),
        ),
        ui::icon_button(
            icons::CLOSE,
            format!("Remove the {title} of {name}"),
            remove,
        ),
    ];
    let parts = vec![
        ui::prose(&format!("`{name}`")),
        ui::paragraph("muted", &detail),
        ui::group("node-actions", actions),
    ];
    ui::group("pool", parts)
}

fn new_registry(store: Store, is_open: RwSignal<bool>) -> AnyView {
    let [name, mirror] = [(); 2].map(|()| RwSignal::new(String::new()));
    let [has_login, has_authority] = [(); 2].map(|()| RwSignal::new(false));
    let verdict = Memo::new(move |_| {
        registries::add(
            &NewRegistry {
                name: &name.read(),
                mirror: &mirror.read(),
                has_login: has_login.get(),
                has_authority: has_authority.get(),
            },
            &store.form.read().registries,
        )
    });
    let create = move |()| {
        if let Ok((changes, _)) = verdict.get_untracked() {
            store.change_all(changes, None);
            is_open.set(false);
            browser::focus(".add-registry".into());
        }
    };
    let tick = |label: &'static str, is_on: RwSignal<bool>| {
        let tick = ui::checkbox(
            label.to_owned().into(),
            is_on.into(),
            Callback::new(move |on| is_on.set(on)),
        );
        view! { <label class="tick">{tick}{label}</label> }.into_any()
    };
    let fields = vec![
        ui::labelled_input("Registry", "docker.io", name),
        ui::labelled_input("Its mirror, if any", "https://registry.example.net", mirror),
    ];
    let advice = move || {
        verdict
            .get()
            .map_or_else(|obstacle| obstacle, |(_, advice)| advice)
    };
    ui::question(
        vec![
            ui::group("columns", fields),
            tick("It wants a login", has_login),
            tick("It has a CA of its own", has_authority),
            ui::live(move || ui::paragraph("muted", &advice())),
        ],
        Signal::derive(move || verdict.read().is_ok().then(|| "Add registry".to_owned())),
        Callback::new(create),
    )
}
