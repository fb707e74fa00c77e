//! Stages as commands to run from the bundle's folder.

use crate::plan::{
    Plan, Stage, Task, Turn,
    procedure::{Action, Gate, Runner},
};
use shared::{
    cluster::{Host, Settings},
    components::{etcd, ssh},
    syntax::shell,
};
use std::fmt::Write;

/// Where a host keeps its part of the bundle, less the keys. The playbook uses the same.
pub(super) const PART_DIR: &str = "/opt/kubeloom";

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Step {
    pub title: String,
    pub commands: Vec<String>,
}

impl Step {
    pub fn new(title: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Self {
        Self {
            title: title.into(),
            commands: commands.into_iter().collect(),
        }
    }
}

/// Writes the commands that send a host its own part of the bundle and nothing else, and run the installer there.
#[derive(Clone, Copy, Default)]
pub struct Shipping<'a> {
    /// The folder of the keys, if not the bundle's `secrets/`.
    pub secrets: Option<&'a str>,
}

impl Shipping<'_> {
    /// `render` is the step that turns the installed bundle into the new one.
    pub fn steps(self, Plan { nodes, stages, .. }: &Plan, render: Step) -> Vec<Step> {
        let (before, after) =
            stages.split_at(stages.partition_point(|stage| stage.rule.before_render));
        let [before, after] =
            [before, after].map(|stages| stages.iter().flat_map(|stage| self.of_stage(stage)));
        let pools = nodes.iter().any(|it| it.is_pool).then(|| {
            let secrets = self
                .secrets
                .map(|folder| format!(" --secrets {}", shell::word(folder)));
            let title = "Bring the pools along. Only the cluster knows their members.";
            Step::new(
                title,
                [format!("kubeloom apply .{}", secrets.unwrap_or_default())],
            )
        });
        before
            .chain((!stages.is_empty() || pools.is_some()).then_some(render))
            .chain(after)
            .chain(pools)
            .collect()
    }

    /// Where a host takes several commands, each host has a step of its own.
    pub fn of_stage(self, Stage { rule, turns }: &Stage) -> Vec<Step> {
        let commands = |turn: &Turn| {
            Vec::from_iter(
                turn.tasks
                    .iter()
                    .map(|task| self.command(turn.host, *task, rule.gate)),
            )
        };
        if turns.iter().all(|turn| turn.tasks.len() == 1) {
            let must_stop = rule.gate == Gate::Healthy && turns.len() > 1;
            let title = format!(
                "{}{}",
                rule.title,
                if must_stop { " Stop if one fails." } else { "" }
            );
            return vec![Step::new(title, turns.iter().flat_map(commands))];
        }
        turns
            .iter()
            .map(|turn| {
                Step::new(
                    format!("{}: {}", turn.host.node.name, rule.title),
                    commands(turn),
                )
            })
            .collect()
    }

    pub(super) fn command(self, about: Host, Task { action, on }: Task, gate: Gate) -> String {
        let (name, other) = (&on.node.name, &about.node.name);
        // Without etcd there is nothing to found.
        let action = if action == Action::Found && !on.get(&etcd::ENABLE) {
            Action::Install
        } else {
            action
        };
        let options: String = action
            .arguments(other, gate)
            .iter()
            .map(|word| format!(" {word}"))
            .collect();
        let mut pack = format!("sh pack.sh {name}");
        pack.extend((action.runner() != Runner::Itself).then(|| format!(" --about {other}")));
        pack.extend(
            self.secrets
                .map(|folder| format!(" --secrets {}", shell::word(folder))),
        );
        let remote = ssh::as_root(on, |sudo| {
            format!(
                r#"d={PART_DIR}; trap "{sudo}rm -rf $d/secrets" EXIT; {sudo}rm -rf $d && {sudo}mkdir -pm 700 $d && {sudo}tar -xzoC $d && {sudo}bash $d/install.sh {name}{options}"#
            )
        });
        format!("{pack} | {remote}")
    }
}

/// In Markdown.
pub fn steps_page(steps: &[Step]) -> String {
    let mut page = String::new();
    for step in steps {
        let _ = writeln!(page, "\n{}", step.title);
        if !step.commands.is_empty() {
            let _ = writeln!(page, "\n```sh\n{}\n```", step.commands.join("\n"));
        }
    }
    page
}
