//! Rewrites a journal of an earlier format in the present one.

use ledger_sim::save::{format1, write_tree};

use crate::record::{HEADER, JOURNAL, SNAPSHOT, STEP};
use crate::{Error, framing};

pub struct Migrated {
    /// The sound records, in the present format.
    pub bytes: Vec<u8>,
    /// Where they ended in the original.
    pub good_bytes: usize,
}

/// None if the journal is in the present format already.
pub fn migrate(journal: &[u8]) -> Result<Option<Migrated>, Error> {
    let mut records = JOURNAL.open(journal)?;
    if records.version == JOURNAL.version {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    JOURNAL.begin(&mut bytes);
    for record in records.by_ref() {
        let tree = match record.tag {
            HEADER => format1::header_record(record.body),
            SNAPSHOT => format1::snapshot_record(record.body),
            STEP => format1::step_record(record.body),
            _ => return Err(record.misplaced()),
        };
        let tree = tree.map_err(|error| record.unreadable(error))?;
        framing::put(&mut bytes, record.tag, |out| write_tree(&tree, out));
    }
    records.check_tail()?;
    Ok(Some(Migrated { bytes, good_bytes: records.at }))
}
