use super::{CHARTS, HELM_VERSION, entry::Entry};
use crate::{components::prelude::*, diagnostic::quoted, path::Path};

/// Helm's own limit.
const LONGEST_NAME: usize = 53;

pub(super) fn cluster(cluster: &Cluster, report: &mut Report) {
    if cluster.get(&HELM_VERSION).major != 4 {
        report.error(
            Code::UnsupportedVersion,
            cluster.path(&HELM_VERSION),
            "kubeloom installs charts with Helm 4",
            format!("Use {}.", release::DEFAULT_HELM),
        );
    }
    let entries = cluster.get(&CHARTS);
    if entries.is_empty() {
        return;
    }
    let of_addons = super::of_addons(cluster);
    for (name, written) in &entries {
        let (entry, path) = (Entry(written), cluster.entry_path(&CHARTS, name));
        origin(entry, of_addons.contains_key(name), &path, report);
        match of_addons.get(name) {
            Some(chart)
                if entry
                    .text("namespace")
                    .is_some_and(|it| it != chart.namespace) =>
            {
                report.error(
                    Code::ConflictingOptions,
                    path.key("namespace"),
                    format!("this add-on lives in `{}`", chart.namespace),
                    "Remove this, or turn the add-on off and name its chart yourself.",
                )
            }
            _ => names(name, entry, &path, report),
        }
        passwords(&written["values"], &path.key("values"), report);
    }
    let mut archives = BTreeMap::new();
    for chart in super::all(cluster) {
        let Some(archive) = chart
            .origin
            .archive()
            .filter(|_| chart.origin.url().is_some())
        else {
            continue;
        };
        let first = archives.entry(archive.clone()).or_insert(chart.clone());
        if first.origin != chart.origin {
            let own = if entries.contains_key(&chart.name) {
                &chart
            } else {
                &*first
            };
            report.error(
                Code::ConflictingOptions,
                cluster.entry_path(&CHARTS, &own.name),
                format!("`{}` and `{}` are two charts with one file name, {archive}", first.name, chart.name),
                "Take both from one place, or put one into the bundle's `charts/` under another name.",
            );
        }
    }
}

fn origin(entry: Entry, is_of_addon: bool, path: &Path, report: &mut Report) {
    let (needed, why_not): (&[&str], _) = match entry.origin() {
        None if is_of_addon => (
            &[],
            "the add-on decides where its chart comes from, and has a `version` of its own",
        ),
        None => (&["chart"], ""),
        Some(Origin::Repository { .. }) => (&["repository", "version"], ""),
        Some(Origin::Registry { .. }) => (&["version"], "the chart's address names its registry"),
        Some(_) => (&[], "an archive is one version of one chart"),
    };
    for (field, help) in [
        (
            "chart",
            "Add `chart`. To change an add-on's values, turn that on.",
        ),
        (
            "repository",
            "Add `repository`, with the URL that `helm repo add` would get.",
        ),
        (
            "version",
            "Add `version`, so that the chart changes only when you say so.",
        ),
    ] {
        let is_written = entry.text(field).is_some();
        if needed.contains(&field) && !is_written {
            report.error(
                Code::MissingValue,
                path.clone(),
                format!("this has no `{field}`"),
                help,
            );
        } else if is_written && field != "chart" && !needed.contains(&field) && !why_not.is_empty()
        {
            let message = format!("`{field}` does nothing here: {why_not}");
            let problem = Diagnostic::error(Code::ConflictingOptions, message).at(path.key(field));
            report.add(problem.help("Remove it.").fix_by_removing());
        }
    }
}

fn names(name: &str, entry: Entry, path: &Path, report: &mut Report) {
    let namespace = entry.text("namespace").unwrap_or(name);
    let (message, help) = if name.len() > LONGEST_NAME {
        (
            format!("Helm takes no name of more than {LONGEST_NAME} characters"),
            "Shorten it.",
        )
    } else if namespace.contains('.') {
        (
            format!("{} cannot name a namespace", quoted(namespace)),
            "Set `namespace` to a name without dots.",
        )
    } else {
        return;
    };
    report.error(Code::InvalidName, path.clone(), message, help);
}

/// Only the chart knows what its values mean, so this is a guess, and a warning.
fn passwords(values: &Value, path: &Path, report: &mut Report) {
    for (key, inner) in values.as_object().into_iter().flatten() {
        let has_text = inner.as_str().is_some_and(|text| !text.is_empty());
        if has_text && key.to_lowercase().ends_with("password") {
            report.warning(
                Code::SecretData,
                path.key(key),
                "this looks like a password, and would reach git, links and `cluster.lock`",
                "Move it into a file of the bundle's `secrets/user/`, and name that as `valuesFile`.",
            );
        }
        passwords(inner, &path.key(key), report);
    }
}
