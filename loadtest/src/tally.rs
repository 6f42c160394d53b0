//! What the bots count as they play.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hdrhistogram::Histogram;
use ledger_client::Error;
use ledger_wire::Verdict;
use tokio::time::Instant;

use crate::census::Census;
use crate::churn::ChurnCounts;
use crate::fight::{FightRecord, Glimpse, plain};
use crate::ramp::stage::Window;
use crate::report::Misbehaviour;
use crate::seating::Unseated;

/// This many different messages are kept. Later ones are only counted.
const MAX_PROBLEMS: usize = 16;
/// This many cues may wait to be shown. Later ones are dropped.
const MAX_CUES: usize = 32;

pub struct Tally {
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
    pub eras: BTreeMap<u32, u64>,
    pub misbehaving: BTreeMap<&'static str, Misbehaviour>,
    pub commands: u64,
    pub verdicts: u64,
    /// Verdicts for a command that was never sent, or that had been answered already.
    pub stray_verdicts: u64,
    pub accepted: u64,
    pub refusals: BTreeMap<&'static str, u64>,
    pub hash_checks: u64,
    pub desyncs: u64,
    /// The bytes received while the bots played.
    pub bytes: u64,
    pub latency_us: Histogram<u64>,
    pub staleness_us: Histogram<u64>,
    pub won: u64,
    pub lost: u64,
    /// Each message, with how many bots had it.
    pub problems: BTreeMap<String, u64>,
    /// The first raid's fight as it stands.
    pub glimpse: Option<Glimpse>,
    /// Its cues that are yet to be shown.
    pub cues: Vec<String>,
    pub census: Census,
    /// The first fight that ended.
    pub first_fight: Option<FightRecord>,
    /// The raids whose fight is running.
    pub fighting: BTreeSet<u32>,
    /// This is set while a ramp measures a stage.
    pub window: Option<Window>,
}

impl Default for Tally {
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
            eras: BTreeMap::new(),
            misbehaving: BTreeMap::new(),
            commands: 0,
            verdicts: 0,
            stray_verdicts: 0,
            accepted: 0,
            refusals: BTreeMap::new(),
            hash_checks: 0,
            desyncs: 0,
            bytes: 0,
            latency_us: histogram(),
            staleness_us: histogram(),
            won: 0,
            lost: 0,
            problems: BTreeMap::new(),
            glimpse: None,
            cues: Vec::new(),
            census: Census::default(),
            first_fight: None,
            fighting: BTreeSet::new(),
            window: None,
        }
    }
}

pub fn histogram() -> Histogram<u64> {
    Histogram::new_with_max(3_600_000_000, 3).expect("the bounds are valid")
}

pub fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

impl Tally {
    pub fn unanswered(&self) -> u64 {
        self.commands - self.verdicts - self.unseated.abandoned_commands
    }

    pub fn unexpected_disconnects(&self) -> u64 {
        self.disconnects + if self.allows_reconnects { 0 } else { self.reconnects }
    }

    /// Whether the run has failed already, whatever is still on its way.
    pub fn is_harmed(&self) -> bool {
        self.unconnected + self.unexpected_disconnects() + self.wrong_seats + self.desyncs + self.stray_verdicts > 0
    }

    pub fn count_staleness(&mut self, staleness: Duration) {
        self.staleness_us.saturating_record(micros(staleness));
        if let Some(window) = &mut self.window {
            window.staleness_us.saturating_record(micros(staleness));
        }
    }

    pub fn count_room(&mut self, raid: u32, era: u64) {
        let latest = self.eras.entry(raid).or_default();
        self.churn.rooms += u64::from(era > *latest);
        *latest = era.max(*latest);
    }

    pub fn count_verdict(&mut self, verdict: Verdict, sent: Instant, came: Instant) {
        let latency = came - sent;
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
        let problem = plain(&error.to_string());
        if self.problems.len() < MAX_PROBLEMS || self.problems.contains_key(&problem) {
            *self.problems.entry(problem).or_default() += 1;
        }
    }
}
