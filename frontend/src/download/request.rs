//! The page's one request: `POST /render`, which carries the description and nothing else.

use js_sys::{Array, Reflect, Uint8Array};
use leptos::prelude::*;
use serde_json::Value;
use std::time::Duration;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, Blob, ReadableStreamDefaultReader, RequestInit, Response};

const PATIENCE: Duration = Duration::from_secs(30);

/// It gives up on a server that sends nothing for too long.
pub async fn render(
    text: &str,
    received_bytes: RwSignal<u64>,
    attempt: &AbortController,
) -> Result<Uint8Array, String> {
    let (watched, seen) = (attempt.clone(), std::cell::Cell::new(0));
    let watch = move || {
        if seen.replace(received_bytes.get_untracked()) == received_bytes.get_untracked() {
            watched.abort();
        }
    };
    let watchdog = set_interval_with_handle(watch, PATIENCE);
    let outcome = post(text, received_bytes, attempt).await;
    watchdog.iter().for_each(IntervalHandle::clear);
    match attempt.signal().aborted() {
        true => Err(format!(
            "The server sent nothing for {} seconds.",
            PATIENCE.as_secs()
        )),
        false => outcome,
    }
}

async fn post(
    text: &str,
    received_bytes: RwSignal<u64>,
    attempt: &AbortController,
) -> Result<Uint8Array, String> {
    let request = RequestInit::new();
    request.set_signal(Some(&attempt.signal()));
    request.set_method("POST");
    request.set_body(&text.into());
    let response = JsFuture::from(window().fetch_with_str_and_init("render", &request)).await;
    let response: Response = response
        .map_err(|_| "The server could not be reached.")?
        .unchecked_into();
    if !response.ok() {
        return Err(refusal(&response).await);
    }
    let body = read(&response, received_bytes).await;
    body.map_err(|_| {
        "The connection to the server broke before the whole bundle had arrived.".to_owned()
    })
}

async fn read(response: &Response, received_bytes: RwSignal<u64>) -> Result<Uint8Array, JsValue> {
    let reader = ReadableStreamDefaultReader::new(&response.body().ok_or(JsValue::NULL)?)?;
    let chunks = Array::new();
    loop {
        let chunk = Reflect::get(&JsFuture::from(reader.read()).await?, &"value".into())?;
        let Some(chunk) = chunk.dyn_ref::<Uint8Array>() else {
            break;
        };
        *received_bytes.write() += u64::from(chunk.length());
        chunks.push(chunk);
    }
    let whole = Blob::new_with_u8_array_sequence(&chunks)?.array_buffer();
    Ok(Uint8Array::new(&JsFuture::from(whole).await?))
}

/// kubeloom explains itself in JSON. A proxy in front of it gives only a status.
async fn refusal(response: &Response) -> String {
    let body = match response.text() {
        Ok(body) => JsFuture::from(body)
            .await
            .ok()
            .and_then(|body| body.as_string()),
        Err(_) => None,
    };
    let problem: Value = serde_json::from_str(&body.unwrap_or_default()).unwrap_or_default();
    let causes = [
        &problem["diagnostics"][0]["message"],
        &problem["detail"],
        &problem["title"],
    ];
    let cause = causes
        .into_iter()
        .find_map(Value::as_str)
        .map_or_else(|| response.status_text(), str::to_owned);
    let answer = format!("The server answered {}: {cause}", response.status());
    answer.trim_end_matches([':', ' ', '.']).to_owned() + "."
}
