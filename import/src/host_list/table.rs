//! Finds the table in a text: what separates its cells, its header if it has one, and its rows.

use super::{
    cells::{
        Record, SEPARATORS, is_address, {self},
    },
    columns::{
        Column, {self},
    },
};
use shared::{
    diagnostic::{Code, Diagnostic},
    limits,
};
use std::net::IpAddr;

/// Rows that may stand above the header.
const TITLE_ROWS: usize = 30;
const MOST_COLUMNS: usize = 200;

pub struct Table {
    /// Of the header, or else of the first row.
    pub line: usize,
    /// Empty without a header.
    pub titles: Vec<String>,
    /// None for one that is left out.
    pub columns: Vec<Option<Column>>,
    pub records: Vec<Record>,
    /// Lines that hold no host, each with the reason.
    pub(super) passed_over: Vec<(usize, &'static str)>,
}

impl Table {
    pub fn read(text: &str) -> Result<Self, Diagnostic> {
        let too_long = || {
            Diagnostic::error(
                Code::TooLarge,
                "the list has more than 10,000 hosts or 8 MiB",
            )
            .help("Keep only the hosts of one cluster.")
        };
        if text.len() > limits::DESCRIPTION_BYTES {
            return Err(too_long());
        }
        let text = text.trim_start_matches('\u{feff}');
        let records = |separator: &Option<u8>| cells::records(text, *separator);
        let found = (SEPARATORS.iter().map(records).find_map(with_header))
            .or_else(|| SEPARATORS.iter().map(records).find_map(without_header));
        let mut table = found.ok_or_else(|| {
            Diagnostic::error(Code::WrongFile, "there are no hosts in this text").help(
                "Give each host a row with its name and address, under a header such as `name,address,roles`.",
            )
        })?;
        if table.records.len() > limits::NODES {
            return Err(too_long());
        }
        let widths = table.records.iter().map(|record| record.cells.len());
        let width = widths
            .fold(table.titles.len(), usize::max)
            .min(MOST_COLUMNS);
        table.columns = columns::guess(&table.titles, &table.records, width);
        Ok(table)
    }

    fn new(
        header: Option<Record>,
        records: Vec<Record>,
        passed_over: Vec<(usize, &'static str)>,
    ) -> Self {
        Self {
            line: header
                .as_ref()
                .or(records.first())
                .map_or(1, |first| first.line),
            titles: header.map(|header| header.cells).unwrap_or_default(),
            columns: Vec::new(),
            records,
            passed_over,
        }
    }
}

fn with_header(mut records: impl Iterator<Item = Record>) -> Option<Table> {
    let mut above = Vec::new();
    let header = records.by_ref().take(TITLE_ROWS).find(|record| {
        let is_host = !record.is_comment() && record.has_address();
        above.extend(is_host.then_some((record.line, "it stands above the header")));
        columns::is_header(record)
    })?;
    // A comment such as `# address name` heads an /etc/hosts, whose rows have no fixed columns.
    if header.cells[0] == "#" && header.separator.is_none() {
        return None;
    }
    let rows = records.filter(|record| !record.is_comment() && record.cells != header.cells);
    let rows = rows.take(limits::NODES + 1).collect();
    Some(Table::new(Some(header), rows, above))
}

/// Most lines must hold an address.
fn without_header(records: impl Iterator<Item = Record>) -> Option<Table> {
    let records = records
        .filter(|record| !record.is_comment())
        .map(Record::without_comment);
    let (mut rows, mut others): (Vec<_>, Vec<_>) =
        records.take(3 * limits::NODES).partition(is_host);
    if rows.is_empty() || rows.len() < others.len() || is_hosts_file_with_tabs(&rows, &others) {
        return None;
    }
    // Titles in words that are not known here.
    let is_header = |record: &Record| {
        let is_title = |cell: &String| !cell.is_empty() && cells::roles(cell).is_none();
        record.line < rows[0].line
            && record.cells.len() == rows[0].cells.len()
            && record.cells.iter().all(is_title)
    };
    let header = others
        .iter()
        .rposition(is_header)
        .map(|at| others.remove(at));
    let mut passed_over = Vec::from_iter(
        others
            .iter()
            .map(|record| (record.line, "it holds no address")),
    );
    rows.retain(|row| {
        let is_local = row
            .cells
            .iter()
            .filter(|cell| is_address(cell))
            .all(|cell| is_local(cell));
        passed_over.extend(is_local.then_some((row.line, "other hosts cannot reach its address")));
        !is_local
    });
    let shape = |row: &Record| Vec::from_iter(row.cells.iter().map(|cell| is_address(cell)));
    if header.is_none()
        && rows
            .windows(2)
            .any(|pair| shape(&pair[0]) != shape(&pair[1]))
    {
        rows.iter_mut().for_each(arrange);
    }
    Some(Table::new(header, rows, passed_over))
}

fn is_host(record: &Record) -> bool {
    let is_setting = record.cell(0).ends_with(':') && !is_address(record.cell(0));
    match record.separator {
        Some(_) => record.cells.len() > 1 && record.has_address(),
        None => !is_setting && record.cells.iter().take(4).any(|cell| is_address(cell)),
    }
}

/// There, tabs and spaces mix freely.
fn is_hosts_file_with_tabs(rows: &[Record], others: &[Record]) -> bool {
    let has_spaces = |row: &Record| is_address(row.cell(0)) && row.cell(1).contains(' ');
    let is_spaced = |other: &Record| {
        other
            .cells
            .iter()
            .flat_map(|cell| cell.split(' '))
            .any(is_address)
    };
    rows[0].separator == Some(b'\t')
        && (rows.iter().any(has_spaces) || others.iter().any(is_spaced))
}

/// Where rows differ in shape, each cell is told by its looks: a name, addresses, roles, subnets, and the rest.
fn arrange(row: &mut Record) {
    let address = row
        .cells
        .iter()
        .position(|cell| is_address(cell))
        .unwrap_or(0);
    let name = (0..address)
        .rev()
        .chain(address..row.cells.len())
        .find(|at| cells::is_name(row.cell(*at)));
    let (mut sorted, mut rest): ([Vec<&str>; 4], _) = (Default::default(), Vec::new());
    for (position, cell) in row
        .cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| !cell.is_empty())
    {
        let is_new_family = sorted[1]
            .iter()
            .all(|other| other.contains(':') != cell.contains(':'));
        let is_short_name = name.is_some_and(|name| super::short(row.cell(name)) == cell);
        let fits = [
            Some(position) == name,
            is_address(cell) && is_new_family,
            cells::roles(cell).is_some() && !is_short_name,
            cells::is_subnet(cell),
        ];
        match fits.iter().position(|fits| *fits) {
            Some(place) => sorted[place].push(cell),
            None => rest.push(cell.clone()),
        }
    }
    row.cells = sorted
        .iter()
        .map(|cells| cells.join(", "))
        .chain(rest)
        .collect();
}

fn is_local(address: &str) -> bool {
    address.parse().is_ok_and(|address: IpAddr| {
        let is_reserved = match address {
            IpAddr::V4(address) => address.is_broadcast(),
            IpAddr::V6(address) => address.segments()[0] >= 0xfe00,
        };
        is_reserved || address.is_loopback() || address.is_unspecified()
    })
}
