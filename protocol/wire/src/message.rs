//! What a client sends, and the server's welcome.

use serde::{Deserialize, Serialize};

use crate::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_NAME_BYTES};
use crate::{AbilityId, EntityId, Micros, PROTOCOL_VERSION, Point, QuestionId, SeatId, WireError, codec, framing};

/// A byte on the wire can decode to eight.
const DECODED_LIMIT: usize = 8 * MAX_CLIENT_MESSAGE_BYTES;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClientMessage {
    /// First, and only once.
    Hello(Box<Hello>),
    /// Numbers rise from [`Welcome::last_number`] + 1. Each command gets one verdict, and no number is run twice.
    Command { number: u64, intent: Intent },
    /// Asks for a fresh snapshot.
    Resync,
    /// Gives up the seat at once, with no grace period.
    Leave,
}

impl ClientMessage {
    /// Appends it, length included.
    pub fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        codec::encode(self, out);
        framing::prefix_length(out, start);
    }

    /// Reads one message from a [`crate::Splitter`].
    pub fn decode(message: &[u8]) -> Result<Self, WireError> {
        // Every version's hello starts with its number, whatever follows it.
        match codec::decode_prefix::<(u32, u32), DECODED_LIMIT>(message) {
            Ok(((0, version), _)) if version != PROTOCOL_VERSION => Err(WireError::Version(version)),
            _ => codec::decode::<_, DECODED_LIMIT>(message),
        }
    }
}

impl From<Hello> for ClientMessage {
    fn from(hello: Hello) -> Self {
        Self::Hello(Box::new(hello))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hello {
    pub version: u32,
    pub room: String,
    /// What a room that has to be made will run. The catalog's first, if absent.
    pub encounter: Option<String>,
    pub player: String,
    /// Takes no seat, and sees what everyone sees.
    pub watch: bool,
    pub wishes: Wishes,
    pub token: Option<Secret>,
    pub resume: Option<Resume>,
    /// Gives up its seat to a joiner who is not a stand-in, and for whom no free seat fits.
    pub stand_in: bool,
}

impl Hello {
    pub fn join(room: impl Into<String>, player: impl Into<String>) -> Self {
        Self {
            version: PROTOCOL_VERSION,
            room: room.into(),
            encounter: None,
            player: player.into(),
            watch: false,
            wishes: Wishes::default(),
            token: None,
            resume: None,
            stand_in: false,
        }
    }

    pub fn watch(room: impl Into<String>) -> Self {
        Self { watch: true, ..Self::join(room, "") }
    }
}

/// Whether a player or a room may be so named: 1 to 64 bytes, with no control characters.
pub fn is_valid_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.chars().any(char::is_control)
}

/// A joiner takes the first free seat that fits every wish given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wishes {
    pub seat: Option<SeatId>,
    pub role: Option<String>,
    pub archetype: Option<String>,
    /// In an open arena: players who name the same side are allies.
    pub side: Option<u32>,
}

/// Text that must not reach a log, so it prints as dots.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(…)")
    }
}

/// Takes back the seat of an earlier [`Welcome`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resume {
    pub seat: SeatId,
    pub ticket: Secret,
}

/// The first thing that an admitted client is sent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Welcome {
    pub version: u32,
    pub room: String,
    /// None for a spectator.
    pub seat: Option<SeatId>,
    /// The highest command number that the seat had run when this connection took it.
    pub last_number: u64,
    /// What proves a [`Resume`].
    pub ticket: Secret,
}

impl Welcome {
    /// What to put in the next [`Hello`] to get this seat back.
    pub fn resume(&self) -> Option<Resume> {
        Some(Resume { seat: self.seat?, ticket: self.ticket.clone() })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Intent {
    Act(Order),
    /// Stops the running cast, and drops a queued act.
    Cancel,
    /// Finishes a releasable channel early.
    Release,
    /// At one of [`crate::Entity::spots`], or last.
    Plan(Order, Option<Micros>),
    /// The planned entry that starts then.
    Unplan(Micros),
    /// Answers the oldest open prompt that asks this question, or the oldest of all.
    Answer {
        question: Option<QuestionId>,
        value: i64,
    },
    WalkTo(Point),
    /// A direction of any length, held until the next walk, a halt or the arena's edge.
    WalkToward([Micros; 2]),
    Halt,
}

impl Intent {
    pub fn act(ability: AbilityId, aim: impl Into<Aim>) -> Self {
        Self::Act(Order::new(ability, aim))
    }
}

/// An ability, what it is aimed at, and its choices.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order {
    pub ability: AbilityId,
    pub aim: Aim,
    /// For each of its `takes` in order: the number, or the card's ability id. One left out takes its lowest value.
    pub choices: Vec<Option<i64>>,
}

impl Order {
    pub fn new(ability: AbilityId, aim: impl Into<Aim>) -> Self {
        Self { ability, aim: aim.into(), choices: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Aim {
    #[default]
    Nothing,
    Entity(EntityId),
    Point(Point),
}

impl Aim {
    pub fn entity(self) -> Option<EntityId> {
        if let Self::Entity(entity) = self { Some(entity) } else { None }
    }

    /// As fields: the entity, 0 for nothing or -1 for a point; and the point.
    pub(crate) fn to_fields(self) -> (i64, Point) {
        match self {
            Self::Nothing => (0, [0; 3]),
            Self::Entity(entity) => (entity.0 as i64, [0; 3]),
            Self::Point(point) => (-1, point),
        }
    }

    pub(crate) fn from_fields(target: i64, point: &[i64]) -> Self {
        match target {
            0 => Self::Nothing,
            ..0 => Self::Point([point[0], point[1], point[2]]),
            entity => Self::Entity(EntityId(entity as u64)),
        }
    }
}

impl From<EntityId> for Aim {
    fn from(entity: EntityId) -> Self {
        Self::Entity(entity)
    }
}

impl From<Option<EntityId>> for Aim {
    fn from(entity: Option<EntityId>) -> Self {
        entity.map_or(Self::Nothing, Self::Entity)
    }
}

impl From<Point> for Aim {
    fn from(point: Point) -> Self {
        Self::Point(point)
    }
}
