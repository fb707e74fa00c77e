//! Layered values: a built-in or derived default, then the cluster, the node's groups and the node.

use super::{Cluster, Group, Host, Node};
use crate::{
    cluster::{Fallback, Spec},
    kind::Kind,
    path::Path,
    value,
};
use serde_json::Value;
use std::collections::BTreeMap;

/// The options that one part of a description sets.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub path: Path,
    /// None where the option was set, but could not be read.
    settings: BTreeMap<&'static str, Option<Value>>,
}

impl Layer {
    pub(crate) fn new(path: Path) -> Self {
        let settings = BTreeMap::new();
        Self { path, settings }
    }

    pub(crate) fn set(&mut self, spec: &Spec, value: Value) {
        self.settings.insert(spec.key, Some(value));
    }

    pub(crate) fn mark_unreadable(&mut self, spec: &Spec) {
        self.settings.insert(spec.key, None);
    }

    pub fn get(&self, spec: &Spec) -> Option<&Value> {
        self.settings.get(spec.key)?.as_ref()
    }

    pub fn mentions(&self, spec: &Spec) -> bool {
        self.settings.contains_key(spec.key)
    }

    pub fn is_empty(&self) -> bool {
        self.settings.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        let settings = self.settings.iter();
        settings.filter_map(|(key, value)| Some((*key, value.as_ref()?)))
    }
}

/// The point from which an option is looked at.
#[derive(Clone, Copy)]
pub enum Level<'a> {
    Cluster,
    Group(&'a Group),
    Node(&'a Node),
}

/// The highest layer that has a say in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    Default,
    Derived,
    Cluster,
    Group(&'a str),
    Node,
}

impl Cluster {
    /// The layers that hold at a level, highest first.
    pub fn layers<'a>(
        &'a self,
        level: Level<'a>,
    ) -> impl DoubleEndedIterator<Item = (&'a Layer, Origin<'a>)> {
        let (node, group) = match level {
            Level::Cluster => (None, None),
            Level::Group(group) => (None, Some(group)),
            Level::Node(node) => (Some(node), None),
        };
        let groups = node
            .into_iter()
            .flat_map(|node| self.groups_of(node))
            .chain(group);
        node.map(|node| (&node.layer, Origin::Node))
            .into_iter()
            .chain(groups.map(|group| (&group.layer, Origin::Group(&group.name))))
            .chain([(&self.layer, Origin::Cluster)])
    }

    /// An option's value and where it comes from. The value is null where the option is unset,
    /// and above a node where its default depends on the host.
    pub fn effective<'a>(&'a self, spec: &Spec, level: Level<'a>) -> (Value, Origin<'a>) {
        let mut settings = self
            .layers(level)
            .filter_map(|(layer, origin)| Some((layer.get(spec)?, origin)));
        if !spec.kind.merges() {
            let highest = settings
                .next()
                .map(|(value, origin)| (value.clone(), origin));
            return highest.unwrap_or_else(|| self.default_of(spec, level));
        }
        let depth = if spec.kind == Kind::Object {
            usize::MAX
        } else {
            1
        };
        let mut merged = self.default_of(spec, level);
        for (upper, origin) in settings.rev() {
            value::merge(&mut merged.0, upper, depth);
            merged.1 = origin;
        }
        merged
    }

    fn default_of<'a>(&'a self, spec: &Spec, level: Level<'a>) -> (Value, Origin<'a>) {
        let derived = match (spec.default, level) {
            (Fallback::None, _) => return (Value::Null, Origin::Default),
            (Fallback::Fixed(text), _) => {
                return (spec.fixed_default(text), Origin::Default);
            }
            (Fallback::Issued(name), _) => return (name.into(), Origin::Default),
            (Fallback::Inherited(other), _) => self.effective(other, level).0,
            (Fallback::OfCluster(_, derive), _) => derive(self),
            (Fallback::OfHost(_, derive), Level::Node(node)) => derive(Host {
                cluster: self,
                node,
            }),
            (Fallback::OfHost(..), _) => Value::Null,
        };
        (derived, Origin::Derived)
    }

    /// Where the description sets an option, or one `entry` of a map; none for a default.
    pub fn source(&self, spec: &Spec, level: Level, entry: Option<&str>) -> Option<Path> {
        let sets_it = |layer: &Layer| match (entry, layer.get(spec)) {
            (Some(entry), Some(map)) => map.get(entry).is_some(),
            _ => layer.mentions(spec),
        };
        match (
            self.layers(level).find(|(layer, _)| sets_it(layer)),
            spec.default,
        ) {
            (Some((layer, _)), _) => {
                let path = layer.path.keys(spec.key);
                Some(entry.map_or_else(|| path.clone(), |entry| path.key(entry)))
            }
            (None, Fallback::Inherited(other)) => self.source(other, level, entry),
            (None, _) => None,
        }
    }

    /// Whether the option has the value that the user meant, and not a default in its place.
    pub fn is_readable(&self, spec: &Spec, level: Level) -> bool {
        self.layers(level)
            .all(|(layer, _)| !layer.mentions(spec) || layer.get(spec).is_some())
    }
}
