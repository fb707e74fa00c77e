//! The catalogue's files. A row is a name, the releases for which it holds, and the facts.

use std::{collections::BTreeMap, fmt, fs, path::Path, str::FromStr};

use anyhow::{Context, Result};

/// Tab-separated facts by name.
pub type Table = BTreeMap<String, String>;
/// All that is known of one release, by the name of the table.
pub type Tables = BTreeMap<String, Table>;

/// Lists the releases, each with the version that was measured.
const SOURCES: &str = "sources";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Release {
    major: u32,
    minor: u32,
}

impl FromStr for Release {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut numbers = text.split('.').map(str::parse);
        let mut next = || numbers.next().and_then(Result::ok);
        let (major, minor) = next()
            .zip(next())
            .with_context(|| format!("{text:?} is not a release"))?;
        Ok(Self { major, minor })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Joins the facts of a row, less the empty ones at its end.
pub fn facts(columns: &[&str]) -> String {
    columns.join("\t").trim_end_matches('\t').to_owned()
}

#[derive(Default)]
pub struct Catalogue {
    sources: BTreeMap<Release, String>,
    /// Releases older than any source have only the gates that ended with them.
    releases: BTreeMap<Release, Tables>,
}

impl Catalogue {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut catalogue = Self::default();
        for line in fs::read_to_string(folder.join(format!("{SOURCES}.tsv")))?.lines() {
            let (release, source) = line.split_once('\t').context("a source has no tab")?;
            catalogue.sources.insert(release.parse()?, source.into());
        }
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let table = path.file_stem().unwrap_or_default().to_string_lossy();
            if table != SOURCES && path.extension().is_some_and(|ending| ending == "tsv") {
                for line in fs::read_to_string(&path)?.lines() {
                    catalogue
                        .read_row(&table, line)
                        .with_context(|| format!("in {}: {line}", path.display()))?;
                }
            }
        }
        Ok(catalogue)
    }

    fn read_row(&mut self, table: &str, line: &str) -> Result<()> {
        let mut columns = line.splitn(3, '\t');
        let (name, span) = columns.next().zip(columns.next()).context("no releases")?;
        let facts = columns.next().unwrap_or_default();
        let first: Release = span.split('-').next().unwrap_or_default().parse()?;
        let last = match span.split_once('-') {
            None => first,
            Some((_, "")) => self.newest(first),
            Some((_, last)) => last.parse()?,
        };
        for minor in first.minor..=last.minor {
            let tables = self.releases.entry(Release { minor, ..first }).or_default();
            let rows = tables.entry(table.into()).or_default();
            rows.insert(name.into(), facts.into());
        }
        Ok(())
    }

    pub fn record(&mut self, version: &str, tables: Tables) -> Result<()> {
        let release = version.parse()?;
        self.sources.insert(release, version.into());
        self.releases.insert(release, tables);
        Ok(())
    }

    /// The newest release of the same project. Kubernetes' begin with 1, and etcd's with 3.
    fn newest(&self, like: Release) -> Release {
        let mut known = self.sources.keys().copied();
        known.rfind(|own| own.major == like.major).unwrap_or(like)
    }

    /// Each file's name and text.
    pub fn files(&self) -> Vec<(String, String)> {
        type Run<'a> = (Release, Release, &'a str);
        let mut tables: BTreeMap<&str, BTreeMap<&str, Vec<Run>>> = BTreeMap::new();
        for (&release, of_release) in &self.releases {
            for (table, rows) in of_release {
                for (name, facts) in rows {
                    let runs = tables.entry(table).or_default().entry(name).or_default();
                    match runs.last_mut() {
                        Some((_, last, same))
                            if same == facts && last.minor + 1 == release.minor =>
                        {
                            *last = release;
                        }
                        _ => runs.push((release, release, facts)),
                    }
                }
            }
        }
        let sources = self.sources.iter();
        let sources = sources.map(|(release, source)| format!("{release}\t{source}\n"));
        let mut files = vec![(format!("{SOURCES}.tsv"), sources.collect())];
        for (table, rows) in tables {
            let mut text = String::new();
            for (name, runs) in rows {
                for (first, last, rest) in runs {
                    text += &facts(&[name, &self.span(first, last), rest]);
                    text.push('\n');
                }
            }
            files.push((format!("{table}.tsv"), text));
        }
        files
    }

    /// An open end keeps a new release from touching the rows that it does not change.
    fn span(&self, first: Release, last: Release) -> String {
        if last == self.newest(last) {
            format!("{first}-")
        } else if first == last {
            first.to_string()
        } else {
            format!("{first}-{last}")
        }
    }
}
