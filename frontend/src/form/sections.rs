//! All the options: by component or by search, for the cluster, a group, a pool or a node.

use super::{card, field::field, input::menu_entries};
use crate::{
    browser,
    store::{Store, part},
    ui::{
        Tone, icons, {self},
    },
};
use engine::{
    options::{
        ALL, {self},
    },
    snapshot::{Change, Form, Level, PoolRow},
};
use leptos::prelude::*;
use serde_json::{Value, json};
use shared::{kind::Format, path::Path};

const MOST_RESULTS: usize = 20;
const FEW_NODES: usize = 50;
const LEVEL_MENU: &str = ".level select";

pub fn focus_search() {
    if let Some(input) = browser::find(".search input") {
        let _ = input.focus();
        wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlInputElement>(input).select();
    }
}

pub fn search_box(store: Store) -> AnyView {
    let search = move |event| {
        // Most options belong at the top level, whichever node was opened last.
        if store.query.with_untracked(String::is_empty) {
            store.look(|view| view.level = Level::Cluster);
        }
        store.query.set(event_target_value(&event));
        if let Some(form) = browser::find(".form-scroll") {
            form.set_scroll_top(0);
        }
    };
    let to_first_result = |event: web_sys::KeyboardEvent| {
        if ["Enter", "ArrowDown"].contains(&event.key().as_str()) {
            event.prevent_default();
            browser::focus_now(".results .field [name]");
        }
    };
    let options = shared::components::table::all().count();
    view! {
        <div class="search" role="search">
            {ui::icon(icons::SEARCH)}
            <input type="search" aria-label="Search options" aria-keyshortcuts="/ Control+K"
                placeholder=format!("Search {options} options, or a flag")
                prop:value=store.query on:input=search
                on:keydown=to_first_result />
            <kbd aria-hidden="true">"/"</kbd>
        </div>
    }
    .into_any()
}

pub fn results(store: Store) -> AnyView {
    let level = part(store.view, |view| view.level.clone());
    let found = Memo::new(move |_| options::search(&store.query.read(), &level.read()));
    let best = part(found, |found| {
        found.iter().copied().take(MOST_RESULTS).collect()
    });
    let summary = move || match found.read().len() {
        0 => "No option matches. Any other flag of a component goes in its extraOpts.".to_owned(),
        more @ MOST_RESULTS.. => format!("The best {MOST_RESULTS} of {more} options"),
        few => ui::count(few, "option"),
    };
    let fields = ui::live(move || {
        let level = level.get();
        let result = move |at: usize| {
            field(
                store,
                at,
                if ALL[at].applies_at(&level) {
                    level.clone()
                } else {
                    Level::Cluster
                },
            )
        };
        ui::group("results stack", vec![ui::keyed(best, result)])
    });
    let back = ui::button("link", "Back to the form", move || {
        store.query.set(String::new())
    });
    let status = view! { <p class="muted spacer" role="status">{summary}</p> }.into_any();
    card(
        "Search",
        vec![level_menu(store)],
        vec![ui::group("row", vec![status, back]), fields],
    )
}

pub fn sections(store: Store) -> AnyView {
    let level = part(store.view, |view| view.level.clone());
    let is_adding = RwSignal::new(false);
    let tools = vec![
        level_menu(store),
        ui::button("", "New group", move || is_adding.set(true)),
        ui::modal("New group", is_adding, move || new_group(store, is_adding)),
    ];
    let list = ui::live(move || {
        let level = level.get();
        let titles = shared::components::ALL
            .iter()
            .map(|section| section.title)
            .enumerate();
        let sections = titles.map(|(number, title)| section(store, number, title, level.clone()));
        ui::group(
            "stack",
            vec![
                explanation(store, &level),
                ui::group("sections", sections.collect()),
            ],
        )
    });
    card("Options", tools, vec![list])
}

pub fn unfold(store: Store, section: usize, is_open: bool) {
    store.open_sections.update(|open| {
        open.retain(|other| *other != section);
        open.extend(is_open.then_some(section));
    });
}

/// Shows a level's options, with the sections in which it sets any unfolded.
pub fn show_level(store: Store, level: Level) {
    store.look(|view| view.level = level);
    let form = store.form.read_untracked();
    let set_here = ALL
        .iter()
        .zip(&form.overrides)
        .filter(|(_, field)| field.written.is_some());
    store
        .open_sections
        .write()
        .extend(set_here.map(|(item, _)| item.section));
    browser::focus(LEVEL_MENU.into());
}

fn explanation(store: Store, level: &Level) -> AnyView {
    let text = match level {
        Level::Cluster => return ui::nothing(),
        Level::Group(_) => {
            "What you set here overrides the cluster, on each node that lists this group."
        }
        Level::Pool(_) => {
            "What you set here overrides the cluster, on each machine that joins this pool."
        }
        Level::Node(_) => {
            "What you set here overrides the cluster and the groups, on this node alone."
        }
    };
    let path = level.path().to_string();
    let mut parts = vec![ui::paragraph("spacer", text)];
    if matches!(level, Level::Group(_)) {
        parts.push(ui::button("", "Remove group", move || {
            store.change(Change::Fill(path.clone(), Value::Null), None)
        }));
    }
    ui::group("note accent row", parts)
}

