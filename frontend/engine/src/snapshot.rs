//! What the page asks for after each change, and what it gets to show. All of it is plain data, so
//! that a large description can be worked on in the worker while typing goes on.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Rows on a page of the node table.
pub const ROWS: usize = 25;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub text: String,
    pub changes: Vec<Change>,
    pub view: View,
    /// As in [`shared::Context`].
    pub today: String,
    /// Tells one description from the next that was opened.
    pub work: u64,
    /// Rises with each edit. All the keystrokes in one control are one.
    pub edit: u64,
}

/// A change that the form makes. Paths are written as in a field's `name`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Set(String, #[serde(with = "as_json")] Value),
    Remove(String),
    Rename(String, String),
    /// A control's value, in the style of what is written. Null removes it, and the sections that held nothing else.
    Fill(String, #[serde(with = "as_json")] Value),
    /// As `Fill`, in the place of the keystrokes before it. So what is cleared and typed again keeps its comments.
    Type(String, #[serde(with = "as_json")] Value),
    AddNodes(#[serde(with = "as_json")] Vec<Value>),
    /// Adds a worker with the next free name and address.
    AddNode,
    DuplicateNode(usize),
    /// The same for each of these nodes.
    Nodes(Vec<usize>, NodeChange),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeChange {
    Remove,
    /// With whether the node gets it, or loses it.
    Role(String, bool),
    Group(String, bool),
}

/// Whose options the form shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Level {
    #[default]
    Cluster,
    Group(String),
    Pool(String),
    Node(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Tab {
    #[default]
    Files,
    Topology,
    Addresses,
}

/// A branch of the preview's tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Folder {
    Common,
    Host(String),
}

/// The part of the description that is on screen. Nothing else is computed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub level: Level,
    /// Of the node table.
    pub page: usize,
    /// The nodes that are ticked, to be edited together.
    pub selection: Vec<usize>,
    pub row_filter: String,
    /// The row being edited, which stays even if it no longer matches the filter.
    pub kept_row: Option<usize>,
    pub tab: Tab,
    pub host_filter: String,
    /// Until the user picks a folder or a file, the preview follows the edits.
    pub folder: Option<Folder>,
    pub file: Option<String>,
    pub is_tree_folded: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// The text, if the job's changes altered it.
    pub text: Option<String>,
    /// Why a change could not be made.
    pub refusal: Option<String>,
    /// None if the description is too large for a link, or holds a secret.
    pub fragment: Option<String>,
    pub has_secret: bool,
    pub problems: Problems,
    /// None while the text cannot be parsed.
    pub form: Option<Form>,
    /// Of the last description without errors.
    pub preview: Option<Preview>,
    pub topology: Option<Topology>,
    pub addresses: Option<Vec<AddressMap>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problems {
    pub errors: usize,
    pub warnings: usize,
    /// The first ones, errors before warnings.
    pub listed: Vec<Problem>,
    /// Every line that has one, and whether that is an error.
    pub lines: Vec<(usize, bool)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub is_error: bool,
    pub path: String,
    /// The path for people, with a node's name in the place of its number.
    pub place: String,
    pub line: Option<usize>,
    pub message: String,
    pub help: String,
    pub fix: Option<(String, Change)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub name: String,
    /// The Kubernetes release in effect, which decides the feature gates on offer.
    pub version: String,
    pub groups: Vec<String>,
    pub pools: Vec<PoolRow>,
    pub registries: Vec<RegistryRow>,
    /// Every node's, as written.
    pub names: Vec<String>,
    /// Whether the text no longer has the group, pool or node of the view's level.
    pub level_is_gone: bool,
    /// One for each option of the table, at the cluster's level.
    pub cluster: Vec<Field>,
    /// The same at the view's level, unless that is the cluster's.
    pub overrides: Vec<Field>,
    pub table: Table,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// What this level says, in the cells of the option's widget.
    pub written: Option<Vec<Vec<String>>>,
    pub effective: String,
    pub origin: String,
    /// The line of a value that holds comments, which a control for its whole text would lose.
    pub commented_at: Option<usize>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The nodes that pass the filter.
    pub matching: Vec<usize>,
    pub page: usize,
    pub rows: Vec<Row>,
    /// Those that every selected node has.
    pub shared_roles: Vec<String>,
    /// Those of the list as a whole.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub index: usize,
    pub name: String,
    pub address: String,
    pub roles: Vec<String>,
    pub groups: String,
    pub has_overrides: bool,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PoolRow {
    pub name: String,
    pub addresses: String,
    pub has_overrides: bool,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub hosts: usize,
    pub branches: Vec<Branch>,
    pub file: Shown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub folder: Folder,
    pub name: String,
    pub is_changed: bool,
    /// Only the open branch has any.
    pub files: Vec<Leaf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Leaf {
    /// Below the branch's own folder, so that a choice outlives a host's renaming.
    pub path: String,
    pub is_changed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub leaf: String,
    /// In the bundle.
    pub path: String,
    pub contents: String,
    /// Lines count from 0.
    pub changed_lines: Vec<usize>,
    /// Each with the line that it stood above.
    pub removed_lines: Vec<(usize, String)>,
    /// Flags and keys in this file, each with the path of the field that sets it.
    pub sources: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Topology {
    pub verdicts: Vec<Verdict>,
    pub endpoint: String,
    pub tiers: Vec<(String, Vec<Machines>)>,
    /// What runs in pods.
    pub addons: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub subject: String,
    pub finding: String,
    pub is_good: bool,
}

/// A registry's mirrors, or the files by which it is reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegistryRow {
    pub name: String,
    pub title: String,
    pub detail: String,
    pub path: String,
}

/// One host, or many that run the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machines {
    pub title: String,
    pub detail: String,
    pub is_many: bool,
    /// The listed nodes that it stands for, or else its pool.
    pub names: Vec<String>,
    pub pool: Option<String>,
    pub components: Vec<String>,
}

/// The ranges of one address family, on one axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddressMap {
    pub family: String,
    pub first: String,
    pub last: String,
    pub ranges: Vec<AddressRange>,
}

/// Stretches are a start and a width, as fractions of the axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddressRange {
    pub title: String,
    pub addresses: String,
    pub capacity: String,
    pub stretch: (f32, f32),
    /// The fraction that is in use.
    pub used: f32,
    /// The title of each range that this one overlaps, and where.
    pub clashes: Vec<(String, (f32, f32))>,
}

/// The worker's messages do not describe their own shape, so a free-form value travels as text.
mod as_json {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    pub fn serialize<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&serde_json::to_string(value).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'a, D: Deserializer<'a>, T: de::DeserializeOwned>(
        from: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(from)?).map_err(de::Error::custom)
    }
}
