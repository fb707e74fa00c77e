//! The scripts of `host/`, which every bundle has unchanged.

use include_dir::{Dir, include_dir};
use shared::render::File;

static HOST: Dir = include_dir!("$CARGO_MANIFEST_DIR/../host");

pub fn files() -> Vec<File> {
    below(&HOST)
}

fn below(folder: &Dir) -> Vec<File> {
    let placed = |file: &include_dir::File| {
        let (name, contents) = (file.path().to_str()?, file.contents_utf8()?);
        Some(match name.split_once('/') {
            None => File {
                mode: 0o755,
                ..File::new(name, contents)
            },
            Some(("ansible", _)) => File::new(name, contents),
            Some(_) => File::new(format!("common/{name}"), contents),
        })
    };
    folder
        .files()
        .filter_map(placed)
        .chain(folder.dirs().flat_map(below))
        .collect()
}
