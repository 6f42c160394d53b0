//! Rooms and their clients: joining, playing, pacing and leaving.

mod card_game;
mod clock;
mod desync;
mod draining;
mod held_rooms;
mod joining;
mod lagging;
mod limits;
mod pacing;
mod playing;
mod reconnecting;
mod registry;
mod spectators;
mod stand_ins;
mod tokens;
mod used_tokens;
