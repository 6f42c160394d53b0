//! A room as its clients meet it: seats, who sees what, and frames. It has no clock and no I/O.
//!
//! A host admits clients and submits their commands between steps, calls [`Room::step`] sixty times a second, and
//! sends each client its [`Outgoing`] after every step.

mod audience;
mod channel;
mod client;
mod commands;
mod events;
mod fact_list;
mod facts;
mod hints;
pub mod limits;
mod mirror;
mod publish;
mod room;
mod seating;
mod spectator_recorder;
mod stand_ins;
mod stillness;
mod summary;

pub use client::{ClientId, Outgoing};
pub use room::Room;
pub use seating::{Entrant, mode};
pub use spectator_recorder::SpectatorRecorder;
