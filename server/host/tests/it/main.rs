//! The host and the client together: over QUIC on loopback, or in memory on virtual time. There is a folder for each
//! part of the host.

mod architecture;
mod operations;
mod rooms;
// The tests of the `ledger` command include this file too.
mod sidecar;
mod starting;
mod storage;
mod support;
mod text_files;
mod transport;
