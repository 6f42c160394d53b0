//! The kinds of fact as types, each with its fields' layout and its extrapolation.
//!
//! Arithmetic saturates, so that no bytes can make a read panic.

macro_rules! states {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }
    )*};
}

mod actions;
mod body;
mod room;

pub use actions::*;
pub use body::*;
pub use room::*;

/// Returns what a rate adds up to between two ticks.
fn accrued(rate: i64, since: crate::Tick, now: crate::Tick) -> i64 {
    rate.saturating_mul(i64::try_from(now.saturating_sub(since)).unwrap_or(i64::MAX))
}
