//! Lists, maps, feature gates and taints: rows of cells, with an empty one at the end to add to.

use super::input::{Binding, menu_entries};
use crate::{
    browser,
    store::part,
    ui::{
        icons, {self},
    },
};
use engine::{
    snapshot::Field,
    widget::{Cells, Widget},
};
use leptos::prelude::*;
use shared::kind::Taint;

#[derive(Clone, Copy)]
enum Column {
    Text(&'static str),
    Menu(&'static str, &'static [&'static str]),
}

fn columns(widget: Widget) -> &'static [Column] {
    use Column::{Menu, Text};
    match widget {
        Widget::Map => &[Text("key"), Text("value")],
        Widget::Gates => &[Text("gate"), Menu("state", &["true", "false"])],
        Widget::Taints => &[Text("key"), Text("value"), Menu("effect", &Taint::EFFECTS)],
        _ => &[Text("item")],
    }
}

#[derive(Clone, Copy)]
struct Grid {
    binding: Binding,
    widget: Widget,
    /// What is on screen. It may hold rows that are still empty.
    cells: RwSignal<Cells>,
}

pub fn rows(binding: Binding, widget: Widget, field: Memo<Field>) -> AnyView {
    let written = part(field, |field| field.written.clone().unwrap_or_default());
    let grid = Grid {
        binding,
        widget,
        cells: RwSignal::new(written.get_untracked()),
    };
    binding.follow(written, move |cells| {
        // An edit elsewhere must not throw away a row that the text could not hold.
        if widget.value(&grid.cells.read_untracked()) != widget.value(&cells) {
            grid.cells.set(cells);
        }
    });
    let numbers = part(grid.cells, |cells| (0..=cells.len()).collect());
    view! { <div class="entries">{ui::keyed(numbers, move |number| grid.row(number))}{grid.suggestions()}</div> }.into_any()
}

impl Grid {
    fn row(self, row: usize) -> AnyView {
        let mut parts: Vec<AnyView> = (0..columns(self.widget).len())
            .map(|column| self.cell(row, column))
            .collect();
        let label = format!(
            "Remove row {} of {}",
            row + 1,
            self.binding.name.get_value()
        );
        parts.push(ui::icon_button(icons::CLOSE, label, move || {
            self.cells
                .update(|cells| drop(cells.drain(row..cells.len().min(row + 1))));
            self.binding
                .chosen(self.widget.value(&self.cells.read_untracked()));
            browser::focus(browser::control(&self.binding.name.read_value()));
        }));
        ui::group("entry", parts)
    }

    fn cell(self, row: usize, column: usize) -> AnyView {
        let (binding, path) = (self.binding, self.binding.name.get_value());
        let value = part(self.cells, move |cells| {
            cells.get(row)?.get(column).cloned()
        });
        let value = Signal::derive(move || {
            value
                .get()
                .unwrap_or_else(|| self.blank_row().swap_remove(column))
        });
        let change = move |event| self.set(row, column, event_target_value(&event));
        let (Column::Text(noun) | Column::Menu(noun, _)) = columns(self.widget)[column];
        let label = format!("{path}, {noun} {}", row + 1);
        if let Column::Menu(_, choices) = columns(self.widget)[column] {
            let entries = choices
                .iter()
                .map(|choice| (choice.to_string(), choice.to_string()));
            let chosen = Signal::derive(move || {
                shared::text::boolean(&value.read())
                    .map_or_else(|| value.get(), |is| is.to_string())
            });
            return view! { <select aria-label=label on:change=change>{menu_entries(entries, chosen)}</select> }.into_any();
        }
        let name = (row == 0 && column == 0).then(|| path.clone());
        let invalid = move || {
            ((row == 0 || self.cells.read().len() > row) && binding.is_invalid.get())
                .then_some("true")
        };
        view! {
            <input type="text" id=name.clone() name=name aria-label=label prop:value=value
                placeholder=if column == 0 { format!("Add {noun}") } else { noun.to_owned() }
                list=self.suggests().then(|| format!("{path}-suggestions"))
                aria-invalid=invalid aria-describedby=binding.described_by.get_value()
                spellcheck="false" autocapitalize="off" autocomplete="off" on:input=change />
        }
        .into_any()
    }

    fn blank_row(self) -> Vec<String> {
        let blank = |column: &Column| match column {
            Column::Text(_) => String::new(),
            Column::Menu(_, choices) => choices[0].to_owned(),
        };
        columns(self.widget).iter().map(blank).collect()
    }

    fn set(self, row: usize, column: usize, text: String) {
        self.cells.update(|cells| {
            let blank = self.blank_row();
            cells.resize(cells.len().max(row + 1), blank.clone());
            let missing = blank.into_iter().skip(cells[row].len());
            cells[row].extend(missing);
            cells[row][column] = text;
        });
        self.binding
            .typed(self.widget.value(&self.cells.read_untracked()));
    }

    fn suggests(self) -> bool {
        matches!(self.widget, Widget::Gates | Widget::List([_, ..]))
    }

    fn suggestions(self) -> AnyView {
        let version = part(self.binding.store.form, |form| form.version.clone());
        let entries = move || {
            let names = match self.widget {
                Widget::List(choices) => choices.to_vec(),
                _ => engine::upstream::gates(&version.read()),
            };
            names
                .into_iter()
                .map(|name| view! { <option value=name /> })
                .collect::<Vec<_>>()
        };
        let id = format!("{}-suggestions", self.binding.name.get_value());
        self.suggests()
            .then(|| view! { <datalist id=id>{entries}</datalist> })
            .into_any()
    }
}
