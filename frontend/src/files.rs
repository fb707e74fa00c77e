//! Reads what was picked or dropped: files, and folders with the paths in them.

use crate::{browser, worker};
use engine::task::{Task, is_worth_reading};
use js_sys::{Array, Function, Promise, Reflect, Uint8Array};
use lifecycle::bundle;
use shared::limits;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
};

/// Names, and contents.
pub type Files = Vec<(String, Uint8Array)>;

pub const OTHER_BUNDLE: &str =
    "This is another bundle, with keys of its own. Run `kubeloom open` on its folder.";
const MOST_ENTRIES: usize = 20_000;
const MOST_BUNDLE_BYTES: usize = 256 << 20;

/// A browser lets go of these when the event ends, so they are taken first and read later.
pub struct Given {
    files: Vec<File>,
    folders: Vec<FileSystemEntry>,
}

impl Given {
    pub fn picked(list: Option<FileList>) -> Self {
        let files = list
            .iter()
            .flat_map(|list| (0..list.length()).filter_map(|at| list.get(at)));
        Self {
            files: files.collect(),
            folders: Vec::new(),
        }
    }

    pub fn dropped(data: &DataTransfer) -> Self {
        let items = data.items();
        let entries =
            (0..items.length()).filter_map(|at| items.get(at)?.webkit_get_as_entry().ok()?);
        let folders = Vec::from_iter(entries.filter(FileSystemEntry::is_directory));
        let mut files = Self::picked(data.files()).files;
        files.retain(|file| folders.iter().all(|folder| folder.name() != file.name()));
        Self { files, folders }
    }

    pub async fn read(self) -> Result<Files, String> {
        let with_path = |file: File| {
            let path = Reflect::get(&file, &"webkitRelativePath".into())
                .ok()
                .and_then(|path| path.as_string());
            (
                path.filter(|path| !path.is_empty())
                    .unwrap_or_else(|| file.name()),
                file,
            )
        };
        let mut handles = Vec::from_iter(self.files.into_iter().map(with_path));
        handles.extend(
            walk(self.folders)
                .await
                .map_err(|_| "The folder cannot be read, or holds too many files.")?,
        );
        let is_of_bundle = |name: &str| {
            handles
                .iter()
                .any(|(path, _)| path.split_once('/').is_some_and(|(_, rest)| rest == name))
        };
        let is_bundle = is_of_bundle(bundle::INSTALLER) && is_of_bundle(bundle::DESCRIPTION);
        if is_bundle && browser::has_folder() {
            return Err(OTHER_BUNDLE.to_owned());
        }
        let (was_given, most_bytes) = (
            !handles.is_empty(),
            if is_bundle {
                MOST_BUNDLE_BYTES
            } else {
                limits::DESCRIPTION_BYTES
            },
        );
        handles.retain(|(path, _)| match path.split_once('/') {
            Some((_, within)) if is_bundle => !within.starts_with(".git/"),
            Some((_, within)) => is_worth_reading(within),
            None => !is_bundle,
        });
        if was_given && handles.is_empty() {
            return Err("No file in this folder is of a kind that kubeloom reads.".to_owned());
        }
        if handles.iter().any(|(path, _)| path.contains('/')) {
            handles.sort_by(|(one, _), (other, _)| one.cmp(other));
        }
        let (mut files, mut size) = (Files::new(), 0.0);
        for (name, handle) in handles {
            size += if name.to_ascii_lowercase().ends_with(".zip") {
                0.0
            } else {
                handle.size()
            };
            if size > most_bytes as f64 {
                return Err(format!(
                    "With `{name}`, this is larger than the limit of {} MiB.",
                    most_bytes >> 20
                ));
            }
            let buffer = JsFuture::from(handle.array_buffer()).await;
            let buffer = buffer.map_err(|_| format!("`{name}` cannot be read."))?;
            files.push((name, Uint8Array::new(&buffer)));
        }
        match is_bundle {
            true => zipped(files).await,
            false => Ok(files),
        }
    }
}

/// A bundle's folder goes on as one zip, whose name ends in `/`.
async fn zipped(files: Files) -> Result<Files, String> {
    let (paths, contents): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let (folder, zips): (String, _) =
        worker::ask(&worker::BUNDLES, &Task::Zip(paths), &contents).await?;
    Ok(zips
        .into_iter()
        .map(|zip| (format!("{folder}/"), zip))
        .collect())
}

async fn walk(mut waiting: Vec<FileSystemEntry>) -> Result<Vec<(String, File)>, JsValue> {
    let mut files = Vec::new();
    while let Some(entry) = waiting.pop() {
        if files.len() + waiting.len() > MOST_ENTRIES {
            return Err(JsValue::NULL);
        }
        if entry.is_file() {
            let handle: &FileSystemFileEntry = entry.unchecked_ref();
            let file =
                called_back(|done, failed| handle.file_with_callback_and_callback(done, failed))
                    .await?;
            files.push((
                entry.full_path().trim_start_matches('/').to_owned(),
                file.unchecked_into(),
            ));
            continue;
        }
        let reader = entry
            .unchecked_ref::<FileSystemDirectoryEntry>()
            .create_reader();
        // They come a hundred at a time.
        loop {
            let read = called_back(|done, failed| {
                drop(reader.read_entries_with_callback_and_callback(done, failed))
            });
            let batch: Array = read.await?.unchecked_into();
            if batch.length() == 0 {
                break;
            }
            let entries = batch.iter().map(FileSystemEntry::unchecked_from_js);
            waiting
                .extend(entries.filter(|entry| entry.is_file() || !entry.name().starts_with('.')));
        }
    }
    Ok(files)
}

async fn called_back(start: impl Fn(&Function, &Function)) -> Result<JsValue, JsValue> {
    JsFuture::from(Promise::new(&mut |done, failed| start(&done, &failed))).await
}

pub fn choose_files() {
    browser::find("[type=file][multiple]").inspect(|picker| picker.click());
}

pub fn choose_folder() {
    browser::find("[webkitdirectory]").inspect(|picker| picker.click());
}
