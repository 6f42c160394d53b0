//! One room: its task, and the handle through which the rest of the server reaches it.

mod clock;
mod commands;
mod context;
mod drain;
mod faults;
mod handle;
mod heavy;
mod info;
mod metrics;
mod source;
mod task;

pub(crate) use self::clock::StepClock;
pub use self::commands::{KickTarget, Question, RoomCommand, RoomDetails};
pub use self::context::Persistence;
pub(crate) use self::context::RoomContext;
pub(crate) use self::handle::MAX_ARRIVALS;
pub use self::handle::RoomHandle;
pub use self::info::{FightInfo, RoomInfo};
pub(crate) use self::metrics::RoomMetrics;
pub(crate) use self::source::RoomSource;
pub(crate) use self::task::{RoomOwner, RoomSpec, open};
