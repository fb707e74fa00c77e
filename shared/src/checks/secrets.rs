//! A description goes into git, links and the lock, so it holds no secret. It names files of `secrets/user/` instead.

use crate::{
    artifact::Credential,
    cluster::{Cluster, Settings},
    components::{dns, table},
    diagnostic::Code,
    kind::Kind,
    path::Path,
    report::Report,
    vet,
};
use serde_json::Value;

pub fn check(cluster: &Cluster, report: &mut Report) {
    for layer in cluster.all_layers() {
        for (key, value) in layer.values() {
            let Some(spec) = table::find(key) else {
                continue;
            };
            let path = layer.path.keys(key);
            texts(value, &path, &mut |text, path| {
                if has_private_key(text) {
                    report.add(vet::secret("a private key", &path(), MOVE_TO_FILE));
                }
            });
            let is_in_pod = key == dns::EXTRA_OPTS.spec.key && cluster.get(&dns::MODE) == "addon";
            match spec.kind {
                Kind::Map(_, Kind::Manifest) => manifests(value, &path, report),
                Kind::Flags => {
                    passwords(value, &path, report);
                    user_files(value, &path, !is_in_pod, report);
                }
                Kind::Object | Kind::List(Kind::Object) => {
                    user_files(value, &path, key.ends_with(".extraConfig"), report);
                }
                _ => {}
            }
        }
    }
}

const MOVE_TO_FILE: &str =
    "Put it into a file of the bundle's `secrets/user/`, and name that file here.";

/// Calls `visit` with each text within a value, and a way to learn its path.
fn texts(value: &Value, path: &Path, visit: &mut dyn FnMut(&str, &dyn Fn() -> Path)) {
    let mut within = |inner: &Value, path: &dyn Fn() -> Path| match inner {
        Value::String(text) => visit(text, path),
        Value::Array(_) | Value::Object(_) => texts(inner, &path(), visit),
        _ => {}
    };
    match value {
        Value::Array(items) => {
            (items.iter().enumerate()).for_each(|(index, item)| within(item, &|| path.index(index)))
        }
        Value::Object(entries) => {
            (entries.iter()).for_each(|(key, entry)| within(entry, &|| path.key(key)))
        }
        _ => within(value, &|| path.clone()),
    }
}

/// A manual that only shows how one begins has none.
fn has_private_key(text: &str) -> bool {
    let is_base64 = |c: &char| c.is_ascii_alphanumeric() || "+/".contains(*c);
    let mut bodies = text.split("PRIVATE KEY-----").skip(1);
    bodies.any(|body| body.trim_start().chars().take_while(is_base64).count() >= 60)
}

fn manifests(manifests: &Value, path: &Path, report: &mut Report) {
    for (name, manifest) in manifests.as_object().into_iter().flatten() {
        if has_secret_data(manifest) {
            let remedy = format!(
                "Move these objects into the bundle's `secrets/user/{name}.yaml`, and write `{name}: secrets/user/{name}.yaml` here. Only control planes get that file."
            );
            report.add(vet::secret(
                "the data of a Secret",
                &path.key(name),
                &remedy,
            ));
        }
    }
}

fn has_secret_data(object: &Value) -> bool {
    let has_data = |object: &Value| {
        let fields = ["data", "stringData"].map(|field| object[field].as_object());
        let mut values = fields.into_iter().flatten().flat_map(|data| data.values());
        values.any(|value| !value.is_null() && value != "")
    };
    match (object.as_array(), object["kind"].as_str()) {
        (Some(objects), _) => objects.iter().any(has_secret_data),
        (_, Some("Secret")) => has_data(object),
        (_, Some("SecretList")) => object["items"]
            .as_array()
            .is_some_and(|it| it.iter().any(has_data)),
        (_, Some("List")) => has_secret_data(&object["items"]),
        _ => false,
    }
}

fn passwords(flags: &Value, path: &Path, report: &mut Report) {
    let names = flags.as_object().into_iter().flat_map(|flags| flags.keys());
    for name in names.filter(|name| name.ends_with("password")) {
        report.add(vet::secret(
            "a password",
            &path.key(name),
            "Remove this flag.",
        ));
    }
}

/// Anywhere else, or spelt in another way, such a name would reach the program as it stands.
fn user_files(value: &Value, path: &Path, is_shipped: bool, report: &mut Report) {
    texts(value, path, &mut |text, path| {
        let is_meant = |piece: &&str| piece.trim_start_matches("./").starts_with("secrets/user/");
        for piece in text.split(Credential::SEPARATORS).filter(is_meant) {
            let (message, help) = if !is_shipped {
                (
                    "a file of `secrets/user/` cannot reach this setting",
                    "Give the path of a file that is already there.",
                )
            } else if Credential::of_user(piece).is_none() {
                (
                    "this does not name a file of `secrets/user/`",
                    "Write `secrets/user/NAME`, with a name of letters, digits, `-`, `_` and `.`.",
                )
            } else {
                continue;
            };
            report.error(Code::InvalidValue, path(), message, help);
        }
    });
}
