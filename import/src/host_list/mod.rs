//! Lists of hosts as people keep them: spreadsheets, `/etc/hosts`, and the `machines.txt` of
//! Kubernetes The Hard Way. Names and addresses stay as written, for the usual checks to judge.
//!
//! The text is first cut into a [`Table`], whose columns' meanings are guessed. A person may correct
//! those before the table becomes a [`HostList`].

mod cells;
mod columns;
mod table;
#[cfg(test)]
mod tests;

pub use columns::Column;
pub use table::Table;

use cells::{Record, pieces};
use serde_json::{Value, json};
use shared::{
    cluster::Role,
    diagnostic::{Code, Diagnostic, quoted},
    limits,
};
use std::{collections::BTreeMap, net::Ipv4Addr};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostList {
    pub rows: Vec<Row>,
    /// What was left out or inferred, each with its line.
    pub remarks: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub line: usize,
    pub name: Option<String>,
    /// The host's other names, by which another file may know it.
    pub aliases: Vec<String>,
    pub addresses: Vec<String>,
    pub roles: Vec<Role>,
    pub groups: Vec<String>,
    pub pod_nets: Vec<String>,
    pub labels: Vec<(String, String)>,
    pub taints: Vec<String>,
}

impl Row {
    /// The row as an item of a description's `nodes`.
    pub fn to_node(&self) -> Value {
        let one_or_list = |items: &[String]| match items {
            [one] => json!(one),
            _ => json!(items),
        };
        let roles: Vec<&str> = self.roles.iter().map(|role| role.as_str()).collect();
        let fields = [
            ("name", json!(self.name)),
            ("address", one_or_list(&self.addresses)),
            ("roles", json!(roles)),
            ("groups", json!(self.groups)),
            ("podNet", one_or_list(&self.pod_nets)),
            ("kubelet.labels", self.labels.iter().cloned().collect()),
            ("kubelet.taints", json!(self.taints)),
        ];
        let mut node = json!({});
        for (key, value) in fields {
            if !shared::value::is_empty(&value) {
                shared::value::set(&mut node, key, value);
            }
        }
        node
    }
}

pub fn read(text: &str) -> Result<HostList, Diagnostic> {
    let list = HostList::of(&Table::read(text)?);
    if list.rows.is_empty() {
        let problem = Diagnostic::error(Code::MissingValue, "this list has no hosts");
        return Err(problem
            .help("Give each host a row with its name and an address that the others reach."));
    }
    Ok(list)
}

impl HostList {
    pub fn of(table: &Table) -> Self {
        let mut list = Self::default();
        for (line, reason) in &table.passed_over {
            list.leave_out(*line, "this row", reason);
        }
        list.list_columns(table);
        let mut by_name: BTreeMap<String, usize> = BTreeMap::new();
        for record in &table.records {
            let row = list.row(record, table);
            let is_prose = |name: &str| name.contains(' ') || name.starts_with(['-', ':']);
            if row.addresses.is_empty() && row.name.as_deref().is_none_or(is_prose) {
                list.leave_out(row.line, "this row", "it names no host");
                continue;
            }
            // /etc/hosts gives a dual-stack host one line for each family.
            let earlier = row.name.as_ref().and_then(|name| by_name.get(name));
            match earlier.map(|index| &mut list.rows[*index]) {
                Some(same) if are_of_two_families(&same.addresses, &row.addresses) => {
                    same.addresses.extend(row.addresses)
                }
                _ => {
                    by_name.extend(row.name.clone().map(|name| (name, list.rows.len())));
                    list.rows.push(row);
                }
            }
        }
        if table.titles.is_empty() {
            list.infer_roles();
        }
        list.remarks.sort_by_key(|remark| remark.line);
        list
    }

    /// `machines.txt` has the nodes' subnets, but not the range that they were cut from.
    pub fn pod_range(&self) -> Option<String> {
        let mut ranges = self
            .rows
            .iter()
            .flat_map(|row| &row.pod_nets)
            .map(|subnet| {
                let [a, b, ..] = subnet.split('/').next()?.parse::<Ipv4Addr>().ok()?.octets();
                Some(format!("{a}.{b}.0.0/16"))
            });
        let range = ranges.next()??;
        ranges
            .all(|other| other.as_ref() == Some(&range))
            .then_some(range)
    }

    fn remark(&mut self, line: usize, remark: Diagnostic) {
        if self.remarks.len() < limits::DIAGNOSTICS {
            self.remarks.push(Diagnostic {
                line: Some(line),
                ..remark
            });
        }
    }

    fn leave_out(&mut self, line: usize, subject: &str, reason: &str) {
        let message = format!("{subject} was left out: {reason}");
        self.remark(line, Diagnostic::warning(Code::NotImported, message));
    }

