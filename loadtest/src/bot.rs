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

use crate::ai::BotAi;
use crate::dialer::Dialer;
use crate::fight::{FightRecord, FightStatus, cue_line};
use crate::staleness::Staleness;
use crate::swarm::Swarm;
use crate::tactics::Tactics;

/// The longest wait for the last verdict, and then for the server to close.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);
/// A bot with no seat watches for at least this long before it asks again.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
/// An idle runtime's timers fire up to this late, as they count in whole milliseconds.
pub const TIMER_SLACK: Duration = Duration::from_millis(2);

/// How a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionEnd {
    Connected,
    /// It was displaced, or its room was restarted.
    Unseated,
    Failed,
}

pub struct Bot {
    swarm: Arc<Swarm>,
    pub client: Client,
    ai: BotAi,
    /// These replace the swarm's tactics after a move, since the new room may have another catalog.
    tactics: Option<Tactics<TagId>>,
    raid: u32,
    /// One bot in each raid reports how its fights go.
    is_reporter: bool,
    /// One bot in each run supplies the progress display and the first raid's counts.
    is_observer: bool,
    /// A bot has one command out at a time.
    pending: Option<Pending>,
    counted: Counted,
    staleness: Staleness,
    last_frame: Option<Instant>,
}

/// The part of the current client's totals that has already been counted.
#[derive(Default)]
struct Counted {
    /// This is `None` before play begins.
    bytes: Option<u64>,
    desyncs: u64,
    reconnects: u64,
    resyncs: u64,
    /// The snapshots that came because a reset made the sides anew, which repair nothing.
    reset_snapshots: u64,
    /// The steps of the last welcome and the last snapshot.
    welcome_step: Option<u64>,
    snapshot_step: Option<u64>,
    /// The frames and bytes that the bot had received at its last decision.
    decision: (u64, u64),
}

impl Counted {
    fn note(&mut self, update: &Update, step: u64) {
        match update {
            Update::Welcomed => self.welcome_step = Some(step),
            Update::Snapshot => self.snapshot_step = Some(step).filter(|_| self.welcome_step != Some(step)),
            Update::Event { event: Event::Standing(Standing::Waiting), .. } => {
                self.reset_snapshots += u64::from(self.snapshot_step.take() == Some(step));
            }
            _ => {}
        }
    }
}

struct Pending {
    number: u64,
    sent: Instant,
}

impl Bot {
    /// A run that shares its rooms with others numbers its bots in each from `first_index`.
    pub fn new(swarm: Arc<Swarm>, client: Client, raid: u32, index: u32, first_index: u32) -> Self {
        swarm.counters().connected += 1;
        let ai = BotAi::new(u64::from(raid) << 32 | u64::from(index));
        let (counted, staleness) = Default::default();
        Self {
            swarm,
            client,
            ai,
            tactics: None,
            raid,
            is_reporter: index == 0,
            is_observer: raid == 0 && index == first_index,
            pending: None,
            counted,
            staleness,
            last_frame: None,
        }
    }

    /// Plays until `length` has passed, the run stops, or a seat frees up for a watching bot. It then waits for its
    /// last verdict.
    pub async fn play_session(&mut self, length: Option<Duration>) -> SessionEnd {
        let mut result = self.play_for(length).await;
        let (bytes, now) = (self.client.stats().bytes_received, self.seconds());
        self.swarm.counters().bytes += bytes - self.counted.bytes.take().unwrap_or(bytes);
        self.staleness.end(now, |sample| self.swarm.counters().count_staleness(sample));
        if result.is_ok() {
            // A verdict that does not come in time stays uncounted, which fails the run.
            result = timeout(REPLY_TIMEOUT, self.await_verdict()).await.unwrap_or(Ok(()));
        }
        if result.is_ok() && self.client.status() != Status::Live {
            result = Err(Error::Lost("it had not come back by the end".into()));
        }
        self.count_totals();
        result.map_or_else(|error| self.count_end(&error), |()| SessionEnd::Connected)
    }

