//! What the command line prints. Results go to standard output, and all else to standard error.

use crate::words::{self, count};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressStyle};
use lifecycle::{
    plan::{Kind, NodeChange},
    views::Step,
};
use operations::{
    event::Event,
    failure::{Failure, Outcome},
    input::Input,
};
use shared::diagnostic::{Code, Diagnostic};
use std::{
    fmt::Display,
    io::{
        IsTerminal, Write, {self},
    },
    process::ExitCode,
    sync::LazyLock,
};

/// A terminal is no place for more. `--json` has them all.
const MOST_SHOWN: usize = 100;

pub fn print(text: impl Display) -> Outcome {
    write!(io::stdout().lock(), "{text}").map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => cause.into(),
    })
}

pub fn print_json(value: &impl serde::Serialize) -> Outcome {
    print(serde_json::to_string_pretty(value).map_err(io::Error::from)? + "\n")
}

pub fn say(message: impl Display) {
    // With standard error gone, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{message}");
}

pub fn steps(steps: &[Step]) -> String {
    let step = |(index, step): (usize, &Step)| {
        let commands: String = step
            .commands
            .iter()
            .map(|command| format!("     {command}\n"))
            .collect();
        format!("{:>3}. {}\n{commands}", index + 1, step.title)
    };
    steps.iter().enumerate().map(step).collect()
}

/// Shows each problem with its line, a caret and the fix. It fails if any is an error.
pub fn show(input: &Input, diagnostics: &[Diagnostic]) -> Outcome {
    let has_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if has_colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let (errors, warnings): (Vec<_>, Vec<_>) =
        diagnostics.iter().partition(|problem| problem.is_error());
    for problem in warnings
        .iter()
        .take(MOST_SHOWN)
        .chain(errors.iter().take(MOST_SHOWN))
    {
        say(renderer.render(&[snippet(input, problem)]) + "\n");
    }
    if !diagnostics.is_empty() {
        say(format_args!(
            "{}: {}, {}",
            input.name,
            count(errors.len(), "error"),
            count(warnings.len(), "warning")
        ));
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Failure::Reported)
    }
}

fn snippet<'a>(input: &'a Input, problem: &'a Diagnostic) -> Group<'a> {
    let level = if problem.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let mut group = Group::with_title(
        level
            .primary_title(&problem.message)
            .id(problem.code.as_str()),
    );
    let path = problem.path.to_string();
    // The line would carry the secret into a log.
    let line = excerpt(&input.text, problem).filter(|_| problem.code != Code::SecretData);
    match (line, problem.line) {
        (Some((line, span)), Some(number)) => {
            let caret = AnnotationKind::Primary
                .span(span)
                .label(Some(path).filter(|path| !path.is_empty()));
            group = group.element(
                Snippet::source(line)
                    .line_start(number)
                    .path(&input.name)
                    .annotation(caret),
            );
        }
        (None, Some(number)) => {
            group =
                group.element(Level::NOTE.message(format!("on line {number} of {}", input.name)))
        }
        _ if !path.is_empty() => {
            group = group.element(Level::NOTE.message(format!("`{path}` has its default")))
        }
        _ => {}
    }
    group.element(Level::HELP.message(&problem.help))
}

/// The line on which a problem starts, and its span within that line.
fn excerpt<'a>(text: &'a str, problem: &Diagnostic) -> Option<(&'a str, std::ops::Range<usize>)> {
    let span = problem.span.as_ref()?;
    let start = text
        .get(..span.start)?
        .rfind(['\n', '\r'])
        .map_or(0, |newline| newline + 1);
    let line = text[start..].split(['\n', '\r']).next()?;
    let within = span.start - start..span.end.max(span.start).min(start + line.len()) - start;
    (line.len() < 100_000 && line.get(within.clone()).is_some()).then_some((line, within))
}

pub fn report(failure: Failure) -> ExitCode {
    let (status, message) = match failure {
        Failure::ClosedPipe => (0, None),
        Failure::Interrupted => (130, Some("interrupted. Nothing was changed.".to_owned())),
        Failure::Reported => (1, None),
        Failure::Refused(message) => (1, Some(message)),
        Failure::Broken(message) => (2, Some(message)),
    };
    if let Some(message) = message {
        say(format_args!("error: {message}"));
    }
    ExitCode::from(status)
}

pub fn show_event(event: Event) {
    static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(|| {
        let style = ProgressStyle::with_template("Rendering {wide_bar} {pos}/{len} hosts");
        ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
    });
    match event {
        Event::Rendering { done, hosts } if done == hosts => PROGRESS.finish_and_clear(),
        Event::Rendering { done, hosts } => {
            PROGRESS.set_length(hosts as u64);
            PROGRESS.set_position(done as u64);
        }
        _ => words::event(event).into_iter().for_each(say),
    }
}

pub fn describe(node: &NodeChange) -> String {
    let (sign, verb) = match node.action {
        Kind::Add => ('+', "is added"),
        Kind::Change => ('~', "changes"),
        Kind::Remove => ('-', "is removed"),
    };
    let mut text = format!("{sign} {} {verb}\n", node.name);
    let lists = [
        ("restarts", &node.restarts),
        ("starts", &node.starts),
        ("stops", &node.stops),
        ("is issued", &node.certificates),
        ("opens", &node.opens),
        ("closes", &node.closes),
    ];
    for (label, names) in lists {
        let shown: Vec<&str> = names
            .iter()
            .map(String::as_str)
            .filter(|name| {
                ![".path", ".target", ".timer"]
                    .iter()
                    .any(|end| name.ends_with(end))
            })
            .collect();
        if !shown.is_empty() {
            text += &format!("    {label}: {}\n", shown.join(", "));
        }
    }
    text.extend(node.keys.map(|keys| format!("    {keys}\n")));
    for path in node.files.iter().filter(|_| node.action == Kind::Change) {
        text += &format!("    {path}\n");
        for line in node
            .diffs
            .iter()
            .filter(|diff| diff.path == *path)
            .flat_map(|diff| diff.unified.lines())
        {
            text += &format!("      {line}\n");
        }
    }
    text + "\n"
}
