//! Reads what a document declares, and where each name is used.

mod body;
mod chain;
mod chart;
mod mentions;
mod types;

pub use body::{Body, Nesting, What, unique};
pub use chain::{Chain, end_of};
pub use chart::{Chart, members, members_of_step};
pub use mentions::{Mention, Mentions, Site, Target};
pub use types::Interface;
