//! A long-running service: its unit, and the two units that start it when its credentials arrive
//! and restart it when they change.

use super::{Arguments, Artifacts, Body, CONFIG_DIR, Client, Credential, Download, Handover};
use crate::{
    cluster::{Becomes, Host, Opt, Settings, Spec},
    contract::{Care, Need},
    kind::{Flags, Format, Kind, Typed},
    release::Version,
    syntax::systemd::{Section, Setting, Unit},
    value,
};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum User {
    Root,
    Kubernetes,
    Etcd,
    /// For services that answer the network and must not read the control plane's keys.
    Network,
}

impl User {
    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::Kubernetes => "kubernetes",
            Self::Etcd => "etcd",
            Self::Network => "kube-network",
        }
    }
}

const SANDBOX: [(&str, &str); 20] = [
    ("NoNewPrivileges", "yes"),
    ("ProtectSystem", "strict"),
    ("ProtectHome", "read-only"),
    ("PrivateTmp", "yes"),
    ("PrivateDevices", "yes"),
    ("ProtectKernelTunables", "yes"),
    ("ProtectKernelModules", "yes"),
    ("ProtectKernelLogs", "yes"),
    ("ProtectControlGroups", "yes"),
    ("ProtectClock", "yes"),
    ("ProtectHostname", "yes"),
    ("ProtectProc", "invisible"),
    ("RestrictNamespaces", "yes"),
    ("RestrictRealtime", "yes"),
    ("RestrictSUIDSGID", "yes"),
    (
        "RestrictAddressFamilies",
        "AF_INET AF_INET6 AF_UNIX AF_NETLINK",
    ),
    ("LockPersonality", "yes"),
    ("SystemCallArchitectures", "native"),
    ("SystemCallFilter", "@system-service"),
    ("SystemCallErrorNumber", "EPERM"),
];

pub fn command<S: ToString>(prefix: &'static str, words: impl IntoIterator<Item = S>) -> Setting {
    let words = words.into_iter().map(|word| word.to_string()).collect();
    Setting::Command { prefix, words }
}

pub struct Service<'s, 'a> {
    pub out: &'s mut Artifacts<'a>,
    host: Host<'a>,
    name: &'static str,
    user: User,
    unit: Unit,
    awaited: Vec<String>,
}

impl<'s, 'a> Service<'s, 'a> {
    /// `kind` is systemd's `Type=`. A service of any user but root is sandboxed.
    pub fn new(
        out: &'s mut Artifacts<'a>,
        name: &'static str,
        description: &str,
        kind: &str,
        user: User,
    ) -> Self {
        let mut unit = Unit::new(format!("{name}.service"), description);
        unit.set(Section::Unit, "Wants", "network-online.target")
            .set(Section::Unit, "After", "network-online.target")
            .set(Section::Unit, "StartLimitIntervalSec", "0")
            .set(Section::Service, "Type", kind)
            // It may wait for other hosts, and on a slow machine a start that is cut short never ends.
            .set(Section::Service, "TimeoutStartSec", "infinity");
        if user != User::Root {
            unit.set(Section::Service, "User", user.name()).set(
                Section::Service,
                "Group",
                user.name(),
            );
        }
        out.users.insert(user);
        let host = out.host;
        Self {
            out,
            host,
            name,
            user,
            unit,
            awaited: Vec::new(),
        }
    }

    pub fn set(&mut self, key: &'static str, value: impl Into<String>) -> &mut Self {
        self.add(key, Setting::Plain(value.into()))
    }

    pub fn add(&mut self, key: &'static str, setting: Setting) -> &mut Self {
        self.unit.add(Section::Service, key, setting);
        self
    }

    pub fn environment(&mut self, name: &'static str, value: String) -> &mut Self {
        self.add("Environment", Setting::Environment { name, value })
    }

    /// `relation` is a key of `[Unit]`, such as `After`.
    pub fn relate(&mut self, relation: &'static str, unit: &str) -> &mut Self {
        self.unit.set(Section::Unit, relation, unit);
        self
    }

    /// Makes a folder that the service may write to.
    pub fn writes_to(&mut self, folder: String, mode: u32) -> &mut Self {
        self.out.folder(&folder, mode, self.user);
        self.add("ReadWritePaths", Setting::Words(vec![folder]))
    }

