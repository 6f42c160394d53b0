//! How the rules name an entity while they run.

use std::num::NonZeroU64;

use crate::units::ActorId;

/// A row of the World's one table. Entities never leave the World, so theirs never changes.
pub type Row = usize;

/// Rows for more entities than memory could hold, and ids for a million a day over three thousand years.
const ROW_BITS: u32 = 24;

/// An entity's lasting id with its row, in one word, since every context and event holds several. They sort by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Handle(NonZeroU64);

impl Handle {
    /// None if either is out of range.
    pub fn new(id: ActorId, row: Row) -> Option<Self> {
        let word = id.0.checked_mul(1 << ROW_BITS).filter(|_| row < 1 << ROW_BITS)? | row as u64;
        NonZeroU64::new(word).map(Self)
    }

    /// Sorts as the handle does.
    pub fn word(self) -> u64 {
        self.0.get()
    }

    pub fn id(self) -> ActorId {
        ActorId(self.0.get() >> ROW_BITS)
    }

    pub fn row(self) -> Row {
        (self.0.get() % (1 << ROW_BITS)) as Row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_is_refused_and_not_cut() {
        let (id, row) = (ActorId(u64::MAX >> ROW_BITS), (1 << ROW_BITS) - 1);
        assert_eq!(Handle::new(id, row).map(|last| (last.id(), last.row())), Some((id, row)));
        assert_eq!([Handle::new(ActorId(id.0 + 1), 0), Handle::new(ActorId(1), row + 1)], [None; 2]);
    }
}
