//! One room's rules, as components and ordered systems.
//!
//! A catalog, a [`Setup`] and a sequence of [`Input`]s give the same [`Sim::state_hash`] on any machine.

mod agenda;
mod director;
mod ending;
mod input;
pub mod limits;
mod output;
mod rules;
mod schedule;
mod sim;
mod snapshot;
mod state;
mod units;
mod value;
mod view;

pub use director::Director;
pub use ending::{Ending, SeatEnding};
pub use input::*;
pub use limits::Limits;
pub use output::*;
pub use sim::Sim;
pub use snapshot::{RULES_VERSION, RestoreError, fingerprint};
pub use state::{
    Casting, Charges, CooldownKey, Ended, Entry, Fight, Instance, Life, Meter, Missile, Motion, Phase, PoolState,
    Prompt, Seat,
};
pub use units::*;
pub use value::Value;
pub use view::ActorView;
