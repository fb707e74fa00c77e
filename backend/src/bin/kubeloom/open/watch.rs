//! Runs `status` again and again, while a page is open and nothing else is under way.

use super::{attendant::finding, desk::Desk, errands};
use crate::words;
use lifecycle::{
    bundle::LOCK,
    pki,
    views::scene::{Health, NodeHealth},
};
use operations::{
    operator::{Operator, Progress, Question},
    render::now,
    status::{self, NodeStatus, Status},
};
use std::{
    thread,
    time::{Duration, Instant},
};

const PAUSE: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(200);

/// It asks nobody anything.
struct Onlooker<'a> {
    desk: &'a Desk,
    /// How many had begun before this look.
    runs: u64,
}

impl Operator for Onlooker<'_> {
    fn tell(&self, _: Progress) {}

    fn agrees(&self, _: Question) -> bool {
        false
    }

    fn sudo_password(&self) -> Option<String> {
        self.desk.state().sudo_password.clone()
    }

    fn password_was_refused(&self) {
        let mut state = self.desk.state();
        // A later run may have been given a better one.
        if state.runs == self.runs {
            state.forget_password();
        }
    }

    fn is_present(&self) -> bool {
        false
    }
}

pub fn forever(desk: &Desk) {
    // When the last look ended, and how many runs there had been.
    let mut last: Option<(Instant, u64)> = None;
    loop {
        thread::sleep(TICK);
        let state = desk.state();
        let runs = state.runs;
        let is_wanted = state.was_seen_within(PAUSE);
        let is_due = last.is_none_or(|(time, then)| then != runs || time.elapsed() > PAUSE);
        let is_free = !state.is_busy() && !state.lacks_password;
        if is_wanted && is_due && is_free && desk.place.folder.join(LOCK).exists() {
            drop(state);
            look(desk, runs);
            last = Some((Instant::now(), runs));
        }
    }
}

fn look(desk: &Desk, runs: u64) {
    let (status, mut state) = (
        status::of_applied_hosts(&desk.place, &Onlooker { desk, runs }),
        desk.state(),
    );
    // Hosts that a run is changing, or that kept us out, are not unhealthy for that.
    if state.runs == runs && !state.lacks_password {
        state.health = status.as_ref().ok().map(health);
        state.obstacle = status.err().map(errands::reason);
    }
}

pub fn health(status: &Status) -> Health {
    let node = |node: &NodeStatus| NodeHealth {
        name: node.name.clone(),
        pool: node.pool.clone(),
        is_reachable: node.reachable,
        is_ready: node.ready,
        is_up_to_date: node.up_to_date,
        version: node.version.clone(),
        expiry: node.next_expiry.map(pki::day),
    };
    Health {
        time: now(),
        nodes: status.nodes.iter().map(node).collect(),
        findings: status.problems.iter().map(finding).collect(),
        facts: words::facts(status),
    }
}
