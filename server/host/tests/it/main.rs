//! The host and the client together: over QUIC on loopback, or in memory on virtual time.

mod admission;
mod bad_input;
mod card_game;
mod certificates;
mod damage;
mod desync;
mod joining;
mod limits;
mod playing;
mod reconnecting;
mod recovery;
mod replays;
mod restart;
mod rooms;
mod starting;
mod support;
mod time;
mod tokens;
