//! Files in, a description and remarks out.

mod ansible;
mod kubeadm;
mod merging;
mod nix;
mod nixos;
mod provisioners;
mod refusals;

use kubeloom_import::Import;
use serde_json::Value;

pub fn import(files: &[(&str, &str)]) -> Import {
    kubeloom_import::import(
        files
            .iter()
            .map(|(name, text)| (name.to_string(), text.as_bytes().to_vec())),
    )
}

pub fn one(text: &str) -> Import {
    import(&[("file", text)])
}

pub fn description(imported: &Import) -> &Value {
    imported.description.as_ref().unwrap_or(&Value::Null)
}

/// The description is this YAML, in any order of keys.
#[track_caller]
pub fn assert_description(imported: &Import, yaml: &str) {
    let expected = shared::text::parse(yaml).map(|node| node.to_json());
    assert!(
        Ok(description(imported)) == expected.as_ref(),
        "got:\n{}\n{}",
        imported.text().unwrap_or_default(),
        remarks(imported).join("\n")
    );
}

fn remarks(imported: &Import) -> Vec<String> {
    imported.remarks.iter().map(ToString::to_string).collect()
}

/// There are just these remarks, each starting so.
#[track_caller]
pub fn assert_remarks(imported: &Import, starts: &[&str]) {
    let found = remarks(imported);
    let is_alike = found.len() == starts.len()
        && found
            .iter()
            .zip(starts)
            .all(|(remark, start)| remark.starts_with(start));
    assert!(is_alike, "got:\n{}", found.join("\n"));
}

#[track_caller]
pub fn assert_accepted(imported: &Import) {
    let problems = imported.problems();
    assert!(
        imported.description.is_some()
            && !problems.iter().any(|problem| problem.diagnostic.is_error()),
        "{problems:#?}"
    );
}
