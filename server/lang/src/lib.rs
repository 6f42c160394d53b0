//! Compiles content text to a checked catalog.

pub mod catalog;
pub mod reason;
pub mod script;
mod span;

pub use catalog::Catalog;
pub use span::{SourceFile, Sources, Span};
