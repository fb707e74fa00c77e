//! What a new bundle changes on a running cluster, and the steps that apply it.

use crate::ui::{
    Tone, {self},
};
use engine::task::{HostChange, Plan, Step};
use leptos::prelude::*;
use lifecycle::views::scene::MOST_HOSTS;

const MOST_COMMANDS: usize = 300;

pub fn plan(plan: &Plan) -> AnyView {
    let remark =
        |(is_refusal, text): &(bool, String)| ui::note(Tone::of_problem(*is_refusal), text);
    let mut parts: Vec<AnyView> = plan.remarks.iter().map(remark).collect();
    parts.push(match plan.is_refused() {
        true => ui::paragraph("", "This change would break the running cluster."),
        false => hosts(&plan.hosts, plan.hosts.len(), "plan"),
    });
    ui::group("stack", parts)
}

/// The first of so many that change. `command` lists them all.
pub fn hosts(first: &[HostChange], changed: usize, command: &str) -> AnyView {
    let summary = match changed {
        0 => "No host changes.".to_owned(),
        _ => format!("This changes {}.", ui::count(changed, "host")),
    };
    let mut parts = vec![
        ui::paragraph("", &summary),
        ui::group(
            "sections",
            first.iter().take(MOST_HOSTS).map(host).collect(),
        ),
    ];
    if changed > MOST_HOSTS {
        let rest = format!(
            "And {} more, which `kubeloom {command}` lists.",
            changed - MOST_HOSTS
        );
        parts.push(ui::paragraph("muted", &rest));
    }
    ui::group("stack", parts)
}

/// Each command is copied by itself, so that none runs on after one has failed.
pub fn steps(steps: &[Step]) -> AnyView {
    let mut left = MOST_COMMANDS;
    let mut items = Vec::new();
    for (number, step) in (1..).zip(steps) {
        let command = |(position, text): (usize, &String)| {
            ui::command(
                &format!("command {} of step {number}", position + 1),
                text.clone(),
            )
        };
        let commands = Vec::from_iter(step.commands.iter().take(left).enumerate().map(command));
        left -= commands.len();
        items.push(view! { <li>{ui::paragraph("", &step.title)}{commands}</li> }.into_any());
        if left == 0 {
            break;
        }
    }
    let all: usize = steps.iter().map(|step| step.commands.len()).sum();
    let rest = (all > MOST_COMMANDS).then(|| {
        let text = format!(
            "These are the first {MOST_COMMANDS} of {}. `STEPS.md` in the zip has them all.",
            ui::count(all, "command")
        );
        ui::note(Tone::Warning, &text)
    });
    view! { <ol class="steps">{items}</ol>{rest} }.into_any()
}

fn host(host: &HostChange) -> AnyView {
    view! {
        <details class="section">
            <summary>
                {ui::heading(&host.name)}
                {ui::tag(Tone::Accent, &host.action)}
                <span class="muted">{ui::count(host.files.len(), "file")}", "{ui::count(host.restarts, "restart")}</span>
            </summary>
            {host.effects.iter().map(|effect| ui::paragraph("", effect)).collect::<Vec<_>>()}
            {host.files.iter().map(file).collect::<Vec<_>>()}
        </details>
    }
    .into_any()
}

fn file((path, diff): &(String, String)) -> AnyView {
    let line = |text: &str| {
        let class = match text.chars().next() {
            Some('+') => "line changed",
            Some('-') => "line error",
            _ => "line",
        };
        view! { <span class=class>{text.to_owned()}</span> }.into_any()
    };
    let lines = (!diff.is_empty()).then(|| {
        view! { <pre class="code diff" tabindex="0" role="group" aria-label=path.clone()>{diff.lines().map(line).collect::<Vec<_>>()}</pre> }
    });
    view! { {ui::paragraph("muted", &format!("`{path}`"))}{lines} }.into_any()
}
