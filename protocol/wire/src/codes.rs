//! Codes: names with stable numbers. A number that a later version adds is read as `Other`.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($word:ident = $code:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(from = "u32", into = "u32")]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $word,)*
            /// A code that this version does not know.
            Other(u32),
        }

        impl $name {
            /// Every code that this version knows.
            pub const ALL: &[Self] = &[$(Self::$word),*];

            /// Returns the number on the wire.
            pub fn code(self) -> u32 {
                match self {
                    $(Self::$word => $code,)*
                    Self::Other(code) => code,
                }
            }

            /// Returns the variant's name, such as `"Cooldown"`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$word => stringify!($word),)*
                    Self::Other(_) => "Other",
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::from(0)
            }
        }

        impl From<u32> for $name {
            fn from(code: u32) -> Self {
                match code {
                    $($code => Self::$word,)*
                    _ => Self::Other(code),
                }
            }
        }

        impl From<$name> for u32 {
            fn from(word: $name) -> u32 {
                word.code()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$word => f.write_str($text),)*
                    Self::Other(code) => write!(f, "code {code}"),
                }
            }
        }
    };
}

codes! {
    /// Why a connection ends. The number is also QUIC's application error code.
    CloseCode {
        Left = 0 "the client left",
        Malformed = 1 "a message was malformed",
        TooLarge = 2 "a message was too large",
        Version = 3 "the protocol version is not supported",
        Unexpected = 4 "a message came out of turn",
        HelloTimeout = 5 "no hello came in time",
        BadName = 6 "the name is not allowed",
        Unauthorized = 7 "the token was refused",
        NoSuchRoom = 8 "there is no such room",
        NoSuchEncounter = 9 "there is no such encounter",
        NoSuchSeat = 10 "there is no such seat, role or archetype",
        RoomFull = 11 "the room has no place free",
        ServerFull = 12 "the server is full",
        TooFast = 13 "the client sent too much",
        TooSlow = 14 "the client fell too far behind",
        Replaced = 15 "another connection took the seat",
        CannotResume = 16 "the seat is no longer held",
        RoomClosed = 17 "the room was closed",
        ShuttingDown = 18 "the server is shutting down",
        Internal = 19 "the room failed",
        Kicked = 20 "an operator removed the client",
        BadCharacter = 21 "the character does not fit the catalog",
        Away = 22 "the client has gone, and means to come back",
        Displaced = 23 "a player took the seat from its stand-in",
        Restarted = 24 "the room was restarted",
        Moved = 25 "the room has moved to another server",
    }
}

codes! {
    /// Why a command did nothing.
    Refusal {
        Dead = 1 "the actor is dead",
        NotGranted = 2 "the actor does not have that ability",
        NotInHand = 3 "that card is not in the hand",
        Blocked = 4 "an effect prevents it",
        Busy = 5 "another cast is running",
        Cooldown = 6 "it is not ready yet",
        Moving = 7 "it cannot be cast while moving",
        BadTarget = 8 "that is not a valid target",
        BadChoice = 9 "a choice is out of its range",
        OutOfRange = 10 "the target is out of range",
        Unaffordable = 11 "it costs too much",
        Requires = 12 "a requirement is not met",
        Fault = 13 "the rules faulted",
        BadSpot = 14 "nothing can go at that spot",
        Idle = 15 "no cast is running",
        NotReleasable = 16 "the cast cannot be released",
        NotAsked = 17 "no such question is open",
        Immobile = 18 "nothing moves in this game",
        TimelineFull = 19 "the timeline is full",
        Replaced = 20 "a later command took its place",
        Over = 21 "the encounter is over",
        NotSeated = 22 "the client has no seat",
        TooFast = 23 "commands are coming too fast",
        NoSight = 24 "an obstacle is in the way",
    }
}

codes! {
    /// Why a cast ended without finishing.
    StopReason {
        Interrupted = 0 "interrupted",
        Cancelled = 1 "cancelled",
        Moved = 2 "the caster moved",
        Died = 3 "the caster died",
        TargetLost = 4 "the target was lost",
        OutOfRange = 5 "the target is out of range",
        Unaffordable = 6 "it costs too much",
        Requires = 7 "a requirement is not met",
        Failed = 8 "failed",
        NoSight = 9 "an obstacle is in the way",
    }
}

codes! {
    /// Why an effect ended.
    Removal {
        Expired = 0 "expired",
        Removed = 1 "removed",
        Died = 2 "its holder died",
    }
}

codes! {
    /// Where an encounter stands.
    Standing {
        Waiting = 0 "waiting",
        Running = 1 "running",
        Won = 2 "won",
        Lost = 3 "lost",
        Drawn = 4 "drawn",
    }
}

codes! {
    /// A number of an ability that may differ from one entity to the next.
    #[doc(hidden)]
    Figure {
        Rank = 0 "its rank",
        Cost = 1 "its cost on one pool",
        Windup = 2 "its wind-up",
        Channel = 3 "its channel",
        Cooldown = 4 "its cooldown",
        Range = 5 "its range",
        Charges = 6 "its charges",
    }
}

codes! {
    /// What an ability is aimed at.
    Targeting {
        Own = 0 "self",
        Enemy = 1 "one enemy",
        Ally = 2 "one ally",
        Any = 3 "anyone",
        DeadAlly = 4 "one dead ally",
        Point = 5 "a point",
    }
}

codes! {
    /// The shape of the ground that an ability acts on.
    AreaShape {
        Circle = 0 "a circle",
        Cone = 1 "a cone, about its caster's facing",
        Line = 2 "a line, along its caster's facing",
        Missile = 3 "the way of a missile that can miss, toward the aim",
    }
}

codes! {
    /// Who is sent a stat, a pool, an effect, a table or a pile.
    SeenBy {
        None = 0 "none",
        Owner = 1 "owner",
        Allies = 2 "allies",
        All = 3 "all",
    }
}
