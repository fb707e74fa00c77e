//! The description as a link, as a `curl` call and as a command line.

use crate::{
    address_bar,
    download::{
        Downloads, save, {self},
    },
    ui::{
        Tone, {self},
    },
};
use leptos::{prelude::*, task::spawn_local};
use shared::syntax::shell;

pub fn share(downloads: Downloads) -> AnyView {
    let text = RwSignal::new(None);
    spawn_local(async move {
        text.try_set(Some(save::pin(downloads).await));
    });
    ui::live(move || {
        text.get().map_or_else(ui::nothing, |(text, is_pinned)| {
            untrack(|| ways(downloads, &text, is_pinned))
        })
    })
}

fn ways(downloads: Downloads, text: &str, is_pinned: bool) -> AnyView {
    let store = downloads.store;
    let (base, file) = (address_bar::base(), save::file_name(store));
    let link = store
        .fragment
        .get()
        .map(|fragment| format!("{base}#{fragment}"));
    let name = file.rsplit_once('.').map_or("cluster", |(name, _)| name);
    let mut parts = Vec::new();
    if store.problems.read().errors > 0 {
        parts.push(ui::note(
            Tone::Warning,
            "The description has errors. It can be shared, but not yet rendered.",
        ));
    }
    if store.origin.get().is_foreign {
        parts.push(download::sensitive_settings(&engine::sensitive::settings(
            text,
        )));
    }
    let way = |title: &str, about: &str, control| {
        ui::group(
            "way",
            vec![ui::heading(title), ui::paragraph("muted", about), control],
        )
    };
    let pins = match is_pinned {
        true => "Its versions and ranges are now pinned.",
        false => {
            "Its versions and ranges could not be pinned, so a later kubeloom may choose others."
        }
    };
    parts.push(match &link {
        Some(link) => way(
            "Link",
            &format!("The description travels after the `#`, so no server sees it. It holds no keys. {pins}"),
            ui::command("the link", link.clone()),
        ),
        None => way(
            "File",
            "This cluster is too large for a link, or holds a secret. Send it as a file.",
            ui::button("", format!("Save {file}"), move || save::save(downloads)),
        ),
    });
    let source = shell::word(link.as_deref().unwrap_or(&file));
    parts.push(way(
        "Command line",
        "Makes new keys on your machine, without any request, unless that folder holds the cluster's bundle.",
        ui::command(
            "the command line",
            format!("kubeloom render -o {name} {source}"),
        ),
    ));
    let directory = &base[..base.rfind('/').unwrap_or(base.len())];
    let call = format!(
        "curl -fsS {} -o {name}.zip --data-binary",
        shell::word(&format!("{directory}/render"))
    );
    // A terminal would act on a pasted tab or escape, where it should pass it on.
    let is_pasteable = link.is_some() && !text.contains(|c: char| c.is_control() && c != '\n');
    let call = if is_pasteable {
        format!("{call} @- {}", here_document(text))
    } else {
        format!("{call} @{file}")
    };
    let about = match is_pasteable {
        true => "Gets the same bundle from this server, without keys.",
        false => "Gets the same bundle from this server, without keys. Save the description first.",
    };
    parts.push(way("curl", about, ui::command("as curl", call)));
    ui::group("stack", parts)
}

fn here_document(text: &str) -> String {
    let mut end = "EOF".to_owned();
    while text.contains(&end) {
        end.push('_');
    }
    format!(
        "<<'{end}'\n{}\n{end}\n",
        text.strip_suffix('\n').unwrap_or(text)
    )
}
