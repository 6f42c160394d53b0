//! The rooms that a server runs. They read and write clients through the transport's links, and keep their journals
//! and results in storage. This crate knows nothing of HTTP.
//!
//! A [`JoinHandler`] authenticates each hello and routes it through the [`RoomRegistry`], which opens rooms on demand.
//! Each room is one task. Everything else reaches it through its [`RoomHandle`].

#![warn(unreachable_pub)]

mod auth;
mod catalog;
mod held_rooms;
mod join;
mod limits;
mod load;
mod overload;
mod registry;
mod room;
mod session;
mod waiting;

pub use auth::Authenticator;
pub use catalog::CurrentCatalog;
pub use join::JoinHandler;
pub use limits::RoomLimits;
pub use overload::control_overload;
pub use registry::{DEFAULT_WAIT, RoomCounts, RoomRegistry, RoomServices};
pub use room::{FightInfo, KickTarget, Persistence, Question, RoomCommand, RoomDetails, RoomHandle, RoomInfo};
pub use session::Tickets;
