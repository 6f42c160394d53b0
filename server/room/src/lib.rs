//! A room as its clients meet it: seats, who sees what, and frames. It has no clock and no I/O.
//!
//! A host admits clients and submits their commands between steps, calls [`Room::step`] sixty times a second, and
//! sends each client its [`Outgoing`] after every step.

mod areas;
mod baseline;
mod certainties;
mod channel;
mod client;
mod convert;
mod events;
mod facts;
mod hints;
mod interest;
pub mod limits;
mod presence;
mod publish;
mod room;
mod secret_modifiers;
mod spectator_recorder;
mod summary;
mod view;
mod view_index;
mod visibility;

pub use client::Outgoing;
pub use presence::ClientId;
pub use room::{JoinRequest, Room, mode};
pub use spectator_recorder::SpectatorRecorder;
pub use view::Vantage;
