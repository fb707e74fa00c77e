//! The shapes that options take, and how each is read from the forms that people write.

mod chart;
mod flags;
mod format;
mod ssh;
mod taint;
mod typed;
mod url;

pub use format::{Format, Rejection};
pub use taint::Taint;
pub use typed::{Flags, Gates, Shape, Typed};
pub use url::Url;

use crate::{
    diagnostic::{Code, Diagnostic, Span, nearest, quoted},
    path::Path,
    report::Report,
    text::{
        Kind as Written, Node, {self},
    },
    value,
};
use format::refuse_curly_quotes;
use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Integer {
        min: u32,
        max: u32,
    },
    Choice(&'static [&'static str]),
    Text(Format),
    List(&'static Kind),
    Map(Format, &'static Kind),
    /// A map with these keys, each of them optional.
    Record(&'static [(&'static str, Kind)]),
    /// Feature gates: a map of names to booleans.
    Gates,
    /// `extraOpts`: a map of flag names to a value, or to a list of values.
    Flags,
    /// A list of `key=value:Effect`.
    Taints,
    /// A free-form map. Layers merge at every depth.
    Object,
    /// A Kubernetes object, a list of them, a file of them in `secrets/user/`, or `false` for none.
    Manifest,
}

/// Other words for a choice, from NixOS, Kubespray and kubeadm.
const SYNONYMS: [(&str, &str); 3] = [
    ("master", "control-plane"),
    ("controlplane", "control-plane"),
    ("node", "worker"),
];

impl Kind {
    pub const PORT: Self = Self::Integer { min: 1, max: 65535 };
    pub const LINE: Self = Self::Text(Format::Line);
    pub const WORD: Self = Self::Text(Format::Word);
    pub const NAME: Self = Self::Text(Format::Name);
    pub const ADDRESS: Self = Self::Text(Format::Address);
    pub const FOLDER: Self = Self::Text(Format::Folder);
    pub const FILE: Self = Self::Text(Format::File);
    pub const CREDENTIAL: Self = Self::Text(Format::Credential);
    pub const URL: Self = Self::Text(Format::Url);
    pub const VERSION: Self = Self::Text(Format::Version);
    pub const API_ENDPOINT: Self = Self::Text(Format::Endpoint(6443));
    pub const RANGES: Self = Self::List(&Self::Text(Format::Range));
    pub const VERBOSITY: Self = Self::Integer { min: 0, max: 10 };

    /// Whether a higher layer adds to a lower one's keys, where other kinds replace it.
    pub fn merges(self) -> bool {
        matches!(
            self,
            Self::Map(..) | Self::Gates | Self::Flags | Self::Object
        )
    }

    /// The value's normal form, or none after saying what is wrong with it.
    pub fn read(self, node: &Node, path: &Path, report: &mut Report) -> Option<Value> {
        let read = match (self, &node.kind) {
            (Self::Flags, _) => flags::read(node),
            (Self::Gates, Written::Scalar { .. } | Written::List(_)) => listed_gates(node),
            (Self::Gates, _) => {
                return Self::Map(Format::Word, &Self::Bool).read(node, path, report);
            }
            (Self::Taints, Written::List(_) | Written::Map(_)) => {
                return taints(node, path, report);
            }
            (Self::List(item), Written::List(items)) => return list(*item, items, path, report),
            (Self::List(item), Written::Map(_)) if item.merges() => {
                return item.read(node, path, report).map(|one| vec![one].into());
            }
            (Self::Map(key, value), Written::Map(_)) => {
                return map(key, *value, node, path, report);
            }
            (Self::Record(fields), Written::Map(_)) => return record(fields, node, path, report),
            (Self::Object | Self::Manifest, Written::Map(_))
            | (Self::Manifest, Written::List(_)) => {
                let mut value = node.to_json();
                value.sort_all_objects();
                Ok(value)
            }
            (Self::Text(Format::Pairs), Written::Map(_)) => {
                self.read_text(&value::flag_text(&node.to_json()))
            }
            (_, Written::Scalar { text, .. }) => self.read_text(text),
            (Self::Text(_), Written::Null) => self.read_text(""),
            _ => Err(self.wrong_shape(node.describe())),
        };
        read.map_err(|rejection| reject(rejection, path, &node.span, report))
            .ok()
    }

