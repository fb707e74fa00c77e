//! Holds what one program is given to the catalogue's rules.

use super::{
    formats,
    gates::GateStates,
    names::{Name, OTHER},
};
use crate::{
    catalogue::{
        Kind, Scalar, Table, View, number,
        rules::{Demand, Rule},
    },
    diagnostic::{Code, Diagnostic, nearest, quoted},
    path::Path,
    release::Version,
    report::Report,
    value::joined,
};
use std::collections::BTreeMap;

/// The value of one flag or field.
#[derive(Clone, Default)]
pub struct Setting {
    /// The value, a list's items or a map's values.
    pub items: Vec<String>,
    pub keys: Vec<String>,
    /// Where the description sets it. None where it is kubeloom's own.
    pub path: Option<Path>,
}

/// All that a program is given: its flags, or else the fields of its configuration.
pub struct Given<'a> {
    pub view: View,
    pub version: &'a Version,
    pub settings: BTreeMap<&'static str, Setting>,
    pub gates: &'a GateStates,
}

/// Whether an item is the wanted value, or lies in the wanted range.
fn fits(item: &str, wanted: &str) -> bool {
    match (wanted.split_once(".."), number(item)) {
        (Some((low, high)), Some(value)) => {
            number(low).is_none_or(|low| low <= value)
                && number(high).is_none_or(|high| value <= high)
        }
        (None, Some(value)) => number(wanted) == Some(value),
        (_, None) => item == wanted,
    }
}

fn in_words(wanted: &str) -> String {
    match wanted.split_once("..") {
        Some((low, "")) => format!("{low} or more"),
        Some(("", high)) => format!("{high} or less"),
        Some((low, high)) => format!("{low} to {high}"),
        None => format!("`{wanted}`"),
    }
}

fn choices(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|choice| !choice.is_empty())
}

