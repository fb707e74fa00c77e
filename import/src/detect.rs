//! Tells the kind of a file from its content, and parses it.

use crate::{
    ansible::{
        Inventory, {self},
    },
    audit,
    host_list::{
        HostList, {self},
    },
    k0s, kubeadm, nix,
    source::{KINDS, Source},
    terraform, tree,
};
use shared::{
    diagnostic::{Code, Diagnostic, quoted},
    text::{
        Node, {self},
    },
};

pub enum Content<'a> {
    Nix(nix::File<'a>),
    Kubeadm(Vec<Node>),
    K0s(Vec<Node>),
    Terraform(Node),
    AuditPolicy(Node),
    Inventory(Inventory),
    /// Ansible's `group_vars` or `host_vars`.
    Variables(Node),
    Hosts(HostList),
    /// Variables that are all commented out.
    Nothing,
}

pub fn content(source: &Source) -> Result<Content<'_>, Diagnostic> {
    let text = &source.text;
    if text.starts_with("$ANSIBLE_VAULT") {
        return Err(other(
            "an encrypted Ansible vault, and a description holds no secrets",
        ));
    }
    if text.starts_with("#!") {
        return Err(other("a script"));
    }
    if let Some(parsed) = nix::parse(source) {
        return parsed.map(Content::Nix);
    }
    if starts_as_yaml(text) || ansible::is_in_vars_folder(source) {
        // Spaces keep every offset. What a vault holds is left out as a secret.
        let untagged = text
            .replace(": !vault ", ":        ")
            .replace(": !unsafe ", ":         ");
        let mut documents =
            text::parse_all(&untagged).map_err(|problem| explained(problem, text))?;
        for document in &mut documents {
            tree::relocate(document, &|offset| source.start + offset);
        }
        return yaml(source, documents);
    }
    if ansible::is_ini(text) {
        return ansible::read_ini(source).map(Content::Inventory);
    }
    match host_list::read(text) {
        Err(problem) if problem.code == Code::WrongFile && text.trim().is_empty() => {
            Err(other("empty"))
        }
        Err(problem) if problem.code == Code::WrongFile => {
            Err(other("not a kind of file that kubeloom imports"))
        }
        read => read.map(Content::Hosts),
    }
}

fn other(what: &str) -> Diagnostic {
    Diagnostic::error(Code::WrongFile, format!("this is {what}")).help(KINDS)
}

/// A spreadsheet's title can look like one key, so this asks for two.
fn starts_as_yaml(text: &str) -> bool {
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with(['#', '%']);
    let is_yaml = |line: &str| {
        let key = line
            .split_once(": ")
            .map(|(key, _)| key)
            .or(line.strip_suffix(':'));
        key.is_some_and(|key| !key.trim_end().contains([' ', '\t', ',', ';']))
            || line.starts_with("- ")
            || line.contains("{{")
    };
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(is_content)
        .take(2)
        .collect();
    match lines[..] {
        [] => false,
        [first, ..] if first.starts_with("---") || first.starts_with('{') => true,
        [first, ..] if first.starts_with('[') || first.contains("ansible_host=") => false,
        [first, second] if is_yaml(first) => {
            is_yaml(second)
                || second == "---"
                || first.ends_with([':', '|', '>', '[', '{']) && !second.contains([',', ';', '\t'])
        }
        [first, ..] => is_yaml(first),
    }
}

fn explained(problem: Diagnostic, text: &str) -> Diagnostic {
    let line = problem.line.and_then(|line| text.lines().nth(line - 1));
    if text.contains("{%") || line.is_some_and(|line| line.contains("{{")) {
        return problem.help("This looks like a template. Import the file that it produces.");
    }
    problem
}

fn yaml(source: &Source, mut documents: Vec<Node>) -> Result<Content<'_>, Diagnostic> {
    if documents.iter().any(kubeadm::is_document) {
        return Ok(Content::Kubeadm(documents));
    }
    if documents.iter().any(k0s::is_document) {
        return Ok(Content::K0s(documents));
    }
    let is_in_vars_folder = ansible::is_in_vars_folder(source);
    if documents.is_empty() {
        return is_in_vars_folder
            .then_some(Content::Nothing)
            .ok_or_else(|| other("empty"));
    }
    let first = documents.swap_remove(0);
    if audit::is_policy(&first) {
        return Ok(Content::AuditPolicy(first));
    }
    if is_in_vars_folder && !first.entries().is_empty() {
        return Ok(Content::Variables(first));
    }
    if terraform::is_output(&first) {
        return Ok(Content::Terraform(first));
    }
    if let Some(kind) = tree::word(&first, "kind").filter(|_| first.get("apiVersion").is_some()) {
        return Err(other(&format!("an object of the kind {}", quoted(kind))));
    }
    if first.items().iter().any(|play| play.get("hosts").is_some()) {
        return Err(other("an Ansible playbook, not an inventory"));
    }
    if first
        .get("nodes")
        .is_some_and(|nodes| nodes.items().iter().any(|node| node.get("roles").is_some()))
    {
        return Err(
            other("a kubeloom description already").help("Open it, or run `kubeloom check` on it.")
        );
    }
    if !documents.is_empty() {
        return Err(other("YAML of several documents, none of them kubeadm's"));
    }
    if ansible::is_yaml_inventory(&first) {
        ansible::read_yaml(source, &first).map(Content::Inventory)
    } else if ansible::is_variables(&first) {
        Ok(Content::Variables(first))
    } else {
        Err(other("YAML, but nothing in it describes a cluster"))
    }
}
