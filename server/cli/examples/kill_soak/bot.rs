//! A bot that plays, and keeps a record of what it was shown.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ledger_client::{Client, Status};
use ledger_loadtest::{Mind, Tactics};
use ledger_wire::fact::kind;
use ledger_wire::{Replica, SeatId, TagId, Update, Verdict};
use tokio::time::{Instant, sleep};

use crate::Outcome;

/// The state that a bot shares with the main thread.
#[derive(Default)]
pub struct Witness {
    pub step: u64,
    pub hashed_step: u64,
    pub commands: u64,
    pub unanswered: Option<u64>,
    pub losses: u64,
    pub returns: u64,
    pub testimonies: Vec<Testimony>,
    pub failure: Option<String>,
    /// The main thread sets this to stop the bot from sending.
    pub is_resting: bool,
}

/// All that one connection received, and the welcome of the next one.
#[derive(Default)]
pub struct Testimony {
    pub seat: SeatId,
    pub verdicts: Vec<(u64, Verdict)>,
    /// Each hash that was checked, and then the last frame.
    pub sights: Vec<Sight>,
    pub was_waiting: bool,
    pub welcome_step: u64,
    pub welcome_number: u64,
}

pub struct Sight {
    pub moment: Moment,
    pub print: Print,
}

/// A step, with the two things in a view that are not the simulation's and so are in no journal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub step: u64,
    pub connected: BTreeSet<SeatId>,
    pub is_still: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Print {
    /// The protocol's hash.
    Hash(u64),
    /// A hash of a frame that carried none. It leaves out the meters, which are sent only with a hash.
    Frame(u64),
}

impl Print {
    pub fn of_frame(replica: &Replica) -> Self {
        let shares = replica.facts().filter(|(_, key, _)| key.kind != kind::METER).map(|(scope, key, fields)| {
            let mut hasher = DefaultHasher::new();
            (scope as u8, key).hash(&mut hasher);
            fields.iter().enumerate().filter(|(_, field)| **field != 0).for_each(|field| field.hash(&mut hasher));
            hasher.finish()
        });
        Self::Frame(shares.fold(replica.tick(), u64::wrapping_add))
    }
}

impl Sight {
    fn new(replica: &Replica, print: Print) -> Self {
        let view = replica.view();
        let seats = (0..view.seats().count() as u32).map(SeatId);
        let connected = seats.filter(|&seat| view.player(seat).is_some_and(|player| player.connected)).collect();
        Self { moment: Moment { step: replica.step(), connected, is_still: view.pace() == 0 }, print }
    }
}

pub fn lock(witness: &Mutex<Witness>) -> MutexGuard<'_, Witness> {
    witness.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Bot {
    client: Client,
    mind: Mind,
    tactics: Tactics<TagId>,
    seen: Testimony,
    pub witness: Arc<Mutex<Witness>>,
}

impl Bot {
    pub fn new(client: Client, tactics: Tactics<TagId>, seed: u64) -> Self {
        let seen = Testimony { seat: client.replica().seat().expect("a joiner has a seat"), ..Testimony::default() };
        Self { client, mind: Mind::new(seed), tactics, seen, witness: Arc::default() }
    }

    pub async fn play(mut self) {
        let mut thought = pin!(sleep(Duration::ZERO));
        let failure = loop {
            let outcome = tokio::select! {
                () = &mut thought => self.think().map(|pause| thought.as_mut().reset(Instant::now() + pause)),
                update = self.client.next() => update.map_err(Into::into).and_then(|update| self.note(&update)),
            };
            if let Err(failure) = outcome {
                break failure;
            }
        };
        lock(&self.witness).failure = Some(format!("seat {}: {failure}", self.seen.seat.0));
    }

    /// Sends a command if one is due, and returns how long to wait before the next decision.
    fn think(&mut self) -> Outcome<Duration> {
        let mut witness = lock(&self.witness);
        if self.client.status() == Status::Live
            && witness.unanswered.is_none()
            && !witness.is_resting
            && let Some(intent) = self.mind.decide(self.client.replica(), self.client.view().tick(), &self.tactics)
        {
            witness.unanswered = Some(self.client.send(intent)?);
            witness.commands += 1;
            return Ok(self.mind.pause(true));
        }
        Ok(self.mind.pause(false))
    }

    fn note(&mut self, update: &Update) -> Outcome {
        let (replica, mut witness) = (self.client.replica(), lock(&self.witness));
        self.mind.note(update, replica);
        witness.step = replica.step();
        match *update {
            Update::Verdict { number, verdict } => {
                if witness.unanswered.take() != Some(number) || verdict == Verdict::Forgotten {
                    return Err(format!("command {number} got a verdict that it should not: {verdict:?}").into());
                }
                self.seen.verdicts.push((number, verdict));
            }
            Update::HashChecked { step, matched: false } => return Err(format!("a desync at step {step}").into()),
            Update::HashChecked { step, .. } => {
                self.seen.sights.push(Sight::new(replica, Print::Hash(replica.hash())));
                witness.hashed_step = step;
            }
            Update::Reconnecting { .. } => {
                self.seen.sights.push(Sight::new(replica, Print::of_frame(replica)));
                witness.losses += 1;
                self.seen.was_waiting = witness.unanswered.is_some();
            }
            Update::Reconnected => {
                let seat = self.seen.seat;
                let welcome = replica.welcome().filter(|it| it.seat == Some(seat)).ok_or("it lost its seat")?;
                (self.seen.welcome_step, self.seen.welcome_number) = (replica.step(), welcome.last_number);
                witness.testimonies.push(std::mem::replace(&mut self.seen, Testimony { seat, ..Testimony::default() }));
                witness.returns += 1;
            }
            _ => {}
        }
        Ok(())
    }
}
