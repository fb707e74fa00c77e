//! Every host's [`Record`]. Most hosts have the same items as an earlier one, and say only which marks differ.

use crate::{digest, given::Record};
use serde::{Deserialize, Serialize};
use shared::value;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
enum Entry {
    Whole(Record),
    /// The other host's name, and then `POSITION=MARK` for each item that differs.
    Like(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hosts(BTreeMap<String, Entry>);

impl Hosts {
    pub fn get(&self, name: &str) -> Option<Record> {
        let words = match self.0.get(name)? {
            Entry::Whole(record) => return Some(record.clone()),
            Entry::Like(words) => words,
        };
        let mut words = words.split(' ');
        let Entry::Whole(mut record) = self.0.get(words.next()?)?.clone() else {
            return None;
        };
        let mut marks: Vec<&mut String> = record.values_mut().collect();
        for word in words {
            let (position, mark) = word.split_once('=')?;
            mark.clone_into(marks.get_mut(position.parse::<usize>().ok()?)?);
        }
        Some(record)
    }
}

#[derive(Default)]
pub struct HostsWriter {
    pub hosts: Hosts,
    /// By a digest of its items' names, the first host that had them.
    first_with: BTreeMap<String, String>,
}

impl HostsWriter {
    pub fn add(&mut self, name: String, record: Record) {
        let items = digest(value::joined(record.keys(), "\n").as_bytes());
        let first = self.first_with.entry(items).or_insert_with(|| name.clone());
        let entry = match self.hosts.0.get(first) {
            Some(Entry::Whole(model)) => {
                let marks = record.values().zip(model.values()).enumerate();
                let own = marks.filter(|(_, (own, usual))| own != usual);
                Entry::Like(own.fold(first.clone(), |words, (at, (mark, _))| {
                    format!("{words} {at}={mark}")
                }))
            }
            _ => Entry::Whole(record),
        };
        self.hosts.0.insert(name, entry);
    }
}
