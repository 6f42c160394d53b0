//! Compiles content text to a checked catalog.
//!
//! Text goes one way: `load` reads and decodes files, `syntax` cuts them into lines of tokens, and `check` reads
//! those lines into a [`Catalog`] or a [`Script`]. An error costs only its own line, so one run shows them all.

pub mod catalog;
mod check;
mod compile;
mod decode;
mod diagnostics;
mod files;
pub mod limits;
mod lint;
mod load;
mod lookup;
mod pipeline;
mod problem;
pub mod reason;
pub mod script;
mod sheet;
mod span;
mod syntax;
mod walk;

pub use catalog::Catalog;
pub use compile::{Checked, compile, compile_plays};
pub use diagnostics::{Diagnostic, Diagnostics, Severity};
pub use files::{Disk, Files, Memory};
pub use lint::Linter;
pub use pipeline::pipeline;
pub use script::Script;
pub use span::{SourceFile, Sources, Span};
pub use walk::walk;
