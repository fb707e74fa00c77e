//! What components contribute to a host, as typed values. Nothing here is escaped yet.

mod chart;
mod command;
mod credential;
mod download;
mod port;
pub mod rbac;
mod service;

pub use chart::{CHARTS_FOLDER, Chart, Origin};
pub use command::Arguments;
pub use credential::{Authority, Client, Credential, ROOT_FILES, Request, SIGNING_CA, Usage};
pub use download::{ARCHITECTURES, Binary, Download, Program};
pub use port::{Port, Protocol};
pub use service::{Service, User, command};

use crate::{
    cluster::Host,
    contract::{Care, Facts, Need, Phase},
    release::Version,
    syntax::{
        systemd::{Section, Unit},
        {self},
    },
};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

pub const CONFIG_DIR: &str = "/etc/kubernetes";
/// For the distribution's programs, which SELinux keeps out of [`CONFIG_DIR`].
pub const CONFINED_CONFIG_DIR: &str = "/etc/kubeloom";
pub const UNIT_DIR: &str = "/etc/systemd/system";
pub const HELPER_DIR: &str = "/usr/local/libexec/kubeloom";
/// What the installer and its helpers remember about a host.
pub const STATE_DIR: &str = "/var/lib/kubeloom";
pub const TARGET: &str = "kubernetes.target";

#[derive(Clone, Debug)]
pub enum Body {
    Unit(Unit),
    Yaml(Value),
    /// Kubernetes objects, one YAML document each.
    Objects(Vec<Value>),
    Json(Value),
    JsonLines(Vec<Value>),
    Toml(Value),
    Table(Vec<Vec<String>>),
    /// A syntax into which only addresses, numbers and vetted names are written.
    Text(String),
}

