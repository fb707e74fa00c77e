//! A bundle as a zip: one folder, named after the cluster. It is written as a stream.

use super::{INSTALLER, SECRETS};
use shared::{
    limits::{
        Room, {self},
    },
    render::File,
};
use std::{
    cell::Cell,
    collections::BTreeMap,
    io::{
        Cursor, Read, Seek, Write, {self},
    },
    rc::Rc,
};
use zip::{
    CompressionMethod, DateTime, System, ZipArchive, ZipWriter,
    write::{PreparedZipFile, SimpleFileOptions, StreamWriter},
};

/// Most of a host's files equal another host's, and are compressed once. This bounds that memory.
const REMEMBERED_BYTES: usize = 1 << 20;

pub struct Archive<W: Write> {
    // Declared, and so dropped, before `zip`.
    _guard: CloseOnDrop,
    zip: ZipWriter<StreamWriter<Sink<W>>>,
    folder: String,
    compressed: BTreeMap<String, ZipArchive<Cursor<Vec<u8>>>>,
    remembered_bytes: usize,
    bytes: u64,
    has_secrets: bool,
}

/// A dropped `ZipWriter` finishes its archive, which would make an abandoned bundle look whole.
struct Sink<W> {
    inner: W,
    is_closed: Rc<Cell<bool>>,
}

struct CloseOnDrop(Rc<Cell<bool>>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.set(true);
    }
}

