//! Which files of a bundle kubeloom wrote, and which a person wrote or edited. A render loses none of the latter.

use super::{Contents, DESCRIPTION, GIT_FILES, INSTALLER, LOCK};
use crate::{digest, pki};
use shared::{components, description, render::File};
use std::collections::{BTreeMap, BTreeSet};

/// In the form of `sha256sum`. The bundle, `secrets/` and each host's folder in both have their own.
const CHECKSUMS: &str = "checksums.txt";
/// A list without it is the user's.
const HEADING: &str = "# What kubeloom wrote here.";

/// The folder whose checksums would list a path, and the rest of the path.
fn split(path: &str) -> (&str, &str) {
    let inner = path.strip_prefix("secrets/").unwrap_or(path);
    let below_host = inner
        .strip_prefix("nodes/")
        .and_then(|it| it.split_once('/'));
    let rest = below_host.map_or(inner, |(_, rest)| rest);
    path.split_at(path.len() - rest.len())
}

/// The lists for these files, which must be all that their folders get.
/// The description is left out, and so are the authorities: not even kubeloom's own are ever thrown away.
pub fn checksums(files: &[File]) -> Vec<File> {
    let mut lists: BTreeMap<&str, String> = BTreeMap::new();
    for file in files
        .iter()
        .filter(|file| file.path != LOCK && !GIT_FILES.contains(&file.path.as_str()))
    {
        let (folder, name) = split(&file.path);
        let is_theirs =
            file.path == DESCRIPTION || folder == "secrets/" && name != pki::ADMIN_KUBECONFIG;
        if !is_theirs {
            let sum = digest(file.contents.as_bytes());
            lists
                .entry(folder)
                .or_default()
                .extend([&sum, "  ", name, "\n"]);
        }
    }
    let file = |(folder, list): (&str, String)| File {
        mode: if folder.starts_with("secrets/") {
            0o600
        } else {
            0o644
        },
        ..File::new(format!("{folder}{CHECKSUMS}"), format!("{HEADING}\n{list}"))
    };
    lists.into_iter().map(file).collect()
}

/// Where a person's file goes when a render needs its place. Keys stay below `secrets/`.
pub fn aside(path: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (stem, end) = match path.strip_prefix("secrets/") {
        Some(rest) => (format!("secrets/{}{rest}", pki::REPLACED), ""),
        None if path == DESCRIPTION => ("cluster.unrendered".to_owned(), ".yaml"),
        None => (format!("{}{path}", pki::REPLACED), ""),
    };
    let later = (2_u64..).map(|number| format!("{stem}.{number}{end}"));
    let mut names = [format!("{stem}{end}")].into_iter().chain(later);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

#[derive(Clone)]
enum Written {
    Digest(String),
    /// It was rendered, but nothing says with which contents.
    Unknown,
    /// Whatever it holds may go.
    Anything,
}

/// The files that kubeloom wrote into one bundle.
pub struct Authorship(BTreeMap<String, Written>);

/// What a render is about to make of a description.
#[derive(Clone, Copy)]
pub struct Described<'a> {
    /// The text that was given.
    pub source: &'a str,
    /// That text as the bundle gets it.
    pub pinned: &'a str,
}

impl Authorship {
    /// `paths` are the files of the bundle that `old` was read from, and `read` gives one's contents.
    pub fn read(
        old: &Contents,
        new: Described,
        paths: &BTreeSet<String>,
        mut read: impl FnMut(&str) -> Option<Vec<u8>>,
    ) -> Self {
        let mut written = BTreeMap::from([(LOCK.to_owned(), Written::Anything)]);
        for path in paths {
            let (folder, name) = split(path);
            let list = (name == CHECKSUMS)
                .then(|| read(path))
                .flatten()
                .unwrap_or_default();
            let list = String::from_utf8_lossy(&list);
            if list.lines().next() == Some(HEADING) {
                written.insert(path.clone(), Written::Anything);
                let entries = list.lines().filter_map(|line| line.split_once("  "));
                written.extend(entries.map(|(sum, name)| {
                    (format!("{folder}{name}"), Written::Digest(sum.to_owned()))
                }));
            }
        }
        let mut presumed = BTreeMap::new();
        if paths.contains(INSTALLER) && !written.contains_key(CHECKSUMS) {
            presumed.extend(presumed_files(old, paths));
        }
        if !written.contains_key(&format!("secrets/{CHECKSUMS}")) && pki::has_keys(&old.secrets) {
            presumed.extend(presumed_secrets(old));
        }
        presumed.append(&mut written);
        presumed.extend(
            old.git_files
                .keys()
                .map(|path| (path.clone(), Written::Anything)),
        );
        let mut authorship = Self(presumed);
        if authorship.loses_nothing(old, new) {
            authorship
                .0
                .insert(DESCRIPTION.to_owned(), Written::Anything);
        } else {
            authorship.0.remove(DESCRIPTION);
        }
        authorship
    }

