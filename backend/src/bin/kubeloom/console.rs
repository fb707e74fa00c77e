//! The operator at a terminal, or at the end of a pipe.

use crate::words::count;
use crate::{
    terminal::{self},
    words,
};
use console::Term;
use indicatif::{HumanBytes, HumanDuration, MultiProgress, ProgressBar};
use lifecycle::{
    pki,
    plan::{NodeChange, Stage},
};
use operations::{
    operator::{Operator, Problem, Progress, Question},
    render::now,
};
use shared::value::joined;
use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    io::{
        IsTerminal, {self},
    },
    sync::{Mutex, PoisonError},
    time::Duration,
};

/// What the command line has answered beforehand.
#[derive(Default)]
pub struct Consent {
    pub goes_on: bool,
    pub removes: bool,
    pub trusts_new_keys: bool,
}

#[derive(Default)]
pub struct Console {
    pub consent: Consent,
    pub is_json: bool,
    /// For a command whose result has the problems.
    pub is_quiet: bool,
    pub screen: Mutex<Screen>,
}

#[derive(Default)]
pub struct Screen {
    lines: MultiProgress,
    /// Those of the hosts that are at work.
    spinners: BTreeMap<String, ProgressBar>,
    warned: BTreeSet<String>,
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// From the variable, or else from the terminal.
pub fn secret(variable: &str, prompt: &str) -> Option<String> {
    env::var(variable).ok().or_else(|| {
        has_terminal().then_some(())?;
        Term::stderr().write_str(prompt).ok()?;
        Term::stderr().read_secure_line().ok()
    })
}

fn answer(prompt: &str) -> String {
    let mut line = String::new();
    let _ = Term::stderr()
        .write_str(prompt)
        .and_then(|()| io::stdin().read_line(&mut line));
    line.trim().to_owned()
}

/// A host's words must not steer the terminal.
fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("\n    {line}")).collect()
}

pub fn problem(
    Problem {
        code,
        node,
        message,
        help,
        ..
    }: &Problem,
) -> String {
    let node = node
        .as_ref()
        .map(|node| format!("{node}: "))
        .unwrap_or_default();
    harmless(&format!(
        "error[{}]: {node}{}{}",
        code.as_str(),
        message.replace('\n', "\n    "),
        indented(help)
    ))
}

fn plan(nodes: &[NodeChange], stages: &[Stage]) -> String {
    let stage =
        |(number, stage): (usize, &Stage)| format!("{number:>3}. {}\n", words::stage(stage));
    nodes
        .iter()
        .map(terminal::describe)
        .chain((1..).zip(stages).map(stage))
        .collect()
}

impl Screen {
    fn say(&self, text: &str) {
        self.lines.suspend(|| terminal::say(harmless(text)));
    }

    /// In a terminal, each host that is at work has one line, which changes.
    fn step(&mut self, node: &str, message: &str, begins: bool) {
        // The installer names its node in some notes.
        let is_named = message
            .strip_prefix(node)
            .is_some_and(|rest| rest.starts_with([' ', ':']));
        let text = harmless(&if is_named {
            message.to_owned()
        } else {
            format!("{node}: {message}")
        });
        if begins && io::stderr().is_terminal() && !self.spinners.contains_key(node) {
            let spinner = self.lines.add(ProgressBar::new_spinner());
            spinner.enable_steady_tick(Duration::from_millis(120));
            self.spinners.insert(node.to_owned(), spinner);
        }
        match self.spinners.get(node) {
            Some(spinner) => spinner.set_message(text),
            None => self.say(&text),
        }
    }

    fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Diagnostics { input, diagnostics } => drop(terminal::show(input, diagnostics)),
            Progress::Plan { nodes: [], stages: [] } => drop(terminal::print("No host changes.\n")),
            Progress::Plan { nodes, stages } => drop(terminal::print(harmless(&plan(nodes, stages)))),
            Progress::Stage { title } => self.say(&format!("\n{title}")),
            Progress::Began { node, action } => self.step(node, &words::doing(action), true),
            Progress::Note { node, message } => self.step(node, message, false),
            Progress::Warning { node, message, help } => self.say(&format!("warning: {node}: {message}{}", indented(help))),
            Progress::Journal { node, unit, lines } => self.say(&format!("{node}: {unit} said:{}", indented(lines))),
            Progress::Undone { node } => self.say(&format!("{node} was put back to what it ran, and is healthy. Mend cluster.yaml, and apply again.")),
            Progress::Ended { node, ok } => {
                self.spinners.remove(node).inspect(ProgressBar::finish_and_clear);
                self.say(&format!("{node}: {}", if ok { "done" } else { "failed" }));
            }
            Progress::Problem(it) => self.say(&problem(it)),
            Progress::Backup { cluster, version, nodes, made, bytes } => self.say(&format!(
                "This backup of {cluster} is {} old, from {}. It holds Kubernetes {version} on {}, their keys, and {} of data.\nAll that was written since is lost.",
                HumanDuration(Duration::from_secs(now().saturating_sub(made))),
                pki::date(made),
                count(nodes, "node"),
                HumanBytes(bytes)
            )),
            Progress::Rotated { keys, kubectl } => drop(terminal::print(format_args!(
                "\nReplaced {}. Back up secrets/ and commit cluster.lock now.\nTo use the cluster:\n  {kubectl}\n",
                joined(keys, ", ")
            ))),
            Progress::Packed { files, bytes, debian_packages, rhel_packages } => drop(terminal::print(format_args!(
                "The folder has {}, {}. Pass it to `kubeloom apply --binaries`.\nHosts need these packages of their distribution, which are not packed:\n  Debian and Ubuntu: {}\n  RHEL and Fedora:   {}\n",
                count(files, "file"),
                HumanBytes(bytes),
                joined(debian_packages, " "),
                joined(rhel_packages, " ")
            ))),
            Progress::Done { changed: 0, kubectl } => drop(terminal::print(format_args!("To use the cluster:\n  {kubectl}\n"))),
            Progress::Done { changed, kubectl } => drop(terminal::print(format_args!("\nChanged {}. To use the cluster:\n  {kubectl}\n", count(changed, "host")))),
        }
    }
}

impl Operator for Console {
    fn tell(&self, progress: Progress) {
        let mut screen = self.screen.lock().unwrap_or_else(PoisonError::into_inner);
        // The check and the install both give a host's warnings.
        let is_repeated = matches!(progress, Progress::Warning { node, message, .. } if !screen.warned.insert(format!("{node} {message}")));
        if self.is_quiet || is_repeated {
        } else if self.is_json {
            let _ = terminal::print(serde_json::json!(progress).to_string() + "\n");
        } else {
            screen.show(progress);
        }
    }

    fn agrees(&self, question: Question) -> bool {
        let consent = &self.consent;
        let (is_given, flag, prompt, word) = match question {
            Question::TrustHostKeys(keys) => {
                terminal::say("ssh does not know these hosts yet. Their keys are:");
                keys.iter()
                    .for_each(|(host, key)| terminal::say(format_args!("  {host}  {key}")));
                (
                    consent.trusts_new_keys,
                    "--accept-new-host-keys",
                    "Trust them? [y/N] ".to_owned(),
                    None,
                )
            }
            Question::GoOn => (consent.goes_on, "--yes", "Go on? [y/N] ".to_owned(), None),
            Question::Rotate(keys) => {
                terminal::say(words::rotation(keys));
                (consent.goes_on, "--yes", "Go on? [y/N] ".to_owned(), None)
            }
            Question::Remove(nodes) => {
                let prompt = format!(
                    "This deletes all data and keys on {}. Type `remove` to agree: ",
                    nodes.join(", ")
                );
                (consent.removes, "--allow-removal", prompt, Some("remove"))
            }
            Question::LoseData(name) => (
                consent.goes_on,
                "--yes",
                format!("This deletes the data that {name} has now. Type its name to agree: "),
                Some(name),
            ),
        };
        if is_given || !has_terminal() {
            if !is_given {
                terminal::say(format_args!(
                    "There is no terminal to ask on. Pass `{flag}` to agree."
                ));
            }
            return is_given;
        }
        let answer = answer(&prompt);
        word.map_or(
            ["y", "yes"].contains(&answer.to_lowercase().as_str()),
            |word| answer == word,
        )
    }

    fn sudo_password(&self) -> Option<String> {
        secret(
            "KUBELOOM_SUDO_PASSWORD",
            "Your password for sudo on the hosts: ",
        )
    }

    fn is_present(&self) -> bool {
        has_terminal()
    }
}
