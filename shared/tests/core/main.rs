//! The core, tested from text to files. One binary, because each costs a link.
#![allow(clippy::unwrap_used, clippy::panic)]

mod generated;
mod input;
mod layers;
mod meaning;
mod pki;
mod plan;
mod refusals;
mod rendering;
mod secrets;
mod ssh;
mod support;
mod table;
mod upstream;
mod versions;
mod writers;
