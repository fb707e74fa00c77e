//! A new bundle that takes the place of the old only when it is complete.

use super::{Stored, folder::FolderDraft, is_zip, swap, zip_file::ZipDraft};
use crate::{
    event::tell_set_aside,
    failure::{Failure, Outcome},
};
use lifecycle::bundle::Described;
use shared::render::File;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

enum Main {
    Folder(Box<FolderDraft>),
    Zip(Box<ZipDraft>),
}

pub struct Draft {
    main: Main,
    /// For keys that are kept outside the bundle.
    keys: Option<FolderDraft>,
    is_interrupted: Arc<AtomicBool>,
    _signals: SignalsEndAgain,
}

/// Once the draft is gone, a signal ends the program as it usually does.
#[derive(Default)]
struct SignalsEndAgain(Arc<AtomicBool>);

impl Drop for SignalsEndAgain {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Draft {
    /// `stored` must be claimed. Unless the draft `has_secrets`, the old ones stay as they are.
    pub fn new(
        stored: &Stored,
        new: Described,
        cluster_name: &str,
        has_secrets: bool,
    ) -> Outcome<Self> {
        // Ending by a failure, and not by the signal, takes the staged keys away.
        let is_interrupted = Arc::default();
        let _signals = SignalsEndAgain::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&_signals.0))?;
            signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
        }
        let (old, elsewhere) = (&stored.contents, stored.secrets_folder.as_ref());
        let with_secrets = has_secrets && elsewhere.is_none();
        let main = if is_zip(&stored.path) {
            Main::Zip(Box::new(ZipDraft::new(
                stored,
                new,
                cluster_name,
                with_secrets,
            )?))
        } else {
            Main::Folder(Box::new(FolderDraft::for_bundle(
                &stored.path,
                old,
                new,
                with_secrets,
            )?))
        };
        let keys = elsewhere.filter(|_| has_secrets);
        let keys = keys
            .map(|folder| FolderDraft::for_secrets(folder, old, new))
            .transpose()?;
        Ok(Self {
            main,
            keys,
            is_interrupted,
            _signals,
        })
    }

    pub fn write(&mut self, file: &File) -> Outcome {
        if self.is_interrupted.load(Ordering::Relaxed) {
            return Err(Failure::Interrupted);
        }
        match (&mut self.keys, &mut self.main) {
            (Some(keys), _) if file.is_secret() => keys.write(file),
            (_, Main::Folder(folder)) => folder.write(file),
            (_, Main::Zip(zip)) => zip.write(file),
        }
    }

    pub fn commit(self) -> Outcome {
        let keys = self.keys.map(|keys| keys.finish(false)).transpose()?;
        let are_keys_same = keys.as_ref().map_or(Ok(true), swap::Staging::is_empty)?;
        let (staging, set_aside) = match self.main {
            Main::Folder(folder) => (folder.finish(!are_keys_same)?, Vec::new()),
            Main::Zip(zip) => zip.finish()?,
        };
        if !are_keys_same || !staging.is_empty()? {
            staging.commit(keys)?;
        }
        tell_set_aside(&Vec::from_iter(set_aside.into_iter().map(Into::into)));
        Ok(())
    }
}
