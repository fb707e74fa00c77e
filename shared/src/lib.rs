//! kubeloom's core: the option table, the checks, the renderer and the certificate issuer.
//!
//! It does no I/O, and has no clock, randomness or hash order of its own, so the browser, the server
//! and the CLI give the same bytes. ARCHITECTURE.md has the map.

mod analysis;
pub mod artifact;
pub mod bundle;
pub mod catalogue;
pub mod checks;
pub mod cluster;
pub mod components;
pub mod description;
pub mod diagnostic;
pub mod edit;
pub mod examples;
pub mod limits;
pub mod link;
pub mod option;
pub mod order;
pub mod path;
pub mod pki;
pub mod plan;
pub mod release;
pub mod schema;
pub mod syntax;
pub mod text;
pub mod value;

pub use analysis::{Analysis, Context, analyse, analyse_in, analyse_parsed};
