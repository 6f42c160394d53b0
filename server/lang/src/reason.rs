//! The words for how commands, casts and encounters turn out, which plays and the engine share.

use serde::{Deserialize, Serialize};

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$word_doc:meta])* $word:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$word_doc])* $word),*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$word),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$word => stringify!($word)),*
                }
            }
        }
    };
}

words! {
    /// Why a command did nothing.
    Refusal {
        Dead, NotGranted, NotInHand, Blocked, Busy, Cooldown,
        /// The cast is `interrupted by moving`, and its caster is moving.
        Moving,
        BadTarget,
        /// A `takes` or an answer is out of its range.
        BadChoice,
        OutOfRange, Unaffordable, Requires, Fault, BadSpot, Idle, NotReleasable,
        /// No such question is open.
        NotAsked,
        /// The catalog has no `movement`.
        Immobile,
        /// The timeline is as long as the room allows.
        TimelineFull,
        /// A later command took a queued act's place.
        Replaced,
        /// The encounter has been won or lost.
        Over,
        /// The ability `needs sight`, and an obstacle is in the way.
        NoSight,
    }
}

words! {
    /// Why a cast ended without finishing.
    StopReason { Interrupted, Cancelled, Moved, Died, TargetLost, OutOfRange, Unaffordable, Requires, Failed, NoSight }
}

words! {
    /// Where an encounter stands.
    Standing { Waiting, Running, Won, Lost, Drawn }
}

impl Standing {
    /// Whether the outcome is known.
    pub fn is_decided(self) -> bool {
        !matches!(self, Self::Waiting | Self::Running)
    }
}