fn section(store: Store, number: usize, title: &'static str, level: Level) -> AnyView {
    let is_member = |at: &usize| {
        ALL[*at].section == number && ALL[*at].applies_at(&level) && !ALL[*at].leads_at(&level)
    };
    let members: Vec<usize> = (0..ALL.len()).filter(is_member).collect();
    if members.is_empty() {
        return ui::nothing();
    }
    let (counted, is_cluster) = (members.clone(), level == Level::Cluster);
    let counts = part(store.form, move |form: &Form| {
        let fields = if is_cluster {
            &form.cluster
        } else {
            &form.overrides
        };
        let fields = counted.iter().filter_map(|at| fields.get(*at));
        let errors = fields
            .clone()
            .flat_map(|field| &field.problems)
            .filter(|p| p.is_error);
        (
            errors.count(),
            fields.filter(|field| field.written.is_some()).count(),
        )
    });
    let tags = move || {
        let (errors, set) = counts.get();
        let errors = (errors > 0).then(|| ui::tag(Tone::Error, ui::count(errors, "error")));
        (
            errors,
            (set > 0).then(|| ui::tag(Tone::Accent, format!("{set} set"))),
        )
    };
    let is_open = part(store.open_sections, move |open| open.contains(&number));
    let size = members.len();
    let fields = ui::live(move || match is_open.get() {
        true => ui::group(
            "fields",
            members
                .iter()
                .map(|at| field(store, *at, level.clone()))
                .collect(),
        ),
        false => ui::nothing(),
    });
    let toggle = move |event: web_sys::MouseEvent| {
        event.prevent_default();
        unfold(store, number, !is_open.get_untracked());
    };
    view! {
        <details class="section" open=is_open>
            <summary on:click=toggle>{ui::heading(title)}{tags}<span class="muted">{ui::count(size, "option")}</span></summary>
            {fields}
        </details>
    }
    .into_any()
}

/// Its values are the levels' paths. Of many nodes, one is offered once its row's button has chosen it.
fn level_menu(store: Store) -> AnyView {
    let chosen = part(store.view, |view| view.level.path().to_string());
    let entries = part(store.form, move |form| {
        let group = |name: &String| {
            (
                Level::Group(name.clone()).path().to_string(),
                format!("group {name}"),
            )
        };
        let pool = |PoolRow { name, .. }: &PoolRow| {
            (
                Level::Pool(name.clone()).path().to_string(),
                format!("pool {name}"),
            )
        };
        let level = store.view.with(|view| view.level.clone());
        let is_offered = |(index, _): &(usize, &String)| {
            form.names.len() <= FEW_NODES || level == Level::Node(*index)
        };
        let node = form.names.iter().enumerate().filter(is_offered);
        let node = node.map(|(index, name)| {
            (
                Level::Node(index).path().to_string(),
                format!("node {name}"),
            )
        });
        let cluster = (String::new(), "the whole cluster".to_owned());
        [cluster]
            .into_iter()
            .chain(form.groups.iter().map(group))
            .chain(form.pools.iter().map(pool))
            .chain(node)
            .collect::<Vec<_>>()
    });
    let choose = move |event| {
        let path: Path = event_target_value(&event).parse().unwrap_or_default();
        show_level(store, Level::of(&path));
    };
    view! {
        <label class="level spacer">
            "for"
            <select aria-label="Options for" on:change=choose>{move || menu_entries(entries.get(), chosen.into())}</select>
        </label>
    }
    .into_any()
}

fn new_group(store: Store, is_open: RwSignal<bool>) -> AnyView {
    let name = RwSignal::new(String::new());
    let verdict = Memo::new(move |_| {
        Format::Word
            .read(&name.read())
            .map_err(|rejection| rejection.help)
    });
    let create = move || {
        let Ok(name) = verdict.get_untracked() else {
            return;
        };
        let is_new = !store.form.read_untracked().groups.contains(&name);
        let level = Level::Group(name);
        if is_new {
            store.change(Change::Set(level.path().to_string(), json!({})), None);
        }
        is_open.set(false);
        show_level(store, level);
    };
    let advice = move || {
        verdict
            .get()
            .err()
            .unwrap_or_else(|| "Nodes join it through their Groups column.".into())
    };
    ui::question(
        vec![
            ui::labelled_input("Name", "gpu", name),
            ui::live(move || ui::paragraph("muted", &advice())),
        ],
        Signal::derive(move || verdict.read().is_ok().then(|| "Add group".to_owned())),
        Callback::new(move |()| create()),
    )
}
