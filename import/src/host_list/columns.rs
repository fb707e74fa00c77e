//! What each column means. Its cells decide whether it can mean something, and its title which of several does.

use super::cells::{
    Record, folded, {self},
};
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, collections::BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Column {
    Name,
    Address,
    Roles,
    Groups,
    PodNet,
    Labels,
    Taints,
}

/// Words in the title of a column whose addresses are not the hosts' own.
const OTHERS_ADDRESSES: &str =
    "gateway gw router dns nameserver ntp mask netmask bmc ipmi idrac ilo vip virtual mac email";
const ROWS_LOOKED_AT: usize = 200;

impl Column {
    pub const ALL: [Self; 7] = [
        Self::Name,
        Self::Address,
        Self::Roles,
        Self::Groups,
        Self::PodNet,
        Self::Labels,
        Self::Taints,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Address => "address",
            Self::Roles => "roles",
            Self::Groups => "groups",
            Self::PodNet => "pod subnet",
            Self::Labels => "labels",
            Self::Taints => "taints",
        }
    }

    /// In lower case without punctuation, the surest first.
    fn titles(self) -> &'static str {
        match self {
            Self::Name => {
                "nodename hostname name node host servername server machinename machine vmname vm devicename device computer system instance fqdn"
            }
            Self::Address => {
                "internalip privateip privateipaddress nodeip lanip ip ipaddress ipaddr address addresses ipv4 ipv4address hostip ansiblehost ipv6 ip6 ipv6address publicip externalip"
            }
            Self::Roles => "roles role noderole k8srole nodetype type function",
            Self::Groups => "groups group",
            Self::PodNet => "podnet podcidr podsubnet",
            Self::Labels => "labels label nodelabels",
            Self::Taints => "taints taint nodetaints",
        }
    }

    /// How well a title says so. The lower the better.
    fn rank(self, title: &str) -> Option<usize> {
        let known = self
            .titles()
            .split(' ')
            .position(|known| known == folded(title));
        let is_other_address = self == Self::Address
            && has_word(title, "ip ipv4 ipv6 addr address")
            && !has_word(title, OTHERS_ADDRESSES);
        known.or(is_other_address.then_some(100))
    }

    pub(super) fn is_called(self, title: &str) -> bool {
        self.rank(title).is_some()
    }
}

fn has_word(title: &str, words: &str) -> bool {
    let is_listed = |word: &str| {
        words
            .split(' ')
            .any(|listed| listed.eq_ignore_ascii_case(word))
    };
    title.split(|c: char| !c.is_alphanumeric()).any(is_listed)
}

pub(super) fn is_header(record: &Record) -> bool {
    let has = |column: &Column| record.cells.iter().any(|cell| column.is_called(cell));
    let known = Column::ALL.iter().filter(|column| has(column)).count();
    // Words such as "host" and "address" also meet in sentences.
    let is_prose = record.separator.is_none()
        && known * 2 <= record.cells.len()
        && record
            .cells
            .iter()
            .any(|cell| cell.contains(char::is_lowercase));
    let names_hosts = has(&Column::Address) || has(&Column::Name) && has(&Column::Roles);
    known >= 2 && names_hosts && !is_prose && !record.has_address()
}

struct Candidate<'a> {
    position: usize,
    title: &'a str,
    /// Those that are not empty.
    cells: Vec<&'a str>,
    distinct: usize,
    meaning: Option<Column>,
}

impl Candidate<'_> {
    fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        self.cells.iter().filter(|cell| test(cell)).count() * 2 > self.cells.len()
    }

    /// As a rack or a gateway does, and no host's own name or address.
    fn repeats(&self) -> bool {
        self.distinct * 2 <= self.cells.len()
    }

    fn holds_addresses(&self) -> bool {
        self.mostly(|cell| cells::is_address(cell) && !cell.starts_with("255."))
            && !has_word(self.title, OTHERS_ADDRESSES)
    }

    fn holds_roles(&self) -> bool {
        self.mostly(|cell| cells::roles(cell).is_some())
    }

    fn is_ipv6(&self) -> bool {
        self.mostly(|cell| cell.contains(':'))
    }
}

struct Guess<'a>(Vec<Candidate<'a>>);

impl Guess<'_> {
    /// Gives the meaning to the free column that `fits` best, by its title and then by `order`.
    fn pick<K: Ord>(
        &mut self,
        meaning: Column,
        fits: impl Fn(&Candidate) -> bool,
        order: impl Fn(&Candidate) -> K,
    ) -> Option<usize> {
        let free = self
            .0
            .iter_mut()
            .filter(|it| it.meaning.is_none() && fits(it));
        let best =
            free.min_by_key(|it| (meaning.rank(it.title).unwrap_or(usize::MAX), order(it)))?;
        best.meaning = Some(meaning);
        Some(best.position)
    }

    fn pick_by_title(&mut self, meaning: Column) -> Option<usize> {
        self.pick(meaning, |it| meaning.is_called(it.title), |_| ())
    }
}

pub(super) fn guess(titles: &[String], records: &[Record], width: usize) -> Vec<Option<Column>> {
    let candidate = |position: usize| {
        let cells = records
            .iter()
            .take(ROWS_LOOKED_AT)
            .map(|record| record.cell(position));
        let cells = Vec::from_iter(cells.filter(|cell| !cell.is_empty()));
        Candidate {
            position,
            title: titles.get(position).map_or("", String::as_str),
            distinct: BTreeSet::from_iter(&cells).len(),
            cells,
            meaning: None,
        }
    };
    let mut guess = Guess((0..width).map(candidate).collect());
    for meaning in [
        Column::Groups,
        Column::PodNet,
        Column::Labels,
        Column::Taints,
    ] {
        guess.pick_by_title(meaning);
    }

    let variety = |it: &Candidate| Reverse(it.distinct);
    let address = (guess.pick(Column::Address, |it| it.holds_addresses(), variety))
        .or_else(|| guess.pick_by_title(Column::Address));
    if let Some(is_ipv6) = address.map(|first| guess.0[first].is_ipv6()) {
        guess.pick(
            Column::Address,
            |it| it.holds_addresses() && it.is_ipv6() != is_ipv6 && !it.repeats(),
            variety,
        );
    }

    let has_roles = guess
        .pick(
            Column::Roles,
            |it| it.holds_roles() && Column::Roles.is_called(it.title),
            |_| (),
        )
        .is_some();
    let may_be_names = |it: &Candidate| {
        it.mostly(cells::is_name)
            && (Column::Name.is_called(it.title)
                || !it.repeats() && !Column::Roles.is_called(it.title))
    };
    let likeness = |it: &Candidate| {
        let distance = address.map(|address| address.abs_diff(it.position));
        (
            it.mostly(|cell| cell.contains(' ')),
            variety(it),
            it.holds_roles(),
            distance,
        )
    };
    (guess.pick(Column::Name, may_be_names, likeness))
        .or_else(|| guess.pick_by_title(Column::Name));

    if !has_roles
        && guess
            .pick(Column::Roles, |it| it.holds_roles(), |_| ())
            .is_none()
    {
        guess.pick_by_title(Column::Roles);
    }
    if titles.is_empty() {
        while guess
            .pick(Column::Roles, |it| it.holds_roles(), |_| ())
            .is_some()
        {}
        guess.pick(
            Column::PodNet,
            |it| it.mostly(cells::is_subnet) && !it.repeats(),
            |_| (),
        );
    }
    guess.0.into_iter().map(|it| it.meaning).collect()
}
