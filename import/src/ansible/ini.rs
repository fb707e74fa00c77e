//! Inventories in Ansible's INI form.

use super::{Inventory, pattern};
use crate::{
    source::{Place, Source},
    tree,
};
use shared::{
    diagnostic::{Code, Diagnostic},
    text::{
        Entry, {self},
    },
};

fn content(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', ';']))
}

/// The group and the kind of section, from `[group]` or `[group:kind]`.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (inside, after) = line.strip_prefix('[')?.split_once(']')?;
    let (group, kind) = inside.trim().split_once(':').unwrap_or((inside.trim(), ""));
    let is_alone = after.trim().is_empty() || after.trim().starts_with(['#', ';']);
    (is_alone && !group.is_empty() && !group.contains([' ', '[', '"'])).then_some((group, kind))
}

/// Other INI files, such as systemd's units, have settings where an inventory has hosts.
pub fn is_ini(text: &str) -> bool {
    let mut kind = None;
    content(text).any(|(_, line)| {
        if let Some(heading) = heading(line) {
            kind = Some(heading.1);
            return heading.1 == "vars";
        }
        let mut words = line.split_whitespace();
        let is_host = words
            .next()
            .is_some_and(|first| pattern::expand(first).is_ok());
        let is_variable = |word: &str| word.find('=').is_some_and(|at| at > 0);
        match words.next() {
            Some(second) if is_variable(second) => {
                is_host && (kind.is_some() || line.contains(" ansible_") || line.contains(" ip="))
            }
            second => is_host && kind.is_some() && second.is_none_or(|word| word.starts_with('#')),
        }
    })
}

pub fn read_ini(source: &Source) -> Result<Inventory, Diagnostic> {
    let mut inventory = Inventory::starting_at(source.start);
    let mut section = ("ungrouped", "");
    for (number, line) in content(&source.text) {
        let read = match heading(line) {
            Some((group, kind @ ("" | "vars" | "children"))) => {
                section = (group, kind);
                continue;
            }
            Some(_) => Err(syntax(
                "a section is `[group]`, `[group:children]` or `[group:vars]`",
            )),
            None if line.starts_with('[') && !line.contains(']') => {
                Err(syntax("this heading lacks its `]`"))
            }
            None => read_line(&mut inventory, section, line, source.place_of_line(number)),
        };
        read.map_err(|problem| {
            let problem = Diagnostic {
                line: Some(number),
                ..problem
            };
            if ["{{", "{%", "${", "%{"]
                .iter()
                .any(|mark| line.contains(mark))
            {
                return problem
                    .help("This looks like a template. Import the file that it produces.");
            }
            problem
        })?;
    }
    Ok(inventory)
}

fn read_line(
    inventory: &mut Inventory,
    (group, kind): (&str, &str),
    line: &str,
    at: Place,
) -> Result<(), Diagnostic> {
    if kind == "vars" {
        inventory.add_group_variables(group, vec![variable(line, at)?]);
        return Ok(());
    }
    let words = shlex::split(line).ok_or_else(|| syntax("a quote on this line is never closed"))?;
    let Some((first, rest)) = words.split_first() else {
        return Ok(());
    };
    if kind == "children" {
        inventory.add_child(group, first);
        return Ok(());
    }
    // The message would show the whole word, and so a misplaced password.
    if first.contains('=') {
        return Err(syntax("this line has a variable but no host")
            .help("A group's variables go under `[group:vars]`."));
    }
    let variables = rest
        .iter()
        .take_while(|word| !word.starts_with(';'))
        .map(|word| variable(word, at));
    inventory.add_hosts(first, at, group, variables.collect::<Result<_, _>>()?)
}

fn variable(text: &str, at: Place) -> Result<Entry, Diagnostic> {
    let (name, value) = text
        .split_once('=')
        .ok_or_else(|| syntax("a variable on this line lacks its `=`"))?;
    let value = value.split(" #").next().unwrap_or(value).trim();
    let unquoted = ['"', '\'']
        .iter()
        .find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote))
        .unwrap_or(value);
    // Lists and maps are Python literals, which YAML reads too.
    let is_literal = unquoted.starts_with(['[', '{']) && !unquoted.contains("{{");
    let mut node = is_literal
        .then(|| text::parse(unquoted).ok())
        .flatten()
        .unwrap_or_else(|| tree::text(unquoted, at));
    tree::relocate(&mut node, &|_| at);
    Ok(tree::entry(name.trim(), node))
}

fn syntax(message: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, message)
        .help("Write each host as `name variable=value`, under a heading such as `[kube_node]`.")
}
