//! The person for whom an operation on hosts runs: what they are told, and what they are asked.

use crate::input::Input;
use lifecycle::{
    pki::Root,
    plan::{NodeChange, Stage, procedure::Action},
};
use serde::Serialize;
use shared::diagnostic::{Code, Diagnostic};
use std::collections::BTreeSet;

pub trait Operator: Sync {
    fn tell(&self, progress: Progress);

    /// False also where nobody can be asked.
    fn agrees(&self, question: Question) -> bool;

    fn sudo_password(&self) -> Option<String>;

    /// Whoever keeps the password must not give it again.
    fn password_was_refused(&self) {}

    /// Whether ssh may ask them too, for a passphrase or a touch of a key.
    fn is_present(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub code: Code,
    /// None where it concerns the whole cluster.
    pub node: Option<String>,
    /// The nodes on whose links to `node` it lies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<String>,
    pub message: String,
    pub help: String,
}

impl Problem {
    pub fn of_cluster(code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            code,
            node: None,
            from: Vec::new(),
            message: message.into(),
            help: help.into(),
        }
    }

    pub fn on(node: &str, code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            node: Some(node.to_owned()),
            ..Self::of_cluster(code, message, help)
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Progress<'a> {
    /// Of the description.
    Diagnostics {
        #[serde(skip)]
        input: &'a Input,
        diagnostics: &'a [Diagnostic],
    },
    Plan {
        nodes: &'a [NodeChange],
        stages: &'a [Stage<'a>],
    },
    Stage {
        title: &'a str,
    },
    Began {
        node: &'a str,
        action: Action,
    },
    Note {
        node: &'a str,
        message: &'a str,
    },
    Warning {
        node: &'a str,
        message: &'a str,
        help: &'a str,
    },
    Journal {
        node: &'a str,
        unit: &'a str,
        lines: &'a str,
    },
    /// The host runs what it ran before, and is healthy.
    Undone {
        node: &'a str,
    },
    Ended {
        node: &'a str,
        ok: bool,
    },
    Problem(&'a Problem),
    /// `made` is in seconds since 1970.
    Backup {
        cluster: &'a str,
        version: &'a str,
        nodes: usize,
        made: u64,
        bytes: u64,
    },
    Rotated {
        keys: &'a [Root],
        kubectl: &'a str,
    },
    /// The packages are those that some host needs of its distribution.
    Packed {
        files: usize,
        bytes: u64,
        debian_packages: BTreeSet<&'a str>,
        rhel_packages: BTreeSet<&'a str>,
    },
    /// `kubectl` is a command that works now.
    Done {
        changed: usize,
        kubectl: &'a str,
    },
}

#[derive(Clone, Copy)]
pub enum Question<'a> {
    /// Each host that ssh does not know yet, with its key's fingerprint.
    TrustHostKeys(&'a [(String, String)]),
    GoOn,
    /// These are replaced, which restarts services, and for some of them pods.
    Rotate(&'a [Root]),
    /// These leave the cluster, and lose their data.
    Remove(&'a [String]),
    /// The data of the cluster of this name is deleted or replaced.
    LoseData(&'a str),
}

/// Keeps from another program what the operator gave us through the environment.
pub fn without_passwords(command: &mut std::process::Command) -> &mut std::process::Command {
    command
        .env_remove("KUBELOOM_SUDO_PASSWORD")
        .env_remove("KUBELOOM_PASSPHRASE")
}
