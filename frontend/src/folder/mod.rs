//! The page as `kubeloom open` serves it: for one folder, whose commands the server runs.

mod file;
pub mod health;
mod run;
mod server;

pub use run::buttons;

use crate::{
    browser,
    store::Store,
    ui::{self, Tone},
};
use engine::words::sentence;
use leptos::{prelude::*, task::spawn_local};
use lifecycle::views::scene::{Description, Errand, Order, Scene};

const POLL_MILLISECONDS: i32 = 400;

#[derive(Clone, Copy)]
pub struct Folder {
    pub store: Store,
    /// The revision that the text on screen comes from, once the file has been read.
    base: RwSignal<Option<String>>,
    /// A later one, which unsaved edits keep out.
    theirs: RwSignal<Option<Description>>,
    /// Why the server's last answer was none.
    trouble: RwSignal<Option<String>>,
    is_run_shown: RwSignal<bool>,
    /// Whether the user closed the panel on a run that had ended.
    is_ending_read: RwSignal<bool>,
}

impl Folder {
    /// None on the hosted page.
    pub fn connect(store: Store) -> Option<Self> {
        browser::has_folder().then_some(())?;
        server::learn_secret();
        let folder = Self {
            store,
            base: RwSignal::default(),
            theirs: RwSignal::default(),
            trouble: RwSignal::default(),
            is_run_shown: RwSignal::default(),
            is_ending_read: RwSignal::default(),
        };
        folder.guard_edits();
        spawn_local(async move {
            loop {
                folder.catch_up().await;
                browser::pause(POLL_MILLISECONDS).await;
            }
        });
        Some(folder)
    }

    async fn catch_up(self) {
        let trouble = self.read_scene().await.err();
        crate::store::publish(self.trouble, trouble);
    }

    async fn read_scene(self) -> Result<(), String> {
        let scene: Scene = server::get("scene").await?;
        let revision = scene.revision.clone();
        crate::store::publish(self.store.scene, scene);
        self.follow_file(&revision).await
    }

    /// A failure becomes a notice that begins with `what`.
    fn attempt(self, what: &'static str, work: impl Future<Output = Result<(), String>> + 'static) {
        spawn_local(async move {
            match work.await {
                Ok(()) => self.store.notice.set(None),
                Err(reason) => self
                    .store
                    .tell(Tone::Error, format!("{what}. {}", sentence(&reason))),
            }
        });
    }

    fn order(self, errand: Errand) {
        self.attempt("Nothing was started", async move {
            if matches!(errand, Errand::Check | Errand::Apply) {
                self.store.settled_text().await;
                if self.store.problems.read_untracked().errors > 0 {
                    return Err("This cluster would not start. Fix the errors first.".to_owned());
                }
                self.write().await?;
            }
            let revision = self.base.get_untracked().unwrap_or_default();
            server::post::<()>("run", &Order { errand, revision }).await?;
            self.catch_up().await;
            self.is_run_shown.set(true);
            Ok(())
        });
    }
}

pub fn notices(folder: Folder) -> AnyView {
    let trouble = ui::live(move || {
        let trouble = folder.trouble.get();
        trouble
            .map(|text| ui::note(Tone::Error, &sentence(&text)))
            .into_any()
    });
    vec![trouble, file::conflict(folder), run::reminder(folder)].into_any()
}
