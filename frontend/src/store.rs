//! The page's state. The description's text is the one truth, and the engine derives the rest.

use crate::{browser, replace::Offer, ui::Tone, worker};
use engine::{
    Engine,
    history::{History, Origin, State},
    nodes, presets,
    snapshot::{AddressMap, Change, Form, Job, Level, Preview, Problems, Snapshot, Topology, View},
    task::Task,
};
use leptos::{prelude::*, task::spawn_local};
use lifecycle::views::scene::Scene;
use std::cell::RefCell;

/// Past this many bytes, an analysis could outlast a frame, so it moves to the worker.
const LARGE: usize = 24_000;

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::default();
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub tone: Tone,
    pub text: String,
    /// Each with whether it is weighty. Those come first.
    pub details: Vec<(bool, String)>,
}

/// Work that the engine has not done yet.
#[derive(Default)]
struct Backlog {
    changes: Vec<Change>,
    /// How many of the changes are in the job under way.
    given: usize,
    is_due: bool,
    /// Counts the times that the text was replaced, which voids the job under way.
    edition: u64,
    /// As in [`Job`].
    edit: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Store {
    pub text: RwSignal<String>,
    pub view: RwSignal<View>,
    pub history: RwSignal<History>,
    /// The control that made the last change. It keeps what was typed, however that was read.
    pub typist: RwSignal<Option<String>>,
    /// Whether the worker has yet to catch up with the last change.
    pub is_busy: RwSignal<bool>,
    pub origin: RwSignal<Origin>,
    /// The text as it was opened. Until it differs, there is nothing to lose.
    pub opened: RwSignal<String>,
    /// The text as it was last saved, or put into a bundle.
    pub saved: RwSignal<String>,
    pub notice: RwSignal<Option<Notice>>,
    /// What would replace the user's work, and waits for an answer.
    pub offer: RwSignal<Option<Offer>, LocalStorage>,
    /// The text in the dialog for a list of hosts, while that is open.
    pub pasted_rows: RwSignal<Option<String>>,

    pub fragment: RwSignal<Option<String>>,
    pub has_secret: RwSignal<bool>,
    pub problems: RwSignal<Problems>,
    pub is_readable: RwSignal<bool>,
    pub form: RwSignal<Form>,
    pub preview: RwSignal<Preview>,
    pub topology: RwSignal<Topology>,
    pub addresses: RwSignal<Vec<AddressMap>>,

    /// What `kubeloom open` says of its folder. On the hosted page it stays empty.
    pub scene: RwSignal<Scene>,

    /// The search for an option, and the sections that are unfolded.
    pub query: RwSignal<String>,
    pub open_sections: RwSignal<Vec<usize>>,
    pub is_editor_folded: RwSignal<bool>,

    backlog: StoredValue<Backlog>,
}

impl Store {
    /// Sets the first text, which is no step to undo.
    pub fn begin(self, state: State) {
        self.restore(state, None);
    }

    /// Starts on another description, without a question: see [`crate::replace`].
    pub fn open(self, state: State) {
        self.view.set(View {
            tab: self.view.with_untracked(|view| view.tab),
            ..View::default()
        });
        self.notice.set(None);
        self.query.set(String::new());
        self.opened.set(state.text.clone());
        self.remember(None);
        self.restore(state, None);
    }

    pub fn replace(self, text: String, typist: Option<&str>) {
        self.remember(typist);
        let origin = self.origin.get_untracked();
        self.restore(State { text, origin }, typist);
    }

    pub fn change(self, change: Change, typist: Option<&str>) {
        self.change_all([change], typist);
    }

    /// As one step of the history.
    pub fn change_all(self, changes: impl IntoIterator<Item = Change>, typist: Option<&str>) {
        self.remember(typist);
        self.note_typist(typist);
        self.backlog.write_value().changes.extend(changes);
        self.refresh();
    }

    pub fn has_edits(self) -> bool {
        let text = self.text.read();
        let is_untouched = *text == *self.opened.read() || presets::is_stock(&text);
        !is_untouched || !self.backlog.read_value().changes.is_empty()
    }

    /// Whether there are edits that neither the address bar nor a file holds.
    pub fn has_edits_nowhere_else(self) -> bool {
        self.fragment.read().is_none()
            && self.has_edits()
            && *self.text.read() != *self.saved.read()
    }

    /// Changes what is on screen.
    pub fn look(self, change: impl FnOnce(&mut View)) {
        let mut view = self.view.get_untracked();
        change(&mut view);
        if publish(self.view, view) {
            self.refresh();
        }
    }

    /// Takes a step of the history, as with [`History::undo`].
    pub fn travel(self, step: fn(&mut History, State) -> Option<State>) {
        let state = step(&mut self.history.write(), self.state());
        if let Some(state) = state {
            self.restore(state, None);
        }
    }

    pub fn tell(self, tone: Tone, text: impl Into<String>) {
        self.tell_in_detail(tone, text, Vec::new());
    }

    pub fn tell_in_detail(self, tone: Tone, text: impl Into<String>, details: Vec<(bool, String)>) {
        let text = text.into();
        self.notice.set(Some(Notice {
            tone,
            text,
            details,
        }));
    }

    /// The text, once every change has reached it and its problems are known.
    pub async fn settled_text(self) -> String {
        while self.is_busy.get_untracked() {
            browser::pause(20).await;
        }
        self.text.get_untracked()
    }

