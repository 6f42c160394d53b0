//! The facts that a replica holds, and their running hash.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::RangeInclusive;

use crate::fact::{self, Key, Kind, Layout, Scope, padded};
use crate::fact_header::FactHeader;
use crate::limits::{MAX_FACTS, MAX_FIELDS};
use crate::number::Reader;
use crate::{Tick, WireError};

#[derive(Clone, Debug, Default)]
pub(crate) struct Store {
    /// Fields are kept without their trailing zeros.
    facts: BTreeMap<(Key, Scope), Vec<i64>>,
    hash: u64,
}

impl Store {
    pub(crate) fn read_record(&mut self, scope: Scope, mut body: Reader, now: Tick) -> Result<(), WireError> {
        let mut last = None;
        while !body.is_empty() {
            let header = FactHeader::read(last, &mut body)?;
            last = Some(header);
            self.read_fact(scope, header, &mut body, now)?;
        }
        Ok(())
    }

    fn read_fact(&mut self, scope: Scope, header: FactHeader, reader: &mut Reader, now: Tick) -> Result<(), WireError> {
        let FactHeader { key, mask } = header;
        let mut fields = [0; MAX_FIELDS];
        let is_full = self.facts.len() >= MAX_FACTS;
        let entry = self.facts.entry((key, scope));
        if let Entry::Occupied(old) = &entry {
            fields[..old.get().len()].copy_from_slice(old.get());
            self.hash = self.hash.wrapping_sub(fact::hash(scope, &key, old.get()));
        } else if is_full {
            return Err(WireError::Malformed("there are too many facts"));
        }
        let Some(mask) = mask else {
            if let Entry::Occupied(old) = entry {
                old.remove();
            }
            return Ok(());
        };
        reader.masked(mask, &mut fields, now)?;
        let fields = &fields[..fields.iter().rposition(|&field| field != 0).map_or(0, |last| last + 1)];
        self.hash = self.hash.wrapping_add(fact::hash(scope, &key, fields));
        fields.clone_into(entry.or_default());
        Ok(())
    }

    pub(crate) fn forget(&mut self, scope: Scope) {
        for ((key, _), fields) in self.facts.extract_if(.., |(_, held), _| *held == scope) {
            self.hash = self.hash.wrapping_sub(fact::hash(scope, &key, &fields));
        }
    }

    pub(crate) fn hash(&self) -> u64 {
        self.hash
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (Scope, Key, &[i64])> {
        self.facts.iter().map(|(&(key, scope), fields)| (scope, key, &fields[..]))
    }

    fn between<T: Layout>(&self, low: Key, high: Key) -> impl Iterator<Item = (Key, T)> + use<'_, T> {
        let facts = self.facts.range((low, Scope::Everyone)..=(Key { slot: u64::MAX, ..high }, Scope::Seat));
        facts.map(|((key, _), fields)| (*key, T::from_fields(key, &padded(fields))))
    }

    /// Returns the facts of one kind about every subject.
    pub(crate) fn of_kind<T: Layout>(&self, kind: Kind) -> impl Iterator<Item = (Key, T)> + use<'_, T> {
        let kind = kind.code();
        self.between(Key { kind, ..Key::default() }, Key { kind, subject: u64::MAX, item: u64::MAX, slot: 0 })
    }

    pub(crate) fn items<T: Layout>(
        &self,
        kind: Kind,
        subject: u64,
        items: RangeInclusive<u64>,
    ) -> impl Iterator<Item = (Key, T)> + use<'_, T> {
        let kind = kind.code();
        let key = |item| Key { kind, subject, item, slot: 0 };
        self.between(key(*items.start()), key(*items.end()))
    }

    pub(crate) fn list<T: Layout>(&self, kind: Kind, subject: u64) -> impl Iterator<Item = T> + use<'_, T> {
        self.items(kind, subject, 0..=u64::MAX).map(|(_, fact)| fact)
    }

    pub(crate) fn get<T: Layout>(&self, kind: Kind, subject: u64, item: u64) -> Option<T> {
        self.items(kind, subject, item..=item).next().map(|(_, fact)| fact)
    }
}

/// A fact of one field.
impl Layout for i64 {
    #[inline]
    fn to_fields(&self) -> fact::Fields {
        padded(&[*self])
    }

    fn from_fields(_: &Key, fields: &fact::Fields) -> Self {
        fields[0]
    }
}
