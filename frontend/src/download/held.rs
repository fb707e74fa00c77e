//! The bundles that this tab has opened or made. Each belongs to one description, and gives its keys to no other.

use super::Downloads;
use crate::{
    browser::{self, Memory},
    files,
    replace::{
        Offer, {self},
    },
    store::part,
    ui::{
        icons, {self},
    },
    worker,
};
use engine::task::{Earlier, Keys, Task};
use js_sys::Uint8Array;
use leptos::prelude::*;

/// Beyond these, the oldest download is forgotten.
const MOST_HELD: usize = 8;

/// It holds private keys, so it lives in memory only.
#[derive(Clone)]
pub struct Held {
    pub file: String,
    pub zip: Uint8Array,
    pub bundle: Earlier,
    pub was_opened: bool,
    /// The work that it belongs to, and the cluster's name there.
    pub owner: (u64, String),
}

/// Under this key the browser notes that a cluster has keys. It never stores the keys.
fn keys_memo(cluster: &str) -> String {
    format!("has-keys.{cluster}")
}

impl Downloads {
    /// Opens a bundle's description, with its keys. Says whether the zip is a bundle.
    pub async fn adopt(self, file: &str, zip: &Uint8Array) -> Result<bool, String> {
        let (Some(bundle), _): (Option<Earlier>, _) =
            worker::ask(&worker::BUNDLES, &Task::Inspect, std::slice::from_ref(zip)).await?
        else {
            return Ok(false);
        };
        if browser::has_folder() {
            return Err(files::OTHER_BUNDLE.to_owned());
        }
        let (file, zip, is_namesake) = (
            file.to_owned(),
            zip.clone(),
            bundle.name == self.owner_untracked().1,
        );
        let offer = Offer::new(
            format!("the one in `{file}`"),
            replace::fresh(&bundle.description, false),
        );
        let keep = move || {
            let owner = (self.owner_untracked().0, bundle.name.clone());
            self.held.write().retain(|held| held.owner != owner);
            self.is_open.set(false);
            self.keep(Held {
                file: file.clone(),
                zip: zip.clone(),
                bundle: bundle.clone(),
                was_opened: true,
                owner,
            });
        };
        match is_namesake {
            true => offer.or("Keep mine, as a change to that cluster", keep.clone()),
            false => offer,
        }
        .then(keep)
        .make(self.store);
        Ok(true)
    }

    pub(super) fn keep(self, new: Held) {
        if new.bundle.keys != Keys::NeverMade {
            Memory::of_browser().set(&keys_memo(&new.bundle.name), &true);
        }
        let mut all = self.held.write();
        all.push(new);
        if all.len() > MOST_HELD {
            let oldest = all[..MOST_HELD].iter().position(|held| !held.was_opened);
            all.remove(oldest.unwrap_or(0));
        }
    }

    fn owner(self) -> (u64, String) {
        (
            self.store.origin.get().work,
            self.store.form.read().name.clone(),
        )
    }

    pub(super) fn owner_untracked(self) -> (u64, String) {
        untrack(|| self.owner())
    }

    /// Those of the description on screen, oldest first.
    pub(super) fn own(self) -> Vec<Held> {
        let owner = self.owner();
        self.held
            .read()
            .iter()
            .filter(|held| held.owner == owner)
            .cloned()
            .collect()
    }

    pub(super) fn forget(self) {
        let owner = self.owner_untracked();
        self.held.write().retain(|held| held.owner != owner);
    }

    /// That of the last bundle, whose nodes may be running.
    pub fn earlier_description(self) -> Option<String> {
        Some(untrack(|| self.own()).pop()?.bundle.description)
    }
}

#[derive(Clone, PartialEq)]
enum Reminder {
    None,
    Opened(String, Keys),
    /// A bundle of this name, or of this description under its former name, with its owner.
    Estranged(String, (u64, String)),
    HadKeys(String),
}

/// A standing line on whose keys the next download will have, wherever that could surprise.
pub fn reminders(downloads: Downloads) -> AnyView {
    let dismissed = RwSignal::new(None);
    let owner = Memo::new(move |_| downloads.owner());
    let reminder = part(downloads.held, move |all| {
        let owner = owner.get();
        let own = || all.iter().filter(|held| held.owner == owner);
        let akin = all.iter().rfind(|held| {
            held.bundle.keys == Keys::Held && (held.owner.0 == owner.0 || held.owner.1 == owner.1)
        });
        match (own().find(|held| held.was_opened), own().next_back(), akin) {
            (Some(opened), Some(last), _) => {
                Reminder::Opened(opened.file.clone(), last.bundle.keys)
            }
            (_, Some(_), _) => Reminder::None,
            _ if dismissed.get().as_ref() == Some(&owner) => Reminder::None,
            (.., Some(akin)) => Reminder::Estranged(akin.file.clone(), akin.owner.clone()),
            _ if Memory::of_browser().has(&keys_memo(&owner.1)) => Reminder::HadKeys(owner.1),
            _ => Reminder::None,
        }
    });
    let dismiss = move || {
        ui::icon_button(icons::CLOSE, "Dismiss", move || {
            dismissed.set(Some(owner.get_untracked()))
        })
    };
    ui::live(move || {
        let (class, text, buttons) = match reminder.get() {
            Reminder::None => return ui::nothing(),
            Reminder::Opened(file, keys) => {
                let (class, text) = match keys {
                    Keys::Held => (
                        "note accent",
                        format!(
                            "The next download keeps the keys of `{file}`, and shows what changes."
                        ),
                    ),
                    Keys::Lost => (
                        "note error",
                        format!(
                            "`{file}` has lost its `secrets/`, and nothing can be downloaded without those keys. Open a whole copy of it."
                        ),
                    ),
                    Keys::NeverMade => (
                        "note accent",
                        format!("`{file}` never had keys, so the next download makes them."),
                    ),
                };
                (
                    class,
                    text,
                    vec![ui::button("", "Forget it", move || downloads.forget())],
                )
            }
            Reminder::Estranged(file, former) => {
                let claim = move || {
                    let mut all = downloads.held.write();
                    all.iter_mut()
                        .filter(|held| held.owner == former)
                        .for_each(|held| held.owner = owner.get_untracked());
                };
                let text = format!(
                    "This is taken for another cluster than that of `{file}`, so the next download has a new CA."
                );
                (
                    "note warning",
                    text,
                    vec![ui::button("", "It is the same cluster", claim), dismiss()],
                )
            }
            Reminder::HadKeys(name) => {
                let text = format!(
                    "You made keys for `{name}` before. If that cluster runs, drop its bundle here: otherwise the next download has a new CA."
                );
                (
                    "note warning",
                    text,
                    vec![
                        ui::button("", "Choose its zip", files::choose_files),
                        dismiss(),
                    ],
                )
            }
        };
        ui::group(
            class,
            [ui::paragraph("spacer", &text)]
                .into_iter()
                .chain(buttons)
                .collect(),
        )
    })
}
