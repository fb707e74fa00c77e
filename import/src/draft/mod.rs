//! The description in the making. Every value enters through [`Draft::set`], or as a [`Host`].

mod finish;
mod nodes;

pub use nodes::Host;

use crate::{
    Remark, secret,
    source::{Place, Source, Sources},
    tree,
};
use serde_json::Value;
use shared::{
    cluster::{Scope, Spec},
    components::table,
    diagnostic::{Code, Diagnostic, quoted},
    kind::Kind,
    limits,
    path::Path,
    report::Report,
    text::{
        Node, {self},
    },
    value::flag_text,
};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Cluster,
    /// A fact of the whole cluster goes there, even if a node states it.
    Node(usize),
}

#[derive(Clone)]
struct Stated {
    value: Value,
    at: Place,
}

/// An option's key, and the keys below it where it is a map.
type Key = (&'static str, Vec<String>);
type Settings = BTreeMap<Key, Stated>;

pub struct Draft<'a> {
    sources: &'a Sources,
    cluster: Settings,
    nodes: nodes::Nodes,
    /// What holds unless some file says otherwise, each with its reason.
    assumptions: Vec<(&'static str, Node, Option<String>)>,
    /// Bytes of values that may still enter. Groups and aliases repeat a value many times.
    room: usize,
    explained: BTreeSet<String>,
    refusals: Vec<Remark>,
    /// Each with whether it is weighty.
    remarks: BTreeMap<(Place, String), (Diagnostic, bool)>,
    /// An option, and a setting to list with its reason if no file sets that option.
    wanting: Vec<(&'static str, Place, String, String)>,
    /// What was said of each file. A setting that it repeats for every host is listed once.
    listed: BTreeSet<(Place, String)>,
}

impl<'a> Draft<'a> {
    pub fn new(sources: &'a Sources, refusals: Vec<Remark>) -> Self {
        Self {
            sources,
            cluster: Settings::new(),
            nodes: nodes::Nodes::default(),
            assumptions: Vec::new(),
            room: limits::DESCRIPTION_BYTES,
            explained: BTreeSet::new(),
            refusals,
            remarks: BTreeMap::new(),
            wanting: Vec::new(),
            listed: BTreeSet::new(),
        }
    }

    /// Sets the option `key` from the setting that its file calls `name`, or says why not.
    pub fn set(&mut self, target: Target, key: &str, name: &str, value: &Node) {
        let Some(spec) = table::find(key) else {
            return self.leave_out(value.span.start, name, "kubeloom has no such option");
        };
        let is_map = spec.kind.merges() && matches!(value.kind, text::Kind::Map(_));
        if is_map {
            // One bad entry should not take the others with it.
            for entry in value.entries() {
                let name = if name.ends_with(&entry.key) {
                    name.to_owned()
                } else {
                    format!("{name}.{}", entry.key)
                };
                self.admit(
                    target,
                    spec,
                    &name,
                    &tree::map([entry.clone()], entry.value.span.start),
                );
            }
        } else if let (Kind::List(&Kind::LINE), Some(text)) = (spec.kind, value.text()) {
            // Other tools write these as one flag's value.
            let items = text.split(',').filter(|item| !item.is_empty());
            self.set(target, key, name, &tree::texts(items, value.span.start));
        } else if key == "apiserver.extraSANs" && !value.items().is_empty() {
            // Each name stands for itself, and templates often have a placeholder among them.
            let (sound, others): (Vec<Node>, _) = value
                .items()
                .iter()
                .cloned()
                .partition(|item| read(spec.kind, item).is_ok());
            let sound = tree::node(text::Kind::List(sound), value.span.start);
            for part in others
                .iter()
                .chain([&sound])
                .filter(|part| !tree::is_blank(part))
            {
                self.admit(target, spec, name, part);
            }
        } else if !tree::is_blank(value) {
            self.admit(target, spec, name, value);
        }
    }

    /// Like [`Draft::set`] for the cluster, unless some file sets the option.
    pub fn assume(&mut self, key: &'static str, value: Node, reason: Option<String>) {
        self.assumptions.push((key, value, reason));
    }

    pub fn is_full(&self) -> bool {
        self.room == 0
    }

    /// Whether there is room for the value.
    fn spend(&mut self, value: &Value) -> bool {
        self.room = self.room.saturating_sub(value.to_string().len());
        !self.is_full()
    }

    fn admit(&mut self, target: Target, spec: &'static Spec, name: &str, written: &Node) {
        let at = written.span.start;
        if !self.spend(&written.to_json()) {
            return;
        }
        if let Some(reason) = objection(spec, written) {
            return self.leave_out(at, name, reason);
        }
        match read(spec.kind, written) {
            Ok(value) => {
                let target = if spec.scope == Scope::Cluster {
                    Target::Cluster
                } else {
                    target
                };
                let depth = match spec.kind {
                    Kind::Object => limits::NESTING,
                    kind => usize::from(kind.merges()),
                };
                self.spread(target, (spec.key, Vec::new()), Stated { value, at }, depth);
            }
            Err(reason) => self.leave_out(at, name, &reason),
        }
    }

    fn spread(&mut self, target: Target, key: Key, stated: Stated, depth: usize) {
        match stated.value {
            Value::Object(entries) if depth > 0 && (!entries.is_empty() || key.1.is_empty()) => {
                for (name, value) in entries {
                    let below = (key.0, [&key.1[..], &[name]].concat());
                    self.spread(target, below, Stated { value, ..stated }, depth - 1);
                }
            }
            _ => self.store(target, key, stated),
        }
    }

    /// Of two values that disagree, keeps the one from the earlier file.
    fn store(&mut self, target: Target, key: Key, mut stated: Stated) {
        let settings = match target {
            Target::Cluster => &mut self.cluster,
            Target::Node(index) => &mut self.nodes.all[index].settings,
        };
        let Some(kept) = settings.get_mut(&key) else {
            settings.insert(key, stated);
            return;
        };
        if kept.value == stated.value {
            return;
        }
        // More names on a certificate, or to reach directly, contradict nothing.
        if let (
            "apiserver.extraSANs" | "httpProxy.noProxy",
            Value::Array(names),
            Value::Array(more),
        ) = (key.0, &mut kept.value, &mut stated.value)
        {
            more.retain(|name| !names.contains(name));
            return names.append(more);
        }
        if self.sources.at(stated.at).start < self.sources.at(kept.at).start {
            std::mem::swap(kept, &mut stated);
        }
        let kept = kept.clone();
        let path = key
            .1
            .iter()
            .fold(Path::of(key.0), |path, below| path.key(below));
        self.disagree(&format!("`{path}`"), &kept, &stated);
    }

    fn disagree(&mut self, subject: &str, kept: &Stated, other: &Stated) {
        let message = format!(
            "{subject} is {} in {}, but {} in {}",
            quoted(&flag_text(&kept.value)),
            self.sources.describe(kept.at),
            quoted(&flag_text(&other.value)),
            self.sources.describe(other.at),
        );
        let conflict = Diagnostic::warning(Code::ImportConflict, message);
        self.remark(
            other.at,
            conflict.help("The description has the first. Change it if the second is right."),
        );
    }

    /// Lists a setting that was not carried over. Its value is never shown.
    pub fn leave_out(&mut self, at: Place, name: &str, reason: &str) {
        self.add_remark(at, left_out(name, reason), true);
    }

    /// As [`Draft::leave_out`], for a setting whose loss changes nothing in the cluster.
    pub fn pass_over(&mut self, at: Place, name: &str, reason: &str) {
        let remark = left_out(name, reason);
        if self
            .listed
            .insert((self.source_at(at).start, remark.message.clone()))
        {
            self.add_remark(at, remark, false);
        }
    }

    pub fn leave_out_unless_set(
        &mut self,
        key: &'static str,
        at: Place,
        name: &str,
        reason: String,
    ) {
        self.wanting.push((key, at, name.to_owned(), reason));
    }

    /// Says what was assumed, the first time that it is.
    pub fn explain(&mut self, at: Place, message: String) {
        if self.explained.insert(message.clone()) {
            self.remark(at, Diagnostic::warning(Code::ImportAssumed, message));
        }
    }

    /// Says why a file cannot be read.
    pub fn refuse(&mut self, source: &Source, problem: Diagnostic) {
        self.remark(source.place_of_line(problem.line.unwrap_or(1)), problem);
    }

    pub fn remark(&mut self, at: Place, remark: Diagnostic) {
        let is_weighty = remark.code != Code::WrongFile;
        self.add_remark(at, remark, is_weighty);
    }

    /// Adds a remark once, however many hosts share its setting.
    fn add_remark(&mut self, at: Place, remark: Diagnostic, is_weighty: bool) {
        if self.remarks.len() <= limits::DIAGNOSTICS || remark.is_error() {
            self.remarks
                .insert((at, remark.message.clone()), (remark, is_weighty));
        }
    }

    /// As `file:line`.
    pub fn describe(&self, place: Place) -> String {
        self.sources.describe(place)
    }

    pub fn source_at(&self, place: Place) -> &'a Source {
        self.sources.at(place)
    }
}

fn left_out(name: &str, reason: &str) -> Diagnostic {
    let message = format!(
        "{} was left out: {}",
        whole_name(name),
        reason.trim_end_matches('.')
    );
    Diagnostic::warning(Code::NotImported, message)
}

/// NixOS's names are longer than `quoted` shows, and their ends say most.
fn whole_name(name: &str) -> String {
    if name.len() < 200 && !name.contains(char::is_control) {
        format!("`{name}`")
    } else {
        quoted(name)
    }
}

fn objection(spec: &Spec, value: &Node) -> Option<&'static str> {
    let is_foreign_path = |text: &str| {
        ["/nix/store/", "/run/current-system/"]
            .iter()
            .any(|path| text.contains(path))
    };
    let is_placeholder = |text: &str| text.contains("{{") || text.contains("${");
    // Scripts and templates are at home in these.
    let is_program =
        matches!(spec.kind, Kind::Map(_, Kind::Manifest)) || spec.key == "dns.corefile";
    let is_announced = [
        "apiserver.advertiseAddress",
        "kubelet.nodeIp",
        "flannel.publicIp",
    ]
    .contains(&spec.key);
    let is_loopback = |text: &str| {
        text.parse()
            .is_ok_and(|address: std::net::IpAddr| address.is_loopback())
    };
    if secret::is_in("", value) {
        Some("it holds a token, a password or a key, and a description holds no secrets")
    } else if tree::any_text(value, &is_foreign_path) {
        Some("it names a path that only NixOS has")
    } else if is_announced && tree::any_text(value, &is_loopback) {
        Some("other hosts cannot reach a loopback address")
    } else if !is_program && tree::any_text(value, &is_placeholder) {
        Some("its value is a placeholder that the files do not fill in")
    } else {
        None
    }
}

/// A value in its normal form, or what is wrong with it.
pub fn read(kind: Kind, written: &Node) -> Result<Value, String> {
    let mut report = Report::default();
    kind.read(written, &Path::root(), &mut report)
        .ok_or_else(|| {
            let problems = report.finish("", &tree::node(text::Kind::Null, 0), &[]);
            problems
                .into_iter()
                .next()
                .map(|problem| problem.message)
                .unwrap_or_default()
        })
}