impl Given<'_> {
    pub fn check(&self, report: &mut Report) {
        for rule in self.view.rules() {
            if rule.condition.is_none_or(|term| self.holds(term)) {
                self.apply(rule)
                    .into_iter()
                    .for_each(|problem| report.add(problem));
            }
        }
    }

    fn is_config(&self) -> bool {
        self.view.table.name.ends_with("-config")
    }

    fn is_of(&self, name: &str, scalar: Scalar) -> bool {
        self.view
            .get(name)
            .is_some_and(|row| row.kind() == Kind::One(scalar))
    }

    fn items(&self, name: &str) -> Vec<&str> {
        // In a configuration file, a duration of zero stands for the default.
        let is_default = |setting: &Setting| {
            self.is_config()
                && self.is_of(name, Scalar::Duration)
                && setting.items.iter().all(|item| number(item) == Some(0.0))
        };
        match self
            .settings
            .get(name)
            .filter(|setting| !is_default(setting))
        {
            Some(setting) => setting.items.iter().map(String::as_str).collect(),
            None => self.view.default_of(name).into_iter().collect(),
        }
    }

    pub fn holds(&self, term: &str) -> bool {
        let has_key = |(map, key)| {
            self.settings
                .get(map)
                .is_some_and(|map| map.keys.iter().any(|own| own == key))
        };
        let is_zero = |item: &str| {
            ["", "false"].contains(&item)
                || (number(item) == Some(0.0) && !self.is_of(term, Scalar::Text))
        };
        match (term.strip_prefix("gate:"), term.split_once('=')) {
            (Some(gate), _) => self.gates.state(gate).unwrap_or(true),
            (_, Some((name, wanted))) => self.items(name).iter().any(|item| fits(item, wanted)),
            _ => {
                !self.items(term).into_iter().all(is_zero)
                    || term.rsplit_once('.').is_some_and(has_key)
            }
        }
    }

    /// Whether a flag or gate is given at all, whatever its value.
    fn names(&self, term: &str) -> bool {
        match term.strip_prefix("gate:") {
            Some(gate) => self.gates.set.contains_key(gate),
            None => self.settings.contains_key(term),
        }
    }

    pub fn place(&self, term: &str) -> Option<Path> {
        match term.strip_prefix("gate:") {
            Some(gate) => self.gates.place(gate),
            None => self.settings.get(term.split('=').next()?)?.path.clone(),
        }
    }

    fn shown(&self, term: &str) -> String {
        let prefix = if self.is_config() { "" } else { "--" };
        match (term.strip_prefix("gate:"), term.split_once('=')) {
            (Some(gate), _) => format!("the feature gate `{gate}`"),
            (_, Some((name, wanted))) => format!("`{prefix}{name}` set to {}", in_words(wanted)),
            _ => format!("`{prefix}{term}`"),
        }
    }

    fn program(&self) -> &'static str {
        self.view.table.name.trim_end_matches("-config")
    }

    fn apply(&self, rule: &Rule) -> Option<Diagnostic> {
        let mut terms = [rule.subject].into_iter().chain(rule.object.split(','));
        match rule.demand {
            Demand::Default | Demand::Field => None,
            Demand::In | Demand::Is | Demand::From | Demand::Keys | Demand::KeysAre => {
                self.value(rule)
            }
            _ => {
                let place = terms.find_map(|term| self.place(term))?;
                Some(self.relation(rule)?.at(place))
            }
        }
    }

    /// The rules about one value.
    fn value(&self, rule: &Rule) -> Option<Diagnostic> {
        let setting = self.settings.get(rule.subject)?;
        let path = setting.path.as_ref()?;
        let mut items = match rule.demand {
            Demand::Keys | Demand::KeysAre => setting.keys.iter(),
            _ => setting.items.iter(),
        };
        let (item, help) = match rule.demand {
            Demand::From => {
                let view = Table::named(rule.object)?.at(self.version);
                let text = items.find(|item| view.get(item).is_none())?;
                return Some(
                    Name {
                        sort: &OTHER,
                        view,
                        text,
                        path,
                    }
                    .absent()
                    .0,
                );
            }
            Demand::Is | Demand::KeysAre => items.find_map(|item| {
                Some((item, formats::refusal(rule.object, item, self.version)?))
            })?,
            _ => {
                let item =
                    items.find(|item| !rule.object.split(',').any(|wanted| fits(item, wanted)))?;
                (
                    item,
                    format!(
                        "Use {}.",
                        joined(choices(rule.object).map(in_words), " or ")
                    ),
                )
            }
        };
        let message = format!(
            "{} refuses {} for {}",
            self.program(),
            quoted(item),
            self.shown(rule.subject)
        );
        let problem = Diagnostic::error(Code::InvalidValue, message)
            .at(path.clone())
            .help(help);
        let is_one_word =
            matches!(self.view.get(rule.subject)?.kind(), Kind::One(_)) && number(item).is_none();
        let meant = nearest(
            item,
            choices(rule.object).filter(|choice| !choice.contains("..")),
        );
        Some(
            match meant.filter(|_| rule.demand == Demand::In && is_one_word) {
                Some(meant) => problem.fix_with(meant),
                None => problem,
            },
        )
    }

    /// The rules about how values bear on each other.
    fn relation(&self, rule: &Rule) -> Option<Diagnostic> {
        let (program, subject) = (self.program(), self.shown(rule.subject));
        let object = joined(rule.object.split(',').map(|term| self.shown(term)), " or ");
        let conflict = |message, help: &str| {
            Some(Diagnostic::error(Code::ConflictingOptions, message).help(help))
        };
        let is_met = || rule.object.split(',').any(|term| self.holds(term));
        match rule.demand {
            Demand::Below | Demand::AtMost => {
                let (low, high) = (
                    *self.items(rule.subject).last()?,
                    *self.items(rule.object).last()?,
                );
                let (scaled, limit) = (number(low)? * number(rule.factor)?, number(high)?);
                if scaled < limit || rule.demand == Demand::AtMost && scaled == limit {
                    return None;
                }
                let times = if rule.factor == "1" {
                    String::new()
                } else {
                    format!("{} times ", rule.factor)
                };
                let order = if rule.demand == Demand::AtMost {
                    "at most"
                } else {
                    "less than"
                };
                let message = format!(
                    "{program} needs {times}{subject} ({low}) to be {order} {object} ({high})"
                );
                conflict(message, "Lower the first, or raise the second.")
            }
            Demand::Matches => {
                let others = self
                    .settings
                    .get(rule.object)
                    .map_or(&[][..], |other| &other.keys);
                let key = self
                    .settings
                    .get(rule.subject)?
                    .keys
                    .iter()
                    .find(|key| !others.contains(key))?;
                let message = format!("{subject} has {}, but {object} does not", quoted(key));
                Some(
                    Diagnostic::error(Code::MissingValue, message)
                        .help(format!("Add it to {object}.")),
                )
            }
            Demand::Repeats if self.names(rule.subject) && self.names(rule.object) => conflict(
                format!("{program} does not start with both {subject} and {object}"),
                "Remove the first, which is the old name of the second.",
            ),
            _ if !self.holds(rule.subject) => None,
            _ if rule
                .subject
                .strip_prefix("gate:")
                .is_some_and(|gate| self.gates.state(gate).is_none()) =>
            {
                None
            }
            Demand::Needs if !is_met() => {
                let message =
                    format!("{program} does not start with {subject} but without {object}");
                Some(
                    Diagnostic::error(Code::MissingValue, message)
                        .help("Add the second, or remove the first."),
                )
            }
            Demand::Excludes if is_met() => conflict(
                format!("{program} does not start with both {subject} and {object}"),
                "Remove one.",
            ),
            Demand::Exits => {
                let message = format!("with {subject}, {program} stops as soon as it has started");
                Some(Diagnostic::error(Code::InvalidValue, message).help("Remove it."))
            }
            _ => None,
        }
    }
}
