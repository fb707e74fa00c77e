//! Machines that join by themselves: who has, what they fetch, and the tokens by which they do.

pub(crate) mod members;
pub(crate) mod offers;
pub mod tokens;
mod user_data;

pub use user_data::Format;