    /// The text with every change, for when there is no time to wait for the worker.
    pub fn state(self) -> State {
        State {
            text: engine::changed(
                &self.text.read_untracked(),
                &self.backlog.read_value().changes,
            ),
            origin: self.origin.get_untracked(),
        }
    }

    fn remember(self, typist: Option<&str>) {
        self.history
            .write()
            .record(|| self.state(), typist, js_sys::Date::now());
    }

    fn note_typist(self, typist: Option<&str>) {
        let is_new_edit = publish(self.typist, typist.map(str::to_owned)) || typist.is_none();
        self.backlog.write_value().edit += u64::from(is_new_edit);
    }

    fn restore(self, State { text, origin }: State, typist: Option<&str>) {
        self.text.set(text);
        publish(self.origin, origin);
        self.note_typist(typist);
        self.backlog.update_value(|backlog| {
            backlog.changes.clear();
            backlog.given = 0;
            backlog.edition += 1;
        });
        self.refresh();
    }

    fn refresh(self) {
        self.backlog.write_value().is_due = true;
        if self.is_busy.get_untracked() {
            return;
        }
        if self.text.with_untracked(String::len) > LARGE {
            self.is_busy.set(true);
            spawn_local(self.catch_up());
        } else if let Some(job) = self.next_job() {
            self.show(ENGINE.with_borrow_mut(|engine| engine.run(job)));
        }
    }

    async fn catch_up(self) {
        while let Some(job) = self.next_job() {
            let edition = self.backlog.read_value().edition;
            let snapshot = match worker::ask(&worker::ANALYSIS, &Task::Run(job.clone()), &[]).await
            {
                Ok((snapshot, _)) => snapshot,
                // With the server down the worker cannot load, but editing goes on.
                Err(_) => ENGINE.with_borrow_mut(|engine| engine.run(job)),
            };
            let is_void = edition != self.backlog.read_value().edition;
            let text = snapshot.text.filter(|_| !is_void);
            self.show(Snapshot { text, ..snapshot });
        }
        self.is_busy.set(false);
    }

    fn next_job(self) -> Option<Job> {
        let mut backlog = self.backlog.write_value();
        backlog.given = backlog.changes.len();
        std::mem::take(&mut backlog.is_due).then(|| Job {
            text: self.text.get_untracked(),
            changes: backlog.changes.clone(),
            view: self.view.get_untracked(),
            today: js_sys::Date::new_0().to_iso_string().into(),
            work: self.origin.get_untracked().work,
            edit: backlog.edit,
        })
    }

    fn show(self, snapshot: Snapshot) {
        self.backlog.update_value(|backlog| {
            backlog.changes.drain(..std::mem::take(&mut backlog.given));
        });
        if let Some(refusal) = snapshot.refusal {
            self.tell(Tone::Error, refusal);
        }
        publish(self.fragment, snapshot.fragment);
        publish(self.has_secret, snapshot.has_secret);
        publish(self.problems, snapshot.problems);
        publish(self.is_readable, snapshot.form.is_some());
        let view = snapshot.form.as_ref().map(|form| self.view_after(form));
        keep_or_publish(self.text, snapshot.text);
        keep_or_publish(self.form, snapshot.form);
        keep_or_publish(self.preview, snapshot.preview);
        keep_or_publish(self.topology, snapshot.topology);
        keep_or_publish(self.addresses, snapshot.addresses);
        if let Some(followed) = view {
            self.look(|view| *view = followed);
        }
    }

    /// The view names nodes by position, so it follows those that an edit has moved.
    fn view_after(self, form: &Form) -> View {
        let (mut view, before) = (self.view.get_untracked(), self.form.read_untracked());
        let follow = |index: usize| nodes::follow(index, &before.names, &form.names);
        if before.names != form.names {
            view.selection = view
                .selection
                .iter()
                .filter_map(|index| follow(*index))
                .collect();
        }
        view.level = match view.level {
            Level::Node(index) if before.names != form.names => {
                follow(index).map_or(Level::Cluster, Level::Node)
            }
            _ if form.level_is_gone => Level::Cluster,
            level => level,
        };
        view
    }
}

/// Wakes a signal's readers only if its value changes, and says whether it did.
pub fn publish<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) -> bool {
    let changes = *signal.read_untracked() != value;
    if changes {
        signal.set(value);
    }
    changes
}

fn keep_or_publish<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: Option<T>) {
    if let Some(value) = value {
        publish(signal, value);
    }
}

/// A part of a signal, whose readers wake only when that part changes.
pub fn part<T, P>(
    signal: impl With<Value = T> + Send + Sync + 'static,
    of: impl Fn(&T) -> P + Send + Sync + 'static,
) -> Memo<P>
where
    P: PartialEq + Send + Sync + 'static,
{
    Memo::new(move |_| signal.with(&of))
}

/// As [`part`], for one that has many readers. Behind a memo, each of them would wake to learn that nothing has changed.
pub fn shielded_part<T, P>(
    signal: RwSignal<T>,
    of: impl Fn(&T) -> P + Send + Sync + 'static,
) -> Memo<P>
where
    T: Send + Sync + 'static,
    P: Clone + Default + PartialEq + Send + Sync + 'static,
{
    let copy = RwSignal::default();
    let follow: Box<dyn Fn() + Send + Sync> = Box::new(move || {
        publish(copy, signal.with(&of));
    });
    ImmediateEffect::new_scoped(follow);
    Memo::new(move |_| copy.get())
}
