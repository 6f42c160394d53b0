//! The id under which a fight is listed and its result is stored.

use ledger_sim::Sim;
use ring::digest::{SHA256, digest};

/// Returns an id that is unique to the fight and stays the same after a recovery. It does not reveal the seed.
pub fn fight_id(room: &str, sim: &Sim, attempt: u64) -> String {
    let subject = [&sim.setup().seed.to_le_bytes()[..], &attempt.to_le_bytes(), room.as_bytes()].concat();
    digest(&SHA256, &subject).as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
