//! The bundle's files: a tree by host, and the chosen file.

use crate::{
    browser,
    code::{self, Line},
    form,
    store::{Store, part, shielded_part},
    ui::{
        icons, {self},
    },
};
use engine::snapshot::{Branch, Folder, Leaf};
use leptos::{html, prelude::*};
use std::sync::Arc;

/// The button still copies all of a longer file.
const MOST_LINES: usize = 1500;
/// With more hosts than this, the tree gets a filter.
const FEW_HOSTS: usize = 12;

pub fn preview(store: Store) -> AnyView {
    let is_empty = part(store.preview, |preview| preview.branches.is_empty());
    ui::live(move || match is_empty.get() {
        true => ui::paragraph(
            "picture muted",
            "The files appear here once the description has no errors.",
        ),
        false => ui::group("files", vec![tree(store), file(store)]),
    })
}

fn tree(store: Store) -> AnyView {
    let hosts = part(store.preview, |preview| preview.hosts);
    let branches = shielded_part(store.preview, |preview| preview.branches.clone());
    let shown = shielded_part(store.preview, |preview| preview.file.leaf.clone());
    let positions = part(branches, |branches| (0..branches.len()).collect());
    let branch = move |position: usize| {
        let branch = part(branches, move |branches| branches.get(position).cloned());
        ui::live(move || {
            branch
                .get()
                .map_or_else(ui::nothing, |branch| self::branch(store, shown, branch))
        })
    };
    view! {
        <nav class="tree" aria-label="Files of the bundle">
            <input type="search" aria-label="Find a host" hidden=move || hosts.get() <= FEW_HOSTS
                placeholder=move || format!("Find among {}", ui::count(hosts.get(), "host"))
                prop:value=store.view.with_untracked(|view| view.host_filter.clone())
                on:input=move |event| store.look(|view| view.host_filter = event_target_value(&event)) />
            <ul>{ui::keyed(positions, branch)}</ul>
        </nav>
    }
    .into_any()
}

fn branch(
    store: Store,
    shown: Memo<String>,
    Branch {
        folder,
        name,
        is_changed,
        files,
    }: Branch,
) -> AnyView {
    let mut rows = Vec::new();
    let mut last_directory = "";
    for leaf in &files {
        let (directory, name) = leaf.path.rsplit_once('/').unwrap_or(("", &leaf.path));
        if directory != std::mem::replace(&mut last_directory, directory) {
            let label = match directory {
                "" => "at the top".to_owned(),
                _ => directory
                    .strip_prefix("rootfs")
                    .unwrap_or(directory)
                    .to_owned(),
            };
            rows.push(view! { <li class="folder">{label}</li> }.into_any());
        }
        rows.push(self::leaf(store, shown, folder.clone(), leaf, name));
    }
    let is_open = !rows.is_empty();
    let toggle = move |_| {
        store.look(|view| (view.folder, view.is_tree_folded) = (Some(folder.clone()), is_open));
    };
    view! {
        <li>
            <button type="button" aria-expanded=is_open.to_string() on:click=toggle>
                {ui::icon(icons::CHEVRON)}<span class="name">{name}</span>{mark(is_changed)}
            </button>
            <ul>{rows}</ul>
        </li>
    }
    .into_any()
}

fn leaf(store: Store, shown: Memo<String>, folder: Folder, leaf: &Leaf, name: &str) -> AnyView {
    let (path, own) = (leaf.path.clone(), leaf.path.clone());
    let is_shown = move || (*shown.read() == own).to_string();
    let show = move |_| {
        store.look(|view| (view.folder, view.file) = (Some(folder.clone()), Some(path.clone())))
    };
    view! {
        <li>
            <button type="button" title=leaf.path.clone() aria-current=is_shown on:click=show>
                <span class="name">{name.to_owned()}</span>{mark(leaf.is_changed)}
            </button>
        </li>
    }
    .into_any()
}

