//! What to say of a name that a release does not have, or will soon drop.

use crate::{
    catalogue::{
        Absence, View, {self},
    },
    diagnostic::{Code, Diagnostic, Edit, Severity, nearest, quoted},
    path::Path,
};

/// One sort of name, such as a flag.
pub struct Sort {
    noun: &'static str,
    prefix: &'static str,
    unknown: Code,
    removed: Code,
    deprecated: Code,
}

pub const FLAG: Sort = Sort {
    noun: "flag",
    prefix: "--",
    unknown: Code::UnknownFlag,
    removed: Code::RemovedFlag,
    deprecated: Code::DeprecatedFlag,
};
pub const FIELD: Sort = Sort {
    noun: "field",
    prefix: "",
    unknown: Code::UnknownField,
    removed: Code::RemovedField,
    deprecated: Code::DeprecatedField,
};
pub const GATE: Sort = Sort {
    noun: "feature gate",
    prefix: "",
    unknown: Code::UnknownGate,
    removed: Code::RemovedGate,
    deprecated: Code::DeprecatedGate,
};
pub const PLUGIN: Sort = Sort::other("admission plugin", Code::AdmissionPlugin);
pub const API: Sort = Sort::other("API version", Code::RuntimeConfig);
pub const OTHER: Sort = Sort::other("name", Code::InvalidValue);

impl Sort {
    const fn other(noun: &'static str, code: Code) -> Self {
        Self {
            noun,
            prefix: "",
            unknown: code,
            removed: code,
            deprecated: code,
        }
    }
}

/// A name that the user wrote, and the table in which it belongs.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub sort: &'static Sort,
    pub view: View,
    pub text: &'a str,
    pub path: &'a Path,
}

impl Name<'_> {
    pub fn shown(self) -> String {
        quoted(&format!("{}{}", self.sort.prefix, self.text))
    }

    /// Such as `kubelet 1.34`.
    pub fn owner(self) -> String {
        let program = match self.view.table.name.trim_end_matches("-config") {
            "etcd-gates" => "etcd",
            program if program.starts_with("kube") || program == "etcd" => program,
            _ => "Kubernetes",
        };
        format!("{program} {}", self.view.release(self.view.minor))
    }

    /// The problem with a name that the release lacks, and the name that was probably meant.
    pub fn absent(self) -> (Diagnostic, Option<&'static str>) {
        let (view, noun, shown) = (self.view, self.sort.noun, self.shown());
        let absence = view.absence(self.text);
        let unknown = format!("{} has no {noun} {shown}", self.owner());
        let mut meant = None;
        let mut problem = match absence {
            Absence::Removed(minor) => {
                let when = minor.map_or("long ago".to_owned(), |minor| {
                    format!("in {}", view.release(minor))
                });
                let problem = Diagnostic::error(
                    self.sort.removed,
                    format!("{unknown}: it was removed {when}"),
                );
                problem.help(self.remedy())
            }
            Absence::ComesIn(minor) => {
                let release = view.release(minor);
                Diagnostic::error(
                    self.sort.unknown,
                    format!("{unknown}: it comes in {release}"),
                )
                .help(format!("Remove it, or run {release} or later."))
            }
            Absence::Unknown => {
                meant = nearest(self.text, view.names());
                let help = match meant {
                    Some(meant) => format!("Did you mean `{}{meant}`?", self.sort.prefix),
                    None => self.elsewhere(),
                };
                Diagnostic::error(self.sort.unknown, unknown).help(help)
            }
        };
        if !view.is_sure_of(&absence) {
            problem.severity = Severity::Warning;
            problem.message += ", as far as kubeloom knows";
            problem.help += " kubeloom could not ask this version's own programs.";
        }
        (problem.at(self.path.clone()), meant)
    }

    /// As `absent`, with the fix, for a name that is the last key of its path.
    pub fn absent_key(self) -> Diagnostic {
        match self.absent() {
            (problem, Some(meant))
                if meant.matches('.').count() == self.text.matches('.').count() =>
            {
                let key = meant.rsplit('.').next().unwrap_or(meant);
                problem.fix(
                    format!("Use {key}"),
                    Edit::Rename(self.path.clone(), key.to_owned()),
                )
            }
            (problem, _) if problem.code == self.sort.removed => problem.fix_by_removing(),
            (problem, _) => problem,
        }
    }

    pub fn deprecated(self) -> Diagnostic {
        let end = self.view.goes_in(self.text);
        let end = end.map(|minor| format!(", and is gone in {}", self.view.release(minor)));
        let message = format!(
            "{} is deprecated in {}{}",
            self.shown(),
            self.owner(),
            end.unwrap_or_default()
        );
        Diagnostic::warning(self.sort.deprecated, message)
            .at(self.path.clone())
            .help(self.remedy())
    }

    fn remedy(self) -> String {
        let settled = self
            .text
            .strip_prefix("experimental-")
            .filter(|name| self.view.get(name).is_some());
        let last = self.view.last_state(self.text);
        match (self.view.advice(self.text), settled, last) {
            (Some(advice), ..) => advice.to_owned(),
            (_, Some(name), _) => format!("It is now `--{name}`."),
            (.., Some(gate)) if gate.stage() == "ga" && gate.is_on() => {
                "Remove it: the feature is always on.".to_owned()
            }
            _ => "Remove it: nothing takes its place.".to_owned(),
        }
    }

    /// Names the program whose flag this is, since flags are often pasted under the wrong one.
    fn elsewhere(self) -> String {
        use catalogue::{APISERVER, CONTROLLER_MANAGER, ETCD, KUBELET, PROXY, SCHEDULER};
        let programs = [
            &APISERVER,
            &CONTROLLER_MANAGER,
            &SCHEDULER,
            &KUBELET,
            &PROXY,
            &ETCD,
        ];
        let has_it =
            |table: &&catalogue::Table| table.rows().iter().any(|row| row.name == self.text);
        match programs
            .into_iter()
            .find(has_it)
            .filter(|_| self.sort.unknown == Code::UnknownFlag)
        {
            Some(table) => format!("It is a flag of {}: move it there.", table.name),
            None => "Remove it. If a custom build has it, list it in `checks.force`.".to_owned(),
        }
    }
}
