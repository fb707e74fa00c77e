//! Registries' mirrors and logins as the form's rows, and the changes that add one.

use crate::snapshot::{Change, RegistryRow};
use serde_json::{Value, json};
use shared::{
    cluster::{Cluster, Settings, Spec},
    components::containerd::{REGISTRIES, REGISTRY_MIRRORS},
    kind::Format,
    path::Path,
    value::joined,
};

fn entry(spec: &Spec, name: &str) -> Path {
    Path::root().keys(spec.key).key(name)
}

pub(crate) fn rows(cluster: &Cluster) -> Vec<RegistryRow> {
    let mut rows = Vec::new();
    for (spec, title) in [
        (&REGISTRY_MIRRORS.spec, "mirrors"),
        (&REGISTRIES.spec, "files"),
    ] {
        for (name, value) in cluster.value(spec).as_object().into_iter().flatten() {
            let (urls, files) = (value.as_array().into_iter(), value.as_object().into_iter());
            let texts = urls.flatten().chain(files.flat_map(|files| files.values()));
            let lead = if value.is_array() {
                "Pulled through"
            } else {
                "Reached with"
            };
            rows.push(RegistryRow {
                name: name.clone(),
                title: title.to_owned(),
                detail: format!(
                    "{lead} `{}`",
                    joined(texts.filter_map(Value::as_str), "`, `")
                ),
                path: entry(spec, name).to_string(),
            });
        }
    }
    rows
}

pub struct NewRegistry<'a> {
    pub name: &'a str,
    pub mirror: &'a str,
    pub has_login: bool,
    pub has_authority: bool,
}

/// The changes, and what is left for the user to do. The files are for the mirror, if there is one.
pub fn add(new: &NewRegistry, rows: &[RegistryRow]) -> Result<(Vec<Change>, String), String> {
    let name = Format::Registry
        .read(new.name.trim())
        .map_err(|rejection| rejection.help)?;
    let (mirror, mut changes, mut advice) = (new.mirror.trim(), Vec::new(), String::new());
    let unused = |spec: &Spec, name: &str| {
        let path = entry(spec, name);
        match rows.iter().find(|row| row.path == path.to_string()) {
            Some(row) => Err(format!(
                "`{name}` has {} already. Edit them in its row.",
                row.title
            )),
            None => Ok(path),
        }
    };
    let mut server = name.as_str();
    if !mirror.is_empty() {
        let (_, rest) = mirror
            .split_once("://")
            .ok_or("Begin the mirror with `https://` or `http://`.")?;
        server = rest.split('/').next().unwrap_or(rest);
        changes.push(Change::Set(
            unused(&REGISTRY_MIRRORS.spec, &name)?.to_string(),
            json!([mirror]),
        ));
    }
    let files = [
        (new.has_login, "loginFile", "login", "`USER:PASSWORD`"),
        (
            new.has_authority,
            "caFile",
            "ca.crt",
            "the CA's certificate",
        ),
    ];
    for (_, key, end, contents) in files.into_iter().filter(|(is_wanted, ..)| *is_wanted) {
        let file = format!(
            "secrets/user/{}-{end}",
            server.replace([':', '[', ']'], "-")
        );
        advice += &format!("Put {contents} into the bundle's `{file}`. ");
        changes.push(Change::Set(
            unused(&REGISTRIES.spec, server)?.key(key).to_string(),
            file.into(),
        ));
    }
    match changes.is_empty() {
        true => {
            Err("Give it a mirror, a login or a CA. A public registry needs no entry.".to_owned())
        }
        false => Ok((changes, advice)),
    }
}
