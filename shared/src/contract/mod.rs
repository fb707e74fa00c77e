//! What passes between kubeloom and a host's installer: a list of [`Row`]s one way, and [`Event`]s the other.

mod event;
mod facts;
mod need;
mod row;

pub use event::{Event, Identity, Survey};
pub use facts::Facts;
pub use need::Need;
pub use row::{FileKind, Firewall, Row};

use serde::Serialize;
use strum::{Display, EnumString};

/// An upgrade goes over all hosts once for each, so that nothing is ever newer than what it talks to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Etcd,
    Apiserver,
    Controllers,
    Node,
}

/// What it takes to replace a program with another version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Care {
    /// With any other version, a snapshot comes first and the cluster goes by phases.
    Upgrade,
    /// With another minor release, the node's pods leave first.
    Drain,
}

/// What lives in a cluster, and goes on with old keys until `--settle` sees to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Holdout {
    Pods,
    /// Service accounts' long-lived ones.
    Tokens,
    Secrets,
    /// The CAs by which controllers and aggregated servers admit clients.
    Trust,
}
