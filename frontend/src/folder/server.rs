//! Requests to `kubeloom open`, each with the secret from the address that it printed.

use crate::{
    address_bar,
    browser::{self, Memory},
};
use leptos::{ev, prelude::*};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::cell::RefCell;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Request, RequestInit, Response};

const KEY: &str = "secret";

thread_local! {
    static SECRET: RefCell<String> = RefCell::default();
}

/// The tab keeps it over a reload, and the address bar does not show it. Any other fragment, such as a share link's, is dropped.
pub fn learn_secret() {
    let learn = || {
        if let Some(secret) = browser::fragment().strip_prefix("#secret=") {
            Memory::of_tab().set(KEY, &secret);
            SECRET.set(secret.to_owned());
        }
        address_bar::show(&address_bar::base());
    };
    SECRET.set(Memory::of_tab().get(KEY).unwrap_or_default());
    learn();
    window_event_listener(ev::hashchange, move |_| learn());
}

pub async fn get<T: DeserializeOwned>(route: &str) -> Result<T, String> {
    call(route, None).await
}

pub async fn post<T: DeserializeOwned>(route: &str, body: &impl Serialize) -> Result<T, String> {
    call(route, serde_json::to_string(body).ok()).await
}

async fn call<T: DeserializeOwned>(route: &str, body: Option<String>) -> Result<T, String> {
    let gone = |_| "`kubeloom open` does not answer. If it has ended, start it again and open its new address.";
    let (is_ok, text) = exchange(route, body).await.map_err(gone)?;
    if is_ok {
        return serde_json::from_str(&text).map_err(|cause| cause.to_string());
    }
    let problem: Value = serde_json::from_str(&text).unwrap_or_default();
    Err(problem["detail"].as_str().unwrap_or(&text).to_owned())
}

async fn exchange(route: &str, body: Option<String>) -> Result<(bool, String), JsValue> {
    let options = RequestInit::new();
    if let Some(body) = body {
        options.set_method("POST");
        options.set_body(&body.into());
    }
    let request = Request::new_with_str_and_init(&format!("folder/{route}"), &options)?;
    let bearer = SECRET.with_borrow(|secret| format!("Bearer {secret}"));
    request.headers().set("authorization", &bearer)?;
    request.headers().set("content-type", "application/json")?;
    let response: Response = JsFuture::from(window().fetch_with_request(&request))
        .await?
        .unchecked_into();
    let text = JsFuture::from(response.text()?).await?;
    Ok((response.ok(), text.as_string().unwrap_or_default()))
}
