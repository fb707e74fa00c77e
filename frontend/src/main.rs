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

/// Smaller and quicker than Rust's own for WebAssembly.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

fn main() {
    leptos::mount::mount_to_body(app::app);
}
