//! The files of the last description without errors, and how they differ from those before the last edit.

use crate::{
    snapshot::{Branch, Folder, Leaf, Level, Preview, Shown, View},
    upstream::IMPLIED,
};
use lifecycle::bundle;
use shared::{
    cluster::{
        Becomes, Cluster, Host, {self},
    },
    components::HostExt,
    description,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

const MOST_BRANCHES: usize = 40;
/// With more hosts, only the open one is rendered, so the others show no mark.
const MOST_COMPARED: usize = 8;
/// The file to show first, of those that a host has.
const FAVOURITES: [&str; 3] = ["/kube-apiserver.service", "/kubelet.service", "README.md"];

/// Contents, by path below the folder.
type Files = Rc<BTreeMap<String, String>>;

struct Edition {
    cluster: Rc<Cluster>,
    text: String,
    /// As in [`Job`](crate::snapshot::Job): its work, and its edit.
    stamp: (u64, u64),
    rendered: BTreeMap<Folder, Files>,
}

#[derive(Default)]
pub struct Previewer {
    current: Option<Edition>,
    previous: Option<Edition>,
    /// Stays on screen until an edit changes another file and not this one.
    shown: Option<(Folder, String)>,
}

impl Edition {
    fn host(&self, folder: &Folder) -> Option<Host<'_>> {
        match folder {
            Folder::Host(name) => self
                .cluster
                .hosts_and_pools()
                .find(|host| host.node.name == *name),
            Folder::Common => None,
        }
    }

    /// The folder of another edition in this one. A host is known by its name, unless that was the edit.
    fn follow(&self, folder: &Folder, other: &Self) -> Option<Folder> {
        let Folder::Host(name) = folder else {
            return Some(Folder::Common);
        };
        if self.host(folder).is_some() {
            return Some(folder.clone());
        }
        let (ours, theirs) = (&self.cluster.nodes, &other.cluster.nodes);
        let position = theirs.iter().position(|node| node.name == *name)?;
        let node = ours.get(position).filter(|_| ours.len() == theirs.len())?;
        Some(Folder::Host(node.name.clone()))
    }

    fn prefix(&self, folder: &Folder) -> String {
        self.host(folder)
            .map(|host| format!("nodes/{}/", host.node.name))
            .unwrap_or_default()
    }

    fn files(&mut self, folder: &Folder) -> Files {
        if let Some(files) = self.rendered.get(folder) {
            return files.clone();
        }
        let files = match self.host(folder) {
            Some(host) => shared::render::host_files(host),
            None => {
                let description = description::pinned_text(&self.text, &self.cluster);
                bundle::described_files(&self.cluster, description.unwrap_or_default())
            }
        };
        let prefix = self.prefix(folder).len();
        let files = files
            .into_iter()
            .map(|file| (file.path[prefix..].to_owned(), file.contents));
        self.rendered
            .entry(folder.clone())
            .or_insert(Rc::new(files.collect()))
            .clone()
    }
}

impl Previewer {
    pub fn advance(&mut self, cluster: Rc<Cluster>, text: &str, stamp: (u64, u64)) {
        let next = Edition {
            cluster,
            text: text.to_owned(),
            stamp,
            rendered: BTreeMap::new(),
        };
        if let Some(last) = self.current.take() {
            let shown = self.shown.take();
            self.shown =
                shown.and_then(|(folder, leaf)| Some((next.follow(&folder, &last)?, leaf)));
            if last.stamp != stamp {
                self.previous = Some(last).filter(|last| last.stamp.0 == stamp.0);
            }
        }
        self.current = Some(next);
    }

