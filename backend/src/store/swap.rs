//! Replaces many files as one change. They are built in a staging folder, and one rename there says that they are complete.
//! Killed before it, a command has changed nothing. Killed after it, the next command moves the rest into place.

use super::{
    files::{folder_of, if_exists, make_folder, names, real_path, sync_all},
    lock::FolderLock,
};
use crate::{
    event::{Event, tell, tell_set_aside},
    failure::{At, Failure, Outcome},
};
use lifecycle::bundle::{
    INSTALLER, LOCK, {self},
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs, io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};
use tempfile::TempDir;

pub const STAGING_PREFIX: &str = ".kubeloom-staging-";
const NEW: &str = "new";
const JOURNAL: &str = "journal.json";
/// The journal's name from the moment at which the change must be finished.
const READY: &str = "ready.json";

/// Paths are relative to the folder that changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    /// What the folder is called within the bundle: `secrets/` for keys that are kept elsewhere.
    pub prefix: String,
    /// The digest of each old file that may be thrown away. Any other is set aside.
    pub discardable: BTreeMap<String, String>,
    /// Old files that have no successor.
    pub removed: Vec<String>,
    /// The staging folder of keys that are kept elsewhere.
    keys: Option<PathBuf>,
    /// In that one's journal, the bundle's staging folder.
    bundle: Option<PathBuf>,
}

pub struct Staging {
    folder: TempDir,
    pub journal: Journal,
}

impl Staging {
    pub fn new(root: &Path) -> Outcome<Self> {
        let folder = tempfile::Builder::new()
            .prefix(STAGING_PREFIX)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(real_path(root))
            .at(root)?;
        // What a killed command leaves behind holds keys, and must stay out of git.
        fs::write(folder.path().join(".gitignore"), "*\n").at(root)?;
        fs::create_dir(folder.path().join(NEW)).at(root)?;
        let journal = Journal::default();
        Ok(Self { folder, journal })
    }

    pub fn place_of(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(NEW).join(path)
    }

    pub fn is_empty(&self) -> Outcome<bool> {
        Ok(self.journal.removed.is_empty() && names(&self.place_of(""))?.is_empty())
    }

    fn seal(&self) -> Outcome {
        let (folder, journal) = (self.folder.path(), &self.journal);
        fs::write(
            folder.join(JOURNAL),
            serde_json::to_vec(journal).at(folder)?,
        )
        .at(folder)?;
        sync_all(folder)
    }

    /// The caller holds the locks of both folders.
    pub fn commit(mut self, mut keys: Option<Self>) -> Outcome {
        self.journal.keys = keys.as_ref().map(|keys| keys.folder.path().to_owned());
        if let Some(keys) = &mut keys {
            keys.journal.bundle = Some(self.folder.path().to_owned());
        }
        keys.iter().chain([&self]).try_for_each(Self::seal)?;
        let staging = self.folder.path().to_owned();
        fs::rename(staging.join(JOURNAL), staging.join(READY)).at(&staging)?;
        for side in keys.iter_mut().chain([&mut self]) {
            side.folder.disable_cleanup(true);
        }
        fs::File::open(&staging)
            .and_then(|it| it.sync_all())
            .at(&staging)?;
        finish(&staging, &self.journal)
    }
}

/// Finishes or clears away what killed commands left in a folder. The caller holds its lock.
pub fn recover(root: &Path) -> Outcome {
    let stagings = names(root)
        .unwrap_or_default()
        .into_iter()
        .map(|name| root.join(name));
    for staging in stagings.filter(|path| is_our_staging(path)) {
        let is_due = |journal: &Journal| {
            journal
                .bundle
                .as_ref()
                .is_some_and(|it| it.join(READY).exists())
        };
        if let Some(keys) = read_journal(&staging.join(JOURNAL)).ok().filter(is_due) {
            Swap::new(&real_path(&staging), &keys).run(JOURNAL)?;
            continue;
        }
        if !staging.join(READY).exists() {
            // Whoever may only read the folder loses nothing by it.
            let _ = fs::remove_dir_all(&staging).or_else(|_| fs::remove_file(&staging));
            continue;
        }
        tell(Event::Finishing(root));
        let journal = read_journal(&staging.join(READY))?;
        let keys = journal.keys.as_deref().map(folder_of);
        let absent = "the keys' folder is missing, so that write cannot be finished";
        let lock = |keys| FolderLock::existing(keys)?.ok_or(absent).at(keys);
        let _lock = keys.map(lock).transpose()?;
        finish(&real_path(&staging), &journal)?;
    }
    Ok(())
}

/// In a folder that all share, such as /tmp, another user's is never acted on.
fn is_our_staging(path: &Path) -> bool {
    let owner = |path: &Path| {
        path.symlink_metadata()
            .ok()
            .filter(|it| !it.is_symlink())
            .map(|it| it.uid())
    };
    let is_named = path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX));
    is_named
        && owner(path).is_some_and(|uid| {
            uid == rustix::process::geteuid().as_raw() || Some(uid) == owner(folder_of(path))
        })
}