    fn count_end(&mut self, error: &Error) -> SessionEnd {
        let mut counters = self.swarm.counters();
        match error.close_code() {
            Some(CloseCode::Restarted) => counters.unseated.restarted += 1,
            // One that was displaced while its connection was down learns of it when it resumes.
            Some(CloseCode::Displaced | CloseCode::CannotResume) if self.swarm.stands_in => {
                counters.unseated.displaced += 1
            }
            _ => {
                counters.count_disconnect(error);
                return SessionEnd::Failed;
            }
        }
        if let Some(pending) = self.pending.take() {
            counters.count_abandoned(pending.sent);
        }
        SessionEnd::Unseated
    }

    fn sees_a_seat_to_take(&self) -> bool {
        let (replica, view) = (self.client.replica(), self.client.replica().view());
        let is_watching = self.swarm.stands_in && replica.seat().is_none() && self.client.status() == Status::Live;
        is_watching && view.seats().any(|seat| view.player(seat.id).is_none())
    }

    pub async fn leave(&mut self) {
        drop(timeout(REPLY_TIMEOUT, self.client.leave()).await);
        self.count_totals();
    }

    pub fn move_to(&mut self, client: Client, dialer: &mut Dialer) {
        self.tactics =
            Some(dialer.dial_config.tactics.resolve(client.replica().summary()).unwrap_or_else(|_| Tactics::none()));
        (self.client, self.pending, self.counted) = (client, None, Counted::default());
        self.ai = BotAi::new(dialer.rng.fraction().to_bits());
    }

    /// Takes totals from the client's own statistics, which include what arrived while the bot was not reading updates.
    fn count_totals(&mut self) {
        let (stats, mut counters) = (self.client.stats(), self.swarm.counters());
        counters.desyncs += stats.desyncs.saturating_sub(replace(&mut self.counted.desyncs, stats.desyncs));
        counters.reconnects += stats.reconnects - replace(&mut self.counted.reconnects, stats.reconnects);
        let resyncs = stats.snapshots.saturating_sub(1 + stats.reconnects + self.counted.reset_snapshots);
        counters.resyncs += resyncs.saturating_sub(replace(&mut self.counted.resyncs, resyncs));
    }

