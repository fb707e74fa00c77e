//! kubeloom's core: from a description's text to each host's files.
//!
//! It does no I/O, and has no clock, randomness or hash order of its own, so the browser, the server
//! and the CLI give the same bytes. Its modules are layers, which ARCHITECTURE.md lists in order.

mod analysis;
pub mod artifact;
pub mod catalogue;
pub mod checks;
pub mod cluster;
pub mod components;
pub mod contract;
pub mod description;
pub mod diagnostic;
pub mod edit;
pub mod examples;
pub mod kind;
pub mod limits;
pub mod link;
pub mod network;
pub mod path;
pub mod release;
pub mod render;
pub mod report;
pub mod schema;
pub mod syntax;
pub mod text;
pub mod value;
mod vet;

pub use analysis::{Analysis, Context, analyse, analyse_in, analyse_parsed, analyse_rendered};