    pub fn preview(&mut self, view: &View) -> Option<Preview> {
        let cluster = self.current.as_ref()?.cluster.clone();
        let hosts = cluster.nodes.len();
        let filter = view.host_filter.trim().to_ascii_lowercase();
        let nodes = || cluster.hosts_and_pools().map(|host| host.node);
        let matching = nodes().filter(|node| node.name.contains(&filter));
        let listed = matching
            .take(MOST_BRANCHES)
            .map(|node| Folder::Host(node.name.clone()));
        let listed = Vec::from_iter([Folder::Common].into_iter().chain(listed));

        let exists = |folder: &Folder| !matches!(folder, Folder::Host(name) if nodes().all(|node| node.name != *name));
        let last_open = self.shown.clone().map(|(folder, _)| folder);
        let first = Folder::Host(cluster.nodes.first()?.name.clone());
        let mut open = view
            .folder
            .clone()
            .filter(exists)
            .or(last_open)
            .unwrap_or(first);
        let compared = listed
            .iter()
            .filter(|_| hosts <= MOST_COMPARED)
            .chain([&open]);
        let changed: BTreeMap<_, _> = compared
            .map(|folder| (folder.clone(), self.changed(folder)))
            .collect();
        if view.folder.is_none() && changed[&open].is_empty() {
            // cluster.yaml changes with every edit, so it does not draw the preview to itself.
            let mut hosts = changed
                .iter()
                .filter(|(folder, _)| **folder != Folder::Common);
            open = hosts
                .find(|(_, files)| !files.is_empty())
                .map_or(open, |(folder, _)| folder.clone());
        }
        let mut files = self.current.as_mut()?.files(&open);
        // A file that the edit took away stays in the tree, with all its lines removed.
        for leaf in &changed[&open] {
            if !files.contains_key(leaf) {
                Rc::make_mut(&mut files).insert(leaf.clone(), String::new());
            }
        }
        let leaf = self.choose(view, &files, &changed[&open])?;
        self.shown = Some((open.clone(), leaf.clone()));

        let branch = |folder: Folder| {
            let changed = changed.get(&folder).map_or(&[][..], Vec::as_slice);
            let leaf = |path: &String| Leaf {
                path: path.clone(),
                is_changed: changed.contains(path),
            };
            let is_open = folder == open && !view.is_tree_folded;
            let ordered: BTreeSet<_> = files
                .keys()
                .filter(|_| is_open)
                .map(|path| (order(path), path))
                .collect();
            Branch {
                name: match &folder {
                    Folder::Common => "All hosts".to_owned(),
                    Folder::Host(name) => name.clone(),
                },
                folder,
                is_changed: !changed.is_empty(),
                files: ordered.into_iter().map(|(_, path)| leaf(path)).collect(),
            }
        };
        let branches = listed.into_iter().map(branch).collect();
        Some(Preview {
            hosts,
            branches,
            file: self.show(
                &open,
                &leaf,
                files.get(&leaf)?,
                changed[&open].contains(&leaf),
            )?,
        })
    }

    fn choose(&self, view: &View, files: &Files, changed: &[String]) -> Option<String> {
        let picked = view.file.as_ref().filter(|leaf| files.contains_key(*leaf));
        let last = self
            .shown
            .as_ref()
            .map(|(_, leaf)| leaf)
            .filter(|leaf| files.contains_key(*leaf));
        let followed = changed
            .iter()
            .find(|leaf| Some(*leaf) == last)
            .or_else(|| favourite(changed.iter()));
        picked
            .or(followed)
            .or(last)
            .or_else(|| favourite(files.keys()))
            .cloned()
    }

    /// The same folder before the edit.
    fn before(&mut self, folder: &Folder) -> Option<Files> {
        let (current, previous) = (self.current.as_ref()?, self.previous.as_mut()?);
        Some(
            previous
                .follow(folder, current)
                .map(|same| previous.files(&same))
                .unwrap_or_default(),
        )
    }

    fn changed(&mut self, folder: &Folder) -> Vec<String> {
        let (Some(before), Some(current)) = (self.before(folder), self.current.as_mut()) else {
            return Vec::new();
        };
        let files = current.files(folder);
        let paths: BTreeSet<&String> = files.keys().chain(before.keys()).collect();
        paths
            .into_iter()
            .filter(|path| before.get(*path) != files.get(*path))
            .cloned()
            .collect()
    }

