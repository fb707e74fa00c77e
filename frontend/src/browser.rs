//! The browser's services. None of them needs a secure context, so the page works over plain HTTP.

use js_sys::{Array, Promise, Reflect, Uint8Array};
use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, Element, HtmlAnchorElement, HtmlDocument, HtmlElement, HtmlTextAreaElement, Storage, Url,
};

/// Frames to wait for a control to be rendered.
const PATIENCE: u32 = 180;

pub fn describe(error: &JsValue) -> String {
    let message = Reflect::get(error, &"message".into()).ok();
    let text = error.as_string().or_else(|| message?.as_string());
    text.unwrap_or_else(|| "the browser gave no reason".to_owned())
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub async fn pause(milliseconds: i32) {
    let promise = Promise::new(&mut |resolve, _| {
        let _ =
            window().set_timeout_with_callback_and_timeout_and_arguments_0(&resolve, milliseconds);
    });
    let _ = JsFuture::from(promise).await;
}

/// Hands a file to the user.
pub fn save(name: &str, contents: &Uint8Array) -> Result<(), String> {
    let start = || -> Result<(), JsValue> {
        let blob = Blob::new_with_u8_array_sequence(&Array::of1(contents))?;
        let url = Url::create_object_url_with_blob(&blob)?;
        let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        link.set_href(&url);
        link.set_download(name);
        link.click();
        let release = move || drop(Url::revoke_object_url(&url));
        set_timeout(release, Duration::from_secs(60));
        Ok(())
    };
    start().map_err(|error| format!("The file could not be saved: {}.", describe(&error)))
}

/// Whether the text reached the clipboard. `button` gets the focus back.
pub async fn copy(text: &str, button: &HtmlElement) -> bool {
    if window().is_secure_context() {
        let written = window().navigator().clipboard().write_text(text);
        if JsFuture::from(written).await.is_ok() {
            return true;
        }
    }
    copy_by_selection(text, button).unwrap_or(false)
}

fn copy_by_selection(text: &str, button: &HtmlElement) -> Result<bool, JsValue> {
    let area: HtmlTextAreaElement = document().create_element("textarea")?.unchecked_into();
    area.set_class_name("unseen");
    area.set_value(text);
    // Outside an open dialog, nothing can be selected.
    button.after_with_node_1(&area)?;
    area.select();
    let copied = document()
        .unchecked_into::<HtmlDocument>()
        .exec_command("copy");
    area.remove();
    button.focus()?;
    copied
}

/// Storage can be switched off, or full. The page then only forgets.
pub struct Memory(Option<Storage>);

impl Memory {
    pub fn of_tab() -> Self {
        Self(window().session_storage().ok().flatten())
    }

    pub fn of_browser() -> Self {
        Self(window().local_storage().ok().flatten())
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(&self.0.as_ref()?.get_item(&Self::own(key)).ok()??).ok()
    }

    pub fn has(&self, key: &str) -> bool {
        matches!(
            self.0
                .as_ref()
                .map(|storage| storage.get_item(&Self::own(key))),
            Some(Ok(Some(_)))
        )
    }

    pub fn take<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let value = self.get(key);
        self.0.as_ref()?.remove_item(&Self::own(key)).ok()?;
        value
    }

    pub fn set(&self, key: &str, value: &impl Serialize) -> bool {
        let both = self.0.as_ref().zip(serde_json::to_string(value).ok());
        both.is_some_and(|(storage, text)| storage.set_item(&Self::own(key), &text).is_ok())
    }

    /// Under a sub-path, the origin is shared with other applications.
    fn own(key: &str) -> String {
        format!("kubeloom.{key}")
    }
}

pub fn find(selector: &str) -> Option<HtmlElement> {
    let element = document().query_selector(selector).ok()??;
    element.dyn_into().ok()
}

pub fn is_inside(event: &web_sys::Event, selector: &str) -> bool {
    let target = event.target().and_then(|t| t.dyn_into::<Element>().ok());
    target.is_some_and(|element| matches!(element.closest(selector), Ok(Some(_))))
}

/// The selector of the control for an option's path.
pub fn control(name: &str) -> String {
    format!("main [name={}]", serde_json::Value::from(name))
}

/// Focuses an element as soon as it is rendered.
pub fn focus(selector: String) {
    fn attempt(selector: String, frames: u32) {
        request_animation_frame(move || match find(&selector) {
            Some(element) => drop(element.focus()),
            None if frames > 0 => attempt(selector, frames - 1),
            None => {}
        });
    }
    attempt(selector, PATIENCE);
}

pub fn focus_now(selector: &str) {
    if let Some(element) = find(selector) {
        let _ = element.focus();
    }
}

/// Whether `kubeloom open` served the page.
pub fn has_folder() -> bool {
    find("body[data-folder]").is_some()
}
