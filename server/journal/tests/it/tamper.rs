//! Takes files apart and seals them again by the layout in the manual, so that a change gets past the checksums.

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;

const PREAMBLE_BYTES: usize = 12;

pub type Records = Vec<(u8, Vec<u8>)>;

pub fn records(file: &[u8]) -> Records {
    let (mut rest, mut records) = (&file[PREAMBLE_BYTES..], Vec::new());
    while let Some(length) = rest.first_chunk() {
        let length = u32::from_le_bytes(*length) as usize;
        records.push((rest[4], rest[9..9 + length].to_vec()));
        rest = &rest[13 + length..];
    }
    records
}

pub fn edit(file: &[u8], change: impl FnOnce(&mut Records)) -> Vec<u8> {
    let (mut records, mut out) = (records(file), file[..PREAMBLE_BYTES].to_vec());
    change(&mut records);
    for (tag, body) in records {
        let head = [&(body.len() as u32).to_le_bytes()[..], &[tag]].concat();
        for part in [head, body] {
            out.extend(&part);
            out.extend(crc32fast::hash(&part).to_le_bytes());
        }
    }
    out
}

/// Changes one part of a replay, as it is before compression.
pub fn edit_part(replay: &[u8], tag: u8, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    edit(replay, |records| {
        let (_, body) = records.iter_mut().find(|record| record.0 == tag).unwrap();
        let mut part = decompress_to_vec(body).unwrap();
        change(&mut part);
        *body = compress_to_vec(&part, 1);
    })
}

/// The last time that it occurs.
pub fn replace(bytes: &mut Vec<u8>, old: &[u8], new: &[u8]) {
    let at = bytes.windows(old.len()).rposition(|window| window == old).expect("it is there");
    bytes.splice(at..at + old.len(), new.iter().copied());
}
