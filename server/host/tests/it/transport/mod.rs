//! Connections: their limits, their certificates, and WebTransport.

mod admission;
mod authorities;
mod bad_input;
mod certificates;
mod datagrams;
mod webtransport;
