//! The ids by which lists of rooms and results name a fight, a tenure and a catalog.

use ledger_lang::Catalog;
use ledger_sim::{Sim, Tenure};
use ring::digest::{SHA256, digest};

/// Returns an id that is unique to the fight and stays the same after a recovery. It does not reveal the seed.
pub fn fight_id(room: &str, sim: &Sim, attempt: u64) -> String {
    id_of(&[&sim.setup().seed.to_le_bytes(), &attempt.to_le_bytes(), room.as_bytes()])
}

/// The same for one player's stay in a seat.
pub(crate) fn tenure_id(sim: &Sim, Tenure { seat, number, since, player }: &Tenure) -> String {
    let numbers = [sim.setup().seed, seat.0.into(), (*number).into(), *since].map(u64::to_le_bytes);
    id_of(&[b"tenure", numbers.as_flattened(), player.as_bytes()])
}

fn id_of(parts: &[&[u8]]) -> String {
    digest(&SHA256, &parts.concat()).as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Identifies a catalog by its text.
pub fn catalog_hash(catalog: &Catalog) -> String {
    format!("{:016x}", ledger_sim::fingerprint(catalog))
}
