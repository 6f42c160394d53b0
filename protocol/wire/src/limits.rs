//! The bounds on what crosses the wire.

/// The longest hello, whose token may hold a character.
pub const MAX_HELLO_BYTES: usize = 128 << 10;
/// The longest message that a client may send after its hello.
pub const MAX_CLIENT_MESSAGE_BYTES: usize = 16 << 10;
/// The longest message that a server may send, which is a snapshot.
pub const MAX_SERVER_MESSAGE_BYTES: usize = 64 << 20;
/// The longest name of a player or a room, in bytes of UTF-8.
pub const MAX_NAME_BYTES: usize = 64;
/// How many fields a fact or an event may have, in this version and in later ones.
pub const MAX_FIELDS: usize = 32;
/// How many facts a replica holds before it refuses more.
pub const MAX_FACTS: usize = 1 << 22;
/// How many events and verdicts one message may hold.
pub const MAX_UPDATES: usize = 1 << 18;
/// The most whole ticks of one entry that [`crate::Entity::spots`] lists.
pub const MAX_LISTED_SPOTS: usize = 100_000;
