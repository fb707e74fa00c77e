//! Keys, locks and plans, tested from descriptions. One binary, because each costs a link.
#![allow(clippy::unwrap_used, clippy::panic)]

mod lock;
mod pki;
mod plan;
mod rotation;
mod safety;
mod ssh;
#[allow(dead_code)]
#[path = "../../../shared/tests/core/support.rs"]
mod support;
