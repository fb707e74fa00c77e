use crate::terminal;
use import::Remark;
use operations::{
    failure::{At, Failure, Outcome},
    store::read_limited,
};
use serde_json::json;
use shared::{
    description::{SCHEMA_FILE, with_schema},
    limits,
};
use std::{
    fs, io,
    path::{Path, PathBuf},
};
use walkdir::{DirEntry, WalkDir};

#[derive(clap::Args)]
pub struct Options {
    /// NixOS or kubeadm configuration, Ansible inventories and group_vars, host lists, or a folder or zip of them. Where they disagree, the earlier wins
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the description and the diagnostics as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Outcome {
    let files: Outcome<Vec<_>> = options.files.iter().map(|path| read(path)).collect();
    let imported = import::import(files?.concat());
    let diagnostics = [imported.remarks.clone(), imported.problems()].concat();
    if options.json {
        terminal::print_json(
            &json!({"description": imported.description, "diagnostics": diagnostics}),
        )?;
    } else {
        if let Some(text) = imported.text() {
            terminal::print(with_schema(&text, SCHEMA_FILE))?;
        }
        diagnostics.iter().for_each(show);
    }
    imported.description.map(|_| ()).ok_or(Failure::Reported)
}

/// A folder stands for the files in it.
fn read(path: &Path) -> Outcome<Vec<(String, Vec<u8>)>> {
    if path == Path::new("-") {
        let bytes = read_limited(io::stdin().lock())?;
        return Ok(vec![("standard input".to_owned(), bytes)]);
    }
    let (mut files, mut size) = (Vec::new(), 0);
    let is_in_sight = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    // Ansible follows links, and inventories often share their `group_vars` by one.
    for entry in WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_in_sight)
    {
        let entry = entry.at(path)?;
        let within = entry
            .path()
            .strip_prefix(path)
            .unwrap_or(path)
            .to_string_lossy();
        let is_wanted = match entry.depth() {
            0 => !entry.file_type().is_dir(),
            _ => entry.file_type().is_file() && import::is_worth_reading(&within),
        };
        if is_wanted && size <= limits::DESCRIPTION_BYTES {
            let bytes = fs::File::open(entry.path())
                .and_then(read_limited)
                .at(entry.path())?;
            size += bytes.len();
            files.push((entry.path().display().to_string(), bytes));
        }
    }
    Ok(files)
}

fn show(remark: &Remark) {
    let severity = if remark.diagnostic.is_error() {
        "error"
    } else {
        "warning"
    };
    terminal::say(format_args!(
        "{severity}[{}]: {remark}",
        remark.diagnostic.code.as_str()
    ));
}