    async fn play_for(&mut self, length: Option<Duration>) -> Result<(), Error> {
        let (mut decision, began) = (pin!(sleep(Duration::ZERO)), Instant::now());
        while !self.swarm.stopping.load(Relaxed) && length.is_none_or(|length| began.elapsed() < length) {
            let step = self.client.replica().step();
            tokio::select! {
                biased;
                () = &mut decision => {
                    if began.elapsed() >= SHORTEST_WATCH && self.sees_a_seat_to_take() {
                        break;
                    }
                    if self.pending.is_none() && decision.deadline().elapsed() > TIMER_SLACK {
                        // The runtime is behind, so yield: other bots' verdicts must not wait for this decision.
                        yield_now().await;
                    }
                    let has_sent = self.think(decision.deadline().elapsed())?;
                    decision.as_mut().reset(Instant::now() + self.ai.pause(has_sent));
                }
                updates = self.client.next_frame() => {
                    let (updates, arrived) = (updates?, Instant::now());
                    // A prediction comes with no frame.
                    if step != self.client.replica().step() || !matches!(updates[..], [Update::Predicted { .. }, ..]) {
                        self.time_frame(arrived, updates.iter().any(|update| matches!(update, Update::Reconnected)));
                    }
                    updates.into_iter().for_each(|update| self.note(update, arrived));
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

    fn time_frame(&mut self, arrived: Instant, is_first_of_connection: bool) {
        if self.counted.bytes.is_none() || self.client.status() != Status::Live {
            return;
        }
        let (now, mut counters) = ((arrived - self.swarm.began).as_secs_f64(), self.swarm.counters());
        if let Some(last_frame) = self.last_frame.replace(arrived).filter(|_| is_first_of_connection) {
            counters.count_pause(arrived - last_frame);
        }
        let mut record = |sample| counters.count_staleness(sample);
        if is_first_of_connection {
            self.staleness.interrupt(now, &mut record);
        }
        if self.staleness.is_fresh() {
            self.staleness.note_round_trip(self.client.stats().round_trip);
        }
        self.staleness.frame(self.client.replica().step(), now, record);
    }

    /// Updates the figures that a ramp reads while the bot is still playing.
    fn count_decision(&mut self, lag: Duration, stats: &Stats) {
        if stats.reconnects != self.counted.reconnects {
            self.count_totals();
        }
        let (frames, bytes) = replace(&mut self.counted.decision, (stats.frames, stats.bytes_received));
        let mut counters = self.swarm.counters();
        if let Some(window) = &mut counters.window {
            window.count_decision(lag, stats.frames - frames, stats.bytes_received - bytes);
        }
        if self.is_reporter {
            match self.client.replica().view().fight().is_none_or(|fight| fight.standing == Standing::Running) {
                true => counters.fighting.insert(self.raid),
                false => counters.fighting.remove(&self.raid),
            };
        }
    }

    /// Makes one decision, `lag` after it was due. Returns whether it sent a command.
    fn think(&mut self, lag: Duration) -> Result<bool, Error> {
        if !self.swarm.playing.load(Relaxed) || self.client.status() != Status::Live {
            return Ok(false);
        }
        let stats = self.client.stats();
        self.count_decision(lag, &stats);
        self.counted.bytes.get_or_insert(stats.bytes_received);
        self.staleness.note_round_trip(stats.round_trip);
        let view = self.client.view();
        if self.is_observer {
            let mut counters = self.swarm.counters();
            counters.fight_status = FightStatus::of(view);
            counters.raid_counter.sample(self.client.replica().welcome().map_or("", |it| &it.room), view);
        }
        if self.pending.is_some() {
            return Ok(false);
        }
        let tactics = self.tactics.as_ref().unwrap_or(&self.swarm.tactics);
        let Some(intent) = self.ai.decide(view, tactics) else {
            return Ok(false);
        };
        // The time is taken under the lock, so that a ramp's window opens either before the command or after it.
        let mut counters = self.swarm.counters();
        self.pending = Some(Pending { sent: Instant::now(), number: self.client.send(intent)? });
        counters.commands += 1;
        if self.raid == 0 {
            counters.raid_counter.count_command();
        }
        Ok(true)
    }

    fn note(&mut self, update: Update, arrived: Instant) {
        self.ai.note(&update, self.client.replica());
        self.counted.note(&update, self.client.replica().step());
        match update {
            Update::Verdict { number, verdict } => self.note_verdict(number, verdict, arrived),
            Update::Predicted { event: Event::Started { .. }, .. } => self.swarm.counters().predicted.acts += 1,
            Update::TakenBack { .. } => self.swarm.counters().predicted.taken_back += 1,
            Update::HashChecked { matched, .. } => {
                let mut counters = self.swarm.counters();
                counters.hash_checks += 1;
                counters.desyncs += u64::from(!matched);
                self.counted.desyncs += u64::from(!matched);
            }
            Update::Event { event: Event::Standing(standing), .. } if self.is_reporter => {
                let mut counters = self.swarm.counters();
                counters.won += u64::from(standing == Standing::Won);
                counters.lost += u64::from(standing == Standing::Lost);
                if counters.first_fight.is_none() {
                    counters.first_fight = FightRecord::of(self.client.view());
                }
            }
            Update::Event { event: Event::Hit(_), .. } if self.is_observer => {
                self.swarm.counters().raid_counter.count_hit()
            }
            Update::Event { event: Event::Cue { cue, entity, .. }, tick } if self.is_observer => {
                self.swarm.counters().note_cue(cue_line(self.client.view(), tick, cue, entity));
            }
            _ => {}
        }
    }

    fn note_verdict(&mut self, number: u64, verdict: Verdict, arrived: Instant) {
        let Some(pending) = self.pending.take_if(|pending| pending.number == number) else {
            self.swarm.counters().stray_verdicts += 1;
            return;
        };
        self.swarm.counters().count_verdict(verdict, pending.sent, arrived);
    }
}
