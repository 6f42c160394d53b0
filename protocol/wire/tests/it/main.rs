//! The wire's bytes: pinned, extensible, and safe to read whatever they are.

mod decoding;
mod golden;
mod lists;
mod repeats;
mod samples;
mod versions;
