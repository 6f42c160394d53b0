//! A room's events and numbers with names in place of ids: as JSON Lines, and as text for a designer.

mod json;
pub mod printer;
mod trace;
mod why;

pub use json::{Log, archetype_name, cause_name};
pub use trace::{TraceLines, involves};
pub use why::why;
