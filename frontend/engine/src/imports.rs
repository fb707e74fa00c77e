//! The worker's tasks of reading other tools' files, and rows from a spreadsheet.

use crate::{
    snapshot::Change,
    task::{Imported, Pasted, Rows},
    words::sentence,
};
use import::host_list::{HostList, Row, Table};
use serde_json::json;
use shared::{
    cluster::{Cluster, Role, Settings},
    components::general::CLUSTER_CIDR,
    diagnostic::Diagnostic,
};
use std::collections::BTreeMap;

const ROWS_SHOWN: usize = 200;

pub fn import(files: Vec<(String, Vec<u8>)>) -> Imported {
    if let [(name, bytes)] = &files[..]
        && let Some(text) = import::host_list_in(name, bytes)
    {
        return Imported::Hosts(text);
    }
    let import = import::import(files);
    Imported::Description {
        text: import.text(),
        remarks: import
            .remarks
            .iter()
            .map(|remark| (remark.is_weighty, remark.to_string()))
            .collect(),
    }
}

pub fn read_rows(request: &Rows) -> Result<Pasted, String> {
    let mut table = Table::read(&request.text).map_err(|problem| in_words(&problem))?;
    if let Some(columns) = request
        .columns
        .clone()
        .filter(|it| it.len() == table.columns.len())
    {
        table.columns = columns;
    }
    let mut list = HostList::of(&table);
    let cluster = shared::analyse(&request.description).cluster;
    let known = cluster
        .as_ref()
        .filter(|_| !request.replaces_nodes)
        .map(nodes_by_word)
        .unwrap_or_default();
    let role = Role::ALL
        .into_iter()
        .find(|role| role.as_str() == request.role);
    let mut pasted = Pasted {
        remarks: list.remarks.iter().map(in_words).collect(),
        ..Pasted::default()
    };
    let mut outcomes = BTreeMap::new();
    list.rows.retain_mut(|row| {
        let mut words = row.addresses.iter().chain(&row.name);
        if let Some(name) = words.find_map(|word| known.get(&word.to_ascii_lowercase())) {
            outcomes.insert(row.line, format!("Left out: already the node {name}"));
            pasted.remarks.push(format!(
                "Line {}: This row was left out: the node `{name}` has its name or address.",
                row.line
            ));
            return false;
        }
        if row.roles.is_empty() {
            pasted.rows_without_role += 1;
            row.roles.extend(role);
        }
        outcomes.insert(row.line, outcome(row));
        true
    });
    let shown = table.records.iter().take(ROWS_SHOWN);
    pasted.rows = shown
        .map(|record| {
            (
                record.cells.clone(),
                outcomes.remove(&record.line).unwrap_or_default(),
            )
        })
        .collect();
    let titles = table
        .titles
        .into_iter()
        .chain(std::iter::repeat(String::new()));
    pasted.columns = titles.zip(table.columns).collect();
    pasted.nodes = list.rows.len();
    pasted.changes.extend(
        request
            .replaces_nodes
            .then(|| Change::Set("nodes".into(), json!([]))),
    );
    pasted.changes.push(Change::AddNodes(
        list.rows.iter().map(Row::to_node).collect(),
    ));
    let range = list
        .pod_range()
        .filter(|_| cluster.is_none_or(|cluster| !cluster.is_set(&CLUSTER_CIDR)));
    pasted
        .changes
        .extend(range.map(|range| Change::Set(CLUSTER_CIDR.spec.key.into(), range.into())));
    Ok(pasted)
}

/// Each node's name, by that and by its addresses.
fn nodes_by_word(cluster: &Cluster) -> BTreeMap<String, String> {
    let mut known = BTreeMap::new();
    for node in &cluster.nodes {
        let words = node
            .addresses
            .iter()
            .map(ToString::to_string)
            .chain([node.name.clone()]);
        known.extend(words.map(|word| (word, node.name.clone())));
    }
    known
}

fn outcome(row: &Row) -> String {
    let roles = Vec::from_iter(row.roles.iter().map(|role| role.as_str())).join(", ");
    let address = Some(row.addresses.join(", ")).filter(|text| !text.is_empty());
    format!(
        "{} at {}: {roles}",
        row.name.as_deref().unwrap_or("No name"),
        address.as_deref().unwrap_or("no address")
    )
}

fn in_words(problem: &Diagnostic) -> String {
    let place = problem.line.map(|line| format!("Line {line}: "));
    let (place, message) = (place.unwrap_or_default(), sentence(&problem.message));
    format!("{place}{message} {}", problem.help)
}
