//! What a host is given, read from a bundle's files as its installer would read them. So it holds for a bundle of any release.

use crate::{assets, digest};
use shared::{
    artifact::{Credential, Request},
    cluster::{Cluster, Host},
    components,
    contract::{Care, FileKind, Row},
    render::{
        File, LIST, NFTABLES, {self},
    },
};
use std::{collections::BTreeMap, sync::Arc};

/// These start the names of the items that are no paths.
pub const UNIT: &str = "unit ";
pub const RULE: &str = "rule ";

/// By item, a mark that changes with it: a program's version, or a short digest of a file with its owner and mode.
/// A secret's contents stay out of it, since a digest would let others guess a password.
pub type Record = BTreeMap<String, String>;

pub struct Text {
    pub contents: String,
    pub digest: String,
}

impl Text {
    pub fn new(contents: String) -> Arc<Self> {
        let digest = digest(contents.as_bytes());
        Arc::new(Self { contents, digest })
    }
}

#[derive(Default)]
pub struct Given {
    pub record: Record,
    /// What a diff shows of each path but the secrets.
    pub texts: BTreeMap<String, Arc<Text>>,
    /// By path, the units that restart when it changes, with spaces between them.
    pub restarts: BTreeMap<String, String>,
    /// Programs that the host may lack.
    pub optional: Vec<String>,
    /// In the order in which they start.
    pub units: Vec<String>,
    /// A program's path, and what it takes unless the running version begins with the last.
    pub handovers: Vec<(String, Care, String)>,
}

impl Given {
    /// `file` gives a file by its path in the bundle. None where one is missing.
    pub fn read(node: &str, mut file: impl FnMut(&str) -> Option<Arc<Text>>) -> Option<Self> {
        let (mut given, mut hosts) = (Self::default(), String::new());
        let list = file(&format!("nodes/{node}/{LIST}"))?;
        for row in list.contents.lines().filter_map(Row::read) {
            match row {
                Row::File {
                    path,
                    mode,
                    owner,
                    source,
                    kind,
                    restarts,
                } => {
                    let text = if kind == FileKind::Plain {
                        Some(file(&source)?)
                    } else {
                        None
                    };
                    given.add(path.clone(), &(mode + &owner), text);
                    given.restarts.insert(path, restarts);
                }
                Row::Binary {
                    path,
                    version,
                    restarts,
                    ..
                } => {
                    let shown = if version.is_empty() {
                        "of your own"
                    } else {
                        &version
                    };
                    given
                        .texts
                        .insert(path.clone(), Text::new(format!("version {shown}\n")));
                    given.record.insert(path.clone(), version);
                    given.restarts.insert(path, restarts);
                }
                Row::Unit { name } => {
                    given.record.insert(format!("{UNIT}{name}"), String::new());
                    given.units.push(name);
                }
                Row::Port {
                    protocol,
                    numbers,
                    open,
                    ..
                } if open == "yes" => {
                    let port = format!("{numbers}/{protocol}");
                    given.record.insert(
                        format!("{RULE}{}", port.trim_start_matches('/')),
                        String::new(),
                    );
                }
                Row::Follows {
                    path, care, alike, ..
                } => given.handovers.push((path, care, alike)),
                Row::Optional { path } => given.optional.push(path),
                Row::Hosts { address, name } => hosts += &format!("{address} {name}\n"),
                _ => {}
            }
        }
        given.add("/etc/hosts".to_owned(), "", Some(Text::new(hosts)));
        // It stands for the same rules in firewalld and ufw.
        let rules = file(&format!("nodes/{node}/{NFTABLES}"))?;
        given.add(format!("/etc/kubeloom/{NFTABLES}"), "", Some(rules));
        Some(given)
    }

    fn add(&mut self, path: String, access: &str, text: Option<Arc<Text>>) {
        let all = format!("{access} {}", text.as_ref().map_or("", |text| &text.digest));
        self.record
            .insert(path.clone(), format!("{:.10}", digest(all.as_bytes())));
        self.texts.extend(text.map(|text| (path, text)));
    }
}

/// The files that a cluster's hosts share, as this kubeloom renders them. Each is digested once.
pub struct Common(BTreeMap<String, Arc<Text>>);

impl Common {
    pub fn of(cluster: &Cluster) -> Self {
        let files = render::component_files(cluster).chain(assets::files());
        Self(
            files
                .map(|file| (file.path, Text::new(file.contents)))
                .collect(),
        )
    }

    /// `own` are the files of the host's folder.
    pub fn given(&self, host: Host, own: &[File]) -> Given {
        let of_host = |path: &str| {
            Some(Text::new(
                own.iter().find(|file| file.path == path)?.contents.clone(),
            ))
        };
        let file = |path: &str| self.0.get(path).cloned().or_else(|| of_host(path));
        Given::read(&host.node.name, file).unwrap_or_default()
    }
}

/// By path on the host, what decides a secret's contents.
pub type SecretSources = BTreeMap<String, (Credential, Option<Request>)>;

pub fn secret_sources(host: Host) -> SecretSources {
    let artifacts = components::artifacts(host);
    let source = |credential: Credential| {
        let is_for = |request: &&Request| matches!(&credential, Credential::Issued(file) if file.rsplit_once('.').is_some_and(|(stem, _)| stem == request.name));
        let request = artifacts.requests.iter().find(is_for).cloned();
        (credential, request)
    };
    artifacts
        .secrets
        .iter()
        .map(|(path, file)| (path.clone(), source(file.credential.clone())))
        .collect()
}
