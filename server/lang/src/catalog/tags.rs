//! Sets of tags, which every hit copies and tests several times.

use smallvec::SmallVec;

use super::TagId;

/// Ascending.
type TagList = SmallVec<[TagId; 4]>;

/// A catalog's first 64 tags are bits, and any others a list, so that the cost does not grow with the catalog.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct TagSet {
    first: u64,
    others: TagList,
}

#[inline]
fn bit(tag: TagId) -> Option<u64> {
    1_u64.checked_shl(tag.0)
}

impl TagSet {
    #[inline]
    pub fn insert(&mut self, tag: TagId) {
        if let Some(bit) = bit(tag) {
            self.first |= bit;
        } else if let Err(at) = self.others.binary_search(&tag) {
            self.others.insert(at, tag);
        }
    }

    #[inline]
    pub fn insert_all(&mut self, other: &Self) {
        self.first |= other.first;
        other.others.iter().for_each(|&tag| self.insert(tag));
    }

    #[inline]
    pub fn contains(&self, tag: TagId) -> bool {
        bit(tag).map_or_else(|| self.others.contains(&tag), |bit| self.first & bit != 0)
    }

    #[inline]
    pub fn contains_all(&self, other: &Self) -> bool {
        other.first & !self.first == 0 && other.others.iter().all(|tag| self.others.contains(tag))
    }

    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        self.first & other.first != 0 || other.others.iter().any(|tag| self.others.contains(tag))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first == 0 && self.others.is_empty()
    }

    /// Ascending.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = TagId> + '_ {
        let mut left = self.first;
        let first = std::iter::from_fn(move || {
            let lowest = TagId(left.trailing_zeros());
            left ^= bit(lowest)?;
            Some(lowest)
        });
        first.chain(self.others.iter().copied())
    }
}

impl Clone for TagSet {
    /// A list's own `clone` is slow even when it is empty.
    #[inline]
    fn clone(&self) -> Self {
        let others = if self.others.is_empty() { TagList::new() } else { TagList::from_slice(&self.others) };
        Self { first: self.first, others }
    }
}

impl Extend<TagId> for TagSet {
    fn extend<Tags: IntoIterator<Item = TagId>>(&mut self, tags: Tags) {
        tags.into_iter().for_each(|tag| self.insert(tag));
    }
}

impl FromIterator<TagId> for TagSet {
    fn from_iter<Tags: IntoIterator<Item = TagId>>(tags: Tags) -> Self {
        let mut set = Self::default();
        set.extend(tags);
        set
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_is_a_set_on_both_sides_of_the_sixty_fourth_tag() {
        let tags = [900, 64, 0, 63, 65].map(TagId);
        let subset = |bits: u32| (0..tags.len()).filter(move |at| bits >> at & 1 == 1).map(|at| tags[at]);
        let all: Vec<(TagSet, BTreeSet<_>)> =
            (0..32).map(|bits| (subset(bits).collect(), subset(bits).collect())).collect();
        for (set, model) in &all {
            assert_eq!(set.is_empty(), model.is_empty());
            assert_eq!(tags.map(|tag| set.contains(tag)), tags.map(|tag| model.contains(&tag)));
            for (other, other_model) in &all {
                assert_eq!(set.intersects(other), !model.is_disjoint(other_model));
                assert_eq!(set.contains_all(other), model.is_superset(other_model));
                let mut both = set.clone();
                both.insert_all(other);
                assert!(both.iter().eq(model.union(other_model).copied()));
            }
        }
    }
}
