//! What a download shows: its questions, its progress, and what to do next.

use super::{Downloads, Stage, Work, keys_memo, plan};
use crate::{
    browser::Memory,
    open, problems,
    store::part,
    ui::{self, Modality, Tone, icons},
};
use engine::task::{Finished, Plan};
use leptos::prelude::*;

pub fn button(downloads: Downloads) -> AnyView {
    let is_open = part(downloads.is_open, |is_open| *is_open);
    let close = Callback::new(move |()| downloads.is_open.set(false));
    let panel = ui::live(move || {
        let stage = ui::live(move || {
            downloads
                .stage
                .get()
                .map_or_else(ui::nothing, |s| stage(downloads, s))
        });
        let content = view! { <div aria-live="polite">{stage}</div> }.into_any();
        is_open
            .get()
            .then(|| ui::dialog("Your bundle", Modality::Aside, close, content))
            .into_any()
    });
    view! {
        <button type="button" class="primary" on:click=move |_| downloads.start()>
            {ui::icon(icons::DOWNLOAD)}"Download bundle"
        </button>
        {panel}
    }
    .into_any()
}

/// A standing line on whose keys the next download will have, wherever that could surprise.
pub fn reminders(downloads: Downloads) -> AnyView {
    let store = downloads.store;
    let name = part(store.form, |form| form.name.clone());
    let kept = Memo::new(move |_| downloads.relevant());
    let dismissed = RwSignal::new(String::new());
    ui::live(move || match kept.get() {
        Some(kept) if kept.was_dropped => {
            let text = match kept.bundle.has_keys {
                true => format!(
                    "The next download keeps the keys of the bundle `{}`, and shows what changes.",
                    kept.bundle.name
                ),
                false => format!(
                    "The bundle `{}` never had keys, so the next download makes them.",
                    kept.bundle.name
                ),
            };
            let open = move || store.open(&kept.bundle.description);
            let parts = vec![
                ui::paragraph("spacer", &text),
                ui::button("", "Open its description", open),
                ui::button("", "Forget it", move || downloads.kept.set(None)),
            ];
            ui::group("note accent", parts)
        }
        None if *dismissed.read() != name.get()
            && Memory::of_browser().get(&keys_memo(&name.get())).is_some() =>
        {
            let text = format!(
                "You made keys for `{}` before. If that cluster runs, drop its bundle here: otherwise the next download has a new CA.",
                name.get()
            );
            let parts = vec![
                ui::paragraph("spacer", &text),
                ui::button("", "Choose its zip", open::choose_files),
                ui::icon_button(icons::CLOSE, "Dismiss", move || {
                    dismissed.set(name.get_untracked())
                }),
            ];
            ui::group("note warning", parts)
        }
        _ => ui::nothing(),
    })
}

fn stage(downloads: Downloads, stage: Stage) -> AnyView {
    let store = downloads.store;
    let actions = |buttons| ui::group("row actions", buttons);
    let parts = match stage {
        Stage::HasErrors => {
            let listed = store
                .problems
                .with_untracked(|problems| problems.listed.clone());
            let errors = listed
                .into_iter()
                .filter(|problem| problem.is_error)
                .take(5);
            let errors: Vec<_> = errors
                .map(|problem| problems::item(store, problem, true))
                .collect();
            vec![
                ui::paragraph(
                    "",
                    "This cluster would not start, so nothing was downloaded. Fix the errors first.",
                ),
                view! { <ul class="stack">{errors}</ul> }.into_any(),
            ]
        }
        Stage::Review(settings) => {
            let accept = move || {
                store.is_foreign.set(false);
                downloads.start();
            };
            vec![
                sensitive_settings(&settings),
                actions(vec![ui::button(
                    "primary",
                    "I trust these settings",
                    accept,
                )]),
            ]
        }
        Stage::Planned(plan) => {
            let (class, label) = match plan.is_refused() {
                true => ("", "It was never installed: go on anyway"),
                false => ("primary", "Go on with this plan"),
            };
            let shown = plan::plan(&plan);
            let go =
                move || downloads.run(downloads.download(plan.text.clone(), Some(plan.clone())));
            vec![shown, actions(vec![ui::button(class, label, go)])]
        }
        Stage::Working(work) => progress(downloads, work),
        Stage::Done { finished, plan } => done(downloads, &finished, plan.as_ref()),
        Stage::Failed(reason) => vec![
            ui::note(Tone::Error, &format!("Nothing was downloaded. {reason}")),
            ui::paragraph(
                "",
                "Your description is safe, and you can go on editing. `kubeloom render` makes the same bundle without a server.",
            ),
            actions(vec![
                ui::button("", "Save the description", move || open::save(store)),
                ui::button("primary", "Try again", move || downloads.start()),
            ]),
        ],
    };
    ui::group("stack", parts)
}

