//! How hard the rooms are working, and the policy for too much work.

mod governor;
mod state;

pub(crate) use self::governor::{Governor, SAMPLE_INTERVAL, Sample};
pub(crate) use self::state::Load;