    /// Installs a download that the node runs without.
    pub fn fetches(&mut self, path: &str, download: Download) -> &mut Self {
        self.out.binary_at(path.to_owned(), Some(download));
        self.out.optional_binaries.insert(path.to_owned());
        if let Some(binary) = self.out.binaries.get_mut(path) {
            binary.restarts.insert(self.unit.name.clone());
        }
        self
    }

    /// Gives the path on the host of a credential without which the service still starts.
    pub fn reads(&mut self, credential: Credential) -> String {
        let path = self.out.credential(credential, self.user);
        if let Some(file) = self.out.secrets.get_mut(&path) {
            file.restarts.insert(self.unit.name.clone());
        }
        path
    }

    /// Makes the service wait for a credential, and gives its path on the host.
    pub fn needs(&mut self, credential: Credential) -> String {
        let path = self.reads(credential);
        if !self.awaited.contains(&path) {
            self.awaited.push(path.clone());
        }
        path
    }

    pub fn needs_option(&mut self, option: &Opt<Credential>) -> String {
        self.needs(self.host.get(option))
    }

    /// Writes a file that the service reads when it starts, and gives its path.
    pub fn config(&mut self, name: &str, body: Body) -> String {
        self.config_at(format!("{CONFIG_DIR}/{name}"), body)
    }

    pub fn config_at(&mut self, path: String, body: Body) -> String {
        self.out
            .file(&path, body)
            .restarts
            .insert(self.unit.name.clone());
        path
    }

    /// Writes the kubeconfig of one identity, and gives its path.
    pub fn kubeconfig(&mut self, client: &Client) -> String {
        let files =
            [client.ca_file, client.cert_file, client.key_file].map(|file| self.needs_option(file));
        let kubeconfig = client.kubeconfig(self.out, files);
        self.config(
            &format!("{}.kubeconfig", client.name),
            Body::Yaml(kubeconfig),
        )
    }

    /// Holds the start back until the kubeconfig's identity sees `what` of this host's Node.
    pub fn waits_for(&mut self, what: &str, kubeconfig: &str) -> &mut Self {
        let (helper, kubectl) = (self.out.helper("wait-for"), self.out.kubectl());
        let words = [
            &helper,
            what,
            &kubectl,
            kubeconfig,
            &self.out.site.node_name.clone(),
        ];
        self.add("ExecStartPre", command("", words))
    }

    /// An option's value as the program takes it, or none where there is nothing to say.
    fn setting(&mut self, spec: &Spec) -> Option<Value> {
        let value = Some(self.host.value(spec)).filter(|value| !value::is_empty(value))?;
        Some(match spec.kind {
            Kind::CREDENTIAL => self.needs(Credential::read(value)?).into(),
            _ => value,
        })
    }

    /// The flags that these options become.
    pub fn flags(&mut self, options: &[&Spec]) -> Arguments {
        let mut flags = Arguments::default();
        for spec in options {
            if let Becomes::Flag(name) = spec.becomes
                && let Some(value) = self.setting(spec)
            {
                flags.set(name, value::flag_text(&value::with_items_quoted(value)));
            }
        }
        flags
    }

    /// A configuration file's fields that these options become.
    pub fn fields(&mut self, api_version: &str, kind: &str, options: &[&Spec]) -> Value {
        let mut fields = json!({"apiVersion": api_version, "kind": kind});
        for spec in options {
            if let Becomes::Field(name) = spec.becomes
                && let Some(value) = self.setting(spec)
            {
                value::set(&mut fields, name, value);
            }
        }
        fields
    }

    /// Our configuration with the user's `extraConfig` over it.
    pub fn extended(&mut self, mut config: Value, extra: &Opt<Value>) -> Value {
        self.out.managed_config.insert(self.name, config.clone());
        let mut extra = self.host.get(extra);
        if extra.is_object() {
            value::drop_nulls(&mut extra);
            self.place_user_files(&mut extra);
            value::merge(&mut config, &extra, usize::MAX);
        }
        config
    }

    /// The text with each `secrets/user/NAME` in it shipped to the host, and named by its path there.
    fn with_user_files(&mut self, text: &str) -> String {
        let placed = |piece: &str| {
            let name = piece.trim_end_matches(Credential::SEPARATORS);
            match Credential::of_user(name) {
                Some(file) => self.needs(file) + &piece[name.len()..],
                None => piece.to_owned(),
            }
        };
        text.split_inclusive(Credential::SEPARATORS)
            .map(placed)
            .collect()
    }

