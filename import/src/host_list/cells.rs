//! Cuts a list into cells, and tells what a cell looks like.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use ipnet::IpNet;
use shared::{cluster::Role, diagnostic::Cursor, text::invisible};
use std::net::IpAddr;

/// None stands for runs of white space.
pub(super) const SEPARATORS: [Option<u8>; 5] =
    [Some(b'\t'), Some(b';'), Some(b','), Some(b'|'), None];
pub(super) const BETWEEN_WORDS: &str = ",; \n\r";
/// The most that a row takes whose cells hold line breaks.
const TALL_ROW_BYTES: usize = 4096;

pub struct Record {
    pub line: usize,
    pub cells: Vec<String>,
    pub(super) separator: Option<u8>,
}

impl Record {
    /// Empty where there is none, or only a dash.
    pub(super) fn cell(&self, position: usize) -> &str {
        let cell = self.cells.get(position).filter(|cell| *cell != "-");
        cell.map_or("", String::as_str)
    }

    pub(super) fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#')
    }

    pub(super) fn without_comment(mut self) -> Self {
        let comment = self.cells.iter().position(|cell| cell.starts_with('#'));
        self.cells.truncate(
            comment
                .filter(|_| self.separator.is_none())
                .unwrap_or(usize::MAX),
        );
        self
    }

    pub(super) fn has_address(&self) -> bool {
        self.cells.iter().any(|cell| is_address(cell))
    }
}

/// The rows that are not empty.
pub(super) fn records(text: &str, separator: Option<u8>) -> impl Iterator<Item = Record> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator.unwrap_or(b' '))
        .build();
    let (mut cursor, mut rest) = (Cursor::new(text), text);
    let next = move || {
        rest = Some(rest.trim_start_matches(['\r', '\n'])).filter(|rest| !rest.is_empty())?;
        let (line, _) = cursor.advance_to(text.len() - rest.len());
        let first_line = rest.split(['\r', '\n']).next()?;
        let (cells, length) = match separator {
            None => (
                first_line.split_whitespace().map(str::to_owned).collect(),
                first_line.len(),
            ),
            Some(separator) => tall_row(&mut reader, rest, first_line, separator.into())
                .unwrap_or_else(|| cut(&mut reader, first_line)),
        };
        rest = &rest[length..];
        let clean = |cell: &String| {
            cell.replace(invisible::has_no_width, "")
                .trim()
                .trim_matches(['"', '`'])
                .to_owned()
        };
        let cells = cells.iter().map(clean).collect();
        Some(Record {
            line,
            cells,
            separator,
        })
    };
    // Markdown draws a row of hyphens under its header.
    let has_content = |cell: &String| !cell.trim_matches(['-', ':']).is_empty();
    std::iter::from_fn(next).filter(move |record| record.cells.iter().any(has_content))
}

/// A quoted cell may hold line breaks. A quote that is never closed, or that takes in other hosts, was meant as inches.
fn tall_row(
    reader: &mut Reader,
    text: &str,
    first_line: &str,
    separator: char,
) -> Option<(Vec<String>, usize)> {
    if first_line.matches('"').count().is_multiple_of(2) {
        return None;
    }
    let (cells, length) = cut(
        reader,
        &text[..text.floor_char_boundary(first_line.len() + TALL_ROW_BYTES)],
    );
    let is_row = |line: &str| line.contains(separator) && line.split(separator).any(is_address);
    let takes_in_rows = cells
        .iter()
        .any(|cell| cell.split(['\r', '\n']).skip(1).any(is_row));
    (text[..length].matches('"').count().is_multiple_of(2) && !takes_in_rows)
        .then_some((cells, length))
}

/// The first row's cells, and its length.
fn cut(reader: &mut Reader, text: &str) -> (Vec<String>, usize) {
    reader.reset();
    let (mut cells, mut buffer) = (Vec::new(), vec![0; text.len() + 1]);
    let (mut offset, mut length) = (0, 0);
    loop {
        let (result, read, written) =
            reader.read_field(&text.as_bytes()[offset..], &mut buffer[length..]);
        (offset, length) = (offset + read, length + written);
        if let ReadFieldResult::Field { .. } = result {
            cells
                .push(String::from_utf8_lossy(&buffer[..std::mem::take(&mut length)]).into_owned());
        }
        if !matches!(
            result,
            ReadFieldResult::InputEmpty | ReadFieldResult::Field { record_end: false }
        ) {
            return (cells, offset);
        }
    }
}

pub(super) fn folded(text: &str) -> String {
    let letters = text.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

pub(super) fn pieces<'a>(cell: &'a str, separators: &'a str) -> impl Iterator<Item = &'a str> {
    cell.split(|c| separators.contains(c))
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
}

fn holds_only(cell: &str, test: impl Fn(&str) -> bool) -> bool {
    let mut words = pieces(cell, BETWEEN_WORDS).peekable();
    words.peek().is_some() && words.all(test)
}

/// One or several. Mistyped addresses and `XXX.XXX.XXX.XXX` count too, so that their hosts are not lost.
pub(super) fn is_address(cell: &str) -> bool {
    let is_octet = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_digit() || "xX".contains(c))
    };
    holds_only(cell, |word| {
        word.parse::<IpAddr>().is_ok()
            || word.parse::<IpNet>().is_ok() && !is_subnet(word)
            || word.split('.').count() == 4 && word.split('.').all(is_octet)
    })
}

pub(super) fn is_subnet(cell: &str) -> bool {
    let is_whole = |net: IpNet| net == net.trunc() && net.prefix_len() < net.max_prefix_len();
    holds_only(cell, |word| word.parse().is_ok_and(is_whole))
}

/// Not a row's number, a date or a MAC address.
pub(super) fn is_name(cell: &str) -> bool {
    let is_mac = cell.len() == 17 && cell.split('-').all(|pair| pair.len() == 2);
    cell.contains(char::is_alphabetic)
        && !cell.contains([':', '/', '<'])
        && !is_mac
        && !is_address(cell)
}

/// `10.0.0.5/24` is how `ip address` shows the address 10.0.0.5.
pub(super) fn without_prefix(address: String) -> String {
    address
        .parse::<IpNet>()
        .map_or(address, |net| net.addr().to_string())
}

/// None unless every word of the cell is a role.
pub(super) fn roles(cell: &str) -> Option<Vec<Role>> {
    let role = |text: &str| {
        let word = folded(text);
        let word = word
            .trim_start_matches("kube")
            .trim_start_matches("k8s")
            .trim_end_matches('s');
        match word.strip_suffix("node").unwrap_or(word) {
            "controlplane" | "control" | "controller" | "master" | "cp" => Some(Role::ControlPlane),
            "" if word == "node" => Some(Role::Worker),
            "worker" | "agent" => Some(Role::Worker),
            // As `kubectl get nodes` prints a worker.
            _ if text == "<none>" => Some(Role::Worker),
            "etcd" => Some(Role::Etcd),
            _ => None,
        }
    };
    let mut roles = Vec::new();
    for piece in pieces(cell, ",;+/&|\n\r") {
        match role(piece) {
            Some(role) => roles.push(role),
            None => roles.extend(
                piece
                    .split_whitespace()
                    .map(role)
                    .collect::<Option<Vec<_>>>()?,
            ),
        }
    }
    roles.sort_unstable();
    roles.dedup();
    Some(roles)
}
