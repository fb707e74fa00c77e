//! Whose variables each file holds. Its path says so, and not the order in which the files were given.

use super::{Inventory, WHOLE_CLUSTER, roles::Roles};
use crate::{draft::Draft, source::Source};
use shared::text::Node;

/// The files of Kubespray's sample inventory that are not named after their group, by how their names start.
const SAMPLE_FILES: [(&str, &str); 2] = [
    ("k8s_cluster", "k8s-cluster k8s_cluster k8s-net- addons"),
    ("all", "containerd cri-o docker offline"),
];

#[derive(Default)]
pub struct Files<'a> {
    inventories: Vec<(&'a Source, Inventory)>,
    variables: Vec<(&'a Source, Node)>,
}

#[derive(PartialEq)]
enum Folder {
    Groups,
    Hosts,
    /// The file was given without its folders.
    Unknown,
}

/// A file's place, as in `BASE/group_vars/NAME.yml` or `BASE/host_vars/NAME/any.yml`.
struct Place<'a> {
    base: Vec<&'a str>,
    folder: Folder,
    name: &'a str,
}

impl<'a> Place<'a> {
    fn of(source: &'a Source) -> Self {
        let path = source.path();
        let folders = &path[..path.len().saturating_sub(1)];
        let found = folders
            .iter()
            .rposition(|part| ["group_vars", "host_vars"].contains(part));
        let (folder, name) = match found {
            Some(at) if path[at] == "group_vars" => (Folder::Groups, path[at + 1]),
            Some(at) => (Folder::Hosts, path[at + 1]),
            None => (Folder::Unknown, path.last().copied().unwrap_or_default()),
        };
        let stem = [".yml", ".yaml", ".json"]
            .iter()
            .find_map(|end| name.strip_suffix(end));
        Self {
            base: folders[..found.unwrap_or(folders.len())].to_vec(),
            folder,
            name: stem.unwrap_or(name),
        }
    }

    /// Whether the inventory has an owner for the variables.
    fn give(&self, variables: &Node, inventory: &mut Inventory, is_only_file: bool) -> bool {
        if self.folder != Folder::Groups && inventory.has_host(self.name) {
            inventory.add_host_variables(self.name, variables);
            return true;
        }
        let is_sample = |(_, starts): &&(&str, &str)| {
            starts.split(' ').any(|start| {
                self.name
                    .strip_prefix(start)
                    .is_some_and(|rest| rest.is_empty() || start.ends_with('-'))
            })
        };
        let group = match self.folder {
            Folder::Hosts => None,
            _ if inventory.has_group(self.name) || self.name == "all" => Some(self.name),
            _ if WHOLE_CLUSTER.contains(&self.name) => Some(WHOLE_CLUSTER[0]),
            Folder::Unknown if is_only_file => Some("all"),
            Folder::Unknown => SAMPLE_FILES.iter().find(is_sample).map(|(group, _)| *group),
            Folder::Groups => None,
        };
        group
            .inspect(|group| inventory.add_group_file(group, variables))
            .is_some()
    }
}

pub fn is_in_vars_folder(source: &Source) -> bool {
    Place::of(source).folder != Folder::Unknown
}

impl<'a> Files<'a> {
    pub fn add_inventory(&mut self, source: &'a Source, inventory: Inventory) {
        self.inventories.push((source, inventory));
    }

    pub fn add_variables(&mut self, source: &'a Source, variables: Node) {
        self.variables.push((source, variables));
    }

    /// `files` counts all that were given.
    pub fn read(mut self, files: usize, draft: &mut Draft) {
        self.say_if_several_clusters(draft);
        let placed = |(source, inventory)| (Place::of(source).base, inventory);
        let mut inventories = Vec::from_iter(self.inventories.into_iter().map(placed));
        if inventories.is_empty() {
            inventories.push(Default::default());
        }
        for (_, inventory) in &mut inventories {
            // Kubespray makes this group by itself.
            for group in Roles::of(inventory).groups_of_nodes() {
                inventory.add_child(WHOLE_CLUSTER[0], &group);
            }
        }
        // Ansible reads a folder's files by name, and the later wins. A playbook's own come after an inventory's.
        self.variables.sort_by_cached_key(|(source, _)| {
            (
                std::cmp::Reverse(Place::of(source).base.len()),
                source.path(),
            )
        });
        for (source, variables) in &self.variables {
            let place = Place::of(source);
            let lies_near = |base: &[&str]| base.starts_with(&place.base);
            let has_own = inventories.iter().any(|(base, _)| lies_near(base));
            let near = inventories
                .iter_mut()
                .filter(|(base, _)| !has_own || lies_near(base));
            let takers = near.map(|(_, inventory)| place.give(variables, inventory, files == 1));
            if takers.filter(|took| *took).count() == 0 {
                let reason = match place.folder {
                    Folder::Hosts => "no inventory among the files has this host",
                    Folder::Groups => "no inventory among the files has this group",
                    Folder::Unknown => {
                        "no host or group has this name, so it is not known whose variables these are. Import the inventory's folder, or name the file after its group, such as `all.yml`"
                    }
                };
                draft.leave_out(variables.span.start, place.name, reason);
            }
        }
        for (_, inventory) in &inventories {
            super::read(inventory, draft);
        }
    }

    fn say_if_several_clusters(&self, draft: &mut Draft) {
        for pair in self.inventories.windows(2) {
            let (one, other) = (pair[0].0, pair[1].0);
            if Place::of(one).base != Place::of(other).base {
                let message = format!(
                    "these hosts and those of {} make one cluster here. If they are two, import one folder at a time",
                    one.name
                );
                draft.explain(other.start, message);
            }
        }
    }
}
