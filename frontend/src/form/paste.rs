//! A list of hosts, shown as it was read. Nothing is added until the user has seen it, and could correct it.

use super::{add_nodes, input::menu_entries};
use crate::{
    store::{Store, part},
    ui::{
        Modality, Tone, {self},
    },
    worker,
};
use engine::task::{Column, Pasted, Rows, Task};
use leptos::{prelude::*, task::spawn_local};
use shared::cluster::Role;

const ADVICE: &str = "Names, addresses and roles, from a spreadsheet, a CSV file or /etc/hosts.";

pub fn dialog(store: Store) -> AnyView {
    let close = Callback::new(move |()| store.pasted_rows.set(None));
    ui::live(move || match store.pasted_rows.get() {
        Some(text) => ui::dialog(
            "Paste rows",
            Modality::Modal,
            close,
            untrack(|| content(store, text)),
        ),
        None => ui::nothing(),
    })
}

fn content(store: Store, text: String) -> AnyView {
    let request = RwSignal::new(Rows {
        text: text.clone(),
        role: Role::Worker.as_str().to_owned(),
        description: store.state().text,
        ..Rows::default()
    });
    let (answer, is_current) = (RwSignal::new(Err(ADVICE.to_owned())), RwSignal::new(false));
    Effect::new(move || {
        let asked = request.get();
        is_current.set(false);
        spawn_local(async move {
            let read = match asked.text.trim() {
                "" => Err(ADVICE.to_owned()),
                _ => worker::ask(&worker::BUNDLES, &Task::ReadRows(asked.clone()), &[]).await,
            };
            answer.try_set(read.map(|(pasted, _): (Pasted, _)| pasted));
            is_current.try_set(request.try_get_untracked() == Some(asked));
        });
    });
    let pasted = part(answer, |answer| answer.clone().unwrap_or_default());
    let typed = move |event| {
        request.update(|rows| (rows.text, rows.columns) = (event_target_value(&event), None))
    };
    let roles = Role::ALL.map(|role| (role.as_str().to_owned(), role.as_str().to_owned()));
    let replaces = Callback::new(move |is_checked| request.write().replaces_nodes = is_checked);
    let replace_label = format!(
        "Remove the {} in the table first",
        ui::count(add_nodes::size(store), "node")
    );
    let fields = view! {
        <label>
            "Rows"
            <textarea rows="4" wrap="off" spellcheck="false" autofocus prop:value=text on:input=typed
                placeholder="name\taddress\troles\nw3\t192.168.1.23\tworker" />
        </label>
        {move || answer.read().as_ref().err().map(|reason| ui::note(Tone::Plain, reason))}
        {table(pasted, request)}
        <label hidden=move || pasted.read().rows_without_role == 0>
            {move || format!("Role for the {} without one", ui::count(pasted.read().rows_without_role, "row"))}
            <select on:change=move |event| request.write().role = event_target_value(&event)>
                {menu_entries(roles, part(request, |rows| rows.role.clone()).into())}
            </select>
        </label>
        <label class="tick">{ui::checkbox(replace_label.clone().into(), false.into(), replaces)}{replace_label}</label>
    };
    let label = Signal::derive(move || {
        let nodes = pasted.read().nodes;
        (nodes > 0 && is_current.get()).then(|| format!("Add {}", ui::count(nodes, "node")))
    });
    let add = move |()| {
        let Pasted {
            nodes,
            changes,
            remarks,
            ..
        } = pasted.get_untracked();
        let first = if request.read_untracked().replaces_nodes {
            0
        } else {
            add_nodes::size(store)
        };
        let tone = if remarks.is_empty() {
            Tone::Good
        } else {
            Tone::Warning
        };
        let remarks = remarks.into_iter().map(|remark| (true, remark)).collect();
        store.pasted_rows.set(None);
        store.tell_in_detail(
            tone,
            format!("Added {}.", ui::count(nodes, "node")),
            remarks,
        );
        add_nodes::add(store, changes, first);
    };
    ui::question(vec![fields.into_any()], label, Callback::new(add))
}

fn table(pasted: Memo<Pasted>, request: RwSignal<Rows>) -> AnyView {
    let positions = part(pasted, |pasted| (0..pasted.columns.len()).collect());
    let heading = move |position: usize| {
        let column = part(pasted, move |pasted| {
            pasted.columns.get(position).cloned().unwrap_or_default()
        });
        let chosen = part(column, |(_, meaning)| {
            meaning.map_or("", Column::label).to_owned()
        });
        let entries =
            Column::ALL.map(|meaning| (meaning.label().to_owned(), meaning.label().to_owned()));
        let entries = [(String::new(), "leave out".to_owned())]
            .into_iter()
            .chain(entries);
        let choose = move |event| {
            let meaning = Column::ALL
                .into_iter()
                .find(|meaning| meaning.label() == event_target_value(&event));
            let of_column = |(at, (_, old)): (usize, &(String, Option<Column>))| match old {
                _ if at == position => meaning,
                // A node has one name, so the column that gave it makes way.
                Some(Column::Name) if meaning == *old => None,
                _ => *old,
            };
            request.write().columns = Some(
                pasted
                    .read_untracked()
                    .columns
                    .iter()
                    .enumerate()
                    .map(of_column)
                    .collect(),
            );
        };
        view! {
            <th scope="col">
                <select aria-label=format!("Column {}", position + 1) on:change=choose>{menu_entries(entries, chosen.into())}</select>
                <span class="muted">{move || column.get().0}</span>
            </th>
        }
        .into_any()
    };
    let rows = ui::live(move || {
        let pasted = pasted.read();
        let row = |(cells, outcome): &(Vec<String>, String)| {
            let cell = |(position, (_, meaning)): (usize, &(String, Option<Column>))| {
                view! { <td class:muted=meaning.is_none()>{cells.get(position).cloned()}</td> }
                    .into_any()
            };
            let cells = Vec::from_iter(pasted.columns.iter().enumerate().map(cell));
            view! { <tr>{cells}<td class="outcome">{outcome.clone()}</td></tr> }.into_any()
        };
        Vec::from_iter(pasted.rows.iter().map(row)).into_any()
    });
    view! {
        <div class="pasted" tabindex="0" role="group" aria-label="As it was read" hidden=move || pasted.read().rows.is_empty()>
            <table>
                <thead><tr>{ui::keyed(positions, heading)}<th scope="col">"Becomes"</th></tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}