    /// Reads a value written as one piece of text, such as a default or `a, b` for a list.
    pub fn read_text(self, text: &str) -> Result<Value, Rejection> {
        let word = text.trim();
        refuse_curly_quotes(word)?;
        match self {
            Self::Text(format) => format.read(text).map(Value::from),
            Self::Bool => text::boolean(word).map(Value::from).ok_or_else(|| {
                Rejection::invalid(
                    format!("{} is not true or false", quoted(word)),
                    "Write `true` or `false`.",
                )
            }),
            Self::Integer { min, max } => {
                let number = word.parse::<u32>().ok().filter(|n| (min..=max).contains(n));
                number.map(Value::from).ok_or_else(|| {
                    Rejection::invalid(
                        format!("{} is not a whole number from {min} to {max}", quoted(word)),
                        "Write a number in that range, in digits only.",
                    )
                })
            }
            Self::Choice(choices) => choice(word, choices),
            Self::List(item) if item.splits_at_commas() => {
                let items: Result<Vec<Value>, _> =
                    pieces(word).map(|p| item.read_text(p)).collect();
                // A correction of one piece is no correction of the whole text.
                let whole = |r: Rejection| {
                    if word.contains(',') {
                        r.corrected(None)
                    } else {
                        r
                    }
                };
                items.map(Value::from).map_err(whole)
            }
            Self::List(item) => item.read_text(text).map(|one| vec![one].into()),
            Self::Taints => pieces(word)
                .map(|p| p.parse().map(|t: Taint| t.to_string()))
                .collect(),
            Self::Manifest if text::boolean(word) == Some(false) => Ok(false.into()),
            Self::Manifest if word.starts_with("secrets/user/") => {
                Format::Credential.read(word).map(Value::from)
            }
            _ => Err(self.wrong_shape("a single value")),
        }
    }

    fn splits_at_commas(self) -> bool {
        !matches!(self, Self::Text(format) if !format.splits_at_commas())
    }

    fn wrong_shape(self, found: &str) -> Rejection {
        let (wanted, help) = match self {
            Self::List(_) | Self::Taints => ("a list", "Write `[a, b]`, or one `- item` a line."),
            Self::Map(..) | Self::Record(_) | Self::Object | Self::Gates | Self::Flags => (
                "a map",
                "Write `{key: value}`, or one indented `key: value` a line, with a space after the colon.",
            ),
            Self::Manifest => (
                "a Kubernetes object",
                "Write the object as a map, `secrets/user/NAME` for a file of them, or `false` to switch it off.",
            ),
            _ => (
                "a single value",
                "Write one value, in quotes if it holds `: ` or starts with a bracket.",
            ),
        };
        Rejection::new(
            Code::WrongType,
            format!("this takes {wanted}, not {found}"),
            help,
        )
    }

    /// The type in words, for the reference.
    pub fn describe(self) -> String {
        match self {
            Self::Bool => "true or false".to_owned(),
            Self::Integer { min, max } => format!("{min} to {max}"),
            Self::Choice(choices) => choices.join(", "),
            Self::Text(format) => describe_format(format).to_owned(),
            Self::List(item) => format!("list of {}", item.describe()),
            Self::Map(key, value) => {
                format!("map of {} to {}", describe_format(key), value.describe())
            }
            Self::Record(fields) => field_names(fields),
            Self::Gates => "feature gates".to_owned(),
            Self::Flags => "flags".to_owned(),
            Self::Taints => "list of `key=value:Effect`".to_owned(),
            Self::Object => "YAML map".to_owned(),
            Self::Manifest => "manifest, `secrets/user/NAME` or false".to_owned(),
        }
    }
}

fn describe_format(format: Format) -> &'static str {
    match format {
        Format::Line | Format::Prefix | Format::Lines | Format::Bypass => "text",
        Format::Pairs => "`key=value` pairs, or a map",
        Format::Word => "word",
        Format::Name => "DNS name",
        Format::San => "name or address",
        Format::Address => "address",
        Format::Range => "address range",
        Format::Folder => "folder",
        Format::File => "path",
        Format::Credential => "path or `secrets/user/NAME`",
        Format::Url | Format::Issuer | Format::Proxy | Format::Endpoint(_) => "URL",
        Format::Destination => "folder or `[user@]host:folder`",
        Format::Socket => "socket",
        Format::Version | Format::Release | Format::ChartVersion => "version",
        Format::Chart => "chart",
        Format::Span => "`FIRST-LAST`, range or address",
        Format::Image => "image",
        Format::Registry => "registry",
        Format::LabelKey => "label key",
        Format::LabelValue => "label value",
        Format::Sha256 => "SHA-256",
        Format::User => "user name",
        Format::SshHost => "name or address",
        Format::JumpHost => "`[user@]host[:port]`",
    }
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
}

fn reject(rejection: Rejection, path: &Path, span: &Span, report: &mut Report) {
    let problem = Diagnostic::error(rejection.code, rejection.message)
        .at(path.clone())
        .span(span.clone())
        .help(rejection.help);
    report.add(match rejection.correction {
        Some(correction) => problem.fix_with(correction),
        None => problem,
    });
}

