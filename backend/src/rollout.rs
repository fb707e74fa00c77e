//! Carries out a plan's stages. The plan has decided the order, so this is only a loop.

use crate::{
    failure::{Failure, Outcome},
    fleet::{
        Fleet, {self},
    },
    operator::Progress,
    parallel::{
        MOST_AT_ONCE, {self},
    },
    supply::{DELIVERED, Supply},
};
use lifecycle::plan::{
    Stage, Task, Turn,
    procedure::{Action, Gate, Pace, Rule, Runner},
};
use shared::{
    cluster::{Host, Settings},
    components::{HostExt, apiserver, etcd},
    contract::{Event, Row},
    diagnostic::Code,
    render::{File, LIST},
};
use std::sync::Arc;

/// The manual's commands on a host are run from there.
const KEEP_PART: &str = "rm -rf /opt/kubeloom; mkdir -pm 700 /opt/kubeloom; tar -c --exclude=./{secrets,offered,delivered} . | tar -xC /opt/kubeloom";

/// What the operator passes on to each install.
#[derive(Clone, Default)]
pub struct InstallOptions {
    pub arguments: Vec<String>,
    pub timeout_seconds: u32,
    pub supply: Option<Arc<Supply>>,
}

pub(crate) struct Rollout<'a> {
    pub fleet: &'a Fleet<'a>,
    pub options: &'a InstallOptions,
}

impl Rollout<'_> {
    pub fn run<'s>(&self, stages: impl IntoIterator<Item = &'s Stage<'s>>) -> Outcome {
        for Stage { rule, turns } in stages {
            self.fleet
                .operator
                .tell(Progress::Stage { title: rule.title });
            let size = match rule.pace {
                Pace::FirstOnly | Pace::OneByOne => 1,
                Pace::Batches(size) => size,
                Pace::AllAtOnce => turns.len().max(1),
            };
            for batch in turns.chunks(size) {
                if parallel::map(batch, MOST_AT_ONCE, |turn| self.turn(turn, rule)).contains(&false)
                {
                    return Err(Failure::Reported);
                }
            }
        }
        Ok(())
    }

    /// Whether the others may go on.
    fn turn(&self, Turn { host, tasks }: &Turn, rule: &Rule) -> bool {
        let (node, operator) = (&host.node.name, self.fleet.operator);
        let is_spared = || {
            let is_worker = !host.get(&apiserver::ENABLE) && !host.get(&etcd::ENABLE);
            is_worker
                && !self.fleet.has(node)
                && tasks.iter().all(|task| task.action != Action::Remove)
        };
        if is_spared() {
            return true;
        }
        let mut ok = true;
        for task in tasks {
            operator.tell(Progress::Began {
                node,
                action: task.action,
            });
            let (is_done, is_undone) = self.task(*host, *task, rule);
            ok &= is_done;
            // A host that was put back is healthy, and takes pods again.
            if !is_done && !is_undone {
                break;
            }
        }
        operator.tell(Progress::Ended { node, ok });
        ok || is_spared()
    }

    /// Whether it was done, and whether the host was put back.
    fn task(&self, about: Host, Task { action, on }: Task, rule: &Rule) -> (bool, bool) {
        let (fleet, node, runner) = (self.fleet, &about.node.name, &on.node.name);
        if action.runner() != Runner::Itself && node != runner {
            let name = Row::Fact {
                name: "nodeName".to_owned(),
                value: about.node_name(),
            };
            fleet.send(
                runner,
                &[File::new(format!("nodes/{node}/{LIST}"), name.write())],
            );
        }
        let supply = self
            .options
            .supply
            .as_ref()
            .filter(|_| installs(action) || action == Action::Stage);
        if supply.is_some_and(|supply| !supply.deliver(fleet, on)) {
            return (false, false);
        }
        let mut is_undone = false;
        let answer = fleet.watch(
            runner,
            &self.script(about, Task { action, on }, rule),
            |event| {
                is_undone |= *event == Event::Undone;
                fleet.operator.tell(match event {
                    Event::Note { message } => Progress::Note { node, message },
                    Event::Warning { message, help } => Progress::Warning {
                        node,
                        message,
                        help,
                    },
                    Event::Journal { unit, lines } => Progress::Journal { node, unit, lines },
                    _ => return,
                });
            },
        );
        if fleet.has(runner) {
            answer
                .problems(node, Code::HostUnhealthy)
                .into_iter()
                .for_each(|problem| fleet.report(problem));
        }
        let is_whole = !matches!(action, Action::Stage | Action::InstallPhase(_));
        if let Some(supply) = supply.filter(|_| answer.ok && is_whole) {
            supply.clear(fleet, runner);
        }
        if is_undone {
            fleet.operator.tell(Progress::Undone { node });
        }
        (answer.ok, is_undone)
    }

    fn script(&self, about: Host, Task { action, on }: Task, rule: &Rule) -> String {
        let mut arguments = action.arguments(&about.node.name, rule.gate);
        let installs = installs(action);
        if installs || action == Action::Stage {
            arguments.extend(self.options.arguments.iter().cloned());
            if self.options.supply.is_some() {
                arguments.extend(["--binaries", DELIVERED].map(str::to_owned));
            }
        }
        if action == Action::Stage {
            arguments.push("--after-removal".to_owned());
        }
        if installs
            || matches!(
                action,
                Action::Drain | Action::Remove | Action::Settle(_) | Action::AwaitCharts
            )
        {
            arguments.extend([
                "--timeout".to_owned(),
                self.options.timeout_seconds.to_string(),
            ]);
        }
        if installs && rule.reversible && rule.gate == Gate::Healthy {
            arguments.push("--or-undo".to_owned());
        }
        let run = fleet::installer(&on.node.name, arguments);
        match action {
            Action::Purge => format!("{run}; rm -rf /opt/kubeloom"),
            _ if installs => format!("{KEEP_PART}; {run}"),
            _ => run,
        }
    }
}

fn installs(action: Action) -> bool {
    matches!(
        action,
        Action::Found | Action::Install | Action::InstallPhase(_) | Action::InstallForRestore
    )
}
