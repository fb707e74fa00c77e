//! Small pieces that many views share.

use crate::browser;
use leptos::{html, prelude::*, task::spawn_local};

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Accent,
    Good,
    Warning,
    Error,
}

impl Tone {
    pub fn of_problem(is_error: bool) -> Self {
        if is_error { Self::Error } else { Self::Warning }
    }

    pub fn class(self, base: &str) -> String {
        let tone = match self {
            Self::Plain => "",
            Self::Accent => "accent",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Error => "error",
        };
        format!("{base} {tone}")
    }
}

/// Outlines on a grid of 16 by 16.
pub mod icons {
    pub const ADD: &str = "M8 3v10M3 8h10";
    pub const CHECK: &str = "M3 8.5l3.2 3.2L13 4.5";
    pub const CHEVRON: &str = "M6 4l4 4-4 4";
    pub const CLOCK: &str = "M8 2a6 6 0 100 12A6 6 0 008 2zM8 4.8V8l2.2 1.5";
    pub const CLOSE: &str = "M4 4l8 8M12 4l-8 8";
    pub const COPY: &str = "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3";
    pub const DOWNLOAD: &str = "M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11";
    pub const FILE: &str = "M3.5 2h6l3 3v9h-9zM9 2v3.5h3.5";
    pub const FOLDER: &str = "M2 3h4l1.5 2H14v8H2z";
    pub const LINK: &str = "M6 10l4-4M7 4l1-1a3.5 3.5 0 015 5l-1 1M9 12l-1 1a3.5 3.5 0 01-5-5l1-1";
    pub const OVERRIDES: &str = "M2 5h7m3 0h2M2 11h2m3 0h7M9 3.5h3v3H9zM4 9.5h3v3H4z";
    pub const REDO: &str = "M10.5 3l3 3-3 3M13 6H6a3.5 3.5 0 000 7h2";
    pub const SAVE: &str = "M2.5 2.5H11l2.5 2.5v8.5h-11zM5 13.5V9h6v4.5M5 2.5v3h4";
    pub const SEARCH: &str = "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14";
    pub const THEME: &str = "M13.5 9.5a5.7 5.7 0 11-7-7 5 5 0 007 7z";
    pub const UNDO: &str = "M5.5 3l-3 3 3 3M3 6h7a3.5 3.5 0 010 7H8";
}

pub fn icon(outline: &'static str) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=outline /></svg> }
        .into_any()
}

type Action = Box<dyn Fn() + Send>;

/// The second click of a double one would land on whatever has moved under the pointer.
fn once(action: Action) -> impl Fn(web_sys::MouseEvent) {
    move |event| {
        if event.detail() < 2 {
            action();
        }
    }
}

fn any_button(class: &'static str, content: AnyView, action: Action) -> AnyView {
    view! { <button type="button" class=class on:click=once(action)>{content}</button> }.into_any()
}

pub fn button(
    class: &'static str,
    label: impl Into<String>,
    action: impl Fn() + Send + 'static,
) -> AnyView {
    any_button(class, label.into().into_any(), Box::new(action))
}

/// A button that shows only an icon. Its label is for the pointer and for screen readers.
pub fn icon_button(
    outline: &'static str,
    label: impl Into<Signal<String>>,
    action: impl Fn() + Send + 'static,
) -> AnyView {
    fn build(outline: &'static str, label: Signal<String>, action: Action) -> AnyView {
        view! {
            <button type="button" class="quiet" aria-label=label title=label on:click=once(action)>
                {icon(outline)}
            </button>
        }
        .into_any()
    }
    build(outline, label.into(), Box::new(action))
}

pub fn copy_button(label: String, text: Signal<String>) -> AnyView {
    let (said, node) = (RwSignal::new("Copy"), NodeRef::<html::Button>::new());
    let copy = move |_| {
        let (Some(button), text) = (node.get_untracked(), text.get_untracked()) else {
            return;
        };
        spawn_local(async move {
            let is_copied = browser::copy(&text, &button).await;
            said.try_set(if is_copied {
                "Copied"
            } else {
                "Select it to copy"
            });
            browser::pause(2500).await;
            said.try_set("Copy");
        });
    };
    view! {
        <button type="button" class="quiet" node_ref=node aria-label=format!("Copy {label}") on:click=copy>
            {icon(icons::COPY)}
            <span aria-live="polite">{said}</span>
        </button>
    }
    .into_any()
}

/// Text to run or to send, with a button that copies it.
pub fn command(label: &str, text: String) -> AnyView {
    view! {
        <div class="command">
            <pre tabindex="0" role="group" aria-label=label.to_owned()>{text.clone()}</pre>
            {copy_button(label.to_owned(), text.into())}
        </div>
    }
    .into_any()
}

