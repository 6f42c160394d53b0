//! Bots that play raids against a Ledger server.
