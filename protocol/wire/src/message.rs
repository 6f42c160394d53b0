//! What a client sends, and the server's welcome.

use serde::{Deserialize, Serialize};

use crate::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_HELLO_BYTES, MAX_NAME_BYTES};
use crate::{AbilityId, EntityId, Micros, PROTOCOL_VERSION, Point, QuestionId, SeatId, WireError, codec, framing};

/// A byte of a command can decode to eight, and a hello is mostly text.
const DECODED_LIMIT: usize = 8 * MAX_CLIENT_MESSAGE_BYTES + MAX_HELLO_BYTES;

/// One of the flags that may end a hello. A server ignores those that it does not know.
const CAN_MOVE: u64 = 1;

/// A message from a client to a server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClientMessage {
    /// Opens the conversation. It is sent first, and only once.
    Hello(Box<Hello>),
    /// Asks for something to be done. Each command gets one verdict.
    Command {
        /// Numbers rise from [`Welcome::last_number`] + 1, and no number is run twice.
        number: u64,
        /// What the player wants to do.
        intent: Intent,
    },
    /// Asks for a fresh snapshot.
    Resync,
    /// Gives up the seat at once, with no grace period.
    Leave,
}

impl ClientMessage {
    /// Returns how many bytes a message of this kind may have.
    pub fn max_bytes(&self) -> usize {
        if let Self::Hello(_) = self { MAX_HELLO_BYTES } else { MAX_CLIENT_MESSAGE_BYTES }
    }

    /// Appends the message with its length prefix.
    pub fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        codec::encode(self, out);
        if matches!(self, Self::Hello(hello) if hello.can_move) {
            codec::encode(&CAN_MOVE, out);
        }
        framing::prefix_length(out, start);
    }

    /// Reads one message from a [`crate::Splitter`].
    #[doc(hidden)]
    pub fn decode(message: &[u8]) -> Result<Self, WireError> {
        // Every version's hello starts with its number, whatever follows it.
        match codec::decode_prefix::<(u32, u32), DECODED_LIMIT>(message) {
            Ok(((0, version), _)) if version != PROTOCOL_VERSION => Err(WireError::Version(version)),
            Ok(((0, _), _)) => {
                let (mut decoded, length) = codec::decode_prefix::<_, DECODED_LIMIT>(message)?;
                if let (Self::Hello(hello), rest @ [_, ..]) = (&mut decoded, &message[length..]) {
                    hello.can_move = codec::decode::<u64, DECODED_LIMIT>(rest)? & CAN_MOVE != 0;
                }
                Ok(decoded)
            }
            _ => codec::decode::<_, DECODED_LIMIT>(message),
        }
    }
}

impl From<Hello> for ClientMessage {
    fn from(hello: Hello) -> Self {
        Self::Hello(Box::new(hello))
    }
}

/// A client's first message, which asks to join or watch a room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hello {
    /// The protocol's version, which is [`PROTOCOL_VERSION`].
    pub version: u32,
    /// The room's name.
    pub room: String,
    /// The encounter to run if the room has to be made. The default is the catalog's first.
    pub encounter: Option<String>,
    /// The player's name. A spectator's may be empty.
    pub player: String,
    /// Whether to spectate: to take no seat, and see only what is public.
    pub watch: bool,
    /// Which seat to take.
    pub wishes: Wishes,
    /// The player's token, for a server that needs one.
    pub token: Option<Secret>,
    /// A seat to take back, in place of a new one.
    pub resume: Option<Resume>,
    /// Whether to give the seat up to a joiner who is not a stand-in, and for whom no free seat fits.
    pub stand_in: bool,
    /// Whether the client can follow its room to another server. It is sent as a flag after the other fields.
    #[serde(skip)]
    pub can_move: bool,
}

impl Hello {
    /// Asks for any free seat.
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
            can_move: false,
        }
    }

    /// Asks to spectate.
    pub fn watch(room: impl Into<String>) -> Self {
        Self { watch: true, ..Self::join(room, "") }
    }
}

/// Whether a name suits a player or a room: it has 1 to 64 bytes, and no control characters.
pub fn is_valid_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.chars().any(char::is_control)
}

/// A joiner takes the first free seat that fits every wish given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wishes {
    /// One particular seat.
    pub seat: Option<SeatId>,
    /// The name of a role.
    pub role: Option<String>,
    /// The name of an archetype.
    pub archetype: Option<String>,
    /// In an open arena, players who name the same side are allies. In a match, it is a position in
    /// [`crate::Summary::sides`].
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
    /// The welcome's seat.
    pub seat: SeatId,
    /// The welcome's ticket.
    pub ticket: Secret,
}

/// The first thing that an admitted client is sent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Welcome {
    /// The protocol's version.
    pub version: u32,
    /// The room's name.
    pub room: String,
    /// The client's seat, or `None` for a spectator.
    pub seat: Option<SeatId>,
    /// The highest command number that the seat had run when this connection took it.
    pub last_number: u64,
    /// The proof that a [`Resume`] needs.
    pub ticket: Secret,
}

impl Welcome {
    /// Returns what the next [`Hello`] needs in order to get this seat back.
    pub fn resume(&self) -> Option<Resume> {
        Some(Resume { seat: self.seat?, ticket: self.ticket.clone() })
    }
}

/// What a player asks its entity to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Intent {
    /// Uses an ability now.
    Act(Order),
    /// Stops the running cast, and drops a queued act.
    Cancel,
    /// Finishes a releasable channel early.
    Release,
    /// Puts an order on the timeline, at one of [`crate::Entity::spots`] or else at the end.
    Plan(Order, Option<Micros>),
    /// Removes the planned entry that starts at this time from now.
    Unplan(Micros),
    /// Answers the oldest open prompt that asks this question, or the oldest of all.
    Answer {
        /// The question to answer, or `None` for the oldest prompt.
        question: Option<QuestionId>,
        /// The answer.
        value: i64,
    },
    /// Walks to a point.
    WalkTo(Point),
    /// Walks in a direction, given at any length, until the next walk, a halt or the arena's edge.
    WalkToward([Micros; 2]),
    /// Stops walking.
    Halt,
}

impl Intent {
    /// Uses an ability with no choices.
    pub fn act(ability: AbilityId, aim: impl Into<Aim>) -> Self {
        Self::Act(Order::new(ability, aim))
    }
}

/// An ability, what it is aimed at, and its choices.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order {
    /// The ability to use.
    pub ability: AbilityId,
    /// What it is aimed at.
    pub aim: Aim,
    /// For each of its `takes` in order: the number, or the card's ability id. One left out takes its lowest value.
    pub choices: Vec<Option<i64>>,
}

impl Order {
    /// Makes an order with no choices.
    pub fn new(ability: AbilityId, aim: impl Into<Aim>) -> Self {
        Self { ability, aim: aim.into(), choices: Vec::new() }
    }
}

/// What an ability is aimed at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Aim {
    /// It needs no target.
    #[default]
    Nothing,
    /// It is aimed at an entity.
    Entity(EntityId),
    /// It is aimed at a place.
    Point(Point),
}

impl Aim {
    /// Returns the entity, if the aim is one.
    pub fn entity(self) -> Option<EntityId> {
        if let Self::Entity(entity) = self { Some(entity) } else { None }
    }

    /// Returns the target field (the entity, 0 for nothing or -1 for a point) and the point.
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
