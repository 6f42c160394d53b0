//! Any bytes as a journal, and in each format as the tail of a good one and as records with true checksums after it.

#![no_main]

use ledger_journal::recover;

const GOOD: [&[u8]; 2] = [
    include_bytes!("../../../server/journal/tests/golden/v1-arena.journal"),
    include_bytes!("../../../server/journal/tests/golden/v2-arena.journal"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes.split_first() {
        Some((&format @ (0 | 1), records)) => _ = recover(&sealed(GOOD[usize::from(format)], records)),
        Some((&format @ (2 | 3), tail)) => _ = recover(&[GOOD[usize::from(format - 2)], tail].concat()),
        _ => _ = recover(bytes),
    }
});

/// Reads a tag, a length and a body at a time. No mutation would pass a checksum by itself.
fn sealed(good: &[u8], mut records: &[u8]) -> Vec<u8> {
    let mut journal = good.to_vec();
    while let [tag, length, rest @ ..] = records {
        let body;
        (body, records) = rest.split_at(rest.len().min(usize::from(*length)));
        let head = [&(body.len() as u32).to_le_bytes()[..], &[*tag]].concat();
        for part in [&head, body] {
            journal.extend(part);
            journal.extend(crc32fast::hash(part).to_le_bytes());
        }
    }
    journal
}