/// Scrolls only its branch: `scrollIntoView` would move a phone's page away from the field being typed in.
fn show_current_leaf() {
    let (Some(leaf), Some(branch)) = (
        browser::find(".tree [aria-current=true]"),
        browser::find(".tree ul ul:has(li)"),
    ) else {
        return;
    };
    let from_top = leaf.offset_top() - branch.scroll_top();
    if from_top < 0 || from_top + leaf.offset_height() > branch.client_height() {
        branch.set_scroll_top(leaf.offset_top() - branch.client_height() / 2);
    }
}

fn mark(is_changed: bool) -> AnyView {
    is_changed
        .then(|| view! { <span class="mark"><span class="unseen">" (changed)"</span></span> })
        .into_any()
}

fn file(store: Store) -> AnyView {
    let frame = NodeRef::<html::Div>::new();
    let path = part(store.preview, |preview| preview.file.path.clone());
    let contents = part(store.preview, |preview| preview.file.contents.clone());
    let changed = part(store.preview, |preview| preview.file.changed_lines.clone());
    let removed = part(store.preview, |preview| preview.file.removed_lines.clone());
    let removed_above = move |number: usize| {
        let all = removed.read();
        let here = all
            .iter()
            .skip(all.partition_point(|(line, _)| *line < number))
            .take(MOST_LINES);
        Vec::from_iter(
            here.take_while(|(line, _)| *line == number)
                .map(|(_, text)| text.clone()),
        )
    };
    let sources = part(store.preview, |preview| preview.file.sources.clone());
    let lines = Memo::new(move |_| {
        let (text, changed) = (contents.read(), changed.read());
        let line = |(number, text): (usize, &str)| Line {
            number,
            text: text.to_owned(),
            mark: changed.binary_search(&number).map_or("", |_| "changed"),
            removed_above: removed_above(number),
        };
        Vec::from_iter(text.lines().take(MOST_LINES).enumerate().map(line))
    });
    let link = move |word: &str| {
        let (word, path) = sources
            .read_untracked()
            .iter()
            .find(|(source, _)| source == word)?
            .clone();
        let title = format!("Set by {path}");
        let button = view! {
            <button type="button" title=title on:click=move |_| form::reveal(store, &path, None)>{word}</button>
        };
        Some(button.into_any())
    };
    let linked_lines = ui::live(move || sources.with(|_| code::lines(lines, Arc::new(link))));
    let rest = move || {
        let rest = contents
            .read()
            .lines()
            .count()
            .checked_sub(MOST_LINES)
            .filter(|rest| *rest > 0)?;
        Some(ui::paragraph(
            "line muted",
            &format!("Copy the file to see {} more.", ui::count(rest, "line")),
        ))
    };
    let leaf = part(store.preview, |preview| preview.file.leaf.clone());
    Effect::new(move |shown: Option<String>| {
        let firsts = [
            changed.read().first().copied(),
            removed.read().first().map(|(line, _)| *line),
        ];
        let (leaf, first_change) = (leaf.get(), firsts.into_iter().flatten().min());
        let is_new = shown.as_ref() != Some(&leaf);
        // A unit's command is of more interest than the conditions above it.
        let start = is_new.then(|| {
            lines
                .read_untracked()
                .iter()
                .position(|line| line.text == "[Service]")
        });
        request_animation_frame(move || {
            let Some(frame) = frame.try_get_untracked().flatten() else {
                return;
            };
            if let Some(line) = start {
                show_current_leaf();
                frame.set_scroll_top(
                    i32::try_from(line.unwrap_or(0)).unwrap_or(0) * code::LINE_HEIGHT,
                );
            }
            if let Some(line) = first_change {
                code::show_line(&frame, line);
            }
        });
        leaf
    });
    view! {
        <div class="file">
            <div class="file-head"><code>{path}</code>{ui::copy_button("this file".into(), contents.into())}</div>
            <div class="code" node_ref=frame tabindex="0" role="group" aria-label=path>
                <pre>{linked_lines}{move || code::struck(removed_above(lines.read().len()))}</pre>
                {rest}
            </div>
        </div>
    }
    .into_any()
}
