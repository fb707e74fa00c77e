//! What the server holds for all tabs: one run at a time, its open question, and the cluster's last known health.

use crate::host_flags::Install;
use lifecycle::{
    bundle::LOCK,
    views::scene::{Answer, Health, Question, Run, Scene},
};
use operations::{
    failure::{Failure, Outcome},
    store::{description, real_path},
    target::Place,
};
use std::{
    env,
    sync::{Mutex, MutexGuard, PoisonError, mpsc},
    time::{Duration, Instant},
};

/// A run holds the cluster's lock while it asks, so it does not wait for ever once every tab is closed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

pub struct Desk {
    pub place: Place,
    pub install: Install,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub run: Option<Run>,
    /// How many have begun.
    pub runs: u64,
    pub health: Option<Health>,
    pub obstacle: Option<String>,
    pub sudo_password: Option<String>,
    /// A host wants one that we have not got. Each try would count against the user's account.
    pub lacks_password: bool,
    /// When a page last asked for the scene.
    last_seen: Option<Instant>,
    questions: u64,
    /// Takes the open question's answer to the run.
    asker: Option<mpsc::Sender<Option<Vec<String>>>>,
}

impl State {
    pub fn is_busy(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.ending.is_none())
    }

    pub fn forget_password(&mut self) {
        (self.sudo_password, self.lacks_password) = (None, true);
    }

    pub fn was_seen_within(&self, time: Duration) -> bool {
        self.last_seen.is_some_and(|seen| seen.elapsed() < time)
    }

    pub fn refuse_if_busy(&self) -> Outcome {
        match self.is_busy() {
            true => Err(Failure::Refused(
                "kubeloom is still at work on the hosts. Wait until that ends.".to_owned(),
            )),
            false => Ok(()),
        }
    }
}

impl Desk {
    pub fn new(place: Place, install: Install) -> Self {
        let state = State {
            sudo_password: env::var("KUBELOOM_SUDO_PASSWORD").ok(),
            ..State::default()
        };
        Self {
            place,
            install,
            state: Mutex::new(state),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn scene(&self) -> Outcome<Scene> {
        let (revision, mut state) = (description::revision(&self.place.folder)?, self.state());
        state.last_seen = Some(Instant::now());
        Ok(Scene {
            folder: real_path(&self.place.folder).display().to_string(),
            revision,
            run: state.run.clone(),
            health: state.health.clone(),
            obstacle: match state.lacks_password && self.place.folder.join(LOCK).exists() {
                true => Some("sudo wants your password. Press Look now.".to_owned()),
                false => state.obstacle.clone(),
            },
        })
    }

    /// Only the run under way changes.
    pub fn record(&self, change: impl FnOnce(&mut Run)) {
        if let Some(run) = self.state().run.as_mut().filter(|run| run.ending.is_none()) {
            change(run);
        }
    }

    /// Waits until some tab answers. Gives what was typed, if the user agrees.
    pub fn ask(&self, question: Question) -> Option<Vec<String>> {
        let (asker, answer) = mpsc::channel();
        let mut state = self.state();
        state.questions += 1;
        let id = state.questions;
        state.run.as_mut()?.question = Some(Question { id, ..question });
        state.asker = Some(asker);
        drop(state);
        while self.state().was_seen_within(ABANDONED_AFTER) {
            if let Ok(fields) = answer.recv_timeout(Duration::from_secs(1)) {
                return fields;
            }
        }
        self.record(|run| run.question = None);
        None
    }

    pub fn answer(&self, Answer { id, fields }: Answer) -> Outcome {
        let mut state = self.state();
        let asked = state
            .run
            .as_mut()
            .and_then(|run| run.question.take_if(|it| it.id == id));
        let asker = asked.and_then(|_| state.asker.take());
        let late = || Failure::Refused("that question is no longer open.".to_owned());
        asker
            .and_then(|asker| asker.send(fields).ok())
            .ok_or_else(late)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_that_no_tab_sees_is_declined() {
        let place = Place {
            folder: "unused".into(),
            secrets: None,
        };
        let desk = Desk::new(place, Install::default());
        desk.state().run = Some(Run::default());
        assert_eq!(desk.ask(Question::default()), None);
        assert!(
            desk.state()
                .run
                .as_ref()
                .is_some_and(|run| run.question.is_none())
        );
    }
}
