//! The core, tested from text to files. One binary, because each costs a link.
#![allow(clippy::unwrap_used, clippy::panic)]

mod addons;
mod contract;
mod generated;
mod input;
mod layers;
mod meaning;
mod pools;
mod refusals;
mod rendering;
mod secrets;
mod structure;
mod support;
mod table;
mod upstream;
mod versions;
mod writers;
