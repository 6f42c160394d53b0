//! The browser's client library and the page that is built on it, embedded so that the server needs no files.

/// All that is in `lib/` and `page/`, as path and bytes, in the order of their paths.
pub const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
