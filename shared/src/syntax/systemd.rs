//! Unit files. systemd quotes differently in each kind of setting, so each kind has a type.
use std::fmt::Write;

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    /// Taken whole, as paths and descriptions are. It holds no newline and ends in no backslash.
    Plain(String),
    /// A command line. The prefix is systemd's own, such as `+` for full privileges.
    Command {
        prefix: &'static str,
        words: Vec<String>,
    },
    Environment {
        name: &'static str,
        value: String,
    },
    /// A list of paths.
    Words(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Unit,
    Service,
    Path,
    Timer,
    Slice,
    Install,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub name: String,
    settings: Vec<(Section, &'static str, Setting)>,
}

impl Unit {
    pub fn new(name: impl Into<String>, description: &str) -> Self {
        let mut unit = Self {
            name: name.into(),
            settings: Vec::new(),
        };
        unit.set(Section::Unit, "Description", description);
        unit
    }

    pub fn set(
        &mut self,
        section: Section,
        key: &'static str,
        value: impl Into<String>,
    ) -> &mut Self {
        self.add(section, key, Setting::Plain(value.into()))
    }

    pub fn add(&mut self, section: Section, key: &'static str, setting: Setting) -> &mut Self {
        self.settings.push((section, key, setting));
        self
    }

    pub fn write(&self) -> String {
        let mut settings: Vec<_> = self.settings.iter().collect();
        settings.sort_by_key(|(section, ..)| *section);
        let mut out = String::new();
        for section in settings.chunk_by(|a, b| a.0 == b.0) {
            let gap = if out.is_empty() { "" } else { "\n" };
            let _ = writeln!(out, "{gap}[{:?}]", section[0].0);
            for (_, key, setting) in section {
                let _ = writeln!(out, "{key}={}", setting.write());
            }
        }
        out
    }
}

impl Setting {
    pub fn write(&self) -> String {
        match self {
            Self::Plain(text) => text.replace('%', "%%"),
            Self::Command { prefix, words } => {
                let mut out = (*prefix).to_owned();
                for (position, word) in words.iter().enumerate() {
                    if position > 0 {
                        out.push_str(if word.starts_with("--") && words.len() > 2 {
                            " \\\n  "
                        } else {
                            " "
                        });
                    }
                    // systemd.service(5): variables are expanded even within quotes.
                    out.push_str(&quote(&word.replace('$', "$$")));
                }
                out
            }
            // systemd.exec(5): `$` has no special meaning here.
            Self::Environment { name, value } => quote(&format!("{name}={value}")),
            Self::Words(words) => {
                let words: Vec<String> = words.iter().map(|word| quote(word)).collect();
                words.join(" ")
            }
        }
    }
}

/// systemd.syntax(7). Quotes also keep a lone `;` from ending the command.
fn quote(word: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_./:=,@+[]*".contains(c);
    if !word.is_empty() && word.chars().all(is_bare) {
        return word.to_owned();
    }
    let mut out = String::from('"');
    for c in word.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '%' => out.push_str("%%"),
            _ if c.is_ascii_control() => {
                let _ = write!(out, "\\x{:02x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out + "\""
}
