//! What a download shows: its questions, its progress, and what to do next.

use super::{Downloads, Stage, Work};
use crate::{
    download::save,
    form::problems,
    plan,
    store::part,
    ui::{
        Modality, Tone, icons, {self},
    },
};
use engine::task::{Finished, Keys, Plan, Step};
use leptos::prelude::*;
use shared::syntax::shell;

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

fn stage(downloads: Downloads, stage: Stage) -> AnyView {
    let store = downloads.store;
    let actions = |buttons| ui::group("row actions", buttons);
    let afresh =
        move || downloads.run(async move |attempt| downloads.download(None, attempt).await);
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
                store.origin.write().is_foreign = false;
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
        Stage::Asking(files) => {
            let choice = move |(file, was_opened): (String, bool)| {
                let label = format!(
                    "{file}, which you {}",
                    if was_opened { "opened" } else { "downloaded" }
                );
                ui::button("", label, move || {
                    let file = file.clone();
                    downloads.run(async move |_| downloads.compare(&file).await);
                })
            };
            let question = "Which bundle do the hosts run now? The plan and its steps start from that one. The keys are kept either way.";
            let choices = files.into_iter().map(choice).chain([ui::button(
                "",
                "None: nothing is installed yet",
                afresh,
            )]);
            vec![
                ui::paragraph("", question),
                ui::group("choices", choices.collect()),
            ]
        }
        Stage::Planned(planned) => {
            let start = ui::paragraph(
                "muted",
                &format!(
                    "Compared with `{}`, as the installed bundle.",
                    planned.installed
                ),
            );
            let (shown, is_refused) = (plan::plan(&planned.plan), planned.plan.is_refused());
            let steps = (!planned.plan.steps.is_empty()).then(|| {
                view! { <details class="section"><summary>{ui::heading("The steps")}</summary>{plan::steps(&planned.plan.steps)}</details> }
            });
            let go = move || {
                let planned = planned.clone();
                downloads
                    .run(async move |attempt| downloads.download(Some(planned), attempt).await);
            };
            let button = match is_refused {
                true => ui::button("", "It was never installed: go on anyway", afresh),
                false => ui::button("primary", "Go on with this plan", go),
            };
            vec![start, shown, steps.into_any(), actions(vec![button])]
        }
        Stage::Working(work) => {
            let cancel = ui::button("", "Cancel", move || downloads.cancel("You cancelled it."));
            progress(downloads, work)
                .into_iter()
                .chain([actions(vec![cancel])])
                .collect()
        }
        Stage::Done {
            file,
            finished,
            has_new_keys,
            plan,
        } => done(downloads, &file, &finished, has_new_keys, plan.as_ref()),
        Stage::Failed(reason) => vec![
            ui::note(Tone::Error, &format!("Nothing was downloaded. {reason}")),
            ui::paragraph(
                "",
                &format!(
                    "Your description is safe, and you can go on editing. Without a server, save it and run {}",
                    by_hand(downloads)
                ),
            ),
            actions(vec![
                ui::button("", "Save the description", move || save::save(downloads)),
                ui::button("primary", "Try again", move || downloads.start()),
            ]),
        ],
    };
    ui::group("stack", parts)
}

fn by_hand(downloads: Downloads) -> String {
    let file = save::file_name(downloads.store);
    match untrack(|| downloads.own())
        .pop()
        .filter(|held| held.bundle.keys != Keys::NeverMade)
    {
        Some(held) => format!(
            "`kubeloom plan {} {file}`, with the bundle that is installed. Its steps keep the keys.",
            shell::word(&held.file)
        ),
        None => format!(
            "`kubeloom render {file} -o FOLDER`. A new folder gets a new CA, and a bundle's folder keeps its own."
        ),
    }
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
        Work::Comparing => "Comparing with the installed bundle…",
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

fn next(command: &str, steps: &[Step]) -> Vec<AnyView> {
    let about = "That opens this page on your own machine, where it checks the hosts and applies the bundle. `kubeloom apply .` does so in a terminal.";
    let by_hand = view! {
        <details class="section"><summary>{ui::heading("Without kubeloom: the steps by hand")}</summary>{plan::steps(steps)}</details>
    };
    vec![
        ui::heading("Next, in the folder that holds the zip"),
        ui::group(
            "next",
            vec![ui::command("the next command", command.to_owned())],
        ),
        ui::paragraph("muted", about),
        by_hand.into_any(),
    ]
}

fn done(
    downloads: Downloads,
    file: &str,
    finished: &Finished,
    has_new_keys: bool,
    plan: Option<&Plan>,
) -> Vec<AnyView> {
    let keys = match has_new_keys {
        true => {
            "Its keys were made just now, in this browser, and exist nowhere else: the server never saw them. Keep the zip safe and private."
        }
        false => {
            "It keeps the CAs and keys of the earlier bundle. What was missing was made in this browser, and the server saw none of them."
        }
    };
    let mut parts = vec![ui::note(Tone::Good, &format!("Saved `{file}`. {keys}"))];
    let mut warn = |text: &str| parts.push(ui::note(Tone::Warning, text));
    if has_new_keys {
        warn(
            "It has a new CA, so it is for a new cluster. To change one that runs, drop its earlier bundle on this page and download again.",
        );
    }
    if !finished.missing.is_empty() {
        let names = finished.missing.join("`, `");
        warn(&format!(
            "Put your own `{names}` into `secrets/user/`, then run `kubeloom render cluster.yaml -o .` in the folder."
        ));
    }
    if !finished.set_aside.is_empty() {
        let paths = finished.set_aside[..finished.set_aside.len().min(10)].join("`, `");
        warn(&format!(
            "Some files had to make room, and may hold what you wrote: see `{paths}` and what lies beside them."
        ));
    }
    let steps = plan.map_or(&finished.steps, |plan| &plan.steps);
    parts.extend(match steps.is_empty() {
        true => vec![ui::paragraph(
            "",
            "No host changes, so there is nothing to run.",
        )],
        false => next(&finished.command, steps),
    });
    parts.push(ui::paragraph(
        "muted",
        &format!("The CA's SHA-256 is `{}`.", finished.authority),
    ));
    if !has_new_keys && plan.is_none() {
        parts.push(ui::button(
            "link",
            "Make new keys, for another cluster",
            move || {
                downloads.forget();
                downloads.start();
            },
        ));
    }
    parts
}
