//! The worker's tasks and their results. Files travel beside the message, as bytes.

use crate::snapshot::Job;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// Gives a [`Snapshot`](crate::snapshot::Snapshot).
    Run(Job),
    /// Gives the path and the contents of each file that every bundle has alike.
    StaticFiles,
    /// Takes the zip of an earlier bundle, and gives an [`Earlier`].
    Inspect,
    /// Takes the zip of an earlier bundle, and gives the [`Plan`] that leads from it to this text.
    Plan(String),
    /// Takes the server's zip, then that of an earlier bundle if its keys are to be kept.
    /// Gives a [`Finished`] and the whole bundle.
    Finish,
    /// Takes files of these names, and gives an [`Imported`].
    Import(Vec<String>),
    /// Gives the [`Pasted`] nodes of a host list.
    ReadRows(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Earlier {
    pub name: String,
    pub description: String,
    /// Whether keys were ever made for it. A bundle straight from the REST call has none.
    pub has_keys: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The description to render, with the subnets that its nodes already have.
    pub text: String,
    /// What would break the running cluster, and lesser cautions: each with whether it is the former.
    pub remarks: Vec<(bool, String)>,
    pub hosts: Vec<HostChange>,
    pub steps: Vec<Step>,
}

impl Plan {
    pub fn is_refused(&self) -> bool {
        self.remarks.iter().any(|(is_refusal, _)| *is_refusal)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostChange {
    pub name: String,
    pub action: String,
    pub restarts: usize,
    /// The units that restart, start or stop, and the certificates that are issued, in words.
    pub effects: Vec<String>,
    /// Paths, each with a diff that is empty for a secret.
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub purpose: String,
    pub commands: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    pub name: String,
    /// The SHA-256 of the cluster's CA.
    pub authority: String,
    /// Files of `secrets/user/` that the description names, and that the user must add.
    pub missing: Vec<String>,
    /// Where the earlier bundle's edited files are now.
    pub set_aside: Vec<String>,
    /// For a new cluster.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// None if nothing could be read.
    pub text: Option<String>,
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pasted {
    #[serde(with = "crate::snapshot::as_yaml")]
    pub nodes: Vec<serde_json::Value>,
    /// What was not carried over.
    pub remarks: Vec<String>,
}
