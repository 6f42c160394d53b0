//! The Rust client of a Ledger server.
