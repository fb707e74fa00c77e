//! The bar at the top.

use crate::{
    browser::{
        Memory, {self},
    },
    download::{
        Downloads, save, {self},
    },
    earlier, files, share,
    store::Store,
    ui::{
        icons, {self},
    },
};
use engine::history::History;
use leptos::prelude::*;

pub fn toolbar(store: Store, downloads: Downloads) -> AnyView {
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
            <p class="tagline">"Kubernetes as plain systemd services"</p>
            <div class="tools">
                {step(icons::UNDO, "Undo", History::can_undo, History::undo)}
                {step(icons::REDO, "Redo", History::can_redo, History::redo)}
                {tool(icons::CLOCK, "Earlier", Callback::new(move |()| is_looking_back.set(true)))}
                {tool(icons::FILE, "Open", Callback::new(|()| files::choose_files()))}
                {tool(icons::FOLDER, "Open folder", Callback::new(|()| files::choose_folder()))}
                {tool(icons::SAVE, "Save", Callback::new(move |()| save::save(downloads)))}
                {tool(icons::LINK, "Share", Callback::new(move |()| is_sharing.set(true)))}
                {ui::icon_button(icons::THEME, "Switch between light and dark", switch_theme)}
            </div>
            {download::button(downloads)}
            {ui::modal("Share", is_sharing, move || share::share(downloads))}
            {ui::modal("Earlier descriptions", is_looking_back, move || earlier::list(store, is_looking_back))}
        </header>
    }
    .into_any()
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