    fn show(
        &mut self,
        folder: &Folder,
        leaf: &str,
        contents: &str,
        is_changed: bool,
    ) -> Option<Shown> {
        let before = self.before(folder).filter(|_| is_changed);
        let current = self.current.as_mut()?;
        let difference =
            before.map(|files| difference(files.get(leaf).map_or("", String::as_str), contents));
        let (changed_lines, removed_lines) = difference.unwrap_or_default();
        Some(Shown {
            path: match current
                .host(folder)
                .and_then(|host| host.node.pool.as_ref())
            {
                Some(pool) => format!("{leaf}, on each member of {pool}"),
                None => current.prefix(folder) + leaf,
            },
            sources: current
                .host(folder)
                .map(|host| sources(host, leaf))
                .unwrap_or_default(),
            changed_lines,
            removed_lines,
            leaf: leaf.to_owned(),
            contents: contents.to_owned(),
        })
    }
}

/// By directory, with the units first, and the services first among them.
fn order(path: &str) -> (bool, &str, bool) {
    let directory = path.rsplit_once('/').map_or("", |(directory, _)| directory);
    let is_service = path.ends_with(".service") && !path.ends_with("-restart.service");
    (
        !directory.ends_with("/systemd/system"),
        directory,
        !is_service,
    )
}

/// A unit says more than the installer's lists do.
fn favourite<'a>(mut leaves: impl Iterator<Item = &'a String> + Clone) -> Option<&'a String> {
    let endings = FAVOURITES.into_iter().chain([".service", ".yaml", ".toml"]);
    endings
        .filter_map(|ending| leaves.clone().find(|leaf| leaf.ends_with(ending)))
        .next()
        .or_else(|| leaves.next())
}

/// The new lines and the removed ones. A flag that was last, and has gained a backslash, is the same line.
fn difference(before: &str, after: &str) -> (Vec<usize>, Vec<(usize, String)>) {
    let [old, new] = [before, after]
        .map(|text| Vec::from_iter(text.lines().map(|line| line.trim_end_matches(" \\"))));
    let (mut changed, mut removed) = (Vec::new(), Vec::new());
    for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
        let (tag, was, is) = operation.as_tag_tuple();
        if tag != similar::DiffTag::Equal {
            removed.extend(old[was].iter().map(|line| (is.start, line.to_string())));
            changed.extend(is);
        }
    }
    (changed, removed)
}

/// The flags and fields of the component that a file belongs to, each with the field that sets it on this host.
fn sources(host: Host, leaf: &str) -> Vec<(String, String)> {
    let file = leaf.rsplit('/').next().unwrap_or(leaf);
    let owner = host
        .components()
        .find(|component| file.split('.').next() == Some(component.service));
    let level = cluster::Level::Node(host.node);
    let mut sources = Vec::new();
    for spec in owner.iter().flat_map(|component| component.options) {
        let mut add = |word: String, entry: Option<&str>| {
            let path = host.cluster.source(spec, level, entry);
            let level = path.as_ref().map_or(Level::Cluster, Level::of);
            sources.push((
                word,
                path.unwrap_or_else(|| level.path().keys(spec.key))
                    .to_string(),
            ));
        };
        match spec.becomes {
            Becomes::Flag(flag) => add(format!("--{flag}"), None),
            Becomes::Field(field) => {
                add(field.rsplit('.').next().unwrap_or(field).to_owned(), None)
            }
            Becomes::Other => {}
        }
        let dashes = if spec.kind == shared::kind::Kind::Flags {
            "--"
        } else {
            ""
        };
        if let serde_json::Value::Object(entries) = host.cluster.effective(spec, level).0 {
            for name in entries.keys() {
                add(format!("{dashes}{name}"), Some(name));
            }
        }
    }
    // A flag in extraOpts, which comes last, overrides an option's.
    sources.reverse();
    sources.extend(IMPLIED.map(|(word, key)| (word.to_owned(), key.to_owned())));
    sources
}
