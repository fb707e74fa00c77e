//! The contract's Rust types, held against the real scripts. The lab holds them against whole runs.

use crate::support::*;
use shared::contract::{Event, Facts, Need, Row};
use std::{collections::BTreeSet, process::Command};
use strum::VariantNames;

const HOST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../host");

/// The names that follow `start` in these scripts of `host/`.
fn names_after(start: &str, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let scripts = lifecycle::bundle::static_files().filter(|file| is_wanted(&file.path));
    let text: String = scripts.map(|file| file.contents).collect();
    let name = |rest: &str| {
        rest.chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    text.split(start)
        .skip(1)
        .map(name)
        .filter(|name: &String| !name.is_empty())
        .collect()
}

/// Runs a script after parts of the installer that only define functions.
fn after_parts(script: &str, argument: &str) -> String {
    let script = format!(
        "set -eu; cd {HOST}; . helpers/lib; . installer/report.sh; . installer/description.sh; {script}"
    );
    let output = Command::new("bash")
        .args(["-c", &script, "-", argument])
        .env("LC_ALL", "C")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_installer_reads_every_fact_and_no_other() {
    let facts: BTreeSet<String> = Facts::default()
        .entries()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    assert_eq!(names_after("FACT[", |_| true), facts);
}

#[test]
fn the_installer_has_a_check_for_every_need_and_no_other() {
    let needs = BTreeSet::from_iter(Need::VARIANTS.iter().map(|name| name.to_string()));
    assert_eq!(
        names_after("\nexpect_", |path| path.contains("installer/")),
        needs
    );
}

#[test]
fn the_installer_and_the_plan_read_every_row() {
    let list = &files(&with(""))["nodes/cp1/install.tsv"];
    let rows = || list.split_inclusive('\n').skip(1);
    for row in rows() {
        assert_eq!(Row::read(row.trim_end()).unwrap().write(), row);
    }
    let kinds: BTreeSet<&str> = rows().filter_map(|row| row.split('\t').next()).collect();
    assert_eq!(kinds, Row::KINDS.iter().copied().collect());
    let script = r#"BUNDLE=; read_node <<<"$1"; echo "${FACT[node]} ${FIXED[dnsDomain]} ${PHASE_OF[kube-scheduler.service]} ${RULES[ufw]}""#;
    assert!(
        after_parts(script, list)
            .starts_with("cp1 cluster.local controllers allow 2380/tcp\nallow 6443/tcp\n")
    );
}

#[test]
fn add_ons_wait_for_the_api_servers() {
    let list = &files(&with(""))["nodes/cp1/install.tsv"];
    assert!(list.contains("phase\t/etc/kubernetes/addons/coredns.yaml\tcontrollers\n"));
    assert!(list.contains("phase\t/etc/sysusers.d/kubernetes.conf\tetcd\n"));
}

#[test]
fn any_text_stays_text_in_an_event() {
    let text = "a \"b\" \\n & $(c)\né";
    let line = after_parts(
        r#"JSON=true; begin_json; echo noise; problem "$1" $'\t'"#,
        text,
    );
    let (message, help) = (text.to_owned(), " ".to_owned());
    assert_eq!(
        serde_json::from_str::<Event>(&line).unwrap(),
        Event::Error { message, help }
    );
}
