//! What the programs demand of values beyond their types, as `shared/catalogue/rules.txt` lists it.
//!
//! A line is `SUBJECTS VERB OBJECTS`, then perhaps `if TERM`, `since RELEASE` or `until RELEASE`.
//! A subject is a term:
//! `name` (it is set and not zero), `name=value`, `name=low..high`, or `gate:Name` (the gate is on).
//! `name*5` compares five times the value. `Demand` has the verbs.

use super::{Table, View, headed_lines, minor_of};
use std::{collections::BTreeMap, sync::LazyLock};

pub(super) const TEXT: &str = include_str!("../../catalogue/rules.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Each item is one of these values, or lies in one of these ranges.
    In,
    /// Each item has this format.
    Is,
    /// Each item is a name in this table.
    From,
    /// Each key of the map is one of these.
    Keys,
    /// Each key of the map has this format.
    KeysAre,
    /// Each key of the map is also a key of this other one.
    Matches,
    Below,
    AtMost,
    /// One of these terms holds.
    Needs,
    Excludes,
    /// The subject is an old name of this flag or gate, and only one of them may be given.
    Repeats,
    /// The program would do one thing and stop.
    Exits,
    /// No demand: the value that the other rules assume.
    Default,
    /// No demand: the field that this flag stands for, where their names differ.
    Field,
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub subject: &'static str,
    pub factor: &'static str,
    pub demand: Demand,
    pub object: &'static str,
    pub condition: Option<&'static str>,
    since: u16,
    until: u16,
}

fn read(line: &'static str) -> Option<impl Iterator<Item = Rule>> {
    let mut words = line.split(' ');
    let [subjects, verb, object, clause, argument] =
        std::array::from_fn(|_| words.next().unwrap_or_default());
    let demand = match verb {
        "in" => Demand::In,
        "is" => Demand::Is,
        "from" => Demand::From,
        "keys" => Demand::Keys,
        "keys-are" => Demand::KeysAre,
        "matches" => Demand::Matches,
        "below" => Demand::Below,
        "at-most" => Demand::AtMost,
        "needs" => Demand::Needs,
        "excludes" => Demand::Excludes,
        "repeats" => Demand::Repeats,
        "exits" => Demand::Exits,
        "default" => Demand::Default,
        "field" => Demand::Field,
        _ => return None,
    };
    let (subjects, factor) = subjects.split_once('*').unwrap_or((subjects, "1"));
    let (since, until) = match clause {
        "since" => (minor_of(argument)?, u16::MAX),
        "until" => (0, minor_of(argument)?),
        _ => (0, u16::MAX),
    };
    let condition = (clause == "if").then_some(argument);
    Some(subjects.split(',').map(move |subject| Rule {
        subject,
        factor,
        demand,
        object,
        condition,
        since,
        until,
    }))
}

static RULES: LazyLock<BTreeMap<&str, Vec<Rule>>> = LazyLock::new(|| {
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    for (tables, line) in headed_lines(TEXT) {
        for table in tables.split(' ') {
            rules
                .entry(table)
                .or_default()
                .extend(read(line).into_iter().flatten());
        }
    }
    rules
});

fn of(table: &Table) -> impl Iterator<Item = &'static Rule> {
    RULES.get(table.name).into_iter().flatten()
}

impl View {
    pub fn rules(self) -> impl Iterator<Item = &'static Rule> {
        of(self.table).filter(move |rule| (rule.since..=rule.until).contains(&self.minor))
    }

    fn declared(self, name: &str, demand: Demand) -> Option<&'static str> {
        let rule = self
            .rules()
            .find(|rule| rule.demand == demand && rule.subject == name);
        rule.map(|rule| rule.object)
    }

    /// The value of a flag or field that is not set, where it is known.
    pub fn default_of(self, name: &str) -> Option<&'static str> {
        self.get(name)?
            .default()
            .or_else(|| self.declared(name, Demand::Default))
    }

    /// The field of the configuration file that a flag stands for.
    pub fn field_of(self, flag: &str, fields: View) -> Option<&'static str> {
        let letters = |name: &'_ str| -> Vec<u8> {
            name.bytes()
                .filter(u8::is_ascii_alphanumeric)
                .map(|letter| letter.to_ascii_lowercase())
                .collect()
        };
        let wanted = letters(flag);
        self.declared(flag, Demand::Field)
            .or_else(|| fields.names().find(|name| letters(name) == wanted))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::{ETCD_GATES, GATES};

    #[test]
    fn every_rule_is_read_and_speaks_of_names_that_exist() {
        for (tables, line) in headed_lines(TEXT) {
            let tables = tables.split(' ').map(|name| Table::named(name).unwrap());
            let exists = |term: &str| match term.strip_prefix("gate:") {
                Some(gate) => [&GATES, &ETCD_GATES]
                    .iter()
                    .any(|table| !table.history(gate).is_empty()),
                None => {
                    let name = term.split('=').next().unwrap().trim_end_matches(".cpu");
                    tables.clone().any(|table| !table.history(name).is_empty())
                }
            };
            for rule in read(line).expect(line) {
                assert!(
                    exists(rule.subject) && rule.condition.is_none_or(exists),
                    "{line}"
                );
                use Demand::{AtMost, Below, Excludes, Matches, Needs, Repeats};
                if [Needs, Excludes, Below, AtMost, Matches, Repeats].contains(&rule.demand) {
                    assert!(rule.object.split(',').all(exists), "{line}");
                }
            }
        }
    }
}
