//! One room's rules, as components and ordered systems.
//!
//! A catalog, a [`Setup`] and a sequence of [`Input`]s give the same [`Sim::state_hash`] on any machine.

mod character;
mod director;
mod ending;
mod explanation;
mod handle;
mod input;
pub mod limits;
mod output;
mod rules;
pub mod save;
mod schedule;
mod secret;
mod sim;
mod state;
mod timer_queue;
mod units;
mod value;
mod view;

pub use character::{Character, Progress, SavedInstance, Tenure};
pub use director::Director;
pub use ending::{Departure, Ending, PlayerEnding, SeatEnding};
pub use explanation::*;
pub use input::*;
pub use limits::Limits;
pub use output::*;
pub use save::snapshot::{RestoreError, fingerprint};
pub use secret::Secret;
pub use sim::{SetupError, Sim};
pub use state::{
    Awards, Casting, Charges, CooldownKey, EffectInstance, Ended, Fight, Life, Meter, Missile, Motion, Phase,
    PoolState, Prompt, Seat, TimelineEntry,
};
pub use units::*;
pub use value::Value;
pub use view::{ActorView, Figures};

/// Rises when a fix makes the same catalog, seed and inputs give another result.
pub const RULES_VERSION: u32 = 2;
