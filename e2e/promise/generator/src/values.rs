//! A value for any option, from its kind.

use crate::{Dice, extras};
use serde_json::{Value, json};
use shared::{
    catalogue::{
        Table, View, {self},
    },
    cluster::Spec,
    kind::{Format, Kind},
    release::Version,
};

const AWKWARD: &str = r#"50% of $HOME; "it's" \here"#;

/// The programs that a description is for.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub kubernetes: &'a str,
    pub etcd: &'a str,
}

pub struct Sampler {
    pub dice: Dice,
    kubernetes: Version,
    etcd: Version,
}

/// Whether the option's contents go to a program unread, but for the catalogue's checks.
pub fn is_passed_on(spec: &Spec) -> bool {
    matches!(spec.kind, Kind::Flags | Kind::Gates) || spec.key.ends_with("extraConfig")
}

impl Sampler {
    pub fn new(seed: u64, versions: Versions) -> Self {
        Self {
            dice: Dice::new(seed),
            kubernetes: versions.kubernetes.parse().unwrap_or_default(),
            etcd: versions.etcd.parse().unwrap_or_default(),
        }
    }

    pub fn value(&mut self, spec: &Spec) -> Value {
        self.of_kind(spec.kind, spec.key)
    }

    fn view(&self, table: &'static Table) -> View {
        let is_etcd = table.name == catalogue::ETCD.name;
        table.at(if is_etcd {
            &self.etcd
        } else {
            &self.kubernetes
        })
    }

    /// The catalogue's table for a section such as `controllerManager`, by the end of the table's name.
    fn table_of(&self, key: &str, ending: &str) -> Option<View> {
        let wanted = format!("{}{ending}", key.split('.').next()?.to_lowercase());
        let table = catalogue::TABLES
            .iter()
            .find(|table| table.name.replace('-', "").ends_with(&wanted))?;
        Some(self.view(table))
    }

