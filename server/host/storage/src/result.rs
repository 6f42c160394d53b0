//! A fight's result, as it is stored, served and sent.

use ledger_lang::reason::Standing;
use ledger_sim::{Ending, Sim};
use serde::Serialize;

use crate::fight_id::{catalog_hash, fight_id};
use crate::meter::MeterTotals;
use crate::progress::{PlayerProgress, timestamp};

/// The version rises only if a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct FightResult {
    version: u32,
    pub(crate) fight: String,
    room: String,
    encounter: Option<String>,
    catalog: String,
    pub(crate) attempt: u64,
    pub(crate) outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    winner: Option<String>,
    duration_seconds: f64,
    ended_at: String,
    pub(crate) replay: Option<String>,
    seats: Vec<SeatResult>,
    players: Vec<PlayerResult>,
    faults: u64,
}

#[derive(Serialize)]
struct PlayerResult {
    player: String,
    role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<String>,
    seconds: f64,
    #[serde(flatten)]
    meter: MeterTotals,
    #[serde(flatten)]
    progress: Option<PlayerProgress>,
}

#[derive(Serialize)]
struct SeatResult {
    seat: u32,
    role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<String>,
    player: Option<String>,
    #[serde(flatten)]
    meter: MeterTotals,
}

impl FightResult {
    pub(crate) fn new(room: &str, sim: &Sim, ending: &Ending, if_cut_short: &'static str) -> Self {
        let catalog = sim.catalog();
        let encounter = sim.fight().map(|fight| &catalog.encounters[fight.encounter]);
        let side_name = |side| encounter?.side_name(side).map(str::to_owned);
        let seats = (0..).zip(&ending.seats).map(|(seat, held)| SeatResult {
            seat,
            role: held.role.map(|role| catalog.roles[role].name.clone()),
            side: side_name(held.side),
            player: held.player.clone(),
            meter: held.meter.into(),
        });
        let players = ending.players.iter().map(|sat| PlayerResult {
            player: sat.player.clone(),
            role: sat.role.map(|role| catalog.roles[role].name.clone()),
            side: side_name(sat.side),
            seconds: sat.ticks as f64 / f64::from(catalog.rate),
            meter: sat.meter.into(),
            progress: sat.progress.as_ref().map(|progress| PlayerProgress::new(sim, progress)),
        });
        Self {
            version: VERSION,
            fight: fight_id(room, sim, ending.attempt),
            room: room.to_owned(),
            encounter: encounter.map(|encounter| encounter.name.clone()),
            catalog: catalog_hash(catalog),
            attempt: ending.attempt,
            outcome: match ending.standing {
                Standing::Won => "won",
                Standing::Lost => "lost",
                Standing::Drawn => "drawn",
                Standing::Waiting | Standing::Running => if_cut_short,
            },
            winner: ending.winner.and_then(side_name),
            duration_seconds: ending.ticks as f64 / f64::from(catalog.rate),
            ended_at: timestamp(),
            replay: None,
            seats: seats.collect(),
            players: players.collect(),
            faults: ending.faults,
        }
    }
}
