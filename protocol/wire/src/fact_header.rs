//! The key and mask that precede a fact's numbers. Many facts change in the same way in one step, so a header may
//! repeat the one before it.
//!
//! ```text
//! head subject item [slot] [mask]     in full
//! head                                the last one again, for a later subject
//! ```

use std::ops::RangeInclusive;

use crate::WireError;
use crate::fact::Key;
use crate::number::{Reader, put_varint};

/// A full head is the kind times 4, plus these flags.
const REMOVES: u64 = 1;
const HAS_SLOT: u64 = 2;
/// These would be the heads of the kinds 24 to 31, which no fact has. They advance the subject by 1 to 32.
const REPEATS: RangeInclusive<u64> = 96..=127;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FactHeader {
    pub key: Key,
    /// None if the fact is gone.
    pub mask: Option<u64>,
}

impl FactHeader {
    /// `last` is the previous header of the same record.
    #[inline]
    pub(crate) fn write(self, last: Option<Self>, out: &mut Vec<u8>) {
        let Self { key, mask } = self;
        if let Some(head) = last.and_then(|last| self.as_repeat_of(last)) {
            return put_varint(out, head);
        }
        put_varint(
            out,
            u64::from(key.kind) * 4 + u64::from(key.slot != 0) * HAS_SLOT + u64::from(mask.is_none()) * REMOVES,
        );
        put_varint(out, key.subject);
        put_varint(out, key.item);
        if key.slot != 0 {
            put_varint(out, key.slot);
        }
        if let Some(mask) = mask {
            put_varint(out, mask);
        }
    }

    pub(crate) fn read(last: Option<Self>, reader: &mut Reader) -> Result<Self, WireError> {
        let head = reader.varint()?;
        if REPEATS.contains(&head) {
            let last = last.ok_or(WireError::Malformed("a record's first fact is a repeat"))?;
            return Ok(last.of(last.key.subject.wrapping_add(head - REPEATS.start() + 1)));
        }
        let kind = u8::try_from(head / 4).map_err(|_| WireError::Malformed("a fact's kind is above 255"))?;
        let (subject, item) = (reader.varint()?, reader.varint()?);
        let key = Key { kind, subject, item, slot: if head & HAS_SLOT == 0 { 0 } else { reader.varint()? } };
        Ok(Self { key, mask: if head & REMOVES == 0 { Some(reader.varint()?) } else { None } })
    }

    /// Returns the one-byte head that derives this header from the last, if there is one.
    fn as_repeat_of(self, last: Self) -> Option<u64> {
        let gap = self.key.subject.checked_sub(last.key.subject)?;
        let head = gap.saturating_add(REPEATS.start() - 1);
        (REPEATS.contains(&head) && last.of(self.key.subject) == self).then_some(head)
    }

    fn of(self, subject: u64) -> Self {
        Self { key: Key { subject, ..self.key }, ..self }
    }
}
