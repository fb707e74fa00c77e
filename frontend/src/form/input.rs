//! The controls that text is typed into. Each follows the description, except while it is the one
//! being typed in, when reading the value back would respell what is half typed.

use crate::store::Store;
use engine::snapshot::{Change, Problem};
use leptos::{html, prelude::*};
use serde_json::Value;

/// What ties a control to its value in the description.
#[derive(Clone, Copy)]
pub struct Binding {
    pub store: Store,
    pub name: StoredValue<String>,
    pub is_invalid: Memo<bool>,
    /// The `id` of the text that explains the control.
    pub described_by: StoredValue<String>,
}

impl Binding {
    pub fn new(
        store: Store,
        name: String,
        described_by: String,
        problems: Memo<Vec<Problem>>,
    ) -> Self {
        let own = name.clone();
        let is_own = move |problem: &Problem| problem.is_error && problem.path.starts_with(&own);
        Self {
            store,
            name: StoredValue::new(name),
            is_invalid: Memo::new(move |_| problems.read().iter().any(&is_own)),
            described_by: StoredValue::new(described_by),
        }
    }

    pub fn invalid(self) -> impl Fn() -> Option<&'static str> + Copy {
        move || self.is_invalid.get().then_some("true")
    }

    pub fn typed(self, value: Value) {
        let name = self.name.get_value();
        self.store
            .change(Change::Type(name.clone(), value), Some(&name));
    }

    pub fn chosen(self, value: Value) {
        self.store
            .change(Change::Fill(self.name.get_value(), value), None);
    }

    /// Whether the control should show the description's value, and not what was typed into it.
    pub fn follows(self) -> Memo<bool> {
        Memo::new(move |_| self.store.typist.read().as_ref() != Some(&*self.name.read_value()))
    }

    /// Calls `show` with the description's value whenever the control should show it.
    pub fn follow<T: Clone + Send + Sync + 'static>(
        self,
        value: Memo<T>,
        show: impl Fn(T) + 'static,
    ) {
        let follows = self.follows();
        Effect::new(move || {
            let value = value.get();
            if follows.get() && !self.store.is_busy.get() {
                show(value);
            }
        });
    }
}

pub struct Text {
    pub binding: Binding,
    /// For a control that has no visible label.
    pub label: Option<String>,
    pub value: Memo<String>,
    pub placeholder: Signal<String>,
    pub read: Callback<String, Value>,
    pub is_read_only: Signal<bool>,
}

impl Text {
    fn typed(&self) -> impl Fn(web_sys::Event) + use<> {
        let (binding, read) = (self.binding, self.read);
        move |event| binding.typed(read.run(event_target_value(&event)))
    }

    pub fn line(self) -> AnyView {
        let (node, binding, typed) = (NodeRef::<html::Input>::new(), self.binding, self.typed());
        binding.follow(self.value, move |value| {
            if let Some(input) = node.get().filter(|input| input.value() != value) {
                input.set_value(&value);
            }
        });
        view! {
            <input type="text" node_ref=node id=binding.name.get_value() name=binding.name.get_value()
                prop:value=self.value.get_untracked() placeholder=self.placeholder
                aria-label=self.label aria-invalid=binding.invalid() aria-describedby=binding.described_by.get_value()
                spellcheck="false" autocapitalize="off" autocomplete="off" readonly=self.is_read_only on:input=typed />
        }
        .into_any()
    }

    pub fn area(self) -> AnyView {
        let (node, binding, value) = (NodeRef::<html::Textarea>::new(), self.binding, self.value);
        let typed = self.typed();
        binding.follow(value, move |value| {
            if let Some(area) = node.get().filter(|area| area.value() != value) {
                area.set_value(&value);
            }
        });
        view! {
            <textarea node_ref=node id=binding.name.get_value() name=binding.name.get_value()
                rows=move || value.read().split('\n').count().clamp(2, 14) readonly=self.is_read_only placeholder=self.placeholder
                aria-invalid=binding.invalid() aria-describedby=binding.described_by.get_value()
                spellcheck="false" autocapitalize="off" on:input=typed />
        }
        .into_any()
    }
}

/// A menu's entries, each a value and its label.
pub fn menu_entries(
    entries: impl IntoIterator<Item = (String, String)>,
    chosen: Signal<String>,
) -> AnyView {
    let entry = move |(value, label): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || *chosen.read() == own>{label}</option> }
            .into_any()
    };
    entries
        .into_iter()
        .map(entry)
        .collect::<Vec<_>>()
        .into_any()
}
