//! How hard the rooms are working, and the policy for too much work.

mod governor;
mod sampler;
mod state;
mod timer_grain;

pub(crate) use self::governor::{Governor, SAMPLE_INTERVAL};
pub(crate) use self::sampler::{Activity, Sampler};
pub(crate) use self::state::Load;
pub(crate) use self::timer_grain::{PROBE, TimerGrain};
