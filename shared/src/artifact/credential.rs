//! Where a service's certificates and keys come from, and what kubeloom is asked to issue.

use super::{Artifacts, Site, User};
use crate::{
    cluster::{Opt, Settings},
    kind::{Format, Shape, Typed, Url},
};
use serde_json::{Value, json};

/// What a cluster has once, and can never have again. They are kept in `secrets/ca/`.
pub const ROOT_FILES: [&str; 9] = [
    "ca.crt",
    "ca.key",
    "etcd-ca.crt",
    "etcd-ca.key",
    "front-proxy-ca.crt",
    "front-proxy-ca.key",
    "service-account.key",
    "service-account.pub",
    "encryption.yaml",
];

/// The one certificate of `ca.crt` that signs. That file has two during a rotation, and the controller manager takes one.
pub const SIGNING_CA: &str = "signing-ca.crt";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Credential {
    /// Made by kubeloom, under this file name.
    Issued(String),
    /// An entry of the bundle's `secrets/user/`.
    User(String),
    /// A path that the user looks after.
    OnHost(String),
}

impl From<String> for Credential {
    fn from(text: String) -> Self {
        match text.strip_prefix("secrets/user/") {
            Some(name) => Self::User(name.to_owned()),
            None if text.starts_with('/') => Self::OnHost(text),
            None => Self::Issued(text),
        }
    }
}

impl Typed for Credential {
    const SHAPE: Shape = Shape::Text(Format::Credential);

    fn read(value: Value) -> Option<Self> {
        String::read(value).map(Self::from)
    }

    fn undecided() -> Self {
        Self::OnHost(String::new())
    }
}

impl Credential {
    /// What stands between the files in one value of a flag.
    pub const SEPARATORS: [char; 3] = [',', ':', '='];

    /// The file that `secrets/user/NAME` names, where the name is sound.
    pub fn of_user(text: &str) -> Option<Self> {
        let credential = Self::from(Format::Credential.read(text).ok()?);
        matches!(credential, Self::User(_)).then_some(credential)
    }

    /// Whether anyone on the host may read it.
    pub fn is_public(&self) -> bool {
        matches!(self, Self::Issued(name) if name.ends_with(".crt") || name.ends_with(".pub"))
    }

    pub fn is_issued(&self) -> bool {
        matches!(self, Self::Issued(_))
    }

    pub fn path_on(&self, site: &Site, reader: User) -> String {
        match self {
            Self::Issued(name) => format!("{}/{name}", site.secrets_path),
            // Services of different users may name one file, and each needs a copy that it can read.
            Self::User(name) => {
                format!("{}/user/{}/{name}", site.secrets_path, reader.name())
            }
            Self::OnHost(path) => path.clone(),
        }
    }

    /// The file's path below `secrets/nodes/<node>/`.
    pub fn path_in_bundle(&self) -> Option<String> {
        match self {
            Self::Issued(name) => Some(name.clone()),
            Self::User(name) => Some(format!("user/{name}")),
            Self::OnHost(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Authority {
    Cluster,
    Etcd,
    FrontProxy,
}

impl Authority {
    pub const ALL: [Self; 3] = [Self::Cluster, Self::Etcd, Self::FrontProxy];

    /// The stem of its files' names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cluster => "ca",
            Self::Etcd => "etcd-ca",
            Self::FrontProxy => "front-proxy-ca",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Client,
    Server,
    /// Both, as between etcd's members.
    Peer,
}

/// A certificate to issue as `<name>.crt`, with its key as `<name>.key`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub name: &'static str,
    pub authority: Authority,
    pub usage: Usage,
    pub common_name: String,
    pub groups: Vec<String>,
    /// Names and addresses, sorted.
    pub sans: Vec<String>,
}

impl Request {
    pub fn client(name: &'static str, user: impl Into<String>) -> Self {
        Self {
            name,
            authority: Authority::Cluster,
            usage: Usage::Client,
            common_name: user.into(),
            groups: Vec::new(),
            sans: Vec::new(),
        }
    }

    /// A serving certificate for these names and addresses.
    pub fn server(name: &'static str, names: impl IntoIterator<Item = String>) -> Self {
        let mut sans = Vec::from_iter(names);
        sans.sort();
        sans.dedup();
        Self {
            usage: Usage::Server,
            sans,
            ..Self::client(name, name)
        }
    }

    pub fn loopback_names() -> impl Iterator<Item = String> {
        ["localhost", "127.0.0.1", "::1"]
            .into_iter()
            .map(str::to_owned)
    }

    pub fn in_group(mut self, group: &str) -> Self {
        self.groups.push(group.to_owned());
        self
    }

    pub fn signed_by(self, authority: Authority) -> Self {
        Self { authority, ..self }
    }
}

/// The `kubeconfig.*` options of a component that talks to the API.
pub struct Client {
    /// The stem of its certificate's, key's and kubeconfig's file names.
    pub name: &'static str,
    pub server: &'static Opt<Url>,
    pub ca_file: &'static Opt<Credential>,
    pub cert_file: &'static Opt<Credential>,
    pub key_file: &'static Opt<Credential>,
}

impl Client {
    pub const CONTEXT: &str = "default";

    pub fn kubeconfig(&self, out: &Artifacts, [ca, cert, key]: [String; 3]) -> Value {
        let cluster = &out.site.cluster;
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{
                "name": cluster,
                "cluster": {"server": out.host.get(self.server).to_string(), "certificate-authority": ca},
            }],
            "users": [{"name": self.name, "user": {"client-certificate": cert, "client-key": key}}],
            "contexts": [{"name": Self::CONTEXT, "context": {"cluster": cluster, "user": self.name}}],
            "current-context": Self::CONTEXT,
        })
    }
}
