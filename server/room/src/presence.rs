//! Which client, if any, is in a seat.

/// Identifies a client. A room never reuses one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub(crate) u64);

impl ClientId {
    /// Returns the number that logs and operators see.
    pub fn number(self) -> u64 {
        self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Free,
    Connected(ClientId),
    /// The seat has been kept for its disconnected player since the room had this age.
    Held {
        since: u64,
    },
}
