//! Sets of a map's doors.

use crate::limits::MAX_DOORS;

/// Doors go by their positions in [`crate::Shapes::doors`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DoorSet([u64; MAX_DOORS / 64]);

impl DoorSet {
    pub fn contains(&self, door: usize) -> bool {
        self.0[door / 64] >> (door % 64) & 1 == 1
    }

    pub(crate) fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }
}

impl FromIterator<usize> for DoorSet {
    fn from_iter<Doors: IntoIterator<Item = usize>>(doors: Doors) -> Self {
        let mut set = Self::default();
        doors.into_iter().for_each(|door| set.0[door / 64] |= 1 << (door % 64));
        set
    }
}
