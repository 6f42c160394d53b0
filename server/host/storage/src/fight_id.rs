//! The ids by which lists of rooms and results name a fight and its catalog.

use ledger_lang::Catalog;
use ledger_sim::Sim;
use ring::digest::{SHA256, digest};

/// Returns an id that is unique to the fight and stays the same after a recovery. It does not reveal the seed.
pub fn fight_id(room: &str, sim: &Sim, attempt: u64) -> String {
    let subject = [&sim.setup().seed.to_le_bytes()[..], &attempt.to_le_bytes(), room.as_bytes()].concat();
    digest(&SHA256, &subject).as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Identifies a catalog by its text.
pub fn catalog_hash(catalog: &Catalog) -> String {
    format!("{:016x}", ledger_sim::fingerprint(catalog))
}
