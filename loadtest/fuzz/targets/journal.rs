//! Any bytes as a journal, as the tail of a good one, and as records with true checksums after a good one.

#![no_main]

use std::sync::{Arc, LazyLock};

use ledger_journal::{Recorder, recover};
use ledger_lang::{Memory, compile};
use ledger_sim::{Input, Join, Mode, Setup, Sim};

const CATALOG: &str = "
stat Speed default 5
pool Life max 50 regen 1
damage Life
movement Speed
queue 1s
ability Wait
  windup 8t
  cancellable
ability Hit
  target one enemy
  takes power from 1 to 30
  cooldown 1s
  deal power to target
archetype Fighter
  full Life
  grants Wait Hit
";

/// An open arena with two players.
static GOOD: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let catalog = compile("a.ledger", &Memory::new([("a.ledger", CATALOG)])).value.expect("it compiles");
    let (mut sim, mut journal) = (Sim::new(Arc::new(catalog), Setup::new(Mode::Arena, 1)), Vec::new());
    (0..2).for_each(|_| _ = sim.apply(&Input::Join(Join::default())));
    Recorder::begin("room", &sim, &mut journal);
    journal
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes.split_first() {
        Some((0, records)) => _ = recover(&sealed(records)),
        Some((1, tail)) => _ = recover(&[&GOOD, tail].concat()),
        _ => _ = recover(bytes),
    }
});

/// Reads a tag, a length and a body at a time. No mutation would pass a checksum by itself.
fn sealed(mut records: &[u8]) -> Vec<u8> {
    let mut journal = GOOD.clone();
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
