//! The page's end of a Web Worker, which is started by the first question put to it.

use crate::browser;
use engine::task::Task;
use js_sys::{Array, Function, Promise, Uint8Array};
use serde::de::DeserializeOwned;
use std::{cell::RefCell, collections::VecDeque, thread::LocalKey};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use wasm_bindgen_futures::JsFuture;
use web_sys::{MessageEvent, WorkerOptions, WorkerType};

thread_local! {
    /// Keys, zips and importers.
    pub static BUNDLES: RefCell<Worker> = RefCell::default();
    /// Large descriptions. It is a second one, so that editing goes on during a download.
    pub static ANALYSIS: RefCell<Worker> = RefCell::default();
}

type Key = &'static LocalKey<RefCell<Worker>>;

#[derive(Default)]
pub struct Worker {
    running: Option<web_sys::Worker>,
    /// Answers come in the order of the questions.
    waiting: VecDeque<Function>,
}

/// The task's result, and the files that came with it.
pub async fn ask<T: DeserializeOwned>(
    worker: Key,
    task: &Task,
    files: &[Uint8Array],
) -> Result<(T, Vec<Uint8Array>), String> {
    let request = postcard::to_allocvec(task).map_err(|error| error.to_string())?;
    let message = Array::of1(&Uint8Array::from(&request[..]));
    for file in files {
        message.push(file);
    }
    let answer = post(worker, &message).await;
    let answer: Array = answer.and_then(JsCast::dyn_into).map_err(|error| {
        stop(worker, &error);
        format!("The page's worker failed: {}.", browser::describe(&error))
    })?;
    let result = answer.shift().unchecked_into::<Uint8Array>().to_vec();
    let result: Result<T, String> = postcard::from_bytes(&result)
        .map_err(|_| "The server was updated since this page was opened: reload it.")?;
    Ok((result?, answer.iter().map(JsCast::unchecked_into).collect()))
}

async fn post(key: Key, message: &Array) -> Result<JsValue, JsValue> {
    let promise = key.with_borrow_mut(|worker| {
        let running = worker.running.take().map_or_else(|| start(key), Ok)?;
        worker.running.insert(running).post_message(message)?;
        Ok::<_, JsValue>(Promise::new(&mut |resolve, _| {
            worker.waiting.push_back(resolve)
        }))
    })?;
    JsFuture::from(promise).await
}

fn start(key: Key) -> Result<web_sys::Worker, JsValue> {
    let options = WorkerOptions::new();
    options.set_type(WorkerType::Module);
    let worker = web_sys::Worker::new_with_options("start-worker.js", &options)?;
    let answered = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        if let Some(resolve) = key.with_borrow_mut(|worker| worker.waiting.pop_front()) {
            let _ = resolve.call1(&JsValue::NULL, &event.data());
        }
    });
    let failed = Closure::<dyn Fn()>::new(move || {
        stop(key, &"it could not be loaded from the server".into());
    });
    worker.set_onmessage(Some(answered.into_js_value().unchecked_ref()));
    worker.set_onerror(Some(failed.into_js_value().unchecked_ref()));
    Ok(worker)
}

/// The next question starts a fresh one.
pub fn stop(key: Key, reason: &JsValue) {
    let worker = key.take();
    if let Some(running) = worker.running {
        running.terminate();
    }
    for resolve in worker.waiting {
        let _ = resolve.call1(&JsValue::NULL, reason);
    }
}
