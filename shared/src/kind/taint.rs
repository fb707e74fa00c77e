use super::{Format, Rejection};
use crate::{
    diagnostic::{nearest, quoted},
    text::{Kind, Node},
};
use std::{fmt, str::FromStr};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: &'static str,
}

impl Taint {
    pub const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

    fn new(key: &str, value: &str, effect: &str) -> Result<Self, Rejection> {
        let known = Self::EFFECTS
            .iter()
            .find(|e| e.eq_ignore_ascii_case(effect.trim()));
        let Some(effect) = known else {
            let guess = nearest(effect, Self::EFFECTS).unwrap_or("NoSchedule");
            return Err(Rejection::invalid(
                format!("{} is not the effect of a taint", quoted(effect)),
                format!(
                    "Write `key=value:{guess}`. The effects are NoSchedule, PreferNoSchedule and NoExecute."
                ),
            ));
        };
        Ok(Self {
            key: Format::LabelKey.read(key)?,
            value: Format::LabelValue.read(value)?,
            effect,
        })
    }

    /// Reads `key=value:Effect`, or a map of those parts. In NixOS's form, `name` stands for the key.
    pub(super) fn read(node: &Node, name: Option<&str>) -> Result<Self, Rejection> {
        if let Kind::Scalar { text, .. } = &node.kind {
            return match name {
                Some(key) if text.contains(':') => format!("{key}={text}").parse(),
                Some(key) => Self::new(key, "", text),
                None => text.parse(),
            };
        }
        let is_part = |key: &str| ["key", "value", "effect"].contains(&key);
        if let Some(odd) = node
            .entries()
            .iter()
            .find(|e| !is_part(&e.key) || !(e.value.is_null() || e.value.text().is_some()))
        {
            return Err(Rejection::invalid(
                format!("{} is not part of a taint", quoted(&odd.key)),
                "A taint has a `key`, a `value` and an `effect`, each one word.",
            ));
        }
        let part = |key| node.get(key).and_then(Node::text);
        let key = part("key").or(name).unwrap_or_default();
        Self::new(
            key,
            part("value").unwrap_or_default(),
            part("effect").unwrap_or_default(),
        )
    }
}

impl FromStr for Taint {
    type Err = Rejection;

    fn from_str(text: &str) -> Result<Self, Rejection> {
        let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Self::new(key, value, effect)
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}
