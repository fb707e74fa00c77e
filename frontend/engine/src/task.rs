//! The worker's tasks and their results. Files travel beside the message, as bytes.

use crate::snapshot::{Change, Job};
use serde::{Deserialize, Serialize};

pub use import::{host_list::Column, is_worth_reading};
pub use lifecycle::views::{HostChange, Step};

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// Gives a [`Snapshot`](crate::snapshot::Snapshot).
    Run(Job),
    /// Takes a zip, and gives the [`Earlier`] bundle in it, if there is one.
    Inspect,
    /// Takes the zip of the installed bundle, then that of the latest, whose keys go on. Gives the [`Plan`] to this text.
    Plan {
        text: String,
        installed: String,
        file: String,
    },
    /// Takes the server's zip, then that of an earlier bundle if its keys are to be kept.
    /// Gives a [`Finished`] and the whole bundle, which holds the steps of its plan.
    Finish { file: String, steps: Vec<Step> },
    /// Takes the files of a bundle's folder, by these paths. Gives the folder's name, and a zip of it.
    Zip(Vec<String>),
    /// Takes files of these names, and gives an [`Imported`].
    Import(Vec<String>),
    /// Gives the [`Pasted`] table of a host list.
    ReadRows(Rows),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Earlier {
    pub name: String,
    pub description: String,
    pub keys: Keys,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Keys {
    Held,
    /// The lock says that it had some.
    Lost,
    /// As in a bundle straight from the REST call, which nobody can have installed.
    NeverMade,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub text: String,
    /// Their meanings, once the user has corrected the guess.
    pub columns: Option<Vec<Option<Column>>>,
    /// For the rows that have none.
    pub role: String,
    /// The description that they are for.
    pub description: String,
    /// Whether its own nodes give way.
    pub replaces_nodes: bool,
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
pub struct Finished {
    pub name: String,
    /// As the bundle has it.
    pub description: String,
    /// The SHA-256 of the cluster's CA.
    pub authority: String,
    /// Files of `secrets/user/` that the description names, and that the user must add.
    pub missing: Vec<String>,
    /// Where the earlier bundle's edited files are now.
    pub set_aside: Vec<String>,
    /// All that is left to do for whoever has kubeloom.
    pub command: String,
    /// For a new cluster, without kubeloom.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Imported {
    /// A list of hosts, whose nodes are added to the description at hand.
    Hosts(String),
    Description {
        /// None if nothing could be read.
        text: Option<String>,
        /// Each with whether it is weighty. Those come first.
        remarks: Vec<(bool, String)>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pasted {
    /// Each one's title, which may be empty, and its meaning.
    pub columns: Vec<(String, Option<Column>)>,
    /// The first rows: their cells, and what becomes of each.
    pub rows: Vec<(Vec<String>, String)>,
    pub rows_without_role: usize,
    /// How many nodes the changes add.
    pub nodes: usize,
    pub changes: Vec<Change>,
    /// What was not carried over.
    pub remarks: Vec<String>,
}
