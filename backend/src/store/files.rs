//! Plain files and folders.

use super::swap::STAGING_PREFIX;
use crate::failure::{At, Outcome};
use lifecycle::pki::Secrets;
use shared::limits;
use std::{
    fs,
    io::{self, Read, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

pub fn if_exists<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    folder.unwrap_or(Path::new("."))
}

/// With links resolved as far as the path exists, and a last one whose target is yet to be made.
pub fn real_path(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.read_link(), path.file_name()) {
        (Ok(real), _, _) => real,
        (Err(cause), Ok(target), _) if cause.kind() == io::ErrorKind::NotFound => {
            real_path(&folder_of(path).join(target))
        }
        (_, _, Some(name)) => real_path(folder_of(path)).join(name),
        _ => path.to_owned(),
    }
}

pub fn names(folder: &Path) -> Outcome<Vec<String>> {
    let entries = if_exists(fs::read_dir(folder)).at(folder)?;
    let name = |entry: io::Result<fs::DirEntry>| {
        Ok(entry.at(folder)?.file_name().to_string_lossy().into_owned())
    };
    entries.into_iter().flatten().map(name).collect()
}

/// The relative path of everything below a folder that is not itself a folder.
pub fn walk(folder: &Path) -> Outcome<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != ".git" && !name.starts_with(STAGING_PREFIX)
    };
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(is_wanted)
    {
        let entry = entry.at(folder)?;
        let path = entry.path().strip_prefix(folder).at(folder)?;
        paths.extend(
            path.to_str()
                .filter(|_| !entry.file_type().is_dir())
                .map(str::to_owned),
        );
    }
    Ok(paths)
}

/// The files below a folder that are text. Any other is none of ours.
pub fn read_texts(folder: &Path) -> Outcome<Secrets> {
    let mut texts = Secrets::new();
    for name in walk(folder)? {
        let path = folder.join(&name);
        if path.is_file() {
            let text = String::from_utf8(fs::read(&path).at(&path)?);
            texts.extend(text.ok().map(|text| (name, text)));
        }
    }
    Ok(texts)
}

pub fn make_folder(path: &Path, mode: u32) -> Outcome {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(mode)
        .create(path)
        .at(path)
}

/// Replaces one file, for its owner alone, in one step.
pub fn write_private(path: &Path, contents: &str) -> Outcome {
    make_folder(folder_of(path), 0o700)?;
    replace(path, contents, None)
}

/// Replaces the file that a link leads to, in one step.
pub fn write_through(link: &Path, contents: &str) -> Outcome {
    let permissions = fs::metadata(link).at(link)?.permissions();
    replace(&real_path(link), contents, Some(permissions))
}

pub fn replace(path: &Path, contents: &str, permissions: Option<fs::Permissions>) -> Outcome {
    let mut file =
        tempfile::NamedTempFile::with_prefix_in(STAGING_PREFIX, folder_of(path)).at(path)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions).at(path)?;
    }
    file.write_all(contents.as_bytes())
        .and_then(|()| file.as_file().sync_all())
        .at(path)?;
    file.persist(path).map(drop).at(path)
}

/// Makes all that was written to a folder's file system survive a power cut. One call is far quicker than one for each file.
pub fn sync_all(folder: &Path) -> Outcome {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(fs::File::open(folder).at(folder)?).at(folder)?;
    #[cfg(not(target_os = "linux"))]
    {
        rustix::fs::sync();
        fs::File::open(folder)
            .and_then(|it| it.sync_all())
            .at(folder)?;
    }
    Ok(())
}

/// Reads one byte past the limit at most, which is enough to be refused.
pub fn read_limited(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(limits::DESCRIPTION_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
