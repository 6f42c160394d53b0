//! A bot that plays, and keeps a record of what it was shown.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ledger_client::{Client, Status};
use ledger_loadtest::{BotAi, Tactics};
use ledger_wire::fact::SeatKind;
use ledger_wire::{Replica, SeatId, TagId, Update, Verdict};
use tokio::time::{Instant, sleep};

use crate::Outcome;

/// The state that a bot shares with the main thread.
#[derive(Default)]
pub struct BotState {
    pub step: u64,
    pub hashed_step: u64,
    pub commands: u64,
    pub unanswered: Option<u64>,
    pub disconnects: u64,
    pub reconnects: u64,
    pub sessions: Vec<SessionLog>,
    pub failure: Option<String>,
    /// The main thread sets this to stop the bot from sending.
    pub is_stopping: bool,
}

/// All that one connection received, and the welcome of the next one.
#[derive(Default)]
pub struct SessionLog {
    pub seat: SeatId,
    pub verdicts: Vec<(u64, Verdict)>,
    /// Each hash that was checked, and then the last frame.
    pub observations: Vec<Observation>,
    pub was_waiting: bool,
    pub welcome_step: u64,
    pub welcome_number: u64,
}

pub struct Observation {
    pub key: ViewKey,
    pub fingerprint: Fingerprint,
}

/// A step, with the two things in a view that are not the simulation's and so are in no journal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ViewKey {
    pub step: u64,
    pub connected: BTreeSet<SeatId>,
    pub is_paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fingerprint {
    /// The protocol's hash.
    Hash(u64),
    /// A hash of a frame that carried none. It leaves out the meters, which are sent only with a hash.
    Frame(u64),
}

impl Fingerprint {
    pub fn of_frame(replica: &Replica) -> Self {
        let shares =
            replica.facts().filter(|(_, key, _)| key.kind != SeatKind::Meter as u8).map(|(scope, key, fields)| {
                let mut hasher = DefaultHasher::new();
                (scope as u8, key).hash(&mut hasher);
                fields.iter().enumerate().filter(|(_, field)| **field != 0).for_each(|field| field.hash(&mut hasher));
                hasher.finish()
            });
        Self::Frame(shares.fold(replica.tick(), u64::wrapping_add))
    }
}

impl Observation {
    fn new(replica: &Replica, fingerprint: Fingerprint) -> Self {
        let view = replica.view();
        let seats = (0..view.seats().count() as u32).map(SeatId);
        let connected = seats.filter(|&seat| view.player(seat).is_some_and(|player| player.connected)).collect();
        Self { key: ViewKey { step: replica.step(), connected, is_paused: view.pace() == 0 }, fingerprint }
    }
}

pub fn lock(state: &Mutex<BotState>) -> MutexGuard<'_, BotState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Bot {
    client: Client,
    ai: BotAi,
    tactics: Tactics<TagId>,
    seen: SessionLog,
    pub state: Arc<Mutex<BotState>>,
}

impl Bot {
    pub fn new(client: Client, tactics: Tactics<TagId>, seed: u64) -> Self {
        let seen = SessionLog { seat: client.replica().seat().expect("a joiner has a seat"), ..SessionLog::default() };
        Self { client, ai: BotAi::new(seed), tactics, seen, state: Arc::default() }
    }

    pub async fn play(mut self) {
        let mut decision = pin!(sleep(Duration::ZERO));
        let failure = loop {
            let outcome = tokio::select! {
                () = &mut decision => self.think().map(|pause| decision.as_mut().reset(Instant::now() + pause)),
                update = self.client.next() => update.map_err(Into::into).and_then(|update| self.note(&update)),
            };
            if let Err(failure) = outcome {
                break failure;
            }
        };
        lock(&self.state).failure = Some(format!("seat {}: {failure}", self.seen.seat.0));
    }

    /// Sends a command if one is due, and returns how long to wait before the next decision.
    fn think(&mut self) -> Outcome<Duration> {
        let mut state = lock(&self.state);
        if self.client.status() == Status::Live
            && state.unanswered.is_none()
            && !state.is_stopping
            && let Some(intent) = self.ai.decide(self.client.view(), &self.tactics)
        {
            state.unanswered = Some(self.client.send(intent)?);
            state.commands += 1;
            return Ok(self.ai.pause(true));
        }
        Ok(self.ai.pause(false))
    }

    fn note(&mut self, update: &Update) -> Outcome {
        let (replica, mut state) = (self.client.replica(), lock(&self.state));
        self.ai.note(update, replica);
        state.step = replica.step();
        match *update {
            Update::Verdict { number, verdict } => {
                if state.unanswered.take() != Some(number) || verdict == Verdict::Forgotten {
                    return Err(format!("command {number} got a verdict that it should not: {verdict:?}").into());
                }
                self.seen.verdicts.push((number, verdict));
            }
            Update::HashChecked { step, matched: false } => return Err(format!("a desync at step {step}").into()),
            Update::HashChecked { step, .. } => {
                self.seen.observations.push(Observation::new(replica, Fingerprint::Hash(replica.hash())));
                state.hashed_step = step;
            }
            Update::Reconnecting { .. } => {
                self.seen.observations.push(Observation::new(replica, Fingerprint::of_frame(replica)));
                state.disconnects += 1;
                self.seen.was_waiting = state.unanswered.is_some();
            }
            Update::Reconnected => {
                let seat = self.seen.seat;
                let welcome = replica.welcome().filter(|it| it.seat == Some(seat)).ok_or("it lost its seat")?;
                (self.seen.welcome_step, self.seen.welcome_number) = (replica.step(), welcome.last_number);
                state.sessions.push(std::mem::replace(&mut self.seen, SessionLog { seat, ..SessionLog::default() }));
                state.reconnects += 1;
            }
            _ => {}
        }
        Ok(())
    }
}
