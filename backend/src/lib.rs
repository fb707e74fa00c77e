//! What kubeloom does with bundles on disk. It prints nothing: the command line and the servers show its [`event`]s.

pub mod event;
pub mod failure;
pub mod input;
pub mod lineage;
pub mod render;
pub mod save;
pub mod store;
