//! What `install.sh --json` prints, one a line.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase", deny_unknown_fields)]
pub enum Event {
    Note {
        message: String,
    },
    Warning {
        message: String,
        help: String,
    },
    Error {
        message: String,
        help: String,
    },
    /// From `--check` and `--dry-run`.
    Survey(Survey),
    /// From `--dry-run`: a file, a program or a unit, and what would happen to it.
    Would {
        verb: String,
        what: String,
    },
    /// An install has written its files.
    Installed {
        changed: bool,
    },
    /// From `--status` and `--wait`.
    Probe {
        name: String,
        healthy: bool,
        message: String,
    },
    /// From `--status`: something is wrong though the services run.
    Finding {
        message: String,
        code: String,
    },
    /// From `--status`: when the host's first certificate ends. Times are seconds since 1970.
    Expiry {
        time: u64,
    },
    /// From `--status`: the size of etcd's file, and the time of the newest snapshot.
    Storage {
        bytes: u64,
        snapshot: Option<u64>,
    },
    /// The last lines of a unit that did not become healthy.
    Journal {
        unit: String,
        lines: String,
    },
    /// `--or-undo` has put the host back, and it is healthy.
    Undone,
    /// From `--report`, as are the rest.
    Host(Identity),
    /// A file's `mark` is its SHA-256.
    Written {
        path: String,
        kind: String,
        mark: String,
        version: String,
    },
    /// Of etcd. The name is `-` until it has run.
    Member {
        name: String,
        peer: String,
    },
    /// Of Kubernetes.
    Node {
        name: String,
        ready: bool,
        version: String,
        address: String,
    },
    /// A pool's member. Its addresses have commas between them.
    Joined {
        name: String,
        pool: String,
        addresses: String,
    },
}

/// What is installed on a host. A text is empty where there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Identity {
    pub machine: String,
    pub clock: u64,
    pub node: String,
    pub cluster: String,
    pub version: String,
    /// The fingerprint of one of its CAs.
    pub authority: String,
    /// Whether its etcd has data, or has had.
    pub has_data: bool,
    /// As in the lock.
    pub keys: String,
}

/// What a plan must know of a host to give it its turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Survey {
    /// It is new to the cluster, or to etcd.
    pub joins: bool,
    /// It gets another address.
    pub moves: bool,
    /// A certificate that it is to replace has expired.
    pub expired: bool,
    /// See [`Care`](super::Care).
    pub upgrade: bool,
    pub drain: bool,
}
