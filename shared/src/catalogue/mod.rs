//! What each release of Kubernetes and etcd takes: flags, fields, gates and the other names that they know.
//! `tools/catalogue` writes the tables in `shared/catalogue/`; the rules and notes beside them are kept by hand.

mod coerce;
mod kind;
mod notes;
pub mod rules;

pub use coerce::{below, coerce};
pub use kind::{Kind, Scalar, float, number, quantity};

use crate::release::Version;
use std::sync::{LazyLock, OnceLock};

/// One kind of name, across releases.
pub struct Table {
    pub name: &'static str,
    /// 1 for Kubernetes, 3 for etcd.
    major: u16,
    text: &'static str,
    rows: OnceLock<Vec<Row>>,
}

macro_rules! tables {
    ($($table:ident = $name:literal of $major:literal,)*) => {
        $(pub static $table: Table = Table {
            name: $name,
            major: $major,
            text: include_str!(concat!("../../catalogue/", $name, ".tsv")),
            rows: OnceLock::new(),
        };)*
        pub static TABLES: &[&Table] = &[$(&$table),*];
    };
}

tables! {
    APISERVER = "kube-apiserver" of 1,
    CONTROLLER_MANAGER = "kube-controller-manager" of 1,
    SCHEDULER = "kube-scheduler" of 1,
    KUBELET = "kubelet" of 1,
    KUBELET_CONFIG = "kubelet-config" of 1,
    PROXY = "kube-proxy" of 1,
    PROXY_CONFIG = "kube-proxy-config" of 1,
    GATES = "gates" of 1,
    ADMISSION_PLUGINS = "admission" of 1,
    CONTROLLERS = "controllers" of 1,
    APIS = "apis" of 1,
    CIPHERS = "ciphers" of 1,
    ETCD = "etcd" of 3,
    ETCD_GATES = "etcd-gates" of 3,
}

/// Each release, with the version whose programs were read.
const SOURCES: &str = include_str!("../../catalogue/sources.tsv");
static SOURCE_VERSIONS: LazyLock<Vec<Version>> = LazyLock::new(|| {
    let version = |line: &str| line.split_once('\t')?.1.parse().ok();
    SOURCES.lines().filter_map(version).collect()
});

/// What holds for one name through a run of releases.
#[derive(Debug)]
pub struct Row {
    pub name: &'static str,
    first: u16,
    last: u16,
    /// Of a flag or field: type, default, status. Of a gate: stage, default, lock, dependencies.
    facts: [&'static str; 4],
}

fn minor_of(release: &str) -> Option<u16> {
    release.split('.').nth(1)?.parse().ok()
}

impl Row {
    fn read(line: &'static str) -> Option<Self> {
        let mut columns = line.split('\t');
        let (name, releases) = (columns.next()?, columns.next()?);
        let (first, last) = releases.split_once('-').unwrap_or((releases, releases));
        Some(Self {
            name,
            first: minor_of(first)?,
            last: minor_of(last).unwrap_or(u16::MAX),
            facts: std::array::from_fn(|_| columns.next().unwrap_or_default()),
        })
    }

    pub fn kind(&self) -> Kind {
        Kind::named(self.facts[0])
    }

    /// A flag's default, where it is a number, a duration or `true`.
    pub fn default(&self) -> Option<&'static str> {
        Some(self.facts[1]).filter(|default| !default.is_empty())
    }

    /// A gate's stage: alpha, beta, ga or deprecated.
    pub fn stage(&self) -> &'static str {
        self.facts[0]
    }

    pub fn is_on(&self) -> bool {
        self.facts[1] == "on"
    }

    pub fn is_locked(&self) -> bool {
        self.facts[2] == "locked"
    }

    /// The gates that must be on while this one is.
    pub fn dependencies(&self) -> impl Iterator<Item = &'static str> {
        self.facts[3].split(',').filter(|name| !name.is_empty())
    }
}

