//! Names that went before the catalogue begins, and what replaces a name that is gone or going.

use super::{Table, headed_lines};
use std::{collections::BTreeMap, sync::LazyLock};

pub(super) const TEXT: &str = include_str!("../../catalogue/notes.txt");

#[derive(Clone, Copy)]
pub(super) struct Note {
    pub fact: &'static str,
    pub advice: &'static str,
}

type Notes = BTreeMap<&'static str, BTreeMap<&'static str, Note>>;

static NOTES: LazyLock<Notes> = LazyLock::new(|| {
    let mut notes = Notes::new();
    for (tables, line) in headed_lines(TEXT) {
        let mut words = line.splitn(3, ' ');
        let [names, fact, advice] = std::array::from_fn(|_| words.next().unwrap_or_default());
        for table in tables.split(' ') {
            let rows = names.split(',').map(|name| (name, Note { fact, advice }));
            notes.entry(table).or_default().extend(rows);
        }
    }
    notes
});

pub(super) fn of(table: &Table, name: &str) -> Option<Note> {
    NOTES.get(table.name)?.get(name).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_tells_of_a_removal_only_where_the_tables_do_not() {
        for (table, notes) in NOTES.iter() {
            let table = Table::named(table).unwrap();
            for (name, note) in notes {
                let is_removal = !["-", "deprecated"].contains(&note.fact);
                assert_eq!(is_removal, table.history(name).is_empty(), "{name}");
            }
        }
    }
}
