//! What a room gives to the outbox: a fight's result, or a player's departure.

use ledger_sim::{Departure, Ending, Sim};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::progress::{DepartureRecord, PlayerProgress};
use crate::result::FightResult;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Report {
    Result(FightResult),
    Departure(DepartureRecord),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportKind {
    Result,
    Departure,
}

impl Report {
    /// Returns the reports of fights that were decided or reset, and of players who left. They name no replay.
    pub(crate) fn of_output(room: &str, sim: &Sim, endings: &[Ending], departures: &[Departure]) -> Vec<Self> {
        let results = endings.iter().map(|ending| Self::Result(FightResult::new(room, sim, ending, "reset")));
        results.chain(departures.iter().map(|it| Self::Departure(DepartureRecord::new(room, sim, it)))).collect()
    }

    /// Returns the reports that the room would still owe if it ended now.
    pub(crate) fn if_abandoned(room: &str, sim: &Sim) -> Vec<Self> {
        let result = sim.ending_if_cut_short().map(|it| Self::Result(FightResult::new(room, sim, &it, "abandoned")));
        result.into_iter().chain(Self::of_output(room, sim, &[], &sim.departures_if_closed())).collect()
    }

    /// Returns the last reports of a room that will run no more steps.
    pub fn of_closing(room: &str, sim: &Sim) -> Vec<Self> {
        let since_last_step = Self::of_output(room, sim, &sim.output().endings, &sim.output().departures);
        since_last_step.into_iter().chain(Self::if_abandoned(room, sim)).collect()
    }

    pub(crate) fn header(&self) -> ReportHeader {
        match self {
            Self::Result(FightResult { fight, attempt, replay, .. }) => {
                ReportHeader { kind: ReportKind::Result, id: fight.clone(), attempt: *attempt, replay: replay.clone() }
            }
            Self::Departure(record) => {
                ReportHeader { kind: ReportKind::Departure, id: record.tenure().into(), attempt: 0, replay: None }
            }
        }
    }

    /// The bytes hold no line break.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a report has only text for keys")
    }
}

/// What storage needs to know of a report. The rest is kept as it was written.
pub(crate) struct ReportHeader {
    pub kind: ReportKind,
    /// The id of its fight, or of its tenure.
    pub id: String,
    pub attempt: u64,
    pub replay: Option<String>,
}

impl ReportHeader {
    pub(crate) fn parse(body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Fields {
            tenure: Option<String>,
            fight: Option<String>,
            #[serde(default)]
            attempt: u64,
            replay: Option<String>,
        }
        let Fields { tenure, fight, attempt, replay } = serde_json::from_slice(body).ok()?;
        let kind = if tenure.is_some() { ReportKind::Departure } else { ReportKind::Result };
        Some(Self { kind, id: tenure.or(fight)?, attempt, replay })
    }
}

/// Returns a result with no replay, if it names this one.
pub(crate) fn without_replay(body: &[u8], replay: &str) -> Option<Vec<u8>> {
    // No player's name can match, since a quote in a JSON string is escaped.
    let (before, after) = str::from_utf8(body).ok()?.split_once(&format!(r#""replay":"{replay}""#))?;
    Some(format!(r#"{before}"replay":null{after}"#).into_bytes())
}

/// Returns a result without the progress of the tenures that have a departure, if it holds any such.
pub(crate) fn without_departed(body: &[u8], has_departed: impl Fn(&str) -> bool) -> Option<Vec<u8>> {
    let mut result: Value = serde_json::from_slice(body).ok()?;
    let players = result.get_mut("players")?.as_array_mut()?.iter_mut().filter_map(Value::as_object_mut);
    let departed = players.filter(|player| player.get("tenure").and_then(Value::as_str).is_some_and(&has_departed));
    let count = departed.map(|player| player.retain(|field, _| !PlayerProgress::FIELDS.contains(&&**field))).count();
    (count > 0).then(|| result.to_string().into_bytes())
}
