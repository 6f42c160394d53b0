//! Serves rooms over QUIC.
