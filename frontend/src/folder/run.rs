//! The command under way, or the last one: its plan, its question, each host's steps, and how it ended.

use super::{Folder, server};
use crate::{
    browser, findings, plan,
    store::part,
    ui::{self, Modality, Tone},
};
use engine::{snapshot::Tab, words::sentence};
use leptos::prelude::*;
use lifecycle::views::scene::{Answer, Errand, MOST_HOSTS, Plan, Question, Run, Turn};

fn title(errand: Errand) -> &'static str {
    match errand {
        Errand::Check => "Check of the hosts",
        Errand::Apply => "Apply",
        Errand::Status => "Status",
        Errand::Doctor => "Doctor",
        Errand::Backup => "Backup",
        Errand::Rotate => "Rotation of keys",
    }
}

/// Each piece is drawn again by itself, so that a password half typed, or a diff unfolded, stays.
fn piece<T: PartialEq + Send + Sync + 'static>(
    folder: Folder,
    of: fn(&Run) -> T,
) -> Memo<Option<T>> {
    part(folder.store.scene, move |scene| scene.run.as_ref().map(of))
}

fn shown<T: PartialEq + Send + Sync + 'static>(
    piece: Memo<Option<T>>,
    draw: impl Fn(&T) -> AnyView + Send + 'static,
) -> AnyView {
    ui::live(move || piece.read().as_ref().map_or_else(ui::nothing, &draw))
}

pub fn buttons(folder: Folder) -> AnyView {
    let asked = piece(folder, |run| {
        run.question.as_ref().map(|question| question.id)
    });
    Effect::new(move || {
        if asked.get().flatten().is_some() {
            folder.is_run_shown.set(true);
        }
    });
    let has_applied = piece(folder, |run| {
        run.errand == Errand::Apply && !run.stages.is_empty()
    });
    Effect::new(move || {
        if has_applied.get() == Some(true) {
            untrack(|| folder.store.look(|view| view.tab = Tab::Topology));
        }
    });
    let errand = piece(folder, |run| run.errand);
    let open = Memo::new(move |_| errand.get().filter(|_| folder.is_run_shown.get()));
    let has_ended = piece(folder, |run| run.ending.is_some());
    let close = Callback::new(move |()| {
        folder.is_run_shown.set(false);
        folder
            .is_ending_read
            .set(has_ended.get_untracked() == Some(true));
    });
    let panel = shown(open, move |errand| {
        untrack(|| ui::dialog(title(*errand), Modality::Aside, close, content(folder)))
    });
    let buttons = vec![
        ui::button("", "Check hosts", move || folder.order(Errand::Check)),
        ui::button("primary", "Apply", move || folder.order(Errand::Apply)),
    ];
    vec![ui::group("row errands", buttons), panel].into_any()
}

fn state(run: &Run) -> (Tone, String) {
    match (&run.ending, &run.question) {
        (Some((true, text)), _) => (Tone::Good, text.clone()),
        (Some((false, text)), _) => (Tone::Error, sentence(text)),
        (None, Some(_)) => (Tone::Warning, "It waits for your answer.".to_owned()),
        (None, None) => (
            Tone::Accent,
            "At work. It goes on if you close this tab.".to_owned(),
        ),
    }
}

/// What stands for the panel while that is closed.
pub fn reminder(folder: Folder) -> AnyView {
    let said = piece(folder, |run| (run.errand, state(run)));
    // Good news that stayed would belie a host that fails later.
    let is_old = move |tone| tone == Tone::Good && folder.is_ending_read.get();
    let said = Memo::new(move |_| {
        said.get()
            .filter(|(_, (tone, _))| !folder.is_run_shown.get() && !is_old(*tone))
    });
    shown(said, move |(errand, (tone, text))| {
        let text = ui::paragraph("spacer", &format!("{}: {text}", title(*errand)));
        let show = ui::button("", "Show", move || {
            folder.store.notice.set(None);
            folder.is_run_shown.set(true);
        });
        view! { <div class=tone.class("note")>{text}{show}</div> }.into_any()
    })
}