impl Table {
    pub fn named(name: &str) -> Option<&'static Self> {
        TABLES.iter().copied().find(|table| table.name == name)
    }

    /// Sorted by name, then by release.
    pub fn rows(&self) -> &[Row] {
        self.rows
            .get_or_init(|| self.text.lines().filter_map(Row::read).collect())
    }

    fn history(&self, name: &str) -> &[Row] {
        let rows = &self.rows()[self.rows().partition_point(|row| row.name < name)..];
        &rows[..rows.partition_point(|row| row.name == name)]
    }

    /// The table as one version has it. A version beyond the catalogue gets the nearest known.
    pub fn at(&'static self, version: &Version) -> View {
        let read = SOURCE_VERSIONS
            .iter()
            .filter(|read| read.major == self.major)
            .reduce(|older, read| {
                if version.is_at_least(read.major, read.minor) {
                    read
                } else {
                    older
                }
            })
            .cloned()
            .unwrap_or_default();
        let certainty = if version.is_at_least(read.major, read.minor + 1) {
            Certainty::LaterRelease
        } else if version.patch > read.patch {
            Certainty::LaterPatch
        } else {
            Certainty::Measured
        };
        View {
            table: self,
            minor: read.minor,
            certainty,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Certainty {
    Measured,
    /// The programs of an earlier patch were read. Patches sometimes bring a name from a later release.
    LaterPatch,
    /// Newer than any release in the catalogue.
    LaterRelease,
}

/// A table as one release has it.
#[derive(Clone, Copy)]
pub struct View {
    pub table: &'static Table,
    pub minor: u16,
    certainty: Certainty,
}

/// Why a release does not have a name.
#[derive(Debug, PartialEq, Eq)]
pub enum Absence {
    /// With the release that dropped it, where that is known.
    Removed(Option<u16>),
    ComesIn(u16),
    Unknown,
}

impl View {
    fn holds(self, row: &Row) -> bool {
        (row.first..=row.last).contains(&self.minor)
    }

    pub fn get(self, name: &str) -> Option<&'static Row> {
        self.table.history(name).iter().find(|row| self.holds(row))
    }

    pub fn rows(self) -> impl Iterator<Item = &'static Row> {
        self.table.rows().iter().filter(move |row| self.holds(row))
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.rows().map(|row| row.name)
    }

    /// The name of a release of this table's project, such as `1.34`.
    pub fn release(self, minor: u16) -> String {
        format!("{}.{minor}", self.table.major)
    }

    pub fn absence(self, name: &str) -> Absence {
        let history = self.table.history(name);
        if let Some(row) = history.iter().rfind(|row| row.last < self.minor) {
            return Absence::Removed(Some(row.last + 1));
        }
        match (history.first(), notes::of(self.table, name)) {
            (Some(row), _) => Absence::ComesIn(row.first),
            (None, Some(note)) => Absence::Removed(minor_of(note.fact)),
            (None, None) => Absence::Unknown,
        }
    }

    /// Whether the program is sure to refuse a name that is absent in this way.
    pub fn is_sure_of(self, absence: &Absence) -> bool {
        match absence {
            Absence::Removed(_) => true,
            Absence::ComesIn(_) => self.certainty == Certainty::Measured,
            Absence::Unknown => self.certainty != Certainty::LaterRelease,
        }
    }

    pub fn is_deprecated(self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|row| row.facts.contains(&"deprecated"))
            || notes::of(self.table, name).is_some_and(|note| note.fact == "deprecated")
    }

    /// The release that will drop a name, where that is known.
    pub fn goes_in(self, name: &str) -> Option<u16> {
        self.table.history(name).last()?.last.checked_add(1)
    }

    /// What to do in place of a name that is gone or going.
    pub fn advice(self, name: &str) -> Option<&'static str> {
        notes::of(self.table, name)
            .map(|note| note.advice)
            .filter(|advice| !advice.is_empty())
    }

    /// A gate's state in the last release before this one that had it.
    pub fn last_state(self, name: &str) -> Option<&'static Row> {
        self.table
            .history(name)
            .iter()
            .rfind(|row| row.last < self.minor)
    }
}

/// The lines of a hand-kept file, each with the tables named in the `[heading]` above it.
fn headed_lines(text: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut heading = "";
    text.lines().filter_map(move |line| {
        if line.starts_with('[') {
            heading = line.trim_matches(['[', ']']);
        }
        (!line.is_empty() && !line.starts_with(['#', '['])).then_some((heading, line))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::release::RELEASES;

    fn at(table: &'static Table, version: &str) -> View {
        table.at(&version.parse().unwrap())
    }

    #[test]
    fn every_row_is_read_and_in_order() {
        for table in TABLES {
            assert_eq!(
                table.rows().len(),
                table.text.lines().count(),
                "{}",
                table.name
            );
            assert!(
                table.rows().is_sorted_by_key(|row| (row.name, row.first)),
                "{}",
                table.name
            );
        }
    }

    #[test]
    fn the_catalogue_and_the_list_of_releases_agree() {
        let listed = RELEASES
            .iter()
            .map(|release| format!("1.{}\t{}", release.minor, release.booted));
        let sources = SOURCES.lines().filter(|line| line.starts_with("1."));
        assert_eq!(sources.collect::<Vec<_>>(), listed.collect::<Vec<_>>());
    }

    #[test]
    fn a_name_has_a_history() {
        assert!(
            at(&GATES, "1.31.4")
                .get("ValidatingAdmissionPolicy")
                .unwrap()
                .is_locked()
        );
        let removed = |minor| Absence::Removed(Some(minor));
        assert_eq!(
            at(&GATES, "1.34.3").absence("ValidatingAdmissionPolicy"),
            removed(32)
        );
        assert_eq!(at(&GATES, "1.34.3").absence("PodSecurity"), removed(28));
        assert_eq!(
            at(&GATES, "1.31.4").absence("EnvFiles"),
            Absence::ComesIn(34)
        );
        assert_eq!(
            at(&APISERVER, "1.31.4").absence("insecure-port"),
            removed(24)
        );
        assert_eq!(at(&ETCD, "3.9.0").absence("enable-v2"), removed(6));
        assert_eq!(
            at(&KUBELET, "1.99.0").minor,
            RELEASES[RELEASES.len() - 1].minor
        );
    }

    #[test]
    fn the_catalogue_stays_small_enough_for_the_page() {
        let tables = TABLES.iter().map(|table| table.text);
        let all: String = tables.chain([rules::TEXT, notes::TEXT]).collect();
        let size = miniz_oxide::deflate::compress_to_vec(all.as_bytes(), 9).len();
        assert!(size < 22_000, "{size} bytes");
    }
}
