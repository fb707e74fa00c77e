//! The command line, run as a user runs it. The server's tests are in e2e/tool.
#![allow(clippy::unwrap_used, clippy::panic)]

mod check;
mod compatibility;
mod import;
mod keeping;
mod lineage;
mod render;
mod secrets;
mod support;
