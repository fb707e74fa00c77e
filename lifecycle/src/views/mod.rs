//! A plan as people and Ansible follow it. These decide no order of their own.

pub mod inventory;
pub mod playbooks;
pub mod readme;
mod steps;

pub use steps::{Shipping, Step, steps_page};