/// A message whose `quoted` parts are code.
pub fn prose(text: &str) -> AnyView {
    let part = |(position, part): (usize, &str)| match position % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`')
        .enumerate()
        .map(part)
        .collect::<Vec<_>>()
        .into_any()
}

pub fn paragraph(class: impl Into<String>, text: &str) -> AnyView {
    view! { <p class=class.into()>{prose(text)}</p> }.into_any()
}

pub fn note(tone: Tone, text: &str) -> AnyView {
    paragraph(tone.class("note"), text)
}

pub fn tag(tone: Tone, text: impl Into<String>) -> AnyView {
    view! { <span class=tone.class("tag")>{text.into()}</span> }.into_any()
}

pub fn heading(text: impl Into<String>) -> AnyView {
    view! { <h3>{text.into()}</h3> }.into_any()
}

/// A `div` of this class.
pub fn group(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

/// Renders again whenever a signal that `render` reads changes.
pub fn live(render: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let render: Box<dyn Fn() -> AnyView + Send> = Box::new(render);
    render.into_any()
}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// One view for each number, kept for as long as its number stays in the list.
pub fn keyed(
    numbers: Memo<Vec<usize>>,
    render: impl Fn(usize) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let render: std::sync::Arc<dyn Fn(usize) -> AnyView + Send + Sync> =
        std::sync::Arc::new(render);
    fn build(
        numbers: Memo<Vec<usize>>,
        render: std::sync::Arc<dyn Fn(usize) -> AnyView + Send + Sync>,
    ) -> AnyView {
        view! { <For each=move || numbers.get() key=|number| *number children=move |number| render(number) /> }.into_any()
    }
    build(numbers, render)
}

pub fn count(number: usize, noun: &str) -> String {
    engine::words::count(number as u128, noun)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Modality {
    Modal,
    /// The form stays usable beside it.
    Aside,
}

/// Open from when it is rendered until `close` unrenders it.
pub fn dialog(
    title: &'static str,
    modality: Modality,
    close: Callback<()>,
    content: AnyView,
) -> AnyView {
    let node = NodeRef::<html::Dialog>::new();
    Effect::new(move || match (node.get(), modality) {
        (Some(dialog), Modality::Modal) => drop(dialog.show_modal()),
        (Some(dialog), Modality::Aside) => dialog.show(),
        (None, _) => {}
    });
    // Closing it the browser's way gives the focus back to the button that opened it.
    let dismiss = move || {
        if let Some(dialog) = node.get_untracked() {
            dialog.close();
        }
    };
    view! {
        <dialog
            node_ref=node
            aria-label=title
            on:close=move |_: web_sys::Event| close.run(())
            on:keydown=move |event| if event.key() == "Escape" { dismiss() }
        >
            <div class="stack">
                <div class="row"><h2>{title}</h2>{icon_button(icons::CLOSE, "Close", dismiss)}</div>
                {content}
            </div>
        </dialog>
    }
    .into_any()
}

/// A modal dialog that exists while `is_open`.
pub fn modal(
    title: &'static str,
    is_open: RwSignal<bool>,
    content: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    let close = Callback::new(move |()| is_open.set(false));
    live(move || match is_open.get() {
        true => dialog(title, Modality::Modal, close, untrack(&content)),
        false => nothing(),
    })
}

pub fn labelled_input(
    label: &'static str,
    example: &'static str,
    text: RwSignal<String>,
) -> AnyView {
    view! {
        <label>
            {label}
            <input type="text" placeholder=example autofocus spellcheck="false" autocapitalize="off"
                on:input=move |event| text.set(event_target_value(&event)) />
        </label>
    }
    .into_any()
}

pub fn checkbox(
    label: Signal<String>,
    is_checked: Signal<bool>,
    changed: Callback<bool>,
) -> AnyView {
    view! {
        <input type="checkbox" aria-label=label prop:checked=is_checked
            on:change=move |event| changed.run(event_target_checked(&event)) />
    }
    .into_any()
}

/// A dialog's fields, with a button that says `label`, and that is disabled while there is none.
pub fn question(
    fields: Vec<AnyView>,
    label: Signal<Option<String>>,
    accept: Callback<()>,
) -> AnyView {
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        accept.run(());
    };
    view! {
        <form class="stack" on:submit=submit>
            {fields}
            <div class="row actions">
                <button type="submit" class="primary" disabled=move || label.read().is_none()>
                    {move || label.get().unwrap_or_else(|| "Add".to_owned())}
                </button>
            </div>
        </form>
    }
    .into_any()
}
