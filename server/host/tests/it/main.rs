//! The host and the client together: over QUIC on loopback, or in memory on virtual time.

mod admin;
mod admission;
mod bad_input;
mod card_game;
mod certificates;
mod damage;
mod desync;
mod draining;
mod fleet;
mod health;
mod joining;
mod limits;
mod operator;
mod playing;
mod reconnecting;
mod recovery;
mod reloading;
mod replays;
mod restart;
mod rooms;
mod sidecar;
mod starting;
mod support;
mod time;
mod tokens;
