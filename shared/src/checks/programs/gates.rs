//! Feature gates: known, not locked the other way, and on only with the gates that they depend on.

use super::names::{GATE, Name};
use crate::{
    catalogue::{Row, View},
    diagnostic::{Code, Diagnostic},
    path::Path,
    report::Report,
};
use std::collections::BTreeMap;

/// The gates that one program is given, each with its state and its place in the description.
pub struct GateStates {
    pub view: View,
    pub set: BTreeMap<String, (bool, Path)>,
}

impl GateStates {
    /// What decides a gate: its own setting, or else `AllAlpha` or `AllBeta`.
    fn setting(&self, gate: &Row) -> Option<&(bool, Path)> {
        let of_stage = match gate.stage() {
            "alpha" => self.set.get("AllAlpha"),
            "beta" => self.set.get("AllBeta"),
            _ => None,
        };
        self.set
            .get(gate.name)
            .or(of_stage)
            .filter(|_| !gate.is_locked())
    }

    /// A gate that the release lacks guards nothing: its feature is simply there, or its settings are not.
    pub fn state(&self, name: &str) -> Option<bool> {
        let gate = self.view.get(name)?;
        Some(self.setting(gate).map_or(gate.is_on(), |(is_on, _)| *is_on))
    }

    pub fn place(&self, name: &str) -> Option<Path> {
        Some(self.setting(self.view.get(name)?)?.1.clone())
    }

    pub fn check(&self, report: &mut Report) {
        for (text, (is_on, path)) in &self.set {
            if report.is_full() {
                return;
            }
            let name = Name {
                sort: &GATE,
                view: self.view,
                text,
                path,
            };
            match self.view.get(text) {
                None => report.add(name.absent_key()),
                Some(gate) if gate.is_locked() && gate.is_on() != *is_on => {
                    let state = if gate.is_on() { "on" } else { "off" };
                    let message = format!("{} is locked {state} in {}", name.shown(), name.owner());
                    let problem = Diagnostic::error(Code::LockedGate, message).at(path.clone());
                    report.add(
                        problem
                            .help("Remove it: no program starts with the other value.")
                            .fix_by_removing(),
                    );
                }
                Some(gate) if gate.is_locked() => {
                    let message = format!(
                        "{} is locked to this value in {}",
                        name.shown(),
                        name.owner()
                    );
                    let problem =
                        Diagnostic::warning(Code::DeprecatedGate, message).at(path.clone());
                    report.add(
                        problem
                            .help("Remove it before a later release refuses the name.")
                            .fix_by_removing(),
                    );
                }
                Some(_) if self.view.is_deprecated(text) => report.add(name.deprecated()),
                Some(_) => {}
            }
        }
        if !self.set.is_empty() {
            self.check_dependencies(report);
        }
    }

    fn check_dependencies(&self, report: &mut Report) {
        for gate in self
            .view
            .rows()
            .filter(|gate| self.state(gate.name) == Some(true))
        {
            for needed in gate
                .dependencies()
                .filter(|needed| self.state(needed) == Some(false))
            {
                if let Some(path) = self.place(needed).or_else(|| self.place(gate.name)) {
                    let message = format!(
                        "`{}` is on, but depends on `{needed}`, which is off",
                        gate.name
                    );
                    let help = format!("Turn `{needed}` on, or `{}` off.", gate.name);
                    report.error(Code::GateDependency, path, message, help);
                }
            }
        }
    }
}
