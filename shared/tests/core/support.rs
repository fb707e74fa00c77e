use lifecycle::bundle;
use shared::{Analysis, Context, analyse, analyse_in, cluster::Cluster, diagnostic::Diagnostic};
use std::collections::BTreeMap;

pub const NODES: &str = "nodes:
- {name: cp1, address: 192.168.1.10, roles: [control-plane]}
- {name: w1, address: 192.168.1.21, roles: [worker]}
";

/// The options, over a control plane and a worker.
pub fn with(options: &str) -> String {
    format!("{options}\n{NODES}")
}

/// The usual two nodes, and more.
pub fn and_nodes(options: &str, nodes: &[&str]) -> String {
    nodes
        .iter()
        .fold(with(options), |text, node| format!("{text}- {{{node}}}\n"))
}

pub fn workers(count: usize) -> String {
    let row = |n: usize| {
        format!(
            "- {{name: n{n}, address: 192.168.{}.{}, roles: [worker]}}\n",
            2 + n / 250,
            1 + n % 250
        )
    };
    (0..count).map(row).collect()
}

#[track_caller]
pub fn cluster(text: &str) -> Cluster {
    let analysis = analyse(text);
    analysis
        .accepted()
        .unwrap_or_else(|| panic!("refused:\n{text}\n{:#?}", analysis.diagnostics))
        .clone()
}

/// As when the text is rendered into that cluster's bundle.
pub fn after(earlier: &Cluster, text: &str) -> Analysis {
    let context = Context {
        earlier: Some(earlier),
        ..Context::default()
    };
    analyse_in(text, context)
}

#[track_caller]
pub fn files(text: &str) -> BTreeMap<String, String> {
    bundle::files(&cluster(text))
        .map(|file| (file.path, file.contents))
        .collect()
}

/// A host's file, by its path on that host.
#[track_caller]
pub fn file(text: &str, node: &str, path: &str) -> String {
    files(text)
        .remove(&format!("nodes/{node}/rootfs{path}"))
        .unwrap_or_else(|| panic!("{node} has no {path}"))
}

#[track_caller]
pub fn unit(text: &str, node: &str, name: &str) -> String {
    file(text, node, &format!("/etc/systemd/system/{name}.service"))
}

#[track_caller]
pub fn yaml(text: &str) -> serde_json::Value {
    serde_saphyr::from_str(text).unwrap()
}

pub fn summary(problem: &Diagnostic) -> String {
    let severity = if problem.is_error() {
        "error"
    } else {
        "warning"
    };
    format!("{severity} {} {}", problem.code.as_str(), problem.path)
}

/// Expects exactly one problem, as `severity code path`, with `words` in its message or help.
#[track_caller]
pub fn expect(text: &str, expected: &str, words: &str) -> Diagnostic {
    let mut problems = analyse(text).diagnostics;
    let found: Vec<String> = problems
        .iter()
        .map(|problem| summary(problem).trim_end().to_owned())
        .collect();
    assert_eq!(found, [expected], "{text:.2000}\n{problems:#?}");
    let problem = problems.remove(0);
    assert!(!problem.help.is_empty(), "{problem:?}");
    assert!(
        format!("{} {}", problem.message, problem.help).contains(words),
        "{problem:?}"
    );
    problem
}

#[track_caller]
pub fn expect_clean(text: &str) {
    assert_eq!(analyse(text).diagnostics, [], "{text}");
}
