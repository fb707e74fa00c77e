//! The Web Worker. `start-worker.js` hands it each message, with the randomness and the time.

use engine::{Engine, bundles, imports, task::Task};
use js_sys::{Array, Uint8Array};
use lifecycle::pki::Entropy;
use serde::Serialize;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::default();
}

/// Gives the task's result, then any file that it made.
#[wasm_bindgen]
pub fn work(
    request: &[u8],
    files: Vec<Uint8Array>,
    seed: &[u8],
    now_ms: f64,
) -> Result<Array, JsError> {
    let files: Vec<Vec<u8>> = files.iter().map(Uint8Array::to_vec).collect();
    let first = files.first().map_or(&[][..], Vec::as_slice);
    let second = files.get(1).map(Vec::as_slice);
    let entropy = Entropy {
        now: (now_ms / 1000.0) as u64,
        seed: seed.try_into()?,
    };
    match postcard::from_bytes(request).map_err(garbled)? {
        Task::Run(job) => answer(Ok(ENGINE.with_borrow_mut(|engine| engine.run(job)))),
        Task::ReadRows(rows) => answer(imports::read_rows(&rows)),
        Task::Inspect => answer(bundles::inspect(first)),
        Task::Plan {
            text,
            installed,
            file,
        } => answer(bundles::plan(
            (&installed, first),
            second.unwrap_or(first),
            &text,
            &file,
            entropy,
        )),
        Task::Import(names) => answer(Ok(imports::import(names.into_iter().zip(files).collect()))),
        Task::Finish { file, steps } => {
            with_zip(bundles::finish(first, second, &file, &steps, entropy))
        }
        Task::Zip(paths) => with_zip(bundles::zip_folder(paths.into_iter().zip(files).collect())),
    }
}

fn with_zip<T: Serialize>(result: Result<(T, Vec<u8>), String>) -> Result<Array, JsError> {
    match result {
        Ok((value, zip)) => Ok(answer(Ok(value))?.concat(&Array::of1(&Uint8Array::from(&zip[..])))),
        Err(reason) => answer::<()>(Err(reason)),
    }
}

fn answer<T: Serialize>(result: Result<T, String>) -> Result<Array, JsError> {
    let bytes = postcard::to_allocvec(&result).map_err(garbled)?;
    Ok(Array::of1(&Uint8Array::from(&bytes[..])))
}

fn garbled(_: postcard::Error) -> JsError {
    JsError::new("the server was updated since this page was opened, so reload it")
}

fn main() {}