    fn of_kind(&mut self, kind: Kind, key: &str) -> Value {
        match kind {
            Kind::Bool => self.dice.one_in(2).into(),
            Kind::Integer { min, max } => {
                let between = self.dice.count(min, max);
                self.dice.pick(&[min, max, between, between]).into()
            }
            Kind::Choice(choices) => self.dice.pick(choices).into(),
            Kind::Text(format) => self.text(format, key).into(),
            Kind::List(item) => (0..self.dice.count(1, 2))
                .map(|_| self.of_kind(*item, key))
                .collect(),
            Kind::Map(name, inner) => json!({self.text(name, key): self.of_kind(*inner, key)}),
            Kind::Record(fields) => {
                let field =
                    |(name, kind): &(&'static str, Kind)| (*name, self.of_kind(*kind, name));
                fields.iter().map(field).collect()
            }
            Kind::Gates => {
                let view = self.view(&catalogue::GATES);
                extras::gates(&mut self.dice, view)
            }
            Kind::Flags => match self.table_of(key, "") {
                Some(view) => extras::flags(&mut self.dice, view),
                None => json!({"v": "2"}),
            },
            Kind::Object => match self
                .table_of(key, "config")
                .filter(|_| key.ends_with("extraConfig"))
            {
                Some(view) => extras::config(&mut self.dice, view),
                None => json!({"type": "bridge", "name": "some", "cniVersion": "1.0.0"}),
            },
            Kind::Taints => json!([self
                .dice
                .pick(&["a=b:NoSchedule", "example.net/gpu:NoExecute"])]),
            Kind::Manifest => json!({
                "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "some", "namespace": "default"},
                "spec": {"containers": [{"name": "some", "image": "pause", "args": [AWKWARD]}]},
            }),
        }
    }

    fn text(&mut self, format: Format, key: &str) -> String {
        let is_heads = self.dice.one_in(2);
        let names = |table| {
            self.view(table)
                .table
                .rows()
                .iter()
                .map(|row| row.name)
                .collect::<Vec<_>>()
        };
        let choices: &[&str] = match format {
            _ if key.ends_with("runtimeConfig") && is_heads => &[
                "api/all=true",
                "api/beta=true",
                "api/alpha=false",
                "batch/v1=false",
                "api/ga=false",
            ],
            _ if key.ends_with("AdmissionPlugins") => &names(&catalogue::ADMISSION_PLUGINS),
            _ if key.ends_with("runtimeConfig") => &[
                names(&catalogue::APIS),
                vec!["api/all", "api/beta", "api/alpha"],
            ]
            .concat(),
            _ if key == "dns.corefile" => &[".:10053 {\n  whoami\n}", ".:53 {\n  whoami\n}"],
            Format::Line | Format::Lines | Format::Pairs => {
                &[AWKWARD, "plain", "a,b", "https://example.net/a", "daily"]
            }
            Format::Word | Format::LabelValue => &["some", "no", "007", "A_b.c", "etcd-amd64"],
            Format::Name => &["example.net", "no", "007", "Some-Name"],
            Format::San => &[
                "k8s.example.net",
                "*.example.net",
                "192.168.7.7",
                "fd00:7::7",
            ],
            Format::Address => &[
                "192.168.1.10",
                "192.168.1.100",
                "fd00:1::10",
                "fd00:1::100",
                "127.0.0.1",
                "0.0.0.0",
                "::",
                "10.96.0.53",
                "169.254.25.10",
            ],
            Format::Range => &[
                "10.128.0.0/9",
                "172.16.0.0/12",
                "172.20.0.0/20",
                "10.50.0.0/28",
                "fd00:5::/48",
                "fd00:6::/108",
                "fd00:7::/64",
            ],
            Format::Folder => return format!("/srv/{}/{key}", self.dice.count(1, 2)),
            Format::File | Format::Credential => return format!("/srv/own/{}", own_file(key)),
            Format::Span => &["192.168.1.200-192.168.1.220", "192.168.1.224/28"],
            Format::Chart => &["some", "oci://registry.example.net/charts/some"],
            Format::ChartVersion => &["1.2.3", "v1.2.3"],
            Format::Prefix => &["oidc:", "oidc: ", "-"],
            Format::Proxy => &["proxy.example.net:3128", "http://192.168.1.200:3128"],
            Format::Bypass => &["a.example.net b.example.net", ".example.net,10.0.0.0/8"],
            Format::Destination => &[
                "/srv/NAS Backup",
                "backup@nas:etcd",
                "backup@[fd00::5]:/srv",
            ],
            Format::Url | Format::Issuer => &[
                "https://example.net",
                "https://example.net:8443/a%20b",
                "http://example.net:3128",
            ],
            Format::Endpoint(_) => &[
                "k8s.example.net",
                "https://192.168.1.10:6443",
                "http://192.168.1.200:2379",
                "https://[fd00:1::200]:443",
            ],
            Format::Socket => &["/run/other.sock", "unix:///run/crio/crio.sock"],
            Format::Version => &[
                "0.28.1", "1.4.0", "1.7.24", "1.9.0", "2.1.9", "3.6.14", "4.1.3",
            ],
            Format::Release => &["1.32", "1.33.1", "1.35"],
            Format::Image => &["registry.example.net/some:1.0", "some"],
            Format::LabelKey => &[
                "some",
                "example.net/some",
                "node-role.kubernetes.io/some",
                "topology.kubernetes.io/zone",
            ],
            Format::Registry => &["docker.io", "registry.example.net:5000"],
            Format::User => &["admin", "root", "first.last@example.net"],
            Format::SshHost => &["cp1.example.net", "an_alias", "fd00:1::10"],
            Format::JumpHost => &["ops@bastion.example.net:2222", "[fd00:1::1]"],
            Format::Sha256 => return "ab".repeat(32),
        };
        self.dice.pick(choices).to_owned()
    }
}

/// The file of the trials' own that suits an option, by the option's name.
fn own_file(key: &str) -> &'static str {
    let key = key.to_lowercase();
    let files = [
        ("apiserver.serviceaccountkeyfile", "own.crt"),
        ("keyfile", "own.key"),
        ("tokenauth", "tokens.csv"),
        ("webhook", "webhook.yaml"),
        ("encryption", "encryption.yaml"),
    ];
    files
        .iter()
        .find(|(word, _)| key.contains(word))
        .map_or("own.crt", |(_, file)| file)
}
