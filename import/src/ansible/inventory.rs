//! Hosts, groups and variables, whichever syntax they were written in.

use super::pattern;
use crate::{source::Place, tree};
use shared::{
    diagnostic::{Code, Diagnostic},
    limits,
    text::{Entry, Node},
};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

#[derive(Default)]
pub struct Inventory {
    pub(super) at: Place,
    /// Each run of variables as it was written. The hosts of a range share one.
    pub(super) layers: Vec<BTreeMap<String, Entry>>,
    groups: BTreeMap<String, Item>,
    hosts: BTreeMap<String, Item>,
    mentions: usize,
}

/// A host or a group.
#[derive(Default)]
struct Item {
    at: Place,
    order: usize,
    parents: BTreeSet<String>,
    layers: Vec<usize>,
    /// Those of `group_vars`, which win over every group's in the inventory itself.
    files: Vec<usize>,
}

pub(super) struct Member<'a> {
    pub name: &'a str,
    pub at: Place,
    /// Its groups, and theirs.
    pub groups: Vec<&'a str>,
    /// Those that hold for it, the strongest first.
    pub layers: Vec<usize>,
}

pub(super) fn too_large() -> Diagnostic {
    Diagnostic::error(
        Code::TooLarge,
        "the inventory has more than 10,000 hosts, or a million memberships of groups",
    )
    .help("Keep only the hosts of one cluster.")
}

impl Inventory {
    pub(super) fn starting_at(at: Place) -> Self {
        Self {
            at,
            ..Self::default()
        }
    }

    pub(super) fn has_host(&self, name: &str) -> bool {
        self.hosts.contains_key(name)
    }

    pub(super) fn has_group(&self, name: &str) -> bool {
        self.groups.contains_key(name)
    }

    fn add_layer(&mut self, variables: Vec<Entry>) -> Option<usize> {
        if variables.is_empty() {
            return None;
        }
        self.layers.push(
            variables
                .into_iter()
                .map(|entry| (entry.key.clone(), entry))
                .collect(),
        );
        Some(self.layers.len() - 1)
    }

    pub(super) fn add_hosts(
        &mut self,
        hosts: &str,
        at: Place,
        group: &str,
        mut variables: Vec<Entry>,
    ) -> Result<(), Diagnostic> {
        let (hosts, port) = pattern::split_port(hosts);
        let names = pattern::expand(hosts)?;
        variables.splice(
            ..0,
            port.map(|port| tree::entry("ansible_port", tree::text(port, at))),
        );
        let layer = self.add_layer(variables);
        self.groups.entry(group.to_owned()).or_default();
        for name in names {
            self.mentions += 1 + group.len() / 64;
            let order = self.mentions;
            let host = self.hosts.entry(name).or_insert_with(|| Item {
                at,
                order,
                ..Item::default()
            });
            host.parents.insert(group.to_owned());
            host.layers.extend(layer);
            if self.hosts.len() > limits::NODES || self.mentions > limits::VALUES {
                return Err(too_large());
            }
        }
        Ok(())
    }

    pub(super) fn add_child(&mut self, parent: &str, child: &str) {
        self.groups.entry(parent.to_owned()).or_default();
        self.groups
            .entry(child.to_owned())
            .or_default()
            .parents
            .insert(parent.to_owned());
    }

    pub(super) fn add_group_variables(&mut self, group: &str, variables: Vec<Entry>) {
        // Each host pays for each layer, and INI gives one variable at a time. Only a repeated name needs a new one.
        let is_new = |layer: &usize| {
            variables
                .iter()
                .all(|entry| !self.layers[*layer].contains_key(&entry.key))
        };
        let last = self
            .groups
            .get(group)
            .and_then(|group| group.layers.last().copied())
            .filter(is_new);
        if let Some(last) = last {
            return self.layers[last].extend(
                variables
                    .into_iter()
                    .map(|entry| (entry.key.clone(), entry)),
            );
        }
        let layer = self.add_layer(variables);
        self.groups
            .entry(group.to_owned())
            .or_default()
            .layers
            .extend(layer);
    }

    pub(super) fn add_group_file(&mut self, group: &str, variables: &Node) {
        let layer = self.add_layer(variables.entries().to_vec());
        self.groups
            .entry(group.to_owned())
            .or_default()
            .files
            .extend(layer);
    }

    pub(super) fn add_host_variables(&mut self, name: &str, variables: &Node) {
        let layer = self.add_layer(variables.entries().to_vec());
        self.hosts
            .entry(name.to_owned())
            .or_default()
            .layers
            .extend(layer);
    }

    /// The variables of these groups, the strongest first. So must the groups be.
    pub(super) fn layers_of(&self, groups: &[&str]) -> Vec<usize> {
        let groups = || groups.iter().filter_map(|group| self.groups.get(*group));
        let files = groups().flat_map(|group| group.files.iter().rev());
        files
            .chain(groups().flat_map(|group| group.layers.iter().rev()))
            .copied()
            .collect()
    }

    pub(super) fn group_names(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str)
    }

    pub(super) fn parents_of(&self, group: &str) -> impl Iterator<Item = &str> {
        self.groups
            .get(group)
            .into_iter()
            .flat_map(|group| group.parents.iter().map(String::as_str))
    }

    /// The hosts in the order in which they were written.
    pub(super) fn members(&self) -> Result<Vec<Member<'_>>, Diagnostic> {
        let mut hosts: Vec<(&String, &Item)> = self.hosts.iter().collect();
        hosts.sort_by_key(|(_, host)| host.order);
        let depths = self.depths();
        let (mut members, mut work) = (Vec::new(), 0);
        for (name, host) in hosts {
            let mut found = BTreeSet::from(["all"]);
            let mut queue: Vec<&str> = host.parents.iter().map(String::as_str).collect();
            while let Some(group) = queue.pop() {
                work += 1;
                if found.insert(group) {
                    queue.extend(self.parents_of(group));
                }
            }
            // Ansible's order: a child over its parent, and then the later name.
            let mut groups: Vec<&str> = found.into_iter().collect();
            groups.sort_by_key(|group| {
                std::cmp::Reverse((*group != "all", depths.get(group), *group))
            });
            let inherited = self.layers_of(&groups);
            let layers: Vec<usize> = host.layers.iter().rev().copied().chain(inherited).collect();
            work += layers.len();
            if work > limits::VALUES {
                return Err(too_large());
            }
            members.push(Member {
                name,
                at: host.at,
                groups,
                layers,
            });
        }
        Ok(members)
    }

    /// How far below `all` each group is, by its longest way. Groups in a circle have no depth.
    fn depths(&self) -> BTreeMap<&str, usize> {
        let mut children: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut waiting = BTreeMap::new();
        let mut ready = VecDeque::new();
        for name in self.group_names() {
            let parents: Vec<&str> = self
                .parents_of(name)
                .filter(|parent| *parent != "all")
                .collect();
            parents
                .iter()
                .for_each(|parent| children.entry(parent).or_default().push(name));
            waiting.insert(name, parents.len());
            ready.extend(parents.is_empty().then_some((name, 1)));
        }
        let mut depths = BTreeMap::new();
        while let Some((name, depth)) = ready.pop_front() {
            depths.insert(name, depth);
            for child in children.remove(name).unwrap_or_default() {
                let left = waiting.entry(child).or_insert(1);
                *left -= 1;
                ready.extend((*left == 0).then_some((child, depth + 1)));
            }
        }
        depths
    }
}
