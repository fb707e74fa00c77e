//! Problems: beside a field, and all in one list.

use crate::{
    browser, form,
    store::{Store, part},
    ui::{
        Tone, icons, {self},
    },
};
use engine::{options, snapshot::Problem};
use leptos::prelude::*;

/// The problems of one control, under the `id` that describes it to a screen reader.
pub fn beside(store: Store, id: String, problems: Memo<Vec<Problem>>) -> AnyView {
    let items = move || {
        problems
            .get()
            .into_iter()
            .map(|p| item(store, p, false))
            .collect::<Vec<_>>()
    };
    view! { <ul class="field-problems" id=id>{items}</ul> }.into_any()
}

pub fn list(store: Store) -> AnyView {
    let counts = part(store.problems, |problems| {
        (problems.errors, problems.warnings)
    });
    let listed = part(store.problems, |problems| problems.listed.clone());
    let is_clear = part(counts, |counts| *counts == (0, 0));
    let tags = move || {
        let (errors, warnings) = counts.get();
        [
            (Tone::Error, errors, "error"),
            (Tone::Warning, warnings, "warning"),
        ]
        .into_iter()
        .filter(|(_, number, _)| *number > 0)
        .map(|(tone, number, noun)| ui::tag(tone, ui::count(number, noun)))
        .collect::<Vec<_>>()
    };
    let items = move || {
        listed
            .get()
            .into_iter()
            .map(|p| item(store, p, true))
            .collect::<Vec<_>>()
    };
    let rest = move || {
        let (errors, warnings) = counts.get();
        let rest = (errors + warnings).saturating_sub(listed.with(Vec::len));
        (rest > 0).then(|| view! { <li class="muted">{format!("And {rest} more.")}</li> })
    };
    view! {
        <section class="problems card" aria-label="Problems">
            <div role="status">
                <p class="all-clear row" hidden=move || !is_clear.get()>{ui::icon(icons::CHECK)}"No problems"</p>
            </div>
            <details open hidden=is_clear>
                <summary>"Problems"<span class="row" aria-live="polite">{tags}</span></summary>
                <ul>{items}{rest}</ul>
            </details>
        </section>
    }
    .into_any()
}

pub fn item(store: Store, problem: Problem, with_place: bool) -> AnyView {
    let Problem {
        is_error,
        path,
        place,
        line,
        message,
        help,
        fix,
    } = problem;
    let place = with_place.then(|| {
        let parts = [
            Some(place).filter(|place| !place.is_empty()),
            line.map(|line| format!("line {line}")),
        ];
        let label = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let label = if label.is_empty() {
            "the description".to_owned()
        } else {
            label
        };
        let path = path.clone();
        ui::button("link", label, move || form::reveal(store, &path, line))
    });
    let fix = fix.map(|(label, change)| {
        // The button goes with its problem, so the focus moves to what it mended.
        ui::button("fix", label, move || {
            store.change(change.clone(), None);
            match options::control_for(&path).filter(|_| !with_place) {
                Some(control) => browser::focus(browser::control(&control.name())),
                None => form::reveal(store, &path, line),
            }
        })
    });
    view! {
        <li class=Tone::of_problem(is_error).class("problem note")>
            {place}
            <p>
                <span class="unseen">{if is_error { "Error: " } else { "Warning: " }}</span>
                {ui::prose(&message)}
                <span class="advice">{ui::prose(&help)}</span>
            </p>
            {fix}
        </li>
    }
    .into_any()
}
