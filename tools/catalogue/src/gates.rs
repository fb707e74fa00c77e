//! Kubernetes' feature gates: their stages, defaults, locks and dependencies.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{Result, ensure};
use regex_lite::Regex;

use crate::{
    sandbox,
    store::{Table, facts},
};

/// The help omits stable and deprecated gates, but a running scheduler's metrics list them all.
const METRICS: &str = "
    ./kube-scheduler --master=http://127.0.0.1:1 --leader-elect=false \
        --authorization-always-allow-paths=/metrics >/dev/null 2>&1 &
    until curl --silent --insecure --fail --noproxy '*' https://127.0.0.1:10259/metrics |
        grep '^kubernetes_feature_enabled'; do sleep 0.2; done
    kill -KILL $!";

struct Gate {
    name: String,
    stage: String,
    is_on: bool,
}

pub fn measure(bin: &Path) -> Result<Table> {
    let gates = listed(bin)?;
    let locked = locked(bin, &gates)?;
    let names = gates.iter().map(|gate| gate.name.as_str());
    let free: Vec<&str> = names.filter(|name| !locked.contains(*name)).collect();
    let mut dependencies = dependencies(bin, &free)?;
    let row = |Gate { name, stage, is_on }| {
        let default = if is_on { "on" } else { "off" };
        let lock = if locked.contains(&name) { "locked" } else { "" };
        let needs = Vec::from_iter(dependencies.remove(&name).unwrap_or_default());
        (name, facts(&[&stage, default, lock, &needs.join(",")]))
    };
    Ok(gates.into_iter().map(row).collect())
}

fn listed(bin: &Path) -> Result<Vec<Gate>> {
    let metric = Regex::new(r#"name="(\w+)",stage="(\w*)"\} ([01])"#)?;
    let metrics = sandbox::script(bin, METRICS, &[])?;
    let gates = metric.captures_iter(&metrics).map(|found| Gate {
        name: found[1].into(),
        stage: match &found[2] {
            "" => "ga".into(),
            stage => stage.to_lowercase(),
        },
        is_on: &found[3] == "1",
    });
    let gates: Vec<Gate> = gates.collect();
    ensure!(!gates.is_empty(), "the scheduler served no metrics");
    Ok(gates)
}

/// All that the kubelet has against these states. It then stops, for want of its configuration.
fn complaints<'a>(bin: &Path, states: impl Iterator<Item = (&'a str, bool)>) -> Result<String> {
    let states: Vec<String> = states
        .map(|(name, is_on)| format!("{name}={is_on}"))
        .collect();
    let flag = format!("--feature-gates={}", states.join(","));
    let answer = sandbox::run(bin, "kubelet", &[&flag, "--config=/dev/null/none"])?;
    ensure!(!answer.contains("unrecognized"), "{answer}");
    Ok(answer)
}

fn locked(bin: &Path, gates: &[Gate]) -> Result<BTreeSet<String>> {
    let flipped = gates.iter().map(|gate| (gate.name.as_str(), !gate.is_on));
    let answer = complaints(bin, flipped)?;
    let refusal = Regex::new(r"feature gate (\w+) to \w+, feature is locked")?;
    let refusals = refusal.captures_iter(&answer);
    Ok(refusals.map(|found| found[1].into()).collect())
}

/// Each run turns on the gates whose number has one bit set, or clear. Any two numbers differ in some bit,
/// so in one of these few runs the first gate is on while the second is off.
fn dependencies(bin: &Path, gates: &[&str]) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let refusal =
        Regex::new(r"(\w+) is enabled, but depends on features that are disabled: \[([\w ]+)\]")?;
    let mut needs = BTreeMap::<String, BTreeSet<String>>::new();
    for bit in 0..gates.len().next_power_of_two().ilog2() {
        for wanted in [0, 1] {
            let numbered = gates.iter().enumerate();
            let states = numbered.map(|(number, name)| (*name, number >> bit & 1 == wanted));
            for found in refusal.captures_iter(&complaints(bin, states)?) {
                let needed = found[2].split(' ').map(String::from);
                needs.entry(found[1].into()).or_default().extend(needed);
            }
        }
    }
    Ok(needs)
}
