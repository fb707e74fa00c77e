//! etcd's flags and gates. Its help gives no types, so each flag is tried with values that tell them apart.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, ensure};
use regex_lite::Regex;

use crate::{
    sandbox,
    store::{Table, Tables, facts},
};

pub fn measure(bin: &Path) -> Result<Tables> {
    let help = sandbox::run(bin, "etcd", &["--help"])?;
    ensure!(help.contains("--data-dir"), "etcd --help said: {help}");
    Ok(Tables::from([
        ("etcd".into(), flags(bin, &help)?),
        ("etcd-gates".into(), gates(&help)?),
    ]))
}

fn gates(help: &str) -> Result<Table> {
    let gate = Regex::new(r"(\w+)=true\|false \((\w+) - default=(\w+)\)")?;
    let rows = gate.captures_iter(help).map(|found| {
        let default = if &found[3] == "true" { "on" } else { "off" };
        (found[1].into(), facts(&[&found[2].to_lowercase(), default]))
    });
    Ok(rows.collect())
}

fn flags(bin: &Path, help: &str) -> Result<Table> {
    let entry = Regex::new(r"(?m)^ +--([\w-]+).*\n(.*)")?;
    let entries = || entry.captures_iter(help);
    let hidden = include_str!("../hidden.tsv").lines();
    let hidden = hidden.filter_map(|row| row.strip_prefix("etcd\t")?.split('\t').next());
    let mut names: BTreeSet<String> = entries().map(|found| found[1].into()).collect();
    names.extend(hidden.map(String::from));

    let mut flags = Table::new();
    for name in names {
        if let Some(kind) = kind(bin, &name)? {
            let is_deprecated =
                entries().any(|found| found[1] == name && found[2].contains("Deprecated"));
            let status = if is_deprecated { "deprecated" } else { "" };
            flags.insert(name, facts(&[kind, "", status]));
        }
    }
    Ok(flags)
}

fn kind(bin: &Path, name: &str) -> Result<Option<&'static str>> {
    let answer = |value| sandbox::run(bin, "etcd", &[&format!("--{name}={value}"), "--version"]);
    let takes = |value| answer(value).map(|answer| !answer.starts_with("invalid"));
    let first = answer("x")?;
    let first = first.lines().next().unwrap_or_default();
    Ok(Some(if first.contains("not defined") {
        return Ok(None);
    } else if name == "feature-gates" {
        "{}bool"
    } else if first.starts_with("invalid boolean") {
        "bool"
    } else if first.contains("URL scheme") && !takes("*")? {
        "[]url"
    } else if !first.contains("parse error") && !first.contains("invalid syntax") {
        "string"
    } else if takes("1s")? {
        "duration"
    } else if takes("-1")? {
        "int64"
    } else {
        "uint64"
    }))
}
