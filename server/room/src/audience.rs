//! Who may see what. Snapshots, frames, events and hashes all ask [`Audience::of`].

use ledger_lang::catalog::SeenBy;
use ledger_sim::{ActorId, ActorView, SeatId};
use ledger_wire::fact::Scope;

/// A client belongs to everyone, to at most one side and to at most one seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Audience {
    Everyone,
    Side(ActorId),
    Seat(SeatId),
}

impl Audience {
    /// Who may see something of an entity's. Of one that is gone, only what is public is told.
    pub fn of(seen_by: SeenBy, holder: Option<&ActorView>) -> Option<Self> {
        let owner = || holder?.owner().map(Self::Seat);
        match seen_by {
            SeenBy::All => Some(Self::Everyone),
            SeenBy::Allies => holder?.side().map(Self::Side).or_else(owner),
            SeenBy::Owner => owner(),
            SeenBy::None => None,
        }
    }

    /// Whether the player of a seat, whose actor is on this side, belongs to it.
    pub fn includes(self, seat: SeatId, side: Option<ActorId>) -> bool {
        self == Self::Everyone || self == Self::Seat(seat) || Some(self) == side.map(Self::Side)
    }

    pub fn scope(self) -> Scope {
        match self {
            Self::Everyone => Scope::Everyone,
            Self::Side(_) => Scope::Side,
            Self::Seat(_) => Scope::Seat,
        }
    }
}
