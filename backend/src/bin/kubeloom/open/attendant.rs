//! The operator at the page: progress goes into the run's record, and questions wait there for an answer.

use super::desk::Desk;
use crate::words;
use lifecycle::views::{
    HostChange,
    scene::{self, Finding, MOST_HOSTS, Plan, Run, Turn},
};
use operations::{
    event::Event,
    operator::{Operator, Problem, Progress, Question},
};

pub struct Attendant<'a>(pub &'a Desk);

pub fn finding(problem: &Problem) -> Finding {
    Finding {
        is_error: true,
        node: problem.node.clone(),
        from: problem.from.clone(),
        message: problem.message.clone(),
        help: problem.help.clone(),
    }
}

fn remark(node: Option<&str>, message: &str, help: &str) -> Finding {
    Finding {
        is_error: false,
        node: node.map(str::to_owned),
        from: Vec::new(),
        message: message.to_owned(),
        help: help.to_owned(),
    }
}

pub fn note(desk: &Desk, event: Event) {
    if let Some(text) = words::event(event) {
        desk.record(|run| add(run, remark(None, text.trim_start_matches("warning: "), "")));
    }
}

/// The check and the install both give a host's warnings.
fn add(run: &mut Run, finding: Finding) {
    if !run.findings.contains(&finding) {
        run.findings.push(finding);
    }
}

fn in_turn(run: &mut Run, node: &str, change: impl FnOnce(&mut Turn)) {
    let Some((_, turns)) = run.stages.last_mut() else {
        return;
    };
    let at = turns
        .iter()
        .position(|turn| turn.node == node)
        .unwrap_or_else(|| {
            turns.push(Turn {
                node: node.to_owned(),
                step: String::new(),
                ok: None,
            });
            turns.len() - 1
        });
    change(&mut turns[at]);
}

fn record(run: &mut Run, progress: Progress) {
    match progress {
        // The page has the warnings already, but not what only a running cluster refuses.
        Progress::Diagnostics { diagnostics, .. } => {
            for error in diagnostics
                .iter()
                .filter(|it| it.is_error())
                .take(MOST_HOSTS)
            {
                add(
                    run,
                    finding(&Problem::of_cluster(
                        error.code,
                        &error.message,
                        &error.help,
                    )),
                );
            }
        }
        Progress::Plan { nodes, stages } => {
            run.plan = Some(Plan {
                hosts: nodes
                    .iter()
                    .take(MOST_HOSTS)
                    .map(HostChange::from)
                    .collect(),
                changed: nodes.len(),
                stages: stages.iter().map(words::stage).collect(),
            })
        }
        Progress::Stage { title } => run.stages.push((title.to_owned(), Vec::new())),
        Progress::Began { node, action } => {
            in_turn(run, node, |turn| turn.step = words::doing(action))
        }
        Progress::Note { node, message } if run.stages.is_empty() => {
            add(run, remark(Some(node), message, ""))
        }
        Progress::Note { node, message } => {
            in_turn(run, node, |turn| turn.step = message.to_owned())
        }
        Progress::Ended { node, ok } => in_turn(run, node, |turn| turn.ok = Some(ok)),
        Progress::Warning {
            node,
            message,
            help,
        } => add(run, remark(Some(node), message, help)),
        Progress::Problem(problem) => add(run, finding(problem)),
        Progress::Journal { node, unit, lines } => run
            .journals
            .push((format!("{unit} on {node}"), lines.to_owned())),
        Progress::Undone { node } => run.undone.push(node.to_owned()),
        Progress::Done { kubectl, .. } | Progress::Rotated { kubectl, .. } => {
            run.kubectl = Some(kubectl.to_owned())
        }
        Progress::Backup { .. } | Progress::Packed { .. } => {}
    }
}

pub fn question(text: impl Into<String>, verb: &str) -> scene::Question {
    scene::Question {
        text: text.into(),
        verb: verb.to_owned(),
        ..scene::Question::default()
    }
}

impl Attendant<'_> {
    fn types(&self, word: &str, question: scene::Question) -> bool {
        let fields = vec![format!("Type {word} to agree")];
        let answer = self.0.ask(scene::Question { fields, ..question });
        answer.is_some_and(|typed| typed.concat().trim() == word)
    }
}

impl Operator for Attendant<'_> {
    fn tell(&self, progress: Progress) {
        self.0.record(|run| record(run, progress));
    }

    fn agrees(&self, asked: Question) -> bool {
        let plain = match asked {
            Question::TrustHostKeys(keys) => scene::Question {
                details: keys
                    .iter()
                    .map(|(host, key)| format!("{host} {key}"))
                    .collect(),
                ..question(
                    "ssh does not know these hosts yet. Are these their keys?",
                    "Trust them",
                )
            },
            Question::GoOn => question("Carry out this plan?", "Go on"),
            Question::Rotate(keys) => question(words::rotation(keys), "Replace the keys"),
            Question::Remove(nodes) => {
                let text = format!("This deletes all data and keys on {}.", nodes.join(", "));
                return self.types("remove", question(text, "Remove"));
            }
            Question::LoseData(name) => {
                let text = format!("This deletes the data that {name} has now.");
                return self.types(name, question(text, "Delete"));
            }
        };
        self.0.ask(plain).is_some()
    }

    fn sudo_password(&self) -> Option<String> {
        let known = self.0.state().sudo_password.clone();
        let text =
            "sudo wants your password on the hosts. kubeloom keeps it in memory until it ends.";
        let ask = || {
            let fields = vec!["Password for sudo".to_owned()];
            self.0
                .ask(scene::Question {
                    fields,
                    is_secret: true,
                    ..question(text, "Use it")
                })?
                .pop()
        };
        let (password, mut state) = (known.or_else(ask), self.0.state());
        state.sudo_password.clone_from(&password);
        password
    }

    fn password_was_refused(&self) {
        self.0.state().forget_password();
    }

    /// Nobody is looking at the terminal.
    fn is_present(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_a_remark_before_the_first_stage_and_a_step_within_one() {
        let mut run = Run::default();
        let note = |message| Progress::Note {
            node: "w1",
            message,
        };
        record(&mut run, note("early"));
        record(&mut run, Progress::Stage { title: "Update" });
        record(&mut run, note("late"));
        assert!(run.findings == [remark(Some("w1"), "early", "")]);
        assert_eq!(run.stages[0].1[0].step, "late");
    }
}
