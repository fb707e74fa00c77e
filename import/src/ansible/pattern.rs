//! Host patterns: `node[01:20]`, `db-[a:f]`, `w[0:8:2]`, each with an optional `:port`.

use super::inventory::too_large;
use shared::{
    diagnostic::{Code, Diagnostic, quoted},
    limits,
};
use std::net::IpAddr;

pub fn split_port(pattern: &str) -> (&str, Option<&str>) {
    let is_port = |text: &str| text.parse::<u16>().is_ok() && pattern.parse::<IpAddr>().is_err();
    let parts = pattern.rsplit_once(':').filter(|(_, port)| is_port(port));
    parts.map_or((pattern, None), |(hosts, port)| (hosts, Some(port)))
}

pub fn expand(pattern: &str) -> Result<Vec<String>, Diagnostic> {
    let invalid = || {
        Diagnostic::error(
            Code::Syntax,
            format!("{} is not a host or a range of hosts", quoted(pattern)),
        )
        .help("Write a name, an address, or a range such as `node[01:20]`.")
    };
    let (mut rest, _) = split_port(pattern);
    if let Ok(address) = rest.trim_matches(['[', ']']).parse::<IpAddr>() {
        return Ok(vec![address.to_string()]);
    }
    if rest.is_empty() || rest.len() > 253 {
        return Err(invalid());
    }
    let mut names = vec![String::new()];
    while let Some((before, after)) = rest.split_once('[') {
        let (inside, after) = after.split_once(']').ok_or_else(invalid)?;
        let items = range(inside).ok_or_else(invalid)?;
        if names.len() * items.len() > limits::NODES {
            return Err(too_large());
        }
        names = names
            .iter()
            .flat_map(|name| {
                items
                    .iter()
                    .map(move |item| format!("{name}{before}{item}"))
            })
            .collect();
        rest = after;
    }
    names.iter_mut().for_each(|name| name.push_str(rest));
    let is_name = |name: &String| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    if names.iter().all(is_name) {
        Ok(names)
    } else {
        Err(invalid())
    }
}

/// At most one item more than a cluster can have nodes.
fn range(text: &str) -> Option<Vec<String>> {
    let (first, last, step) = match text.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse().ok().filter(|step| *step > 0)?),
        _ => return None,
    };
    let items: Vec<String> = match (first.as_bytes(), last.as_bytes()) {
        ([from], [to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => (*from..=*to)
            .step_by(step)
            .map(|letter| char::from(letter).to_string())
            .collect(),
        _ => {
            let width = if first.starts_with('0') {
                first.len()
            } else {
                0
            };
            let from: u32 = if first.is_empty() {
                0
            } else {
                first.parse().ok()?
            };
            let numbers = (from..=last.parse().ok()?)
                .step_by(step)
                .take(limits::NODES + 1);
            numbers.map(|number| format!("{number:0width$}")).collect()
        }
    };
    Some(items).filter(|items| !items.is_empty())
}
