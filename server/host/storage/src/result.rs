//! A fight's result, as it is stored, served and sent.

use std::time::{SystemTime, UNIX_EPOCH};

use ledger_lang::reason::Standing;
use ledger_sim::{Ending, Sim};
use serde::{Deserialize, Serialize};

use crate::fight_id::{catalog_hash, fight_id};
use crate::meter::MeterTotals;

/// The version rises only if a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct FightResult {
    version: u32,
    pub(crate) fight: String,
    pub(crate) room: String,
    encounter: Option<String>,
    catalog: String,
    pub(crate) attempt: u64,
    outcome: &'static str,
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
    /// Returns the results of fights that were won, lost or reset. They name no replay.
    pub(crate) fn of_endings(room: &str, sim: &Sim, endings: &[Ending]) -> Vec<Self> {
        endings.iter().map(|ending| Self::new(room, sim, ending, "reset")).collect()
    }

    /// Returns the result that the running fight, if there is one, would have if its room ended now.
    pub(crate) fn if_abandoned(room: &str, sim: &Sim) -> Option<Self> {
        sim.ending_if_cut_short().map(|ending| Self::new(room, sim, &ending, "abandoned"))
    }

    /// Returns the results of a room that will run no more steps: the fights that have ended since its last step, and
    /// the one that is running.
    pub fn of_closing(room: &str, sim: &Sim) -> Vec<Self> {
        Self::of_endings(room, sim, &sim.output().endings).into_iter().chain(Self::if_abandoned(room, sim)).collect()
    }

    fn new(room: &str, sim: &Sim, ending: &Ending, if_cut_short: &'static str) -> Self {
        let catalog = sim.catalog();
        let seats = (0..).zip(&ending.seats).map(|(seat, held)| SeatResult {
            seat,
            role: held.role.map(|role| catalog.roles[role].name.clone()),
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
            fight: fight_id(room, sim, ending.attempt),
            room: room.to_owned(),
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

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a report has only text for keys")
    }
}

/// What storage needs to know of a result that it reads back. The rest is kept as it was written.
#[derive(Deserialize)]
pub(crate) struct StoredResult {
    pub fight: String,
    #[serde(default)]
    pub attempt: u64,
    pub replay: Option<String>,
}

impl StoredResult {
    pub(crate) fn parse(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok()
    }
}

/// Returns a result with no replay, if it names this one.
pub(crate) fn without_replay(body: &[u8], replay: &str) -> Option<Vec<u8>> {
    // No player's name can match, since a quote in a JSON string is escaped.
    let (before, after) = str::from_utf8(body).ok()?.split_once(&format!(r#""replay":"{replay}""#))?;
    Some(format!(r#"{before}"replay":null{after}"#).into_bytes())
}
