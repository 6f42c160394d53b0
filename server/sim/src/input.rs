//! All that can change a room from outside, and how the room replies.

use ledger_lang::Catalog;
use ledger_lang::catalog::{AbilityId, ArchetypeId, Choices, EncounterId, RoleId};
use ledger_lang::reason::Refusal;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::character::Character;
use crate::limits::Limits;
use crate::secret::Secret;
use crate::units::*;

/// How a room begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub seed: u64,
    /// A server must give each room one. A snapshot stores it apart from the rest.
    #[serde(skip)]
    pub secret: Secret,
    pub mode: Mode,
    /// Roles whose seats are left out.
    pub without: Vec<RoleId>,
    pub limits: Limits,
}

impl Setup {
    pub fn new(mode: Mode, seed: u64) -> Self {
        Self { seed, secret: Secret::default(), mode, without: Vec::new(), limits: Limits::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// Nobody and nothing, for a play to fill.
    Empty,
    /// A joiner picks an archetype and a side, and the dead respawn.
    Arena,
    Encounter(EncounterId),
}

/// The one way in. Any ids in it may be out of range: they are refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Join(Join),
    /// A brain takes the actor back. One with no brain goes, but not before a running fight is over.
    Leave(SeatId),
    /// A seat's player has lost their connection, so a direction that they held is let go.
    Disconnect(SeatId),
    /// A seat's numbers rise from 1, and start again with each new player.
    Command {
        seat: SeatId,
        number: u64,
        intent: Intent,
    },
    /// Starts a waiting encounter, whatever its `starts when`.
    Start,
    /// Clears the room and sets its encounter up again. Players keep their seats, and get new actors.
    Reset,
}

/// Takes the first seat with no player that fits every wish given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Join {
    pub player: String,
    pub seat: Option<SeatId>,
    pub role: Option<RoleId>,
    /// In an open arena, what to play: the first archetype that has abilities or cards, if absent.
    pub archetype: Option<ArchetypeId>,
    /// In an open arena: players who name the same side are allies. If absent, the smaller of sides 0 and 1. In a match,
    /// a position among its sides.
    pub side: Option<u32>,
    /// Stands in for the seat's archetype.
    pub character: Option<Character>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Intent {
    Act(Order),
    /// Stops the running cast, and drops a queued act.
    Cancel,
    Release,
    /// A spot is in millionths of a tick from now, on the cast clock. Without one it goes last.
    Plan(Order, Option<Micros>),
    Unplan(Micros),
    /// Answers the oldest open question, if none is named.
    Answer {
        prompt: Option<Serial>,
        value: i64,
    },
    WalkTo(FixedPoint),
    /// A direction of any length, held until the next walk, a halt or the arena's edge.
    WalkToward([Micros; 2]),
    Halt,
}

/// An ability, what it is aimed at, and its choices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub ability: AbilityId,
    pub aim: Target,
    /// One for each `takes`, in order. One that is left out takes its lowest value.
    pub choices: SmallVec<[Option<Choice>; 1]>,
}

/// A card is kept apart from a number so that it is stored by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Choice {
    Number(i64),
    Card(AbilityId),
}

impl Choice {
    /// Reads what a client sent for an ability's nth `takes`, where a card is its ability's id.
    pub fn from_number(catalog: &Catalog, ability: AbilityId, nth: usize, number: i64) -> Self {
        let takes = catalog.abilities.get(ability).and_then(|ability| ability.takes.get(nth));
        match (takes.map(|takes| &takes.from), u32::try_from(number)) {
            (Some(Choices::Pile(_)), Ok(card)) => Self::Card(AbilityId(card)),
            _ => Self::Number(number),
        }
    }

    pub(crate) fn number(self) -> i64 {
        match self {
            Self::Number(number) => number,
            Self::Card(card) => card.0.into(),
        }
    }
}

impl Order {
    pub fn new(ability: AbilityId, aim: Target) -> Self {
        Self { ability, aim, choices: SmallVec::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    #[default]
    Nothing,
    Actor(ActorId),
    Point(FixedPoint),
}

impl Target {
    pub fn actor(self) -> Option<ActorId> {
        match self {
            Self::Actor(actor) => Some(actor),
            Self::Nothing | Self::Point(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Done,
    Seated(SeatId),
    Verdict(Verdict),
    /// The seat has had this number before, and it was not run again. With its verdict, if that is remembered.
    Repeated(Option<Verdict>),
    Denied(Denial),
}

/// Why an input did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("there is no such seat")]
    NoSuchSeat,
    #[error("no such seat is free")]
    Full,
    #[error("the catalog has no such archetype")]
    NoSuchArchetype,
    #[error("the character does not fit the catalog")]
    BadCharacter,
    #[error("the fight is running, and a character cannot take the place of an actor that has died in it")]
    SeatIsDead,
    #[error("the room has no space for the character's effects")]
    NoSpace,
    #[error("the room has no encounter that is waiting")]
    NotWaiting,
    #[error("the encounter could not be set up")]
    Incomplete,
    #[error("the room has no encounter")]
    NoEncounter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Done,
    /// Its fate comes later, as an [`crate::Event::Fate`].
    Queued,
    Refused(Refused),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused {
    pub reason: Refusal,
    /// For `Requires`: the ability, and which of its `requires` lines.
    pub requirement: Option<(AbilityId, u32)>,
}

impl Refused {
    pub fn message(self, catalog: &Catalog) -> Option<&str> {
        let (ability, line) = self.requirement?;
        Some(&catalog.abilities.get(ability)?.requires.get(line as usize)?.1)
    }
}

impl From<Refusal> for Refused {
    fn from(reason: Refusal) -> Self {
        Self { reason, requirement: None }
    }
}

impl From<Result<(), Refused>> for Verdict {
    fn from(result: Result<(), Refused>) -> Self {
        result.map_or_else(Self::Refused, |()| Self::Done)
    }
}
