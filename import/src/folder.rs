//! A folder of files, or its zip. The paths in it say whose variables a file holds.

use shared::limits;
use std::io::{Cursor, Read};
use zip::ZipArchive;

const EXTENSIONS: [&str; 8] = ["ini", "yml", "yaml", "json", "nix", "csv", "tsv", "txt"];
/// Kubespray keeps keys and kubeconfigs in the first two. Roles' own variables are defaults, not the user's.
const OTHER_FOLDERS: [&str; 4] = ["credentials", "artifacts", "roles", "__MACOSX"];

/// Whether a file that was only found in a folder, by its path there, may describe a cluster.
pub fn is_worth_reading(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let extension = name
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_ascii_lowercase());
    let is_apart = |part: &str| {
        part.starts_with('.')
            || OTHER_FOLDERS.contains(&part) && extension.as_deref() != Some("nix")
    };
    // `host_vars/w1.example.net` has no extension.
    let is_of_host = path.contains("host_vars")
        && !["bak", "orig", "md"].contains(&extension.as_deref().unwrap_or_default());
    let is_of_kind = is_of_host
        || extension
            .as_deref()
            .is_none_or(|it| EXTENSIONS.contains(&it));
    is_of_kind && !name.ends_with('~') && !path.split(['/', '\\']).any(is_apart)
}

/// The files in a zip that are worth reading. Any other file stands for itself.
pub(crate) fn unpacked((name, bytes): (String, Vec<u8>)) -> Vec<(String, Vec<u8>)> {
    unzip(&name, &bytes).unwrap_or_else(|| vec![(name, bytes)])
}

fn unzip(name: &str, bytes: &[u8]) -> Option<Vec<(String, Vec<u8>)>> {
    let mut zip = ZipArchive::new(Cursor::new(bytes.strip_prefix(b"PK").and(Some(bytes))?)).ok()?;
    // A spreadsheet is a zip too.
    if zip.by_name("[Content_Types].xml").is_ok() || zip.by_name("mimetype").is_ok() {
        return None;
    }
    // One byte past the limit is enough to be refused.
    let (mut files, mut room) = (Vec::new(), limits::DESCRIPTION_BYTES + 1);
    for index in 0..zip.len() {
        let file = zip.by_index(index).ok()?;
        let path = file.name().ok()?.into_owned();
        if room > 0 && file.is_file() && is_worth_reading(&path) {
            let mut contents = Vec::new();
            room -= file.take(room as u64).read_to_end(&mut contents).ok()?;
            files.push((format!("{name}/{path}"), contents));
        }
    }
    files.sort();
    Some(files)
}
