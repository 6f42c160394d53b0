//! What a player takes out of a room: the fields that a result's `players` and a departure share, and the departure.

use std::collections::BTreeMap;

use ledger_sim::{Departure, Progress, Sim, from_micros};
use serde::Serialize;

use crate::character::name_character;
use crate::fight_id::{catalog_hash, fight_id, tenure_id};

/// The version rises only if a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub(crate) struct PlayerProgress {
    tenure: String,
    sequence: u32,
    awards: BTreeMap<String, f64>,
    character: ledger_token::Character,
}

impl PlayerProgress {
    pub(crate) const FIELDS: [&str; 4] = ["tenure", "sequence", "awards", "character"];

    pub(crate) fn new(sim: &Sim, progress: &Progress) -> Self {
        let catalog = sim.catalog();
        let awards = progress.awards.0.iter().map(|&(id, total)| (catalog.awards[id].name.clone(), from_micros(total)));
        Self {
            tenure: tenure_id(sim, &progress.tenure),
            sequence: progress.sequence,
            awards: awards.collect(),
            character: name_character(&progress.character, catalog),
        }
    }
}

#[derive(Serialize)]
pub struct DepartureRecord {
    version: u32,
    room: String,
    encounter: Option<String>,
    catalog: String,
    fight: Option<String>,
    left_at: String,
    player: String,
    role: Option<String>,
    #[serde(flatten)]
    progress: PlayerProgress,
}

impl DepartureRecord {
    pub(crate) fn new(room: &str, sim: &Sim, Departure { attempt, role, progress, .. }: &Departure) -> Self {
        let catalog = sim.catalog();
        Self {
            version: VERSION,
            room: room.to_owned(),
            encounter: sim.fight().map(|fight| catalog.encounters[fight.encounter].name.clone()),
            catalog: catalog_hash(catalog),
            fight: attempt.map(|attempt| fight_id(room, sim, attempt)),
            left_at: timestamp(),
            player: progress.tenure.player.clone(),
            role: role.map(|role| catalog.roles[role].name.clone()),
            progress: PlayerProgress::new(sim, progress),
        }
    }

    pub(crate) fn tenure(&self) -> &str {
        &self.progress.tenure
    }
}

pub(crate) fn timestamp() -> String {
    humantime::format_rfc3339_millis(std::time::SystemTime::now().max(std::time::UNIX_EPOCH)).to_string()
}
