//! One bot's connection: it follows the room, acts when it can, and accounts for every command.

use std::mem::replace;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ledger_client::{Client, Error, Stats, Status};
use ledger_wire::{CloseCode, Event, Standing, TagId, Update, Verdict};
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, timeout};

use crate::fight::{FightRecord, Glimpse, cue_line};
use crate::mind::Mind;
use crate::route::Route;
use crate::staleness::Staleness;
use crate::swarm::Swarm;
use crate::tactics::Tactics;

/// The longest wait for the last verdict, and then for the server to close.
const PATIENCE: Duration = Duration::from_secs(5);
/// A bot with no seat watches for at least this long before it asks again.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
/// An idle runtime's timers fire up to this late, as they count in whole milliseconds.
pub const TIMER_SLACK: Duration = Duration::from_millis(2);

/// How a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stay {
    Connected,
    /// It was displaced, or its room was restarted.
    Unseated,
    Failed,
}

pub struct Bot {
    swarm: Arc<Swarm>,
    pub client: Client,
    mind: Mind,
    /// These replace the swarm's tactics after a move, since the new room may have another catalog.
    tactics: Option<Tactics<TagId>>,
    raid: u32,
    /// One bot in each raid reports how its fights go.
    is_scribe: bool,
    /// A bot has one command out at a time.
    pending: Option<Pending>,
    counted: Counted,
    staleness: Staleness,
}

/// The part of the current client's totals that has already been counted.
#[derive(Default)]
struct Counted {
    /// This is `None` before play begins.
    bytes: Option<u64>,
    desyncs: u64,
    reconnects: u64,
    resyncs: u64,
    /// The frames and bytes that the bot had received at its last decision.
    thought: (u64, u64),
}

struct Pending {
    number: u64,
    sent: Instant,
}

impl Bot {
    pub fn new(swarm: Arc<Swarm>, client: Client, raid: u32, place: u32) -> Self {
        swarm.tally().connected += 1;
        let mind = Mind::new(u64::from(raid) << 32 | u64::from(place));
        let (counted, staleness) = Default::default();
        Self { swarm, client, mind, tactics: None, raid, is_scribe: place == 0, pending: None, counted, staleness }
    }

    /// Plays until `length` has passed, the run stops, or a seat frees up for a watching bot. It then waits for its
    /// last verdict.
    pub async fn stay(&mut self, length: Option<Duration>) -> Stay {
        let mut result = self.play_for(length).await;
        let (bytes, now) = (self.client.stats().bytes_received, self.seconds());
        self.swarm.tally().bytes += bytes - self.counted.bytes.take().unwrap_or(bytes);
        self.staleness.end(now, |sample| self.swarm.tally().count_staleness(sample));
        if result.is_ok() {
            // A verdict that does not come in time stays uncounted, which fails the run.
            result = timeout(PATIENCE, self.await_verdict()).await.unwrap_or(Ok(()));
        }
        if result.is_ok() && self.client.status() != Status::Live {
            result = Err(Error::Lost("it had not come back by the end".into()));
        }
        self.count_totals();
        result.map_or_else(|error| self.count_end(&error), |()| Stay::Connected)
    }

    fn count_end(&mut self, error: &Error) -> Stay {
        let mut tally = self.swarm.tally();
        match error.close_code() {
            Some(CloseCode::Restarted) => tally.unseated.restarted += 1,
            // One that was displaced while its connection was down learns of it when it resumes.
            Some(CloseCode::Displaced | CloseCode::CannotResume) if self.swarm.stands_in => {
                tally.unseated.displaced += 1
            }
            _ => {
                tally.count_disconnect(error);
                return Stay::Failed;
            }
        }
        if let Some(pending) = self.pending.take() {
            tally.count_abandoned(pending.sent);
        }
        Stay::Unseated
    }

    fn sees_a_seat_to_take(&self) -> bool {
        let (replica, view) = (self.client.replica(), self.client.replica().view());
        let is_watching = self.swarm.stands_in && replica.seat().is_none() && self.client.status() == Status::Live;
        is_watching && view.seats().any(|seat| view.player(seat.id).is_none())
    }

    pub async fn leave(&mut self) {
        drop(timeout(PATIENCE, self.client.leave()).await);
        self.count_totals();
    }

    pub fn move_to(&mut self, client: Client, route: &mut Route) {
        self.tactics = Some(route.roads.tactics.fit(client.replica().summary()).unwrap_or_else(|_| Tactics::none()));
        (self.client, self.pending, self.counted) = (client, None, Counted::default());
        self.mind = Mind::new(route.dice.roll().to_bits());
    }

    /// Takes totals from the client's own statistics, which include what arrived while the bot was not reading updates.
    fn count_totals(&mut self) {
        let (stats, mut tally) = (self.client.stats(), self.swarm.tally());
        tally.desyncs += stats.desyncs.saturating_sub(replace(&mut self.counted.desyncs, stats.desyncs));
        tally.reconnects += stats.reconnects - replace(&mut self.counted.reconnects, stats.reconnects);
        let resyncs = stats.snapshots.saturating_sub(1 + stats.reconnects);
        tally.resyncs += resyncs.saturating_sub(replace(&mut self.counted.resyncs, resyncs));
    }

