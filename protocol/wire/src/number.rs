//! The integers of frames.
//!
//! A *varint* is unsigned LEB128. A *number* is a byte below 128, which stands for itself, or a byte `1BBSSLLL` and
//! a signed little-endian mantissa of `LENGTHS[L]` bytes, which stand for `base[B] + mantissa × SCALES[S]`, wrapping.
//! The bases are 0, the field's old value, the frame's tick, and that tick in millionths.

use crate::limits::MAX_FIELDS;
use crate::{MILLION, Tick, WireError};

const SCALES: [i64; 4] = [1, 100, 10_000, MILLION];
const LENGTHS: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 8];

#[inline]
pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// How many bytes [`put_varint`] takes.
#[inline]
pub(crate) fn varint_length(value: u64) -> u8 {
    (value | 1).ilog2() as u8 / 7 + 1
}

fn bases(old: i64, tick: Tick) -> [i64; 4] {
    [0, old, tick as i64, (tick as i64).wrapping_mul(MILLION)]
}

/// Returns the scale, the length's code and the mantissa that encode an offset in the fewest bytes.
fn shortest_form(offset: i64) -> (u8, u8, i64) {
    let (scale, mantissa) = match offset {
        0 => return (0, 0, 0),
        _ if offset % 100 != 0 => (0, offset),
        _ if offset % MILLION == 0 => (3, offset / MILLION),
        _ if offset % 10_000 == 0 => (2, offset / 10_000),
        _ => (1, offset / 100),
    };
    let bits = 65 - (mantissa ^ (mantissa >> 63)).leading_zeros();
    (scale, bits.div_ceil(8).min(7) as u8, mantissa)
}

fn put_number(out: &mut Vec<u8>, value: i64, old: i64, tick: Tick) {
    if (0..0x80).contains(&value) {
        return out.push(value as u8);
    }
    let (mut base, mut best) = (0, shortest_form(value));
    for (other, from) in bases(old, tick).into_iter().enumerate().skip(1) {
        if from == 0 {
            continue;
        }
        let form = shortest_form(value.wrapping_sub(from));
        if form.1 < best.1 {
            (base, best) = (other as u8, form);
        }
    }
    let (scale, length, mantissa) = best;
    out.push(0x80 | base << 5 | scale << 3 | length);
    // Copying a fixed size and truncating avoids a call to memcpy.
    let end = out.len() + LENGTHS[usize::from(length)];
    out.extend_from_slice(&mantissa.to_le_bytes());
    out.truncate(end);
}

/// Returns a bit for each field that differs.
pub(crate) fn mask_of<const N: usize>(new: &[i64; N], old: &[i64; N]) -> u64 {
    (0..N).fold(0, |mask, at| mask | u64::from(new[at] != old[at]) << at)
}

/// Writes a mask of the fields that differ from `old`, then those fields.
pub(crate) fn put_fields<const N: usize>(out: &mut Vec<u8>, new: &[i64; N], old: &[i64; N], tick: Tick) {
    let mask = mask_of(new, old);
    put_varint(out, mask);
    put_masked(out, mask, new, old, tick);
}

pub(crate) fn put_masked(out: &mut Vec<u8>, mut mask: u64, new: &[i64], old: &[i64], tick: Tick) {
    while mask != 0 {
        let at = mask.trailing_zeros() as usize;
        put_number(out, new[at], old[at], tick);
        mask &= mask - 1;
    }
}

/// The unread part of a message or a record.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn take(&mut self, length: u64) -> Result<&'a [u8], WireError> {
        let length = usize::try_from(length).unwrap_or(usize::MAX);
        let (taken, rest) = self.0.split_at_checked(length).ok_or(WireError::Malformed("it ends too soon"))?;
        self.0 = rest;
        Ok(taken)
    }

    pub(crate) fn varint(&mut self) -> Result<u64, WireError> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            if shift == 63 && byte > 1 {
                break;
            }
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(WireError::Malformed("a varint is beyond 64 bits"))
    }

    /// Reads a varint length, and that many bytes.
    pub(crate) fn blob(&mut self) -> Result<&'a [u8], WireError> {
        let length = self.varint()?;
        self.take(length)
    }

    fn number(&mut self, old: i64, tick: Tick) -> Result<i64, WireError> {
        let head = usize::from(self.take(1)?[0]);
        if head < 0x80 {
            return Ok(head as i64);
        }
        let bytes = self.take(LENGTHS[head & 7] as u64)?;
        let mut whole = [if bytes.last().is_some_and(|&top| top >= 0x80) { 0xff } else { 0 }; 8];
        whole[..bytes.len()].copy_from_slice(bytes);
        let offset = i64::from_le_bytes(whole).wrapping_mul(SCALES[head >> 3 & 3]);
        Ok(bases(old, tick)[head >> 5 & 3].wrapping_add(offset))
    }

    /// Reads a mask and the fields that it names, over their old values.
    pub(crate) fn fields(&mut self, fields: &mut [i64; MAX_FIELDS], tick: Tick) -> Result<(), WireError> {
        let mask = self.varint()?;
        self.masked(mask, fields, tick)
    }

    pub(crate) fn masked(
        &mut self,
        mut mask: u64,
        fields: &mut [i64; MAX_FIELDS],
        tick: Tick,
    ) -> Result<(), WireError> {
        while mask != 0 {
            let field = fields.get_mut(mask.trailing_zeros() as usize);
            let field = field.ok_or(WireError::Malformed("there are more than 32 fields"))?;
            *field = self.number(*field, tick)?;
            mask &= mask - 1;
        }
        Ok(())
    }
}
