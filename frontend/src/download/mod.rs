//! From "Download bundle" to a zip on disk: the server renders the files, and the worker adds the keys.

mod held;
mod panel;
mod request;
pub mod save;

pub use held::reminders;
pub use panel::{button, sensitive_settings};

use crate::{browser, store::Store, worker};
use engine::{
    sensitive,
    task::{Earlier, Finished, Keys, Plan, Task},
};
use held::Held;
use js_sys::Uint8Array;
use leptos::{prelude::*, task::spawn_local};
use web_sys::AbortController;

#[derive(Clone, PartialEq)]
enum Stage {
    HasErrors,
    /// A link set these, and the user has yet to accept them.
    Review(Vec<(String, String)>),
    /// Which of these zips the hosts run, if any. Each with whether it was opened, and not made here.
    Asking(Vec<(String, bool)>),
    Planned(Planned),
    Working(Work),
    Done {
        file: String,
        finished: Finished,
        has_new_keys: bool,
        plan: Option<Plan>,
    },
    Failed(String),
}

#[derive(Clone, PartialEq)]
struct Planned {
    /// The names of the installed bundle's zip, and of the new one.
    installed: String,
    file: String,
    plan: Plan,
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Comparing,
    Rendering,
    Signing,
}

#[derive(Clone, Copy)]
pub struct Downloads {
    pub store: Store,
    stage: RwSignal<Option<Stage>>,
    /// The text that the stage is about. A question about one text must not be answered for another.
    subject: StoredValue<String>,
    is_open: RwSignal<bool>,
    received_bytes: RwSignal<u64>,
    /// Ends the work under way.
    attempt: StoredValue<Option<AbortController>, LocalStorage>,
    held: RwSignal<Vec<Held>, LocalStorage>,
}

impl Downloads {
    pub fn new(store: Store) -> Self {
        let downloads = Self {
            store,
            stage: RwSignal::default(),
            subject: StoredValue::default(),
            is_open: RwSignal::default(),
            received_bytes: RwSignal::default(),
            attempt: StoredValue::new_local(None),
            held: RwSignal::new_local(Vec::new()),
        };
        Effect::new(
            move || match *store.text.read() == *downloads.subject.read_value() {
                true => {}
                false if downloads.is_working() => {
                    downloads.cancel("The description changed meanwhile.")
                }
                false => downloads.is_open.set(false),
            },
        );
        downloads
    }

    fn is_working(self) -> bool {
        self.attempt.read_value().is_some()
    }

    fn cancel(self, reason: &str) {
        if let Some(attempt) = self.attempt.write_value().take() {
            attempt.abort();
        }
        // It may be waiting for the same server, to be loaded.
        if *self.stage.read_untracked() != Some(Stage::Working(Work::Rendering)) {
            worker::stop(&worker::BUNDLES, &"it was cancelled".into());
        }
        self.stage.set(Some(Stage::Failed(reason.to_owned())));
    }

    fn run(self, work: impl AsyncFnOnce(&AbortController) -> Result<Stage, String> + 'static) {
        self.is_open.set(true);
        let Some(attempt) = AbortController::new().ok().filter(|_| !self.is_working()) else {
            return;
        };
        self.subject.set_value(self.store.state().text);
        self.attempt.set_value(Some(attempt.clone()));
        self.received_bytes.set(0);
        self.stage.set(Some(Stage::Working(Work::Rendering)));
        spawn_local(async move {
            let stage = work(&attempt).await.unwrap_or_else(Stage::Failed);
            if self.attempt.read_value().as_ref() == Some(&attempt) {
                self.attempt.set_value(None);
                self.stage.set(Some(stage));
                self.is_open.set(true);
            }
        });
    }