    async fn play_for(&mut self, length: Option<Duration>) -> Result<(), Error> {
        let (mut thought, began) = (pin!(sleep(Duration::ZERO)), Instant::now());
        while !self.swarm.stopping.load(Relaxed) && length.is_none_or(|length| began.elapsed() < length) {
            tokio::select! {
                biased;
                () = &mut thought => {
                    if began.elapsed() >= SHORTEST_WATCH && self.sees_a_seat_to_take() {
                        break;
                    }
                    if self.pending.is_none() && thought.deadline().elapsed() > TIMER_SLACK {
                        // The runtime is behind, so yield: other bots' verdicts must not wait for this decision.
                        yield_now().await;
                    }
                    let has_sent = self.think(thought.deadline().elapsed())?;
                    thought.as_mut().reset(Instant::now() + self.mind.pause(has_sent));
                }
                updates = self.client.next_frame() => {
                    let (updates, came) = (updates?, Instant::now());
                    self.time_frame(came, updates.iter().any(|update| matches!(update, Update::Reconnected)));
                    updates.into_iter().for_each(|update| self.note(update, came));
                }
            }
        }
        Ok(())
    }

    async fn await_verdict(&mut self) -> Result<(), Error> {
        while self.pending.is_some() || self.client.status() != Status::Live {
            let update = self.client.next().await?;
            self.note(update, Instant::now());
        }
        Ok(())
    }

    fn seconds(&self) -> f64 {
        self.swarm.began.elapsed().as_secs_f64()
    }

    fn time_frame(&mut self, came: Instant, is_first_of_connection: bool) {
        if self.counted.bytes.is_none() || self.client.status() != Status::Live {
            return;
        }
        let (now, mut tally) = ((came - self.swarm.began).as_secs_f64(), self.swarm.tally());
        let mut record = |sample| tally.count_staleness(sample);
        if is_first_of_connection {
            self.staleness.interrupt(now, &mut record);
        }
        if self.staleness.is_fresh() {
            self.staleness.note_round_trip(self.client.stats().round_trip);
        }
        self.staleness.frame(self.client.replica().step(), now, record);
    }

    /// Whether this is the one bot whose replica supplies the progress display and the raid's counts.
    fn is_witness(&self) -> bool {
        self.is_scribe && self.raid == 0
    }

    /// Updates the figures that a ramp reads while the bot is still playing.
    fn count_thought(&mut self, lag: Duration, stats: &Stats) {
        if stats.reconnects != self.counted.reconnects {
            self.count_totals();
        }
        let (frames, bytes) = replace(&mut self.counted.thought, (stats.frames, stats.bytes_received));
        let mut tally = self.swarm.tally();
        if let Some(window) = &mut tally.window {
            window.count_thought(lag, stats.frames - frames, stats.bytes_received - bytes);
        }
        if self.is_scribe {
            match self.client.replica().view().fight().is_none_or(|fight| fight.standing == Standing::Running) {
                true => tally.fighting.insert(self.raid),
                false => tally.fighting.remove(&self.raid),
            };
        }
    }

    /// Makes one decision, `lag` after it was due. Returns whether it sent a command.
    fn think(&mut self, lag: Duration) -> Result<bool, Error> {
        if !self.swarm.playing.load(Relaxed) || self.client.status() != Status::Live {
            return Ok(false);
        }
        let stats = self.client.stats();
        self.count_thought(lag, &stats);
        self.counted.bytes.get_or_insert(stats.bytes_received);
        self.staleness.note_round_trip(stats.round_trip);
        let view = self.client.view();
        if self.is_witness() {
            let mut tally = self.swarm.tally();
            tally.glimpse = Glimpse::of(view);
            tally.census.sample(view);
        }
        if self.pending.is_some() {
            return Ok(false);
        }
        let tactics = self.tactics.as_ref().unwrap_or(&self.swarm.tactics);
        let Some(intent) = self.mind.decide(self.client.replica(), view.tick(), tactics) else {
            return Ok(false);
        };
        // The time is taken under the lock, so that a ramp's window opens either before the command or after it.
        let mut tally = self.swarm.tally();
        self.pending = Some(Pending { sent: Instant::now(), number: self.client.send(intent)? });
        tally.commands += 1;
        if self.raid == 0 {
            tally.census.count_command();
        }
        Ok(true)
    }

    fn note(&mut self, update: Update, came: Instant) {
        self.mind.note(&update, self.client.replica());
        match update {
            Update::Verdict { number, verdict } => self.note_verdict(number, verdict, came),
            Update::HashChecked { matched, .. } => {
                let mut tally = self.swarm.tally();
                tally.hash_checks += 1;
                tally.desyncs += u64::from(!matched);
                self.counted.desyncs += u64::from(!matched);
            }
            Update::Event { event: Event::Standing(standing), .. } if self.is_scribe => {
                let mut tally = self.swarm.tally();
                tally.won += u64::from(standing == Standing::Won);
                tally.lost += u64::from(standing == Standing::Lost);
                if tally.first_fight.is_none() {
                    tally.first_fight = FightRecord::of(self.client.view());
                }
            }
            Update::Event { event: Event::Hit(_), .. } if self.is_witness() => self.swarm.tally().census.count_hit(),
            Update::Event { event: Event::Cue { cue, entity, .. }, tick } if self.is_witness() => {
                self.swarm.tally().note_cue(cue_line(self.client.view(), tick, cue, entity));
            }
            _ => {}
        }
    }

    fn note_verdict(&mut self, number: u64, verdict: Verdict, came: Instant) {
        let Some(pending) = self.pending.take_if(|pending| pending.number == number) else {
            self.swarm.tally().stray_verdicts += 1;
            return;
        };
        self.swarm.tally().count_verdict(verdict, pending.sent, came);
    }
}