    fn list_columns(&mut self, table: &Table) {
        let names = table
            .columns
            .iter()
            .position(|it| *it == Some(Column::Name));
        for (position, column) in table.columns.iter().enumerate() {
            let title = table.titles.get(position).filter(|title| !title.is_empty());
            let subject = title.map_or(format!("column {}", position + 1), |title| {
                format!("the column {}", quoted(title))
            });
            let says_more = |record: &&Record| {
                let name = names.map_or("", |names| record.cell(names));
                !record.cell(position).is_empty() && short(record.cell(position)) != short(name)
            };
            match (column, table.records.iter().find(says_more)) {
                (None, Some(record)) if cells::is_address(record.cell(position)) => {
                    self.leave_out(
                        table.line,
                        &subject,
                        "a node has one address of each family",
                    );
                }
                (None, Some(_)) => self.leave_out(table.line, &subject, "a node has no such field"),
                (Some(column), _) if title.is_some_and(|title| !column.is_called(title)) => {
                    let message = format!("{subject} was read as each node's {}", column.label());
                    self.remark(
                        table.line,
                        Diagnostic::warning(Code::ImportAssumed, message),
                    );
                }
                _ => {}
            }
        }
    }

    fn row(&mut self, record: &Record, table: &Table) -> Row {
        let mut row = Row {
            line: record.line,
            ..Row::default()
        };
        let filled = (0..)
            .map(|position| record.cell(position))
            .zip(&table.columns);
        for (cell, column) in filled.filter(|(cell, _)| !cell.is_empty()) {
            match column {
                Some(column) => self.fill(&mut row, *column, cell),
                None if table.titles.is_empty() && cells::is_name(cell) => {
                    row.aliases.push(cell.to_owned())
                }
                None => {}
            }
        }
        // Of `w1.lan w1`, the short one names the node.
        if let Some(name) = row.name.as_mut().filter(|_| table.titles.is_empty())
            && let Some(short) = record
                .cells
                .iter()
                .find(|cell| *cell != name && *cell == short(name))
        {
            row.aliases.push(std::mem::replace(name, short.clone()));
        }
        row
    }

    fn fill(&mut self, row: &mut Row, column: Column, cell: &str) {
        let words = || pieces(cell, cells::BETWEEN_WORDS).map(str::to_owned);
        match column {
            Column::Name => row.name = Some(cell.to_owned()),
            Column::Address => row.addresses.extend(words().map(cells::without_prefix)),
            Column::Groups => row.groups.extend(words()),
            Column::PodNet => row.pod_nets.extend(words()),
            Column::Taints => row.taints.extend(words()),
            Column::Labels => {
                for label in words() {
                    let (key, value) = label.split_once('=').unwrap_or((&label, ""));
                    if row.labels.iter().any(|(other, _)| other == key) {
                        self.leave_out(
                            row.line,
                            &format!("the second label {}", quoted(key)),
                            "a key has one value",
                        );
                    } else {
                        row.labels.push((key.to_owned(), value.to_owned()));
                    }
                }
            }
            Column::Roles => match cells::roles(cell) {
                Some(roles) => {
                    let has = |role: &Role| roles.contains(role) || row.roles.contains(role);
                    row.roles = Role::ALL.into_iter().filter(has).collect();
                }
                None => {
                    let subject = format!("the role {}", quoted(cell));
                    self.leave_out(
                        row.line,
                        &subject,
                        "the roles are control-plane, worker and etcd",
                    );
                }
            },
        }
    }

    /// In `machines.txt`, workers have a pod subnet and the server has none.
    fn infer_roles(&mut self) {
        let has_subnet = |row: &Row| !row.pod_nets.is_empty();
        let server = self.rows.iter().find(|row| !has_subnet(row));
        let Some(line) = server.map(|row| row.line) else {
            return;
        };
        if !self.rows.iter().any(has_subnet) || self.rows.iter().any(|row| !row.roles.is_empty()) {
            return;
        }
        for row in &mut self.rows {
            row.roles = vec![if has_subnet(row) {
                Role::Worker
            } else {
                Role::ControlPlane
            }];
        }
        let message =
            "hosts with a pod subnet became workers, and those without became control planes";
        let remark = Diagnostic::warning(Code::ImportAssumed, message);
        self.remark(
            line,
            remark.help("That is how `machines.txt` tells them apart. Check each node's `roles`."),
        );
    }
}

fn short(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

fn are_of_two_families(some: &[String], others: &[String]) -> bool {
    matches!((some, others), ([one], [other]) if one.contains(':') != other.contains(':'))
}