pub fn sensitive_settings(settings: &[(String, String)]) -> AnyView {
    if settings.is_empty() {
        return ui::nothing();
    }
    let warning = "This description came by link. These settings run code, grant access or redirect a download, and root will act on them. Read each one.";
    let setting = |(path, value): &(String, String)| {
        view! { <dt><code>{path.clone()}</code></dt><dd><pre>{value.clone()}</pre></dd> }.into_any()
    };
    let list =
        view! { <dl class="settings">{settings.iter().map(setting).collect::<Vec<_>>()}</dl> };
    ui::group(
        "stack",
        vec![ui::note(Tone::Warning, warning), list.into_any()],
    )
}

fn progress(downloads: Downloads, work: Work) -> Vec<AnyView> {
    let label = match work {
        Work::Comparing => "Comparing with the earlier bundle…",
        Work::Rendering => "Step 1 of 2: the server renders the files…",
        Work::Signing => "Step 2 of 2: this browser makes the keys and certificates…",
    };
    let received = move || {
        format!(
            "{} kB received",
            engine::words::grouped((downloads.received_bytes.get() / 1000).into())
        )
    };
    let bar =
        view! { <progress aria-label="Download" /><p class="muted" aria-live="off">{received}</p> };
    vec![ui::paragraph("", label), bar.into_any()]
}

fn done(downloads: Downloads, finished: &Finished, plan: Option<&Plan>) -> Vec<AnyView> {
    let saved = format!("Saved `{}.zip`.", finished.name);
    let authority = ui::paragraph(
        "muted",
        &format!("The CA's SHA-256 is `{}`.", finished.authority),
    );
    let new_keys = move || {
        downloads.kept.set(None);
        downloads.start();
    };
    let was_dropped = downloads
        .kept
        .with_untracked(|kept| kept.as_ref().is_some_and(|kept| kept.was_dropped));
    let missing = (!finished.missing.is_empty()).then(|| {
        let names = finished.missing.join("`, `");
        ui::note(Tone::Warning, &format!("Put your own `{names}` into `secrets/user/`, then run `kubeloom render cluster.yaml -o .` in the folder."))
    });
    let first_steps = || {
        [
            ui::heading("Next, to install a new cluster"),
            plan::steps(&finished.steps),
        ]
    };
    let Some(plan) = plan else {
        let keys = "Its keys were made just now, in this browser, and exist nowhere else: the server never saw them. Keep the zip safe and private.";
        let caution = "It has a new CA, so it is for a new cluster. To change one that runs, drop its earlier bundle on this page and download again.";
        let notes = [
            ui::note(Tone::Good, &format!("{saved} {keys}")),
            ui::note(Tone::Warning, caution),
        ];
        return notes
            .into_iter()
            .chain(missing)
            .chain(first_steps())
            .chain([authority])
            .collect();
    };
    let keys = "It keeps the CAs and keys of the earlier bundle. What was missing was made in this browser, and the server saw none of them.";
    let mut parts = vec![ui::note(Tone::Good, &format!("{saved} {keys}"))];
    parts.extend(missing);
    if !finished.set_aside.is_empty() {
        let paths = finished.set_aside[..finished.set_aside.len().min(10)].join("`, `");
        let note = format!(
            "Some files had to make room, and may hold what you wrote: see `{paths}` and what lies beside them."
        );
        parts.push(ui::note(Tone::Warning, &note));
    }
    if !was_dropped {
        parts.extend(first_steps());
        parts.push(ui::heading("Or, if you installed the earlier one"));
    }
    parts.extend([plan::plan(plan), authority]);
    if !was_dropped {
        parts.push(ui::button(
            "link",
            "Make new keys, for another cluster",
            new_keys,
        ));
    }
    parts
}