    fn start(self) {
        self.run(async move |attempt| {
            let store = self.store;
            let text = store.settled_text().await;
            if store.problems.read_untracked().errors > 0 {
                return Ok(Stage::HasErrors);
            }
            let settings = store
                .origin
                .get_untracked()
                .is_foreign
                .then(|| sensitive::settings(&text));
            if let Some(settings) = settings.filter(|settings| !settings.is_empty()) {
                return Ok(Stage::Review(settings));
            }
            let mut own = untrack(|| self.own());
            own.retain(|held| held.bundle.keys != Keys::NeverMade);
            match &own[..] {
                [] => self.download(None, attempt).await,
                [only] if only.was_opened => self.compare(&only.file).await,
                // A download may or may not have been installed, and only the user knows.
                _ => Ok(Stage::Asking(
                    own.into_iter()
                        .map(|held| (held.file, held.was_opened))
                        .collect(),
                )),
            }
        });
    }

    /// The plan starts from the installed bundle. The keys go on from the latest, which some hosts may have by now.
    async fn compare(self, installed: &str) -> Result<Stage, String> {
        let own = untrack(|| self.own());
        let zips = [own.iter().find(|held| held.file == installed), own.last()];
        let zips = Vec::from_iter(zips.into_iter().flatten().map(|held| held.zip.clone()));
        let (installed, file) = (installed.to_owned(), self.file_name());
        self.stage.set(Some(Stage::Working(Work::Comparing)));
        let task = Task::Plan {
            text: self.subject.get_value(),
            installed: installed.clone(),
            file: file.clone(),
        };
        let (plan, _) = worker::ask(&worker::BUNDLES, &task, &zips).await?;
        Ok(Stage::Planned(Planned {
            installed,
            file,
            plan,
        }))
    }

    /// Without a plan, the bundle is for hosts that run nothing yet.
    async fn download(
        self,
        planned: Option<Planned>,
        attempt: &AbortController,
    ) -> Result<Stage, String> {
        let (subject, latest) = (self.subject.get_value(), untrack(|| self.own()).pop());
        let (file, text, plan) = match planned {
            Some(Planned { file, plan, .. }) => (file, plan.text.clone(), Some(plan)),
            None => (
                self.file_name(),
                engine::pinned(&subject, None).unwrap_or_else(|| subject.clone()),
                None,
            ),
        };
        let rendered = request::render(&text, self.received_bytes, attempt).await?;
        self.stage.set(Some(Stage::Working(Work::Signing)));
        let zips: Vec<Uint8Array> = [rendered]
            .into_iter()
            .chain(latest.clone().map(|held| held.zip))
            .collect();
        let task = Task::Finish {
            file: file.clone(),
            steps: plan.iter().flat_map(|plan| plan.steps.clone()).collect(),
        };
        let (finished, mut made): (Finished, _) =
            worker::ask(&worker::BUNDLES, &task, &zips).await?;
        let zip = made.pop().ok_or("The worker gave no bundle.")?;
        browser::save(&file, &zip)?;
        self.keep(Held {
            file: file.clone(),
            zip,
            bundle: Earlier {
                name: finished.name.clone(),
                description: finished.description.clone(),
                keys: Keys::Held,
            },
            was_opened: false,
            owner: self.owner_untracked(),
        });
        // From here on the text has the bundle's versions and subnets, wherever it goes.
        if text != subject && lifecycle::bundle::keeps_comments(&subject, &text) {
            self.subject.set_value(text.clone());
            self.store.replace(text.clone(), None);
        }
        self.store.saved.set(text);
        Ok(Stage::Done {
            file,
            finished,
            has_new_keys: latest.is_none_or(|held| held.bundle.keys == Keys::NeverMade),
            plan,
        })
    }

    /// Under a name that is taken, a browser would save it under another than the steps have.
    fn file_name(self) -> String {
        let now = js_sys::Date::new_0();
        let [month, day, hour, minute, second] = [
            now.get_month() + 1,
            now.get_date(),
            now.get_hours(),
            now.get_minutes(),
            now.get_seconds(),
        ];
        let stem = format!(
            "{}-{}{month:02}{day:02}-{hour:02}{minute:02}{second:02}",
            self.owner_untracked().1,
            now.get_full_year()
        );
        match self
            .held
            .read_untracked()
            .iter()
            .filter(|held| held.file.starts_with(&stem))
            .count()
        {
            0 => format!("{stem}.zip"),
            taken => format!("{stem}-{}.zip", taken + 1),
        }
    }
}
