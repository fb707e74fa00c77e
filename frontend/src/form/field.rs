//! One option: its control, where its value comes from, its help and its problems.

use super::{
    input::{Binding, Text, menu_entries},
    rows, version,
};
use crate::{
    browser, editor,
    form::problems,
    store::{Store, part, shielded_part},
    ui::{
        Tone, icons, {self},
    },
};
use engine::{
    options,
    snapshot::{Field, Level},
    widget::Widget,
};
use leptos::prelude::*;
use serde_json::Value;
use shared::kind::{Format, Kind};

pub fn field(store: Store, position: usize, level: Level) -> AnyView {
    let item = &options::ALL[position];
    let (spec, widget) = (item.spec, Widget::of(item.spec.kind));
    let name = item.path(&level).to_string();
    let field = shielded_part(store.form, move |form| {
        let fields = if level == Level::Cluster {
            &form.cluster
        } else {
            &form.overrides
        };
        fields.get(position).cloned().unwrap_or_default()
    });
    let problems = part(field, |field| field.problems.clone());
    let is_set = part(field, |field| field.written.is_some());
    // An `id` list is split at spaces, which a group's name may hold while it is typed.
    let id = name.replace(' ', "_");
    let binding = Binding::new(
        store,
        name.clone(),
        format!("{id}-problems {id}-help"),
        problems,
    );
    let is_compound = !matches!(
        widget,
        Widget::Switch | Widget::Choice(_) | Widget::Line | Widget::Number | Widget::Commas
    );
    let is_wide = is_compound && !matches!(widget, Widget::List(_));
    let reset = move || {
        binding.chosen(Value::Null);
        browser::focus(browser::control(&binding.name.read_value()));
    };
    let reset = move || {
        is_set
            .get()
            .then(|| ui::icon_button(icons::UNDO, format!("Reset {}", spec.key), reset))
    };
    // The simple controls show it themselves, as their placeholder.
    let effective = part(field, move |field| {
        Some(field.effective.clone()).filter(|text| is_compound && !text.is_empty())
    });
    let effective = move || {
        effective
            .get()
            .map(|text| ui::paragraph("effective", &format!("In effect: `{text}`")))
    };
    let upstream = item
        .upstream_name()
        .map(|name| view! { " "<code class="about">{name}</code> });
    view! {
        <div class="field" class:wide=is_wide>
            <div class="field-head">
                <label for=name>{spec.key}</label>
                {(spec.sensitive && !spec.basic).then(|| ui::tag(Tone::Plain, "sensitive"))}
                <span class="origin" class:here=is_set>{move || field.read().origin.clone()}</span>
                {reset}
            </div>
            {control(binding, spec.kind, field)}
            {problems::beside(store, format!("{id}-problems"), problems)}
            {effective}
            <p class="help" id=format!("{id}-help")>{ui::prose(spec.help)}{upstream}</p>
        </div>
    }
    .into_any()
}

fn control(binding: Binding, kind: Kind, field: Memo<Field>) -> AnyView {
    let widget = Widget::of(kind);
    let written = part(field, |field| {
        field
            .written
            .iter()
            .flatten()
            .flatten()
            .next()
            .cloned()
            .unwrap_or_default()
    });
    let effective = part(field, |field| field.effective.clone());
    // One text for a whole map or list would lose the comments in it.
    let commented_at = part(field, move |field| {
        field.commented_at.filter(|_| widget != Widget::Commas)
    });
    let is_read_only = part(commented_at, Option::is_some);
    let with_way_out = move |control: AnyView| {
        let way_out = move || {
            let line = commented_at.get()?;
            let label = "This value holds comments: edit it in the YAML";
            Some(ui::button("link", label, move || {
                editor::go_to(binding.store, line)
            }))
        };
        view! { {control}{way_out} }.into_any()
    };
    let text = move |placeholder| Text {
        binding,
        label: None,
        value: written,
        placeholder,
        read: Callback::new(move |text| widget.value(&vec![vec![text]])),
        is_read_only: is_read_only.into(),
    };
    match widget {
        Widget::Switch => switch(binding, effective),
        Widget::Choice(choices) => menu(binding, choices, written, effective),
        Widget::Line if kind == Kind::Text(Format::Release) => {
            version::with_picker(binding, text(effective.into()).line(), effective)
        }
        Widget::Line | Widget::Number | Widget::Commas => {
            with_way_out(text(effective.into()).line())
        }
        Widget::Lines => with_way_out(text("".into()).area()),
        Widget::Flags => with_way_out(text("--name=value".into()).area()),
        Widget::Yaml => with_way_out(text("YAML".into()).area()),
        Widget::List(_) | Widget::Map | Widget::Gates | Widget::Taints => {
            rows::rows(binding, widget, field)
        }
    }
}

fn switch(binding: Binding, effective: Memo<String>) -> AnyView {
    let state = move || match effective.read().as_str() {
        "true" => "On".to_owned(),
        "false" | "" => "Off".to_owned(),
        rule => rule.to_owned(),
    };
    let varies = move || !["true", "false", ""].contains(&effective.read().as_str());
    view! {
        <div class="switch">
            <input type="checkbox" id=binding.name.get_value() name=binding.name.get_value()
                prop:checked=move || *effective.read() == "true" prop:indeterminate=varies
                aria-invalid=binding.invalid() aria-describedby=binding.described_by.get_value()
                on:change=move |event| binding.chosen(event_target_checked(&event).into()) />
            <span>{state}</span>
        </div>
    }
    .into_any()
}

fn menu(
    binding: Binding,
    choices: &'static [&'static str],
    written: Memo<String>,
    effective: Memo<String>,
) -> AnyView {
    let chosen = Signal::derive(move || {
        Some(written.get())
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| effective.get())
    });
    // What the text holds, even if it is no choice, or else that nothing is chosen.
    let other = move || {
        let other = Some(chosen.get()).filter(|text| !choices.contains(&text.as_str()))?;
        let label = if other.is_empty() {
            "not set".to_owned()
        } else {
            other.clone()
        };
        Some(menu_entries([(other, label)], chosen))
    };
    view! {
        <select id=binding.name.get_value() name=binding.name.get_value()
            aria-invalid=binding.invalid() aria-describedby=binding.described_by.get_value()
            on:change=move |event| binding.chosen(event_target_value(&event).into())>
            {menu_entries(choices.iter().map(|choice| (choice.to_string(), choice.to_string())), chosen)}
            {other}
        </select>
    }
    .into_any()
}
