//! Ledger's messages, their codec, and the replica that frames build.
