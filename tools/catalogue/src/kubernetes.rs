//! What the programs of one Kubernetes release say about themselves.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use regex_lite::Regex;

use crate::{
    gates, go_types, sandbox,
    store::{Table, Tables, facts},
};

const PROGRAMS: [&str; 5] = [
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
    "kube-proxy",
];

/// The program, the package and the type of each configuration file.
const CONFIGURATIONS: [(&str, &str, &str); 2] = [
    ("kubelet", "v1beta1", "KubeletConfiguration"),
    ("kube-proxy", "v1alpha1", "KubeProxyConfiguration"),
];

/// Flags that `--help` leaves out: the program, the flag and (but for etcd) its type. Each release is asked for each.
const HIDDEN: &str = include_str!("../hidden.tsv");

pub fn measure(bin: &Path) -> Result<Tables> {
    let mut tables = Tables::new();
    for program in PROGRAMS {
        let help = sandbox::run(bin, program, &["--help"])?;
        let mut flags = flags(&help)?;
        ensure!(flags.contains_key("v"), "{program} --help said: {help}");
        for (name, facts) in hidden_flags(bin, program)? {
            flags.entry(name).or_insert(facts);
        }
        tables.insert(program.into(), flags);
        match program {
            "kube-apiserver" => {
                tables.insert("admission".into(), admission_plugins(&help)?);
                tables.insert("ciphers".into(), names(&help, r"\b(TLS_\w+)")?);
            }
            "kube-controller-manager" => {
                let list = between(&help, "All controllers: ", "\n")?;
                tables.insert("controllers".into(), names(list, r"([\w-]+)")?);
            }
            _ => {}
        }
    }
    for (program, package, name) in CONFIGURATIONS {
        let binary = fs::read(bin.join(program))?;
        let fields = go_types::fields(&binary, &format!("{package}.{name}"))?;
        tables.insert(format!("{program}-config"), fields);
    }
    tables.insert("gates".into(), gates::measure(bin)?);
    tables.insert("apis".into(), apis(&fs::read(bin.join("kube-apiserver"))?)?);
    Ok(tables)
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Result<&'a str> {
    let found = text
        .split_once(start)
        .and_then(|(_, rest)| rest.split_once(end));
    Ok(found
        .with_context(|| format!("the help has no {start:?}"))?
        .0)
}

fn names(text: &str, pattern: &str) -> Result<Table> {
    let pattern = Regex::new(pattern)?;
    let found = pattern.captures_iter(text);
    Ok(found.map(|name| (name[1].into(), String::new())).collect())
}

fn flags(help: &str) -> Result<Table> {
    let heading = Regex::new(r"^(?:  -\w, |      )--([\w-]+)(?: (\S+))?  ")?;
    let default = Regex::new(r"\(default ([\w.-]+)\)(?: \(DEPRECATED|$)")?;
    let mut table = Table::new();
    for line in help.lines() {
        let Some(flag) = heading.captures(line) else {
            continue;
        };
        let kind = match &flag[1] {
            "feature-gates" => "{}bool",
            _ => flag_kind(flag.get(2).map(|word| word.as_str())),
        };
        let default = default.captures(line);
        let default = default.as_ref().map_or("", |found| &found[1]);
        let status = if line.contains("DEPRECATED:") {
            "deprecated"
        } else {
            ""
        };
        table.insert(flag[1].into(), facts(&[kind, default, status]));
    }
    Ok(table)
}

/// Our name for the word that stands for a flag's value in the help.
fn flag_kind(word: Option<&str>) -> &'static str {
    match word.unwrap_or("bool") {
        // A back-quoted word in a help text takes the place of the type, as in --seccomp-default's.
        "bool" | "RuntimeDefault" => "bool",
        "int" | "int64" => "int64",
        "int32" => "int32",
        "Level" => "uint31",
        "uint" | "uint64" => "uint64",
        "float" | "float32" => "float",
        "duration" => "duration",
        "quantity" => "quantity",
        "ip" => "ip",
        "ipport" => "ipport",
        "portRange" => "ports",
        "strings" | "stringArray" | "namedCertKey" | "[]v1.Taint" | "cidrs" => "[]string",
        "int32Slice" => "[]int32",
        "mapStringString" | "stringToString" => "{}string",
        "colonSeparatedMultimapStringString" | "reserved-memory" => "[]string",
        _ => "string",
    }
}

fn hidden_flags(bin: &Path, program: &str) -> Result<Table> {
    let mut table = Table::new();
    for row in HIDDEN
        .lines()
        .map(|row| row.split('\t').collect::<Vec<_>>())
    {
        if let [owner, name, kind] = row[..]
            && owner == program
        {
            let value = if kind == "duration" { "1s" } else { "1" };
            let answer = sandbox::run(bin, program, &[&format!("--{name}={value}"), "--help"])?;
            if !answer.contains("unknown flag") {
                ensure!(
                    !answer.contains("invalid argument"),
                    "--{name} is no {kind}"
                );
                table.insert(name.into(), facts(&[kind, "", "deprecated"]));
            }
        }
    }
    Ok(table)
}

fn admission_plugins(help: &str) -> Result<Table> {
    let on = between(help, "default enabled ones (", ")")?;
    let all = between(help, "list of admission plugins: ", ".")?;
    let state = |name| match on.split(", ").any(|own| own == name) {
        true => "on",
        false => "off",
    };
    let rows = all
        .split(", ")
        .map(|name| (name.into(), state(name).into()));
    Ok(rows.collect())
}

/// The API versions that `--runtime-config` takes: each is a package of the apiserver.
fn apis(binary: &[u8]) -> Result<Table> {
    let package = Regex::new(r"^(\w+)/(v\d\w*)\.addKnownTypes")?;
    let mut table = Table::new();
    for prefix in API_PACKAGES {
        for at in memmem::find_iter(binary, prefix) {
            let rest = binary.get(at + prefix.len()..at + prefix.len() + 64);
            let rest = String::from_utf8_lossy(rest.unwrap_or_default());
            if let Some(found) = package.captures(&rest) {
                table.extend(api(&found[1], &found[2]));
            }
        }
    }
    Ok(table)
}

const API_PACKAGES: [&str; 3] = [
    "k8s.io/api/",
    "k8s.io/apiextensions-apiserver/pkg/apis/",
    "k8s.io/kube-aggregator/pkg/apis/",
];

/// The row of an API version, from the name of its package.
fn api(package: &str, version: &str) -> Option<(String, String)> {
    let group = match package {
        "apidiscovery" => return None,
        "core" => return Some((version.into(), String::new())),
        "apps" | "autoscaling" | "batch" | "extensions" | "policy" => package.into(),
        "apiserverinternal" => "internal.apiserver.k8s.io".into(),
        "flowcontrol" => "flowcontrol.apiserver.k8s.io".into(),
        "rbac" => "rbac.authorization.k8s.io".into(),
        _ => format!("{package}.k8s.io"),
    };
    Some((format!("{group}/{version}"), String::new()))
}