    fn place_user_files(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.with_user_files(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.place_user_files(it)),
            Value::Object(entries) => entries
                .values_mut()
                .for_each(|it| self.place_user_files(it)),
            _ => {}
        }
    }

    /// A program exits on a file that one of its flags names, and that it cannot read.
    fn expect_readable(&mut self, flag: &str, value: &str) {
        const ENDINGS: [&str; 7] = [
            "file",
            "config",
            "cert",
            "certificate",
            "authority",
            "key",
            "manifest",
        ];
        let is_read =
            ENDINGS.iter().any(|ending| flag.ends_with(ending)) || flag.contains("filepath");
        if !is_read || self.user == User::Root {
            return;
        }
        for path in value
            .split(Credential::SEPARATORS)
            .filter_map(|piece| Format::File.read(piece).ok())
        {
            self.out.expect(
                Need::Readable,
                format!("{} {path}", self.user.name()),
                self.name,
            );
            self.out.expect(Need::File, path, self.name);
        }
    }

    /// Lets the installer refuse the program on a host that runs a version from which it cannot take over.
    pub fn upgrades(&mut self, program: &str, from: Vec<Version>, care: Care) {
        self.out
            .handovers
            .insert(program.to_owned(), Handover { from, care });
    }

    /// Runs a program with our flags and the user's `extraOpts`.
    pub fn run(mut self, program: String, flags: Arguments, extra: &Opt<Flags>) {
        let mut extra = self.host.get(extra);
        for (flag, values) in &mut extra {
            for value in values {
                self.expect_readable(flag, value);
                *value = self.with_user_files(value);
            }
        }
        let all = flags.clone().overridden_by(extra);
        self.out.managed_flags.insert(self.name, flags);
        self.run_words([program].into_iter().chain(all.words()).collect());
    }

    pub fn run_words(mut self, words: Vec<String>) {
        let program = words.first().map_or("", String::as_str);
        let binary = self
            .out
            .binaries
            .get_mut(program)
            .map(|it| &mut it.restarts);
        if let Some(restarts) =
            binary.or(self.out.files.get_mut(program).map(|it| &mut it.restarts))
        {
            restarts.insert(self.unit.name.clone());
        }
        self.add("ExecStart", command("", words))
            .set("Restart", "always")
            .set("RestartSec", "2")
            .set("Slice", "kubernetes.slice");
        if self.user != User::Root {
            self.sandbox();
        }
        for path in &self.awaited {
            self.unit.set(Section::Unit, "ConditionPathExists", path);
            self.out.needs.push((self.unit.name.clone(), path.clone()));
        }
        if !self.awaited.is_empty() {
            self.watch_credentials();
        }
        self.out.enabled_unit(self.unit);
    }

    fn sandbox(&mut self) {
        let ports = &self.out.site.ports;
        if ports
            .iter()
            .any(|port| port.service == self.name && *port.numbers.start() < 1024)
        {
            self.set("AmbientCapabilities", "CAP_NET_BIND_SERVICE")
                .set("CapabilityBoundingSet", "CAP_NET_BIND_SERVICE");
        } else {
            self.set("CapabilityBoundingSet", "");
        }
        for (key, value) in SANDBOX {
            self.set(key, value);
        }
    }

    /// `PathExists=` would spin while only some files exist, and `PathChanged=` alone never restarts
    /// a running service. So a change starts a helper unit, which restarts the service.
    fn watch_credentials(&mut self) {
        let (name, service) = (self.name, &self.unit.name);
        let mut restart = Unit::new(
            format!("{name}-restart.service"),
            &format!("Restart {name} with its new credentials"),
        );
        restart
            .set(Section::Unit, "Before", service)
            .set(Section::Unit, "StartLimitIntervalSec", "0")
            .set(Section::Service, "Type", "oneshot")
            // A certificate and its key arrive a moment apart.
            .add(
                Section::Service,
                "ExecStart",
                command("", ["/bin/sleep", "1"]),
            )
            .add(
                Section::Service,
                "ExecStart",
                command("", ["/bin/systemctl", "restart", "--no-block", service]),
            );
        let mut watch = Unit::new(
            format!("{name}.path"),
            &format!("Watch the credentials of {name}"),
        );
        watch.set(Section::Unit, "Before", service);
        for path in &self.awaited {
            watch.set(Section::Path, "PathChanged", path);
        }
        watch.set(Section::Path, "Unit", &restart.name).set(
            Section::Path,
            "TriggerLimitIntervalSec",
            "0",
        );
        self.out.unit(restart);
        self.out.enabled_unit(watch);
    }
}
