//! What the bots count as they play.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hdrhistogram::Histogram;
use ledger_client::Error;
use ledger_wire::Verdict;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::fight::{FightRecord, FightStatus, sanitize};
use crate::latency::{histogram, micros};
use crate::raid_counts::RaidCounter;
use crate::window::Window;

/// This many different messages are kept. Later ones are only counted.
const MAX_PROBLEMS: usize = 16;
/// This many cues may wait to be shown. Later ones are dropped.
const MAX_CUES: usize = 32;

/// What `--churn` did. `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChurnCounts {
    pub leaves: u64,
    pub drops: u64,
    pub resumes: u64,
    pub joins: u64,
    pub rooms: u64,
}

/// Seats lost through no fault. `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unseated {
    pub displaced: u64,
    pub restarted: u64,
    pub reseated: u64,
    pub abandoned_commands: u64,
}

/// The acts that bots showed before their verdicts, and those of them that did not happen.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Predicted {
    pub acts: u64,
    pub taken_back: u64,
}

/// How many bots misbehaved in one way, and how many of their connections ended for each reason.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Misbehaviour {
    pub bots: u64,
    pub fates: BTreeMap<String, u64>,
}

pub struct Counters {
    pub clients: u64,
    pub connected: u64,
    pub unconnected: u64,
    pub disconnects: u64,
    pub reconnects: u64,
    pub allows_reconnects: bool,
    pub resyncs: u64,
    /// Resumes that were given a seat other than their own.
    pub wrong_seats: u64,
    pub churn: ChurnCounts,
    pub unseated: Unseated,
    /// The latest epoch in which each raid has had a room.
    pub epochs: BTreeMap<u32, u64>,
    pub misbehaving: BTreeMap<String, Misbehaviour>,
    pub commands: u64,
    pub verdicts: u64,
    /// Verdicts for a command that was never sent, or that had been answered already.
    pub stray_verdicts: u64,
    pub accepted: u64,
    pub refusals: BTreeMap<&'static str, u64>,
    pub predicted: Predicted,
    pub hash_checks: u64,
    pub desyncs: u64,
    /// The bytes received while the bots played.
    pub bytes: u64,
    pub latency_us: Histogram<u64>,
    pub staleness_us: Histogram<u64>,
    /// The time from a lost connection's last frame to the next one's first.
    pub pause_us: Histogram<u64>,
    pub won: u64,
    pub lost: u64,
    /// Each message, with how many bots had it.
    pub problems: BTreeMap<String, u64>,
    /// The first raid's fight as it stands.
    pub fight_status: Option<FightStatus>,
    /// Its cues that are yet to be shown.
    pub cues: Vec<String>,
    pub raid_counter: RaidCounter,
    /// The first fight that ended.
    pub first_fight: Option<FightRecord>,
    /// The raids whose fight is running.
    pub fighting: BTreeSet<u32>,
    /// This is set while a ramp measures a stage.
    pub window: Option<Window>,
}

impl Default for Counters {
    fn default() -> Self {
        Self {
            clients: 0,
            connected: 0,
            unconnected: 0,
            disconnects: 0,
            reconnects: 0,
            allows_reconnects: false,
            resyncs: 0,
            wrong_seats: 0,
            churn: ChurnCounts::default(),
            unseated: Unseated::default(),
            epochs: BTreeMap::new(),
            misbehaving: BTreeMap::new(),
            commands: 0,
            verdicts: 0,
            stray_verdicts: 0,
            accepted: 0,
            refusals: BTreeMap::new(),
            predicted: Predicted::default(),
            hash_checks: 0,
            desyncs: 0,
            bytes: 0,
            latency_us: histogram(),
            staleness_us: histogram(),
            pause_us: histogram(),
            won: 0,
            lost: 0,
            problems: BTreeMap::new(),
            fight_status: None,
            cues: Vec::new(),
            raid_counter: RaidCounter::default(),
            first_fight: None,
            fighting: BTreeSet::new(),
            window: None,
        }
    }
}

impl Counters {
    pub fn unanswered(&self) -> u64 {
        self.commands - self.verdicts - self.unseated.abandoned_commands
    }

    pub fn unexpected_disconnects(&self) -> u64 {
        self.disconnects + if self.allows_reconnects { 0 } else { self.reconnects }
    }

    /// Whether the run has failed already, whatever is still on its way.
    pub fn has_failed(&self) -> bool {
        self.unconnected + self.unexpected_disconnects() + self.wrong_seats + self.desyncs + self.stray_verdicts > 0
    }

    pub fn open_window(&mut self) {
        self.window = Some(Window::open(self.unanswered()));
    }

    pub fn count_staleness(&mut self, staleness: Duration) {
        self.staleness_us.saturating_record(micros(staleness));
        if let Some(window) = &mut self.window {
            window.staleness_us.saturating_record(micros(staleness));
        }
    }

    pub fn count_pause(&mut self, pause: Duration) {
        self.pause_us.saturating_record(micros(pause));
    }

    pub fn count_room(&mut self, raid: u32, epoch: u64) {
        let latest = self.epochs.entry(raid).or_default();
        self.churn.rooms += u64::from(epoch > *latest);
        *latest = epoch.max(*latest);
    }

    pub fn count_verdict(&mut self, verdict: Verdict, sent: Instant, arrived: Instant) {
        let latency = arrived - sent;
        if let Some(window) = &mut self.window {
            window.count_verdict(sent, latency);
        }
        self.verdicts += 1;
        self.accepted += u64::from(verdict.is_accepted());
        self.latency_us.saturating_record(micros(latency));
        if let Verdict::Refused(refused) = verdict {
            *self.refusals.entry(refused.reason.name()).or_default() += 1;
        }
    }

    pub fn count_abandoned(&mut self, sent: Instant) {
        self.unseated.abandoned_commands += 1;
        if let Some(window) = &mut self.window {
            window.forget_command(sent);
        }
    }

    pub fn note_cue(&mut self, line: String) {
        if self.cues.len() < MAX_CUES {
            self.cues.push(line);
        }
    }

    pub fn count_unconnected(&mut self, error: &Error) {
        self.unconnected += 1;
        self.note_problem(error);
    }

    pub fn count_disconnect(&mut self, error: &Error) {
        self.disconnects += 1;
        self.note_problem(error);
    }

    fn note_problem(&mut self, error: &Error) {
        let problem = sanitize(&error.to_string());
        if self.problems.len() < MAX_PROBLEMS || self.problems.contains_key(&problem) {
            *self.problems.entry(problem).or_default() += 1;
        }
    }
}