fn choice(word: &str, choices: &'static [&'static str]) -> Result<Value, Rejection> {
    let spelt = word.replace(['_', ' '], "-");
    let synonym = SYNONYMS
        .iter()
        .find(|(other, _)| other.eq_ignore_ascii_case(&spelt));
    let named = |name: &str| {
        choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(name))
    };
    if let Some(choice) = named(&spelt).or_else(|| named(synonym?.1)) {
        return Ok((*choice).into());
    }
    let rejection = Rejection::invalid(
        format!("{} is not one of the choices", quoted(word)),
        format!("Choose from: {}.", choices.join(", ")),
    );
    Err(rejection.corrected(nearest(word, choices.iter().copied()).map(str::to_owned)))
}

/// Reads every member, so that all their problems are reported, before it gives up on any.
fn every<T>(members: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    members.collect::<Vec<_>>().into_iter().collect()
}

fn list(kind: Kind, items: &[Node], path: &Path, report: &mut Report) -> Option<Value> {
    let present = items.iter().enumerate().filter(|(_, item)| !item.is_null());
    every(present.map(|(index, item)| kind.read(item, &path.index(index), report))).map(Value::from)
}

fn map(key: Format, kind: Kind, node: &Node, path: &Path, report: &mut Report) -> Option<Value> {
    let mut entries = Map::new();
    let read = every(node.entries().iter().map(|entry| {
        let path = path.key(&entry.key);
        let value = kind.read(&entry.value, &path, report);
        let name = key
            .read(&entry.key)
            .and_then(|name| match entries.contains_key(&name) {
                false => Ok(name),
                true => Err(Rejection::new(
                    Code::DuplicateKey,
                    format!("`{name}` is repeated"),
                    "Keep one.",
                )),
            });
        let name = name.map_err(|r| reject(r.corrected(None), &path, &entry.key_span, report));
        entries.insert(name.ok()?, value?);
        Some(())
    }));
    entries.sort_keys();
    read.map(|_| entries.into())
}

fn field_names(fields: &[(&str, Kind)]) -> String {
    value::joined(fields.iter().map(|(name, _)| format!("`{name}`")), ", ")
}

fn record(fields: &[(&str, Kind)], node: &Node, path: &Path, report: &mut Report) -> Option<Value> {
    let present = node.entries().iter().filter(|entry| !entry.value.is_null());
    let read = every(present.map(|entry| {
        let path = path.key(&entry.key);
        if let Some((_, kind)) = fields.iter().find(|(name, _)| *name == entry.key) {
            return Some((entry.key.clone(), kind.read(&entry.value, &path, report)?));
        }
        let message = format!("there is no {} here", quoted(&entry.key));
        let help = format!("Choose from: {}.", field_names(fields));
        reject(
            Rejection::new(Code::UnknownOption, message, help),
            &path,
            &entry.key_span,
            report,
        );
        None
    }));
    let mut entries: Map<String, Value> = read?.into_iter().collect();
    entries.sort_keys();
    Some(entries.into())
}

/// Gates as a list or as on a command line: `A` or `A=true` turns one on, `A=false` off.
fn listed_gates(node: &Node) -> Result<Value, Rejection> {
    let mut gates = Map::new();
    let items = if node.text().is_some() {
        std::slice::from_ref(node)
    } else {
        node.items()
    };
    for item in items.iter().filter(|item| !item.is_null()) {
        let text = item
            .text()
            .ok_or_else(|| Kind::Gates.wrong_shape("a list of maps"))?;
        for piece in pieces(text) {
            let (name, state) = piece.split_once('=').unwrap_or((piece, "true"));
            let state = Kind::Bool.read_text(state)?;
            let earlier = gates.insert(Format::Word.read(name)?, state.clone());
            if earlier.is_some_and(|earlier| earlier != state) {
                let message = format!("{} is turned both on and off", quoted(name));
                return Err(Rejection::new(Code::DuplicateKey, message, "Keep one."));
            }
        }
    }
    gates.sort_keys();
    Ok(gates.into())
}

fn taints(node: &Node, path: &Path, report: &mut Report) -> Option<Value> {
    let listed = node
        .items()
        .iter()
        .enumerate()
        .map(|(i, item)| (path.index(i), item, None));
    let named = node
        .entries()
        .iter()
        .map(|e| (path.key(&e.key), &e.value, Some(e.key.as_str())));
    let members: Vec<_> = match node.get("effect") {
        Some(_) => vec![(path.clone(), node, None)],
        None => listed.chain(named).collect(),
    };
    every(members.into_iter().map(|(path, member, name)| {
        Taint::read(member, name)
            .map(|taint| taint.to_string())
            .map_err(|rejection| reject(rejection.corrected(None), &path, &member.span, report))
            .ok()
    }))
    .map(Value::from)
}
