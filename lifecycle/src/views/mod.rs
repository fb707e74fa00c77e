//! A plan as people and Ansible follow it. These decide no order of their own.

mod host_change;
pub mod inventory;
pub mod playbooks;
pub mod readme;
pub mod scene;
mod steps;

pub use host_change::HostChange;
pub use steps::{Shipping, Step, steps_page};
