//! The description's text: a transparent textarea over coloured lines, of which only those in sight exist.

use crate::{
    browser,
    code::{
        LINE_HEIGHT, Line, {self},
    },
    store::{Store, part, publish},
    ui,
};
use leptos::{html, prelude::*};
use std::{ops::Range, sync::Arc, time::Duration};
use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;

/// No option has this path, so it can stand among their controls' names.
const NAME: &str = "description";
/// Lines painted on both sides of those in sight, for scrolling, and for the room that a closed notice gives back.
const MARGIN_LINES: usize = 15;
/// Past this many bytes, laying the textarea out again takes long enough to stall typing in the form.
const LARGE: usize = 24_000;

pub fn editor(store: Store) -> AnyView {
    let (frame, area) = (
        NodeRef::<html::Div>::new(),
        NodeRef::<html::Textarea>::new(),
    );
    let is_folded = store.is_editor_folded;
    let painted = RwSignal::new(0..MARGIN_LINES);
    let repaint = move || {
        if let Some(frame) = frame.get_untracked() {
            publish(painted, lines_near_sight(&frame));
        }
    };
    window_event_listener(leptos::ev::resize, move |_| repaint());
    Effect::new(move || {
        is_folded.track();
        request_animation_frame(repaint);
    });
    let followed = follow_form(store, frame, area);
    let size = part(store.text, |text| {
        // Any character but ASCII may be twice as wide, and takes at least two bytes.
        let width = |line: &str| line.len() + 3 * line.matches('\t').count();
        text.split('\n').fold((0, 0), |(rows, columns), line| {
            (rows + 1, width(line).max(columns))
        })
    });
    let marks = part(store.problems, |problems| problems.lines.clone());
    let lines = Memo::new(move |_| {
        let (text, marks, painted) = (store.text.read(), marks.read(), painted.get());
        let line = |(number, text): (usize, &str)| Line {
            number,
            text: text.to_owned(),
            mark: match marks.binary_search_by_key(&(number + 1), |(line, _)| *line) {
                Ok(at) if marks[at].1 => "error",
                Ok(_) => "warning",
                Err(_) if followed.get() == Some(number) => "followed",
                Err(_) => "",
            },
            removed_above: Vec::new(),
        };
        let all = text.split('\n').enumerate();
        Vec::from_iter(all.take(painted.end).skip(painted.start).map(line))
    });
    view! {
        <section class="pane text" class:folded=is_folded aria-label="Description">
            <div class="pane-head">
                <h2>"YAML"</h2>
                <span class="muted spacer">"Edit here or in the form"</span>
                <button type="button" class="quiet" on:click=move |_| is_folded.update(|is| *is = !*is)>
                    {move || if is_folded.get() { "Show" } else { "Hide" }}
                </button>
                {ui::copy_button("the description".into(), store.text.into())}
            </div>
            <div class="code editor" node_ref=frame hidden=is_folded on:scroll=move |_| repaint()>
                <div class="sheet"
                    style:height=move || format!("{}px", (size.get().0 + 1) * LINE_HEIGHT)
                    style:width=move || format!("{}ch", size.get().1 + 12)>
                    <div class="painted" aria-hidden="true"
                        style:translate=move || format!("0 {}px", painted.read().start * LINE_HEIGHT as usize)>
                        {code::lines(lines, Arc::new(|_| None))}
                    </div>
                    <textarea node_ref=area name=NAME aria-label="Description as YAML" wrap="off"
                        spellcheck="false" autocapitalize="off" autocomplete="off"
                        on:input=move |event| store.replace(event_target_value(&event), Some(NAME))
                        on:focus=move |event| catch_up(store, &event_target(&event))
                        on:keydown=keep_indentation
                        on:scroll=stay_in_place />
                </div>
            </div>
        </section>
    }
    .into_any()
}

fn lines_near_sight(frame: &web_sys::Element) -> Range<usize> {
    let lines = |pixels: i32| usize::try_from(pixels / LINE_HEIGHT).unwrap_or(0);
    let top = lines(frame.scroll_top());
    top.saturating_sub(MARGIN_LINES)..top + lines(frame.client_height()) + MARGIN_LINES
}

