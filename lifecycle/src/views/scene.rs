//! What passes between `kubeloom open` and its page. The page keeps nothing of a run, so any tab shows the same.

use super::HostChange;
use serde::{Deserialize, Serialize};

/// A plan is shown for so many hosts. The command line lists them all.
pub const MOST_HOSTS: usize = 50;

/// All that the page shows of the folder and its cluster.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub folder: String,
    /// As in [`Description`].
    pub revision: String,
    /// The one under way, or else the last.
    pub run: Option<Run>,
    pub health: Option<Health>,
    /// Why the hosts are not being watched.
    pub obstacle: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub text: String,
    /// The digest of the file that this text was read from, or is to replace. Empty where there is none.
    pub revision: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Errand {
    #[default]
    Check,
    Apply,
    Status,
    Doctor,
    Backup,
    Rotate,
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub errand: Errand,
    /// Of the description that the user sees.
    pub revision: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub errand: Errand,
    pub findings: Vec<Finding>,
    pub plan: Option<Plan>,
    pub question: Option<Question>,
    /// Each stage that has begun, by its title.
    pub stages: Vec<(String, Vec<Turn>)>,
    /// The last lines of units that failed, each under a title.
    pub journals: Vec<(String, String)>,
    /// The hosts that were put back.
    pub undone: Vec<String>,
    /// A command that reaches the cluster.
    pub kubectl: Option<String>,
    /// Whether it succeeded, and its last words.
    pub ending: Option<(bool, String)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub is_error: bool,
    pub node: Option<String>,
    /// The nodes on whose links to `node` it lies.
    pub from: Vec<String>,
    pub message: String,
    pub help: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The first of those that change.
    pub hosts: Vec<HostChange>,
    pub changed: usize,
    pub stages: Vec<String>,
}

/// A host's part in a stage.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub node: String,
    pub step: String,
    /// None while it is at work.
    pub ok: Option<bool>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// No two have the same, so that a late answer agrees to nothing else.
    pub id: u64,
    pub text: String,
    pub details: Vec<String>,
    /// The labels of what is to be typed.
    pub fields: Vec<String>,
    pub is_secret: bool,
    /// The label of the button that agrees.
    pub verb: String,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub id: u64,
    /// What was typed into each field. None is a no.
    pub fields: Option<Vec<String>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Health {
    /// In seconds since 1970.
    pub time: u64,
    pub nodes: Vec<NodeHealth>,
    pub findings: Vec<Finding>,
    /// Of etcd, the next expiry and policies, in words.
    pub facts: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NodeHealth {
    pub name: String,
    pub pool: Option<String>,
    pub is_reachable: bool,
    pub is_ready: bool,
    pub is_up_to_date: bool,
    /// Empty where nothing is installed.
    pub version: String,
    /// The date of its first certificate's end.
    pub expiry: Option<String>,
}
