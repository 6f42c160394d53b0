//! The Extras record, which holds the summary's fields that came after its positional layout was fixed.
//!
//! ```text
//! entry = list, id, length, fields     all varints; the id is 0 for the summary itself
//! field = number, length, value        the value is bincode
//! ```
//!
//! A field at its default is left out, and so is an entry with no fields. A reader skips the lists, ids and fields
//! that it does not know. `summary.rs` declares the fields.

use crate::number::{Reader, put_varint};
use crate::numbered::numbered;
use crate::summary::HasExtras;
use crate::{Summary, WireError};

numbered! {
    /// The part of the summary that an entry adds to.
    ExtraList {
        Summary = 0,
        Effect = 1,
        Ability = 2,
        Archetype = 3,
    }
}

pub(crate) fn encode(summary: &Summary) -> Vec<u8> {
    let mut body = Vec::new();
    for &list in ExtraList::ALL {
        match list {
            ExtraList::Summary => put_entries(&mut body, list, std::slice::from_ref(summary)),
            ExtraList::Effect => put_entries(&mut body, list, &summary.effects),
            ExtraList::Ability => put_entries(&mut body, list, &summary.abilities),
            ExtraList::Archetype => put_entries(&mut body, list, &summary.archetypes),
        }
    }
    body
}

fn put_entries(body: &mut Vec<u8>, list: ExtraList, items: &[impl HasExtras]) {
    for (id, item) in (0..).zip(items) {
        let mut fields = Vec::new();
        item.put_extras(&mut fields);
        if !fields.is_empty() {
            [list as u64, id, fields.len() as u64].into_iter().for_each(|number| put_varint(body, number));
            body.extend(fields);
        }
    }
}

pub(crate) fn decode(summary: &mut Summary, mut body: Reader) -> Result<(), WireError> {
    while !body.is_empty() {
        let (list, id, fields) = (body.varint()?, body.varint()?, Reader(body.blob()?));
        match ExtraList::from_code(list) {
            Some(ExtraList::Summary) => read_entry(std::slice::from_mut(summary), id, fields)?,
            Some(ExtraList::Effect) => read_entry(&mut summary.effects, id, fields)?,
            Some(ExtraList::Ability) => read_entry(&mut summary.abilities, id, fields)?,
            Some(ExtraList::Archetype) => read_entry(&mut summary.archetypes, id, fields)?,
            None => {}
        }
    }
    Ok(())
}

fn read_entry(items: &mut [impl HasExtras], id: u64, mut fields: Reader) -> Result<(), WireError> {
    let Some(item) = usize::try_from(id).ok().and_then(|id| items.get_mut(id)) else { return Ok(()) };
    while !fields.is_empty() {
        item.read_extra(fields.varint()?, fields.blob()?)?;
    }
    Ok(())
}
