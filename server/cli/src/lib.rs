//! The ledger command.
