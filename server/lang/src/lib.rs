//! Compiles content text to a checked catalog.
//!
//! Text goes one way: `load` reads and decodes files, `syntax` cuts them into lines of tokens, and `check` reads
//! those lines into a [`Catalog`] or a [`Script`]. An error costs only its own line, so one run shows them all.

pub mod catalog;
mod check;
mod compile;
mod decode;
mod diagnostics;
pub mod editor;
mod files;
mod format;
pub mod limits;
mod lines;
mod lint;
mod load;
mod lookup;
mod overrides;
mod pipeline;
mod problem;
mod project;
pub mod reason;
pub mod script;
mod sheet;
mod span;
mod syntax;
mod walk;

pub use catalog::Catalog;
pub use compile::{Checked, compile, compile_play_files, compile_plays};
pub use diagnostics::{Diagnostic, Diagnostics, Fix, Severity};
pub use files::{Disk, Files, Memory, RecordingDisk};
pub use format::format;
pub use lint::Linter;
pub use overrides::with_override;
pub use pipeline::pipeline;
pub use project::{Project, is_play_file};
pub use script::Script;
pub use span::{SourceFile, Sources, Span};
pub use walk::walk;
