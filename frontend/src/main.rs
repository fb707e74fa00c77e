//! kubeloom's page. The `engine` crate computes what is shown; this one shows it, and talks to the browser.

mod address_bar;
mod app;
mod browser;
mod code;
mod download;
mod earlier;
mod editor;
mod files;
mod findings;
mod folder;
mod form;
mod notices;
mod open;
mod output;
mod pictures;
mod plan;
mod preview;
mod reload;
mod replace;
mod share;
mod store;
mod toolbar;
mod ui;
mod worker;

fn main() {
    leptos::mount::mount_to_body(app::app);
}