/// Puts the caret at the start of a line, counted from 1.
pub fn go_to(store: Store, line: usize) {
    store.is_editor_folded.set(false);
    request_animation_frame(move || {
        let area = browser::find(&browser::control(NAME));
        let (Some(area), Some(frame)) = (area, browser::find(".editor")) else {
            return;
        };
        let area: HtmlTextAreaElement = area.unchecked_into();
        let text = store.text.read_untracked();
        let before = text.split_inclusive('\n').take(line.saturating_sub(1));
        let caret = before
            .flat_map(str::encode_utf16)
            .count()
            .try_into()
            .unwrap_or(0);
        catch_up(store, &area);
        let _ = area
            .set_selection_range(caret, caret)
            .and_then(|()| area.focus());
        code::show_line(&frame, line.saturating_sub(1));
    });
}

/// Keeps the textarea in step with changes made elsewhere. Gives the first line of the last one.
fn follow_form(
    store: Store,
    frame: NodeRef<html::Div>,
    area: NodeRef<html::Textarea>,
) -> RwSignal<Option<usize>> {
    let followed = RwSignal::new(None);
    Effect::new(move |before: Option<String>| {
        let (text, area) = (store.text.get(), area.get());
        let is_own = store.typist.read_untracked().as_deref() == Some(NAME);
        let differs = |before: String| {
            before
                .split('\n')
                .zip(text.split('\n'))
                .position(|(a, b)| a != b)
        };
        let line = before
            .filter(|_| !is_own)
            .and_then(differs)
            .filter(|line| *line > 0);
        followed.set(line);
        if let (Some(line), Some(frame)) = (line, frame.get_untracked()) {
            request_animation_frame(move || code::show_line(&frame, line));
        }
        // The textarea is transparent, and laying it out again can wait for a pause in the typing.
        let is_waiting = text.len() > LARGE || store.typist.read_untracked().is_some();
        match area.filter(|_| !is_own) {
            Some(area) if !is_waiting || area.matches(":focus") == Ok(true) => {
                catch_up(store, &area)
            }
            Some(area) => {
                let pause = Duration::from_millis(if text.len() > LARGE { 2000 } else { 100 });
                let timer = set_timeout_with_handle(move || catch_up(store, &area), pause);
                on_cleanup(move || timer.ok().iter().for_each(TimeoutHandle::clear));
            }
            None => {}
        }
        text
    });
    followed
}

/// Leaves the caret where the text changed, as an editor's undo does.
fn catch_up(store: Store, area: &HtmlTextAreaElement) {
    let (old, new) = (area.value(), store.text.read_untracked());
    if old != *new {
        let same = |(a, b): &(u16, u16)| a == b;
        let caret = old
            .encode_utf16()
            .zip(new.encode_utf16())
            .take_while(same)
            .count();
        let caret = caret.try_into().unwrap_or(0);
        area.set_value(&new);
        if area.matches(":focus") == Ok(true) {
            let _ = area.set_selection_range(caret, caret);
        }
    }
}

/// A textarea scrolls itself when a keystroke outgrows it, just before it is made larger.
fn stay_in_place(event: web_sys::Event) {
    event_target::<HtmlTextAreaElement>(&event).scroll_to_with_x_and_y(0.0, 0.0);
}

fn keep_indentation(event: web_sys::KeyboardEvent) {
    if event.key() != "Enter" || event.is_composing() {
        return;
    }
    let area: HtmlTextAreaElement = event_target(&event);
    let caret = area.selection_start().ok().flatten().unwrap_or(0);
    let before = String::from(js_sys::JsString::from(area.value()).slice(0, caret));
    let line = before.rsplit('\n').next().unwrap_or_default();
    let indentation = &line[..line.len() - line.trim_start_matches(' ').len()];
    // Unlike setting the value, this scrolls to the caret and raises `input`.
    let document: web_sys::HtmlDocument = document().unchecked_into();
    let typed = document.exec_command_with_show_ui_and_value(
        "insertText",
        false,
        &format!("\n{indentation}"),
    );
    if typed == Ok(true) {
        event.prevent_default();
    }
}
