//! Makes a description from the files that people already have.
//!
//! Each reader states facts to one [`draft::Draft`], which checks them against the option table,
//! keeps secrets out, and notes where files disagree. Like `shared`, this crate does no I/O.

mod ansible;
mod audit;
mod detect;
mod draft;
mod folder;
pub mod host_list;
mod hosts;
mod k0s;
mod kubeadm;
mod login;
mod nix;
mod nixos;
mod program;
mod secret;
mod source;
mod terraform;
mod tree;

pub use folder::is_worth_reading;

use detect::Content;
use draft::Draft;
use serde::Serialize;
use serde_json::Value;
use shared::{
    diagnostic::{Code, Diagnostic},
    syntax::{shell, yaml},
    value,
};
use source::Sources;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// None where no file held anything about a cluster.
    pub description: Option<Value>,
    /// What could not be read, was left out, was assumed or disagrees: the weighty first, then in the order of the files.
    pub remarks: Vec<Remark>,
}

/// A diagnostic whose line is in one of the imported files.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Remark {
    /// None where it is about the description, or about all the files.
    pub file: Option<String>,
    /// Whether the cluster would behave otherwise than the files say. The rest concerns the old tool, or is switched off.
    #[serde(rename = "weighty")]
    pub is_weighty: bool,
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
}

/// Reads files, given as names and contents. Names serve for messages, for Nix's `imports`, and to
/// tell whose `group_vars` a file holds. Where files disagree, the earlier one wins. A zip stands for its files.
pub fn import(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Import {
    let (sources, refusals) = Sources::decode(files.into_iter().flat_map(folder::unpacked));
    let mut draft = Draft::new(&sources, refusals);
    let (mut modules, mut ansible) = (Vec::new(), ansible::Files::default());
    for source in sources.iter() {
        match detect::content(source) {
            Ok(Content::Nix(file)) => modules.push(file),
            Ok(Content::Kubeadm(documents)) => kubeadm::read(&documents, &mut draft),
            Ok(Content::K0s(documents)) => k0s::read(&documents, &mut draft),
            Ok(Content::Terraform(outputs)) => terraform::read(&outputs, &mut draft),
            Ok(Content::AuditPolicy(policy)) => audit::read_policy(&policy, &mut draft),
            Ok(Content::Inventory(inventory)) => ansible.add_inventory(source, inventory),
            Ok(Content::Variables(variables)) => ansible.add_variables(source, variables),
            Ok(Content::Hosts(list)) => hosts::read(source, list, &mut draft),
            Ok(Content::Nothing) => {}
            Err(refusal) => draft.refuse(source, refusal),
        }
    }
    ansible.read(sources.iter().count(), &mut draft);
    nixos::read(&modules, &mut draft);
    draft.finish()
}

/// The text of a file that is a list of hosts, and so no whole cluster.
pub fn host_list_in(name: &str, bytes: &[u8]) -> Option<String> {
    let (sources, _) = Sources::decode([(name.to_owned(), bytes.to_vec())]);
    let source = sources.iter().next()?;
    matches!(detect::content(source), Ok(Content::Hosts(_))).then(|| source.text.clone())
}

impl Import {
    /// The description as YAML.
    pub fn text(&self) -> Option<String> {
        self.description.as_ref().map(yaml::document)
    }

    /// What `check` would say of the description. Each is placed by its path alone.
    pub fn problems(&self) -> Vec<Remark> {
        let found = self.text().map(|text| shared::analyse(&text).diagnostics);
        let mut found = found.unwrap_or_default();
        let lacks_address = |it: &&mut Diagnostic| {
            it.code == Code::MissingValue && it.path.to_string().ends_with("].address")
        };
        if let Some((first, help)) = found
            .iter_mut()
            .find(lacks_address)
            .zip(self.how_to_resolve())
        {
            first.help = help;
        }
        let unplaced = |problem| Remark {
            file: None,
            is_weighty: true,
            diagnostic: Diagnostic {
                line: None,
                column: None,
                span: None,
                ..problem
            },
        };
        found.into_iter().map(unplaced).collect()
    }

    /// An import asks no name server, and certificates and etcd need addresses that stay.
    fn how_to_resolve(&self) -> Option<String> {
        const MOST_NAMED: usize = 50;
        let nodes = self.description.as_ref()?["nodes"].as_array()?.iter();
        let names = nodes
            .filter(|node| node["address"].is_null())
            .filter_map(|node| node["ssh"]["host"].as_str().or(node["name"].as_str()));
        let names = value::joined(names.take(MOST_NAMED).map(shell::word), " ");
        (!names.is_empty()).then(|| format!("Write each node's address, or import what `getent hosts {names}` prints along with these files."))
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic {
            line,
            path,
            message,
            help,
            ..
        } = &self.diagnostic;
        match (&self.file, line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) if path.segments().is_empty() => {}
            (None, _) => write!(f, "{path}: ")?,
        }
        write!(f, "{}", format!("{message}. {help}").trim_end())
    }
}