fn content(folder: Folder) -> AnyView {
    let state = shown(piece(folder, state), |(tone, text)| {
        let bar = (*tone == Tone::Accent).then(|| view! { <progress aria-label="At work" /> });
        view! { {ui::note(*tone, text)}{bar} }.into_any()
    });
    let undone = |nodes: &Vec<String>| {
        let note = |node| {
            ui::note(
                Tone::Warning,
                &format!(
                    "{node} was put back to what it ran, and is healthy. Mend the description, and apply again."
                ),
            )
        };
        Vec::from_iter(nodes.iter().map(note)).into_any()
    };
    let journals = |journals: &Vec<(String, String)>| {
        let journal = |(title, lines): &(String, String)| {
            vec![ui::heading(title), ui::command(title, lines.clone())]
        };
        Vec::from_iter(journals.iter().take(MOST_HOSTS).flat_map(journal)).into_any()
    };
    let kubectl = |command: &Option<String>| {
        let shown = |command| {
            vec![
                ui::heading("To use the cluster"),
                ui::command("the kubectl command", command),
            ]
        };
        command.clone().map(shown).into_any()
    };
    let plan = piece(folder, |run| {
        run.plan.clone().filter(|_| run.stages.is_empty())
    });
    let parts = vec![
        view! { <div role="status">{state}</div> }.into_any(),
        shown(piece(folder, |run| run.undone.clone()), undone),
        shown(piece(folder, |run| run.kubectl.clone()), kubectl),
        shown(piece(folder, |run| run.stages.clone()), |all| stages(all)),
        shown(piece(folder, |run| run.findings.clone()), |all| {
            findings::list(all, true)
        }),
        shown(piece(folder, |run| run.journals.clone()), journals),
        shown(plan, |plan| plan.as_ref().map(planned).into_any()),
        shown(piece(folder, |run| run.question.clone()), move |asked| {
            asked.as_ref().map(|it| question(folder, it)).into_any()
        }),
    ];
    ui::group("stack run", parts)
}

fn planned(plan: &Plan) -> AnyView {
    let stage = |text: &String| view! { <li>{text.clone()}</li> }.into_any();
    let stages = Vec::from_iter(plan.stages.iter().map(stage));
    let stages = (!stages.is_empty()).then(|| view! { <ol>{stages}</ol> });
    view! { {plan::hosts(&plan.hosts, plan.changed, "apply --dry-run")}{stages} }.into_any()
}

fn stages(stages: &[(String, Vec<Turn>)]) -> AnyView {
    let turn = |turn: &Turn| {
        let (tone, word) = match turn.ok {
            None => (Tone::Accent, "at work"),
            Some(true) => (Tone::Good, "done"),
            Some(false) => (Tone::Error, "failed"),
        };
        let step = turn.ok.is_none().then(|| turn.step.clone());
        view! { <li class="row"><b>{turn.node.clone()}</b>{ui::tag(tone, word)}<span class="muted">{step}</span></li> }.into_any()
    };
    let stage = |(title, turns): &(String, Vec<Turn>)| {
        let is_shown = |turn: &&Turn| turn.ok != Some(true) || turns.len() <= MOST_HOSTS;
        let rows = Vec::from_iter(turns.iter().filter(is_shown).map(turn));
        let done = turns.iter().filter(|turn| turn.ok == Some(true)).count();
        let done = (turns.len() > MOST_HOSTS).then(|| ui::tag(Tone::Good, format!("{done} done")));
        view! { <li>{ui::paragraph("", title)}{done}<ul class="turns">{rows}</ul></li> }.into_any()
    };
    let stages = Vec::from_iter(stages.iter().map(stage));
    (!stages.is_empty())
        .then(|| view! { <ol aria-label="Steps">{stages}</ol> })
        .into_any()
}

fn question(folder: Folder, question: &Question) -> AnyView {
    let (id, typed) = (
        question.id,
        StoredValue::new(vec![String::new(); question.fields.len()]),
    );
    let answer = move |fields| {
        // The focus would go with the form.
        browser::focus_now("dialog button");
        folder.attempt("That was not taken", async move {
            server::post::<()>("answer", &Answer { id, fields }).await?;
            folder.catch_up().await;
            Ok(())
        })
    };
    let field = |(at, label): (usize, &String)| {
        let kind = if question.is_secret {
            "password"
        } else {
            "text"
        };
        view! {
            <label>
                {label.clone()}
                <input type=kind required autocomplete="off" autocapitalize="off" spellcheck="false"
                    on:input=move |event| typed.write_value()[at] = event_target_value(&event) />
            </label>
        }
        .into_any()
    };
    let details = (!question.details.is_empty())
        .then(|| ui::command("the keys", question.details.join("\n")));
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        answer(Some(typed.get_value()));
    };
    // Not on the button that agrees, where a key that is still held down would land.
    browser::focus(".question :is(input, .no)".into());
    view! {
        <form class="question stack" aria-label="Question" on:submit=submit>
            {ui::paragraph("", &question.text)}
            {details}
            {Vec::from_iter(question.fields.iter().enumerate().map(field))}
            <div class="row actions">
                {ui::button("no", "Cancel", move || answer(None))}
                <button type="submit" class="primary">{question.verb.clone()}</button>
            </div>
        </form>
    }
    .into_any()
}
