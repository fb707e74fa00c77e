//! The one way by which another description takes the place of the present one. It asks first if that was edited.

use crate::{
    earlier,
    store::{Store, part},
    ui::{
        Modality, {self},
    },
};
use engine::history::{Origin, State};
use leptos::prelude::*;
use std::rc::Rc;

type Action = Rc<dyn Fn()>;

#[derive(Clone)]
pub struct Offer {
    /// Such as "the preset Home lab".
    source: String,
    state: State,
    then: Action,
    /// A label, and what to do while the present text stays.
    other_way: Option<(&'static str, Action)>,
}

/// The start of a new piece of work.
pub fn fresh(text: &str, is_foreign: bool) -> State {
    let work = (js_sys::Math::random() * 1e15) as u64;
    State {
        // A textarea would change the line endings at the first keystroke.
        text: text.replace("\r\n", "\n"),
        origin: Origin { work, is_foreign },
    }
}

impl Offer {
    pub fn new(source: impl Into<String>, state: State) -> Self {
        Self {
            source: source.into(),
            state,
            then: Rc::new(|| {}),
            other_way: None,
        }
    }

    pub fn then(self, then: impl Fn() + 'static) -> Self {
        let then = Rc::new(then);
        Self { then, ..self }
    }

    pub fn or(self, label: &'static str, action: impl Fn() + 'static) -> Self {
        let other_way = Some((label, Rc::new(action) as _));
        Self { other_way, ..self }
    }

    pub fn make(self, store: Store) {
        let loses_nothing = self.state.text.ends_with(&*store.text.read_untracked());
        if untrack(|| store.has_edits()) && !loses_nothing {
            store.offer.set(Some(self));
        } else {
            self.take(store);
        }
    }

    fn take(self, store: Store) {
        earlier::shelve(store);
        store.open(self.state);
        (self.then)();
    }
}

pub fn question(store: Store) -> AnyView {
    let asked = part(store.offer, |offer| {
        let offer = offer.as_ref()?;
        Some((
            offer.source.clone(),
            offer.other_way.as_ref().map(|(label, _)| *label),
        ))
    });
    let answer = move || store.offer.try_update(Option::take).flatten();
    ui::live(move || {
        let Some((source, other_label)) = asked.get() else {
            return ui::nothing();
        };
        let mut buttons = vec![ui::button("", "Cancel", move || drop(answer()))];
        buttons.extend(other_label.map(|label| {
            ui::button("", label, move || {
                answer()
                    .and_then(|offer| offer.other_way)
                    .iter()
                    .for_each(|(_, action)| action())
            })
        }));
        buttons.push(ui::button("primary", "Replace", move || {
            answer().into_iter().for_each(|offer| offer.take(store))
        }));
        let text = format!(
            "You have edited this description, and {source} would take its place. Undo brings it back, and so does Earlier."
        );
        let content = ui::group(
            "stack",
            vec![ui::paragraph("", &text), ui::group("row actions", buttons)],
        );
        ui::dialog(
            "Replace your description?",
            Modality::Modal,
            Callback::new(move |()| drop(answer())),
            content,
        )
    })
}
