//! What kubeloom does with bundles on disk and with hosts. It prints nothing: the command line and the servers show its
//! [`event`]s, and stand for the [`operator`].

mod api;
pub mod apply;
mod archives;
pub mod backup;
pub mod doctor;
pub mod event;
pub mod failure;
mod fleet;
pub mod input;
pub mod lineage;
pub mod operator;
pub mod pack;
mod parallel;
pub mod pools;
mod ports;
pub mod render;
mod report;
pub mod reset;
pub mod rollout;
pub mod rotate;
pub mod save;
mod ssh;
pub mod status;
pub mod store;
pub mod supply;
pub mod target;
