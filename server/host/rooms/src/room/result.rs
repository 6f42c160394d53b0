//! A fight's result, as it is stored, served and sent.

use std::time::{SystemTime, UNIX_EPOCH};

use ledger_host_storage::fight_id;
use ledger_lang::reason::Standing;
use ledger_room::Room;
use ledger_sim::Ending;
use serde::Serialize;

use super::meter::MeterTotals;
use crate::catalog::catalog_hash;

/// The version rises only if a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub(crate) struct FightResult {
    version: u32,
    pub(super) fight: String,
    pub(super) room: String,
    encounter: Option<String>,
    catalog: String,
    attempt: u64,
    outcome: &'static str,
    duration_seconds: f64,
    ended_at: String,
    replay: Option<String>,
    seats: Vec<SeatResult>,
    players: Vec<PlayerResult>,
    faults: u64,
}

#[derive(Serialize)]
struct PlayerResult {
    player: String,
    role: Option<String>,
    seconds: f64,
    #[serde(flatten)]
    meter: MeterTotals,
}

#[derive(Serialize)]
struct SeatResult {
    seat: u32,
    role: Option<String>,
    player: Option<String>,
    #[serde(flatten)]
    meter: MeterTotals,
}

impl FightResult {
    /// Returns the results of the fights that ended in the last step. `replay` names an attempt's replay, if it will
    /// have one.
    pub(super) fn of_step(room: &Room, replay: impl Fn(u64) -> Option<String>) -> Vec<Self> {
        room.endings().iter().map(|it| Self { replay: replay(it.attempt), ..Self::new(room, it, "reset") }).collect()
    }

    /// Returns the results of a room that will run no more steps: the fights that have ended since its last step, and
    /// the one that is running.
    pub(super) fn of_closing(room: &Room) -> Vec<Self> {
        let ended = room.sim().output().endings.iter().map(|ending| Self::new(room, ending, "reset"));
        ended.chain(room.sim().ending_if_cut_short().map(|ending| Self::new(room, &ending, "abandoned"))).collect()
    }

    fn new(room: &Room, ending: &Ending, if_cut_short: &'static str) -> Self {
        let (sim, catalog) = (room.sim(), room.sim().catalog());
        let seats = (0..).zip(&ending.seats).map(|(seat, held)| SeatResult {
            seat,
            role: held.role.map(|role| room.summary().roles[role.0 as usize].clone()),
            player: held.player.clone(),
            meter: held.meter.into(),
        });
        let players = ending.players.iter().map(|sat| PlayerResult {
            player: sat.player.clone(),
            role: sat.role.map(|role| catalog.roles[role].name.clone()),
            seconds: sat.ticks as f64 / f64::from(catalog.rate),
            meter: sat.meter.into(),
        });
        Self {
            version: VERSION,
            fight: fight_id(room.name(), sim, ending.attempt),
            room: room.name().to_owned(),
            encounter: sim.fight().map(|fight| catalog.encounters[fight.encounter].name.to_string()),
            catalog: catalog_hash(catalog),
            attempt: ending.attempt,
            outcome: match ending.standing {
                Standing::Won => "won",
                Standing::Lost => "lost",
                Standing::Waiting | Standing::Running => if_cut_short,
            },
            duration_seconds: ending.ticks as f64 / f64::from(catalog.rate),
            ended_at: humantime::format_rfc3339_millis(SystemTime::now().max(UNIX_EPOCH)).to_string(),
            replay: None,
            seats: seats.collect(),
            players: players.collect(),
            faults: ending.faults,
        }
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a report has only text for keys")
    }
}