fn read_journal(path: &Path) -> Outcome<Journal> {
    serde_json::from_slice(&fs::read(path).at(path)?).at(path)
}

/// Every step may be repeated. The installer goes first and comes last, so a half-swapped bundle cannot be installed.
fn finish(staging: &Path, journal: &Journal) -> Outcome {
    let mut swap = Swap::new(staging, journal);
    if staging.join(NEW).join(INSTALLER).exists() {
        swap.remove(INSTALLER)?;
    }
    // Its journal outlasts its new files, so one without a journal is done.
    let keys = journal
        .keys
        .as_ref()
        .filter(|keys| is_our_staging(keys) && keys.join(JOURNAL).exists());
    if let Some(keys) = keys {
        Swap::new(keys, &read_journal(&keys.join(JOURNAL))?).run(JOURNAL)?;
    }
    swap.run(READY)
}

struct Swap<'a> {
    staging: &'a Path,
    root: &'a Path,
    journal: &'a Journal,
    set_aside: Vec<PathBuf>,
}

impl<'a> Swap<'a> {
    fn new(staging: &'a Path, journal: &'a Journal) -> Self {
        let (root, set_aside) = (folder_of(staging), Vec::new());
        Self {
            staging,
            root,
            journal,
            set_aside,
        }
    }

    fn run(mut self, journal_name: &str) -> Outcome {
        for path in &self.journal.removed {
            self.remove(path)?;
        }
        self.move_in("")?;
        sync_all(self.root)?;
        fs::remove_file(self.staging.join(journal_name)).at(self.staging)?;
        fs::remove_dir_all(self.staging).at(self.staging)?;
        tell_set_aside(&self.set_aside);
        Ok(())
    }

    /// A journal may have come with a clone, so neither a path nor a link may lead out of the folder.
    fn within(root: &Path, path: &str) -> Outcome<PathBuf> {
        let place = root.join(path);
        if !path.split('/').any(|part| part == "..")
            && real_path(folder_of(&place)).starts_with(root)
        {
            return Ok(place);
        }
        Err(Failure::Refused(format!(
            "{} lies outside the bundle",
            place.display()
        )))
    }

    fn remove(&mut self, path: &str) -> Outcome {
        let place = Self::within(self.root, path)?;
        self.make_room(path)?;
        if_exists(fs::remove_file(&place)).at(&place)?;
        let mut folders = place
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.root);
        let _ = folders.try_for_each(fs::remove_dir);
        Ok(())
    }

    /// Sets aside what is at a path, unless it may be thrown away.
    fn make_room(&mut self, path: &str) -> Outcome {
        let place = self.root.join(path);
        let Some(found) = if_exists(place.symlink_metadata()).at(&place)? else {
            return Ok(());
        };
        if let Some(digest) = self
            .journal
            .discardable
            .get(path)
            .filter(|_| found.is_file())
            && *digest == lifecycle::digest(&fs::read(&place).at(&place)?)
        {
            return Ok(());
        }
        let prefix = self.journal.prefix.as_str();
        let local = |name: &str| name.strip_prefix(prefix).unwrap_or(name).to_owned();
        let is_taken = |name: &str| self.root.join(local(name)).symlink_metadata().is_ok();
        let aside = bundle::aside(&format!("{prefix}{path}"), is_taken);
        let mode = if aside.starts_with("secrets/") {
            0o700
        } else {
            0o755
        };
        let aside = Self::within(self.root, &local(&aside))?;
        make_folder(folder_of(&aside), mode)?;
        fs::rename(&place, &aside).at(&place)?;
        self.set_aside.push(aside);
        Ok(())
    }

    /// `folder` is empty, or ends with a slash.
    fn move_in(&mut self, folder: &str) -> Outcome {
        let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.is_dir());
        let staged = self.staging.join(NEW);
        let mut names = if is_folder(&staged) {
            names(&staged.join(folder))?
        } else {
            Vec::new()
        };
        names.sort_by_key(|name| (name == INSTALLER, name == LOCK, name != bundle::SECRETS));
        for path in names.iter().map(|name| format!("{folder}{name}")) {
            let (new, place) = (staged.join(&path), self.root.join(&path));
            if is_folder(&new) && is_folder(&place) {
                keep_private(&new, &place).at(&place)?;
                self.move_in(&format!("{path}/"))?;
            } else {
                self.make_room(&path)?;
                fs::rename(&new, &place).at(&place)?;
            }
        }
        Ok(())
    }
}

fn keep_private(new: &Path, old: &Path) -> io::Result<()> {
    let is_private = |path: &Path| Ok::<_, io::Error>(path.metadata()?.mode() & 0o077 == 0);
    if is_private(new)? && !is_private(old)? {
        fs::set_permissions(old, new.metadata()?.permissions())?;
    }
    Ok(())
}
