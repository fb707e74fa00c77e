//! `extraOpts` in all its forms, parsed into flags: a pasted command line, a list or a map.

use super::{Flags, Rejection, format::refuse_zero_width};
use crate::{
    diagnostic::{Code, quoted},
    text::{Kind, Node, invisible},
};
use serde_json::Value;

/// A map from each flag's name to its value, or to a list of them where it is repeated.
pub(super) fn read(node: &Node) -> Result<Value, Rejection> {
    let mut flags = Flags::new();
    match &node.kind {
        Kind::Null => {}
        Kind::Scalar { text, .. } => add_words(&mut flags, split(text)?)?,
        Kind::List(items) => {
            let mut words = Vec::new();
            for item in items.iter().filter(|item| !item.is_null()) {
                words.extend(item_words(scalar(item)?)?);
            }
            add_words(&mut flags, words)?;
        }
        Kind::Map(entries) => {
            for entry in entries {
                let name = entry.key.trim_start_matches('-');
                match &entry.value.kind {
                    Kind::Null => add(&mut flags, name, "true")?,
                    Kind::List(values) => {
                        for value in values {
                            add(&mut flags, name, scalar(value)?)?;
                        }
                    }
                    _ => add(&mut flags, name, scalar(&entry.value)?)?,
                }
            }
        }
    }
    let simplest = |mut values: Vec<String>| match values.len() {
        1 => Value::from(values.remove(0)),
        _ => Value::from(values),
    };
    Ok(flags
        .into_iter()
        .map(|(name, values)| (name, simplest(values)))
        .collect())
}

fn rejection(message: String, help: &str) -> Rejection {
    Rejection::new(Code::InvalidFlags, message, help)
}

fn scalar(node: &Node) -> Result<&str, Rejection> {
    node.text().ok_or_else(|| {
        rejection(
            format!("a flag's value is text, not {}", node.describe()),
            "Put quotes around it.",
        )
    })
}

/// Splits as a shell would.
fn split(text: &str) -> Result<Vec<String>, Rejection> {
    if text.contains(['“', '”', '‘', '’']) && !text.contains(['"', '\'']) {
        return Err(rejection(
            "these flags hold curly quotes".to_owned(),
            "Replace them with straight quotes.",
        ));
    }
    let without_continuation = |line: &str| {
        // Outside a `|` block, YAML has already folded each backslash-newline into a backslash and a space.
        let line = line
            .replace("\\ -", " -")
            .replace(",\\ ", ",")
            .replace(" \\ ", " ");
        let line = line.trim_end();
        let before = line
            .strip_suffix('\\')
            .filter(|rest| rest.is_empty() || rest.ends_with(char::is_whitespace));
        before.unwrap_or(line).to_owned()
    };
    let text = text.trim_end().trim_end_matches('\\');
    let lines: Vec<String> = text.lines().map(without_continuation).collect();
    // A block has lost the indentation that kept a flag apart from the one above.
    shlex::split(&lines.join("\n").replace("\\\n--", " --")).ok_or_else(|| {
        rejection(
            "a quote in these flags is never closed".to_owned(),
            "Close it, or write the flags as a list, where nothing needs quoting.",
        )
    })
}

/// A list's item is one argument as it stands, unless it is plainly `--name value`.
fn item_words(item: &str) -> Result<Vec<String>, Rejection> {
    let item = item.trim_start();
    // A line of a shell script, with its backslash.
    let item = item
        .trim_end()
        .strip_suffix(" \\")
        .map_or(item, str::trim_end);
    let name = item.split('=').next().unwrap_or_default();
    if item.starts_with('-') && name.contains(char::is_whitespace) {
        split(item)
    } else {
        Ok(vec![item.to_owned()])
    }
}

fn add_words(flags: &mut Flags, words: Vec<String>) -> Result<(), Rejection> {
    let is_flag = |word: &str| {
        word.strip_prefix('-')
            .is_some_and(|rest| !rest.is_empty() && !rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if !is_flag(&word) {
            let help = if word.starts_with(['–', '—']) {
                "It starts with a typographic dash: type two hyphens."
            } else {
                "Write `--name=value`, with quotes around a value that holds spaces."
            };
            return Err(rejection(format!("{} is not a flag", quoted(&word)), help));
        }
        let flag = word.trim_start_matches('-');
        match flag.split_once('=') {
            Some((name, value)) => add(flags, name, value)?,
            None => {
                let value = words.next_if(|next| !is_flag(next) && !next.starts_with(['–', '—']));
                add(flags, flag, value.as_deref().unwrap_or("true"))?;
            }
        }
    }
    Ok(())
}

fn add(flags: &mut Flags, name: &str, value: &str) -> Result<(), Rejection> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.is_empty() || !name.chars().all(is_name) {
        return Err(rejection(
            format!("{} is not the name of a flag", quoted(name)),
            "Write `--name=value`.",
        ));
    }
    refuse_zero_width(value).map_err(|rejection| rejection.corrected(None))?;
    if value.contains("\u{a0}-") {
        let message = format!("a non-breaking space joins `--{name}` to the next flag");
        return Err(rejection(message, invisible::ADVICE));
    }
    if value.contains('\0') {
        return Err(rejection(
            format!("the value of `--{name}` holds a NUL character"),
            "Remove it: no argument can hold one.",
        ));
    }
    flags
        .entry(name.to_owned())
        .or_default()
        .push(value.to_owned());
    Ok(())
}
