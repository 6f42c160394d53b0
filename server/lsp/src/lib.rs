//! The language server for catalogs and plays. The compiler answers every question, and this crate translates.

mod assists;
mod diagnostics;
mod documents;
mod hover;
mod navigation;
mod positions;
mod server;
mod structure;
mod workspace;

pub use server::{serve, serve_stdio};
