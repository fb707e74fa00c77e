//! The ways to name a Helm chart.

use super::{Format, Rejection, Url};
use crate::diagnostic::quoted;

pub(super) fn read(text: &str) -> Result<String, Rejection> {
    let is_word = |name: &str| Format::Word.read(name).is_ok();
    // Helm's archives may have a `+` in their version.
    let is_archive = |name: &str| name.ends_with(".tgz") && is_word(&name.replace('+', "-"));
    let last = text.rsplit('/').next().unwrap_or_default();
    let help = match text.trim_start_matches("./").split_once('/') {
        None if is_archive(text) => {
            "Put it into the bundle's `charts/`, and write `charts/FILE.tgz`."
        }
        None if is_word(text) => return Ok(text.to_owned()),
        Some(("charts", file)) if is_archive(file) => return Ok(format!("charts/{file}")),
        Some(("oci:", _)) => match text.trim_end_matches('/').parse::<Url>() {
            Ok(url) if !url.path.is_empty() && url.path.split('/').skip(1).all(is_word) => {
                return Ok(url.to_string());
            }
            _ => "Write `oci://REGISTRY/PATH/NAME`, with no login, and the version as `version`.",
        },
        Some(("http:" | "https:", _)) if is_archive(last) => return Format::Url.read(text),
        Some(("http:" | "https:", _)) => {
            "Give a repository's URL as `repository`, and the chart's name here."
        }
        _ => "Write `oci://…`, `charts/FILE.tgz`, or the chart's name alone with its `repository`.",
    };
    // A URL may hold a password.
    let shown = if text.contains('@') {
        "this".to_owned()
    } else {
        quoted(text)
    };
    Err(Rejection::invalid(
        format!("{shown} does not name a chart"),
        help,
    ))
}
