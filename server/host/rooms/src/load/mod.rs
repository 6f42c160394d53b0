//! How hard the rooms are working, and the policy for too much work.

mod governor;
mod sampler;
mod state;

pub(crate) use self::governor::{Governor, SAMPLE_INTERVAL};
pub(crate) use self::sampler::{Activity, Sampler};
pub(crate) use self::state::Load;
