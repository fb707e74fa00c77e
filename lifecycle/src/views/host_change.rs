//! What a plan changes on one host, as the page shows it.

use crate::plan::{Kind, NodeChange};
use serde::{Deserialize, Serialize};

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

impl From<&NodeChange> for HostChange {
    fn from(change: &NodeChange) -> Self {
        let diff = |path: &String| {
            change
                .diffs
                .iter()
                .find(|diff| diff.path == *path)
                .map(|diff| diff.unified.clone())
        };
        let files = change
            .files
            .iter()
            .map(|path| (path.clone(), diff(path).unwrap_or_default()));
        let lists = [
            ("Restarts", &change.restarts),
            ("Starts", &change.starts),
            ("Stops", &change.stops),
            ("New certificates", &change.certificates),
            ("Opens", &change.opens),
            ("Closes", &change.closes),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        Self {
            action: match change.action {
                Kind::Add => "added",
                Kind::Change => "changed",
                Kind::Remove => "removed",
            }
            .to_owned(),
            restarts: change.restarts.len(),
            effects: lists
                .map(|(title, names)| format!("{title}: `{}`", names.join("`, `")))
                .chain(change.keys.map(str::to_owned))
                .collect(),
            files: files.collect(),
            name: change.name.clone(),
        }
    }
}
