//! A cluster through its life: its keys, its lock, the plan for each change, and whole bundles.
//!
//! Like `shared`, it does no I/O, so the page has it too. ARCHITECTURE.md lists its layers in order.

pub mod assets;
pub mod bundle;
mod digest;
pub mod given;
pub mod lock;
pub mod pki;
pub mod plan;
pub mod rotation;
pub mod views;

pub use digest::digest;
