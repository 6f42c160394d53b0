//! Runs play files.
