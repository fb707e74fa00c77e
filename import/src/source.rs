//! The given files, laid end to end, so that one offset says both which file and where in it.

use crate::Remark;
use shared::{
    diagnostic::{Code, Diagnostic},
    limits, text,
};

/// An offset into the files.
pub type Place = usize;

pub struct Source {
    pub name: String,
    pub text: String,
    pub start: Place,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn place_of_line(&self, line: usize) -> Place {
        self.start + self.line_starts.get(line.saturating_sub(1)).unwrap_or(&0)
    }

    /// The folders and the file's own name, without `.` and with `..` applied.
    pub fn path(&self) -> Vec<&str> {
        normalised(self.name.split(['/', '\\']))
    }
}

pub fn normalised<'a>(parts: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut path = Vec::new();
    for part in parts.into_iter().filter(|part| !["", "."].contains(part)) {
        if part == ".." && path.last().is_some_and(|last| *last != "..") {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

pub struct Sources(Vec<Source>);

impl Sources {
    /// The files that are text, and a refusal for each of the others.
    pub fn decode(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> (Self, Vec<Remark>) {
        let (mut sources, mut refusals) = (Vec::new(), Vec::new());
        let (mut start, mut room) = (0, limits::DESCRIPTION_BYTES);
        for (name, bytes) in files {
            match decode(&bytes, room) {
                Ok(text) => {
                    let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
                    let line_starts = std::iter::once(0).chain(breaks).collect();
                    let length = text.len() + 1;
                    sources.push(Source {
                        name,
                        text,
                        start,
                        line_starts,
                    });
                    (start, room) = (start + length, room - bytes.len());
                }
                Err(diagnostic) => refusals.push(Remark {
                    file: Some(name),
                    is_weighty: true,
                    diagnostic,
                }),
            }
        }
        (Self(sources), refusals)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter()
    }

    pub fn at(&self, place: Place) -> &Source {
        &self.0[self.0.partition_point(|source| source.start <= place) - 1]
    }

    pub fn line(&self, place: Place) -> usize {
        let source = self.at(place);
        source
            .line_starts
            .partition_point(|start| source.start + start <= place)
    }

    /// As `file:line`.
    pub fn describe(&self, place: Place) -> String {
        format!("{}:{}", self.at(place).name, self.line(place))
    }
}

fn decode(bytes: &[u8], room: usize) -> Result<String, Diagnostic> {
    if bytes.len() > room {
        let problem = Diagnostic::error(
            Code::TooLarge,
            "with this file, the import is larger than 8 MiB",
        );
        return Err(problem.help("Give only the files that describe the cluster."));
    }
    let is_binary = |c: char| c < ' ' && !c.is_whitespace() && c != '\u{1a}';
    // Excel's plain CSV is in a code page. All that a description takes from it is ASCII.
    let text =
        text::decode(bytes).unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect());
    if let Some(at) = text.find(is_binary) {
        let problem = Diagnostic::error(
            Code::Encoding,
            "this is not a text file: it holds a control character",
        )
        .span(at..at)
        .positioned_in(&text);
        return Err(problem.help("Save a spreadsheet as CSV, unpack an archive that is not a sound zip, and leave colours out of a command's output."));
    }
    let text = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches('\u{1a}');
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // Text from a web page or a chat comes with non-breaking spaces and code fences.
    let lines = text
        .split('\n')
        .map(|line| if line.starts_with("```") { "" } else { line });
    let text = lines.collect::<Vec<_>>().join("\n");
    Ok(text
        .replace('\u{a0}', " ")
        .replace(text::invisible::has_no_width, ""))
}

pub const KINDS: &str = "kubeloom imports NixOS configurations, kubeadm configuration, audit policies, `k0sctl.yaml`, the outputs of Terraform, Ansible inventories with their `group_vars`, and host lists.";