    pub fn is_generated(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn is_untouched(&self, path: &str, contents: &[u8]) -> bool {
        match self.0.get(path) {
            Some(Written::Digest(sum)) => *sum == digest(contents),
            Some(Written::Anything) => true,
            Some(Written::Unknown) | None => false,
        }
    }

    /// Whether all that the old `cluster.yaml` says was rendered, or is in the new one.
    fn loses_nothing(&self, old: &Contents, new: Described) -> bool {
        let Some(text) = &old.description else {
            return false;
        };
        let is_rendered = || match (&old.earlier.lock, &old.earlier.cluster) {
            (Some(_), Some(rendered)) => {
                let analysis = shared::analyse(text);
                let errors = analysis.diagnostics.iter().filter(|it| it.is_error());
                errors.count() == old.earlier.errors.len()
                    && analysis
                        .cluster
                        .map(|written| description::pinned(&written))
                        == Some(description::pinned(rendered))
            }
            // Without a lock, `earlier` is this very text, and only the checksums say what was rendered.
            (None, Some(written))
                if self.is_generated(CHECKSUMS) && old.earlier.errors.is_empty() =>
            {
                let is_described =
                    |file: &File| file.path != DESCRIPTION && !file.path.starts_with('.');
                let mut files = super::files(written).filter(is_described);
                files.all(|file| self.is_untouched(&file.path, file.contents.as_bytes()))
            }
            _ => false,
        };
        !text.contains(char::REPLACEMENT_CHARACTER)
            && keeps_comments(text, new.pinned)
            && ([new.source, new.pinned].contains(&text.as_str()) || is_rendered())
    }
}

pub fn keeps_comments(old: &str, new: &str) -> bool {
    comments(old).is_subset(&comments(new))
}

/// A `#` within a value counts too, which only errs towards keeping a file.
fn comments(text: &str) -> BTreeSet<&str> {
    let all = text
        .lines()
        .filter_map(|line| Some(line.split_once('#')?.1.trim()));
    all.filter(|comment| !comment.starts_with("yaml-language-server:"))
        .collect()
}

/// Without checksums, a file is known to be untouched only if this kubeloom would have written the same.
fn presumed_files(old: &Contents, paths: &BTreeSet<String>) -> Vec<(String, Written)> {
    let is_of_host = |path: &&String| {
        let (folder, name) = split(path);
        folder.starts_with("nodes/")
            && (name.starts_with("rootfs/")
                || ["install.tsv", "firewall.md", "firewall.nft"].contains(&name))
    };
    let of_hosts = paths.iter().filter(is_of_host);
    let rendered = old.earlier.cluster.iter().flat_map(super::files);
    let known = |file: File| (file.path, Written::Digest(digest(file.contents.as_bytes())));
    of_hosts
        .map(|path| (path.clone(), Written::Unknown))
        .chain(rendered.map(known))
        .collect()
}

fn presumed_secrets(old: &Contents) -> Vec<(String, Written)> {
    let mut paths = Vec::new();
    for host in old.earlier.cluster.iter().flat_map(|it| it.hosts()) {
        let names = components::artifacts(host).secrets.into_values();
        for name in names.filter_map(|file| file.credential.path_in_bundle()) {
            let path = format!("secrets/nodes/{}/{name}", host.node.name);
            paths.push((path, Written::Unknown));
        }
    }
    paths
}