impl Body {
    pub fn write(&self) -> String {
        match self {
            Self::Unit(unit) => unit.write(),
            Self::Yaml(value) => syntax::yaml::document(value),
            Self::Objects(objects) => syntax::yaml::documents(objects),
            Self::Json(value) => format!("{value:#}\n"),
            Self::JsonLines(values) => values.iter().map(|value| format!("{value}\n")).collect(),
            Self::Toml(value) => syntax::toml::document(value),
            Self::Table(rows) => rows.iter().map(syntax::table::row).collect(),
            Self::Text(text) => text.clone(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    /// Rendered for this host alone.
    Own(Body),
    /// A file of the bundle that several hosts install, by its path there.
    Common(String),
}

pub struct HostFile {
    pub source: Source,
    pub mode: u32,
    /// The units that read it when they start.
    pub restarts: BTreeSet<String>,
}

/// A file that comes from `secrets/nodes/<node>/`.
pub struct SecretFile {
    pub credential: Credential,
    pub owner: User,
    pub restarts: BTreeSet<String>,
}

/// A file outside `nodes/`, by its path in the bundle.
pub struct CommonFile {
    pub path: String,
    pub body: Body,
}

impl CommonFile {
    pub fn new(path: impl Into<String>, body: Body) -> Self {
        let path = path.into();
        Self { path, body }
    }
}

/// What artifacts need to know of their host, whichever component they come from.
pub struct Site {
    pub cluster: String,
    /// The host's name in Kubernetes.
    pub node_name: String,
    pub addresses: Vec<IpAddr>,
    pub bin_dir: String,
    pub secrets_path: String,
    /// A control plane's kubectl must fit its apiserver, not an older kubelet beside it.
    pub client_version: Version,
    pub ports: Vec<Port>,
}

/// How a program takes over from another version of itself.
pub struct Handover {
    /// For each release that it may follow, the oldest patch that will do.
    pub from: Vec<Version>,
    pub care: Care,
}

/// Everything that one host gets. Maps are keyed by the path on the host.
pub struct Artifacts<'a> {
    pub host: Host<'a>,
    pub site: Site,
    /// That of the component which is contributing.
    pub phase: Phase,
    /// For each path and unit, the earliest phase that uses it.
    pub phases: BTreeMap<String, Phase>,
    pub files: BTreeMap<String, HostFile>,
    pub secrets: BTreeMap<String, SecretFile>,
    pub binaries: BTreeMap<String, Binary>,
    /// Those that the node runs without, so that a mirror or an offline folder may lack them.
    pub optional_binaries: BTreeSet<String>,
    pub programs: BTreeSet<Program>,
    /// The certificates that kubeloom would issue. It does so for those that are among `secrets`.
    pub requests: Vec<Request>,
    /// Units to enable, in the order in which they start.
    pub units: Vec<String>,
    /// Each unit's credentials, without which it waits.
    pub needs: Vec<(String, String)>,
    pub facts: Facts,
    /// Values that a host refuses to change, by a name that it has had them under since format 1.
    pub fixed: BTreeMap<&'static str, String>,
    pub handovers: BTreeMap<String, Handover>,
    pub users: BTreeSet<User>,
    pub folders: BTreeMap<String, (u32, User)>,
    /// Symbolic links and their targets, made only where nothing is.
    pub links: BTreeMap<&'static str, String>,
    /// Files that a service puts in place, and that each boot removes.
    pub late_files: BTreeSet<String>,
    pub modules: BTreeSet<String>,
    pub sysctls: BTreeMap<&'static str, u32>,
    /// By the need and its value, the setting or program that has it.
    pub expectations: BTreeMap<(Need, String), &'static str>,
    /// By service, the flags and the configuration before `extraOpts` and `extraConfig`.
    pub managed_flags: BTreeMap<&'static str, Arguments>,
    pub managed_config: BTreeMap<&'static str, Value>,
}

impl<'a> Artifacts<'a> {
    pub(crate) fn new(host: Host<'a>, site: Site) -> Self {
        Self {
            host,
            site,
            phase: Phase::Node,
            phases: BTreeMap::new(),
            files: BTreeMap::new(),
            secrets: BTreeMap::new(),
            binaries: BTreeMap::new(),
            optional_binaries: BTreeSet::new(),
            programs: BTreeSet::new(),
            requests: Vec::new(),
            units: Vec::new(),
            needs: Vec::new(),
            facts: Facts::default(),
            fixed: BTreeMap::new(),
            handovers: BTreeMap::new(),
            users: BTreeSet::new(),
            folders: BTreeMap::new(),
            links: BTreeMap::new(),
            late_files: BTreeSet::new(),
            modules: BTreeSet::new(),
            sysctls: BTreeMap::new(),
            expectations: BTreeMap::new(),
            managed_flags: BTreeMap::new(),
            managed_config: BTreeMap::new(),
        }
    }

    /// What has no entry belongs to the last phase.
    fn note_phase(&mut self, path_or_unit: &str) {
        if self.phase < Phase::Node {
            let earliest = self
                .phases
                .entry(path_or_unit.to_owned())
                .or_insert(self.phase);
            *earliest = self.phase.min(*earliest);
        }
    }

    pub fn file(&mut self, path: impl Into<String>, body: Body) -> &mut HostFile {
        self.add_file(path.into(), Source::Own(body))
    }

    pub fn common_file(
        &mut self,
        path: impl Into<String>,
        in_bundle: impl Into<String>,
    ) -> &mut HostFile {
        self.add_file(path.into(), Source::Common(in_bundle.into()))
    }

    fn add_file(&mut self, path: String, source: Source) -> &mut HostFile {
        self.note_phase(&path);
        let restarts = BTreeSet::new();
        let file = HostFile {
            source,
            mode: 0o644,
            restarts,
        };
        self.files.entry(path).or_insert(file)
    }

    /// Writes a unit that something else starts.
    pub fn unit(&mut self, unit: Unit) -> &mut HostFile {
        self.file(format!("{UNIT_DIR}/{}", unit.name), Body::Unit(unit))
    }

    /// Writes a unit that starts and stops with `kubernetes.target`.
    pub fn enabled_unit(&mut self, mut unit: Unit) {
        unit.set(Section::Unit, "PartOf", TARGET)
            .set(Section::Install, "WantedBy", TARGET);
        let name = unit.name.clone();
        self.unit(unit).restarts.insert(name.clone());
        self.note_phase(&name);
        self.units.push(name);
    }

    /// Installs one of the static helper scripts, and gives its path.
    pub fn helper(&mut self, name: &str) -> String {
        let libraries: &[&str] = match name.split_once('-') {
            Some(("etcd", _)) => &["lib", "etcd-lib"],
            Some(("pki", _)) => &["lib", "pki-lib"],
            Some(("pool", _)) => &["lib", "pki-lib", "pool-lib"],
            _ => &["lib"],
        };
        for library in libraries {
            self.common_file(
                format!("{HELPER_DIR}/{library}"),
                format!("common/helpers/{library}"),
            );
        }
        let path = format!("{HELPER_DIR}/{name}");
        self.common_file(&path, format!("common/helpers/{name}"))
            .mode = 0o755;
        path
    }

    /// Installs a program into `binDir`, and gives its path.
    pub fn binary(&mut self, name: &str, download: Download) -> String {
        let path = format!("{}/{name}", self.site.bin_dir);
        self.binary_at(path.clone(), Some(download));
        path
    }

    /// Without a download, the user supplies the program.
    pub fn binary_at(&mut self, path: String, download: Option<Download>) {
        self.note_phase(&path);
        let restarts = BTreeSet::new();
        self.binaries
            .entry(path)
            .or_insert(Binary { download, restarts });
    }

    pub fn kubectl(&mut self) -> String {
        let download = Download::kubernetes("kubectl", &self.site.client_version);
        self.binary("kubectl", download)
    }

    pub fn folder(&mut self, path: impl Into<String>, mode: u32, owner: User) {
        self.users.insert(owner);
        self.folders.insert(path.into(), (mode, owner));
    }

    pub fn fix(&mut self, name: &'static str, value: impl ToString) {
        self.fixed.insert(name, value.to_string());
    }

    /// `who` is the setting or program with this need, as the installer names it.
    pub fn expect(&mut self, need: Need, value: impl ToString, who: &'static str) {
        self.expectations
            .entry((need, value.to_string()))
            .or_insert(who);
    }

    /// For an address that something listens on. The node's own are always checked.
    pub fn expect_address(&mut self, text: &str, who: &'static str) {
        let is_other = |address: &IpAddr| {
            !address.is_unspecified()
                && !address.is_loopback()
                && !self.site.addresses.contains(address)
        };
        if let Some(address) = text.parse().ok().filter(is_other) {
            self.expect(Need::Address, address, who);
        }
    }

    /// Loads a kernel module at each boot.
    pub fn module(&mut self, name: &str, who: &'static str) {
        self.modules.insert(name.to_owned());
        self.expect(Need::Module, name, who);
    }

    pub fn sysctl(&mut self, key: &'static str, value: u32, who: &'static str) {
        self.sysctls.insert(key, value);
        self.expect(Need::Sysctl, format!("{key}={value}"), who);
    }

    /// Gives the host a credential for `reader` to use, and says where it will be.
    pub fn credential(&mut self, credential: Credential, reader: User) -> String {
        let path = credential.path_on(&self.site, reader);
        if !matches!(credential, Credential::OnHost(_)) {
            self.note_phase(&path);
            let restarts = BTreeSet::new();
            let file = SecretFile {
                credential,
                owner: reader,
                restarts,
            };
            let file = self.secrets.entry(path.clone()).or_insert(file);
            // Root can read what another user owns.
            file.owner = file.owner.max(reader);
        } else if reader != User::Root {
            self.expect(
                Need::Readable,
                format!("{} {path}", reader.name()),
                "a service",
            );
        }
        path
    }
}