impl<W: Write> Write for Sink<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_closed.get() {
            Ok(bytes.len())
        } else {
            self.inner.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn options(mode: u32, method: CompressionMethod) -> SimpleFileOptions {
    SimpleFileOptions::default()
        .system(System::Unix)
        .unix_permissions(mode)
        .last_modified_time(DateTime::default())
        .compression_method(method)
}

fn deflated(name: &str, file: &File) -> io::Result<PreparedZipFile> {
    Ok(PreparedZipFile::from_data(
        name,
        options(file.mode, CompressionMethod::Deflated),
        file.contents.as_bytes(),
    )?)
}

impl<W: Write> Archive<W> {
    pub fn new(writer: W, folder: &str) -> Self {
        let is_closed = Rc::new(Cell::new(false));
        Self {
            _guard: CloseOnDrop(is_closed.clone()),
            zip: ZipWriter::new_stream(Sink {
                inner: writer,
                is_closed,
            }),
            folder: folder.to_owned(),
            compressed: BTreeMap::new(),
            remembered_bytes: 0,
            bytes: 0,
            has_secrets: false,
        }
    }

    pub fn add(&mut self, file: &File) -> io::Result<()> {
        self.bytes += file.contents.len() as u64;
        if self.bytes > limits::RENDERED_BYTES {
            return Err(io::Error::other("the bundle is larger than 2 GiB"));
        }
        let name = format!("{}/{}", self.folder, file.path);
        if file.is_secret() {
            return self.add_secret(&name, file);
        }
        if file.mode != 0o644 || !file.path.starts_with("nodes/") {
            return Ok(self.zip.add_prepared_file(deflated(&name, file)?)?);
        }
        if self.remembered_bytes < REMEMBERED_BYTES && !self.compressed.contains_key(&file.contents)
        {
            let mut alone = ZipWriter::new(Cursor::new(Vec::new()));
            alone.add_prepared_file(deflated("file", file)?)?;
            self.compressed
                .insert(file.contents.clone(), alone.finish_into_readable()?);
            self.remembered_bytes += file.contents.len();
        }
        match self.compressed.get_mut(&file.contents) {
            Some(alone) => self
                .zip
                .raw_copy_file_rename(alone.by_index_raw(0)?, name)?,
            None => self.zip.add_prepared_file(deflated(&name, file)?)?,
        }
        Ok(())
    }

    /// For a file whose mode is not known.
    pub fn add_bytes(&mut self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let mode = match path.split_once('/') {
            Some((SECRETS, _)) => 0o600,
            _ if bytes.starts_with(b"#!") => 0o755,
            _ => 0o644,
        };
        let (name, options) = (
            format!("{}/{path}", self.folder),
            options(mode, CompressionMethod::Stored),
        );
        Ok(self
            .zip
            .add_prepared_file(PreparedZipFile::from_data(&name, options, bytes)?)?)
    }

    /// The folder's own entry keeps others out of it.
    fn begin_secrets(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_secrets, true) {
            let folder = format!("{}/{SECRETS}", self.folder);
            self.zip
                .add_directory(folder, options(0o700, CompressionMethod::Stored))?;
        }
        Ok(())
    }

    /// Keys hardly compress, so they are stored.
    fn add_secret(&mut self, name: &str, file: &File) -> io::Result<()> {
        self.begin_secrets()?;
        let options = options(file.mode, CompressionMethod::Stored);
        Ok(self.zip.add_prepared_file(PreparedZipFile::from_data(
            name,
            options,
            file.contents.as_bytes(),
        )?)?)
    }

    /// Takes over a file of another bundle as `place`, without compressing it again.
    pub fn copy(
        &mut self,
        other: &mut Reader<impl Read + Seek>,
        path: &str,
        place: &str,
    ) -> io::Result<()> {
        if place.starts_with("secrets/") {
            self.begin_secrets()?;
        }
        let index = other.index_of(path)?;
        let name = format!("{}/{place}", self.folder);
        Ok(self
            .zip
            .raw_copy_file_rename(other.zip.by_index_raw(index)?, name)?)
    }

    /// Takes over what lies beside another bundle's folder.
    pub(super) fn copy_outsiders(
        &mut self,
        other: &mut Reader<impl Read + Seek>,
    ) -> io::Result<()> {
        for index in &other.outsiders {
            self.zip.raw_copy_file(other.zip.by_index_raw(*index)?)?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<W> {
        let mut writer = self.zip.finish()?.into_inner().inner;
        writer.flush()?;
        Ok(writer)
    }
}

/// A zipped bundle's files, by their paths within the bundle.
pub struct Reader<R> {
    zip: ZipArchive<R>,
    /// The bundle's place in the zip: empty, or with `/` at its end.
    pub folder: String,
    files: BTreeMap<String, usize>,
    outsiders: Vec<usize>,
    /// Bytes that may still be inflated.
    room: u64,
}

impl<R: Read + Seek> Reader<R> {
    pub fn open(zip: R) -> io::Result<Self> {
        let mut zip = ZipArchive::new(zip)?;
        let names: Vec<String> = (0..zip.len())
            .map(|index| Ok(zip.by_index_raw(index)?.name()?.replace('\\', "/")))
            .collect::<io::Result<_>>()?;
        let folders = names.iter().filter_map(|name| name.strip_suffix(INSTALLER));
        let folder = folders
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))
            .min_by_key(|folder| folder.len())
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "this zip holds no bundle"))?;
        let (mut files, mut outsiders) = (BTreeMap::new(), Vec::new());
        for (index, name) in names.iter().enumerate() {
            if name.split('/').any(|part| ["", ".", ".."].contains(&part)) {
                continue;
            }
            match name.strip_prefix(folder) {
                Some(path) => drop(files.insert(path.to_owned(), index)),
                None => outsiders.push(index),
            }
        }
        Ok(Self {
            zip,
            folder: folder.to_owned(),
            files,
            outsiders,
            room: 2 * limits::RENDERED_BYTES,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    fn index_of(&self, path: &str) -> io::Result<usize> {
        let index = self.files.get(path).copied();
        index.ok_or_else(|| io::Error::other(format!("{path} is missing")))
    }

    pub fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let (index, most) = (self.index_of(path)?, self.room.min(Room::LOCK.bytes as u64));
        let mut contents = Vec::new();
        let size = self
            .zip
            .by_index(index)?
            .take(most)
            .read_to_end(&mut contents);
        let size = size.map_err(|cause| io::Error::other(format!("{path}: {cause}")))? as u64;
        if size == most {
            return Err(io::Error::other(format!(
                "{path} is larger than a bundle's files can be"
            )));
        }
        self.room -= size;
        Ok(contents)
    }

    /// For the old side of a plan.
    pub fn into_files<'a>(mut self) -> crate::plan::Files<'a>
    where
        R: 'a,
    {
        Box::new(move |path| String::from_utf8(self.read(path).ok()?).ok())
    }

    pub fn read_all(
        &mut self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> io::Result<BTreeMap<String, Vec<u8>>> {
        let wanted = self.paths().filter(|path| is_wanted(path));
        let paths: Vec<String> = wanted.map(str::to_owned).collect();
        let entry = |path: String| self.read(&path).map(|contents| (path, contents));
        paths.into_iter().map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_archive_can_be_opened() {
        let files = [
            File::new("install.sh", "a"),
            File::new("nodes/a/x", "same"),
            File::new("nodes/b/x", "same"),
        ];
        let write = |finishes: bool| {
            let mut bytes = Vec::new();
            let mut archive = Archive::new(&mut bytes, "demo");
            files.iter().for_each(|file| archive.add(file).unwrap());
            if finishes {
                archive.finish().unwrap();
            } else {
                drop(archive);
            }
            Reader::open(Cursor::new(bytes))?.read_all(|_| true)
        };
        assert_eq!(
            write(true).unwrap(),
            files
                .clone()
                .map(|file| (file.path, file.contents.into_bytes()))
                .into()
        );
        assert!(write(false).is_err());
    }
}
