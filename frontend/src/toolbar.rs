//! The bar at the top.

use crate::{
    browser::{
        Memory, {self},
    },
    download::{
        Downloads, {self},
    },
    earlier, files,
    folder::{self, Folder},
    share,
    store::part,
    ui::{
        icons, {self},
    },
};
use engine::history::History;
use leptos::prelude::*;

pub fn toolbar(downloads: Downloads, folder: Option<Folder>, save: Callback<()>) -> AnyView {
    let store = downloads.store;
    let (is_sharing, is_looking_back) = (RwSignal::new(false), RwSignal::new(false));
    let step = move |outline, label: &'static str, can: fn(&History) -> bool, go| {
        view! {
            <button type="button" class="quiet" aria-label=label title=label
                disabled=move || !store.history.with(can) on:click=move |_| store.travel(go)>
                {ui::icon(outline)}
            </button>
        }
        .into_any()
    };
    let logo = browser::find("link[rel=icon]").and_then(|icon| icon.get_attribute("href"));
    apply_theme(Memory::of_browser().get::<String>("theme").as_deref());
    view! {
        <header class="top">
            <h1><img src=logo alt="" width="26" height="26" />"kubeloom"</h1>
            {folder.map_or_else(|| ui::paragraph("tagline", "Kubernetes as plain systemd services"), place)}
            <div class="tools">
                {step(icons::UNDO, "Undo", History::can_undo, History::undo)}
                {step(icons::REDO, "Redo", History::can_redo, History::redo)}
                {tool(icons::CLOCK, "Earlier", Callback::new(move |()| is_looking_back.set(true)))}
                {tool(icons::FILE, "Open", Callback::new(|()| files::choose_files()))}
                {tool(icons::FOLDER, "Open folder", Callback::new(|()| files::choose_folder()))}
                {tool(icons::SAVE, "Save", save)}
                {folder.is_none().then(|| tool(icons::LINK, "Share", Callback::new(move |()| is_sharing.set(true))))}
                {ui::icon_button(icons::THEME, "Switch between light and dark", switch_theme)}
            </div>
            {folder.map_or_else(|| download::button(downloads), folder::buttons)}
            {ui::modal("Share", is_sharing, move || share::share(downloads))}
            {ui::modal("Earlier descriptions", is_looking_back, move || earlier::list(store, is_looking_back))}
        </header>
    }
    .into_any()
}

fn place(folder: Folder) -> AnyView {
    let path = part(folder.store.scene, |scene| scene.folder.clone());
    let is_saved = Memo::new(move |_| folder.is_saved());
    let tag = ui::live(move || match is_saved.get() {
        true => ui::tag(ui::Tone::Good, "Saved"),
        false => ui::tag(ui::Tone::Warning, "Not saved"),
    });
    view! { <p class="place"><code>{move || path.get()}</code>{tag}</p> }.into_any()
}

fn tool(outline: &'static str, label: &'static str, action: Callback<()>) -> AnyView {
    view! {
        <button type="button" class="quiet" aria-label=label on:click=move |_| action.run(())>
            {ui::icon(outline)}<span class="label">{label}</span>
        </button>
    }
    .into_any()
}

/// Without a choice, the system's setting rules.
fn apply_theme(theme: Option<&str>) {
    if let (Some(root), Some(theme)) = (document().document_element(), theme) {
        let _ = root.set_attribute("data-theme", theme);
    }
}

fn switch_theme() {
    let shown = document().document_element().and_then(|root| {
        let style = window().get_computed_style(&root).ok()??;
        style.get_property_value("--theme").ok()
    });
    let theme = if shown.as_deref() == Some("dark") {
        "light"
    } else {
        "dark"
    };
    Memory::of_browser().set("theme", &theme);
    apply_theme(Some(theme));
}
