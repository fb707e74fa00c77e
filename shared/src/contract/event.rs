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
    },
}

/// What a plan must know of a host to give it its turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Survey {
    /// It is new to the cluster, or to etcd.
    pub joins: bool,
    /// See [`Care`](super::Care).
    pub upgrade: bool,
    pub drain: bool,
}
