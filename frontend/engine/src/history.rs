//! Undo and redo. The text is the page's one state, so one history covers the form and the editor.

use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Keystrokes in one control, each this soon after the last, are undone together.
const BURST_MS: f64 = 1000.0;
const MAX_BYTES: usize = 64 << 20;
const MAX_STEPS: usize = 500;

/// Where a text came from. It stays with the text through every edit, undo and reload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// Tells this description from every other that was opened. A bundle's keys belong to one.
    pub work: u64,
    /// Whether it came by a link, and its sensitive settings have not been accepted.
    pub is_foreign: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub text: String,
    pub origin: Origin,
}

#[derive(Debug, Default)]
pub struct History {
    past: VecDeque<State>,
    future: Vec<State>,
    burst: Option<(String, f64)>,
}

impl History {
    /// From steps that [`History::last_steps`] gave.
    pub fn with_past(steps: Vec<State>) -> Self {
        let past = steps.into();
        Self {
            past,
            ..Self::default()
        }
    }

    /// The newest steps that fit into so many bytes.
    pub fn last_steps(&self, bytes: usize) -> Vec<State> {
        let mut left = Some(bytes);
        let fits = |state: &&State| {
            left = left.and_then(|left| left.checked_sub(state.text.len()));
            left.is_some()
        };
        let count = self.past.iter().rev().take_while(fits).count();
        self.past
            .range(self.past.len() - count..)
            .cloned()
            .collect()
    }

    /// Notes the text as it was before a change. `control` names where that was typed, if it was.
    pub fn record(&mut self, before: impl FnOnce() -> State, control: Option<&str>, now_ms: f64) {
        let continues = self
            .burst
            .as_ref()
            .is_some_and(|(last, at)| Some(last.as_str()) == control && now_ms - at < BURST_MS);
        self.burst = control.map(|name| (name.to_owned(), now_ms));
        self.future.clear();
        if !continues {
            self.past.push_back(before());
        }
        while self.past.len() > MAX_STEPS
            || self
                .past
                .iter()
                .map(|state| state.text.len())
                .sum::<usize>()
                > MAX_BYTES
        {
            self.past.pop_front();
        }
    }

    pub fn undo(&mut self, current: State) -> Option<State> {
        let state = self.past.pop_back()?;
        self.future.push(current);
        self.burst = None;
        Some(state)
    }

    pub fn redo(&mut self, current: State) -> Option<State> {
        let state = self.future.pop()?;
        self.past.push_back(current);
        Some(state)
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(text: &str) -> State {
        let (text, origin) = (text.to_owned(), Origin::default());
        State { text, origin }
    }

    #[test]
    fn a_burst_of_typing_is_one_step() {
        let mut history = History::default();
        history.record(|| state(""), Some("name"), 0.0);
        history.record(|| state("a"), Some("name"), 900.0);
        history.record(|| state("ab"), Some("name"), 2000.0);
        history.record(|| state("abc"), Some("other"), 2001.0);
        assert_eq!(history.last_steps(4), [state("abc")]);
        assert_eq!(history.undo(state("abcd")), Some(state("abc")));
        assert_eq!(history.undo(state("abc")), Some(state("ab")));
        assert_eq!(history.undo(state("ab")), Some(state("")));
        assert_eq!(history.undo(state("")), None);
        assert_eq!(history.redo(state("")), Some(state("ab")));
        history.record(|| state("ab"), None, 3000.0);
        assert!(!history.can_redo());
    }
}
