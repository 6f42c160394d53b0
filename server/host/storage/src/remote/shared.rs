//! What the rooms and the store's tasks share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use ledger_host_common::{lock, metrics::register};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::sync::{Notify, watch};

use super::bucket::{Bucket, StoreError, Stored};
use super::claims::{Bundle, Tenure};
use super::logs::{self, Log};
use super::segments::{Key, LogWriter, Part};
use crate::config::Timing;
use crate::outbox::Claim;

const LOG_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct StoreMetrics {
    pub(super) lag: Gauge<f64, AtomicU64>,
    pub(super) writes: Counter,
    pub(super) errors: Counter,
    pub(super) taken_up: Counter,
    pub(super) handed_over: Counter,
    pub(super) discarded: Counter,
}

impl StoreMetrics {
    pub fn new(registry: &mut Registry) -> Self {
        Self {
            lag: register(registry, "store_lag_seconds", "How long the oldest write that the store lacks has waited"),
            writes: register(registry, "store_writes", "Requests to write to the store, or to delete from it"),
            errors: register(registry, "store_errors", "Operations on the store that failed"),
            taken_up: register(registry, "rooms_taken_up", "Rooms that were loaded from the store"),
            handed_over: register(
                registry,
                "rooms_handed_over",
                "Rooms that were left in the store for another server",
            ),
            discarded: register(
                registry,
                "rooms_discarded",
                "Rooms that were dropped because another server had taken them",
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    /// Its first claim is being written.
    Claiming,
    Held,
    /// The claim that lets it go is being written.
    Releasing,
    /// Another server may have taken it. It plays on, but nothing of it is stored until it has been claimed again.
    Doubted,
    /// It was handed over or taken.
    Gone,
}

/// A room that this server has, or has yet to let go of.
pub(super) struct Slot {
    pub standing: Standing,
    pub tenure: Tenure,
    /// The room's lease has been dropped.
    pub is_closed: bool,
    /// What a handover that got no answer may have stored.
    pub unsure: Option<Bundle>,
    /// The last moment as of which the store has said that the room is this server's.
    pub confirmed_at: Instant,
}

pub(super) struct State {
    pub log_id: String,
    /// Whether that log has been sealed, and the next has yet to begin.
    pub is_renewing: bool,
    pub log: LogWriter,
    pub slots: BTreeMap<String, Slot>,
    /// What is owed and not yet in the store. A report is published once it is.
    pub unstored: BTreeMap<Key, Option<Claim>>,
    /// What is owed and in the log, and which of that has an object of its own too.
    pub owed: BTreeSet<Key>,
    pub archived: BTreeSet<Key>,
    /// When the newest segment that the store has was cut.
    pub stored_as_of: Instant,
    /// When the write that is under way began.
    pub writing_since: Option<Instant>,
    /// When an outage last ended, after which other servers get a lease's time to write again too.
    pub recovered_at: Option<Instant>,
    /// When the process last found that it had been frozen.
    pub thawed_at: Option<Instant>,
    pub last_awake: (Instant, SystemTime),
    /// A moment by this machine's steady clock and by the store's.
    pub clock: (Instant, SystemTime),
    pub last_logged: Option<Instant>,
}

impl State {
    pub(super) fn new(log_id: String) -> Self {
        let now = (Instant::now(), SystemTime::now());
        Self {
            log_id,
            is_renewing: false,
            log: LogWriter::default(),
            slots: BTreeMap::new(),
            unstored: BTreeMap::new(),
            owed: BTreeSet::new(),
            archived: BTreeSet::new(),
            stored_as_of: now.0,
            writing_since: None,
            recovered_at: None,
            thawed_at: None,
            last_awake: now,
            clock: now,
            last_logged: None,
        }
    }

    pub(super) fn standing(&self, room: &str) -> Standing {
        self.slots.get(room).map_or(Standing::Gone, |slot| slot.standing)
    }

    pub(super) fn store_time(&self) -> SystemTime {
        self.clock.1 + self.clock.0.elapsed()
    }

    pub(super) fn lag(&self) -> Duration {
        self.writing_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub(super) fn bundle(&self, room: &str) -> Bundle {
        Bundle::of(|part| self.log.get(&(room.into(), part)).to_vec())
    }

    pub(super) fn owe(&mut self, key: Key, bytes: Vec<u8>, claim: Option<Claim>) {
        self.log.set(key.clone(), Some(bytes));
        self.unstored.insert(key, claim);
    }

    /// Whether a handover has gone unanswered. No segment may be cut until that is settled, since one with the room could
    /// give its fight a second result, and one without it would undo what earlier segments have.
    pub(super) fn has_unsure_handover(&self) -> bool {
        self.slots.values().any(|slot| slot.standing == Standing::Doubted && slot.unsure.is_some())
    }

    /// Notes that the store has this claim of this server's.
    pub(super) fn hold(&mut self, room: &str, tenure: Tenure) {
        let epoch = tenure.epoch;
        if let Some(slot) = self.slots.get_mut(room) {
            (slot.standing, slot.tenure, slot.unsure) = (Standing::Held, tenure, None);
            self.log.set((room.into(), Part::Epoch), Some(epoch.to_le_bytes().into()));
            self.log.resend(room);
        }
    }

    /// Forgets a room, but for what it owes and the store already has. Returns its reports that will never be final.
    pub(super) fn let_go(&mut self, room: &str) -> Vec<Claim> {
        self.slots.get_mut(room).into_iter().for_each(|slot| slot.standing = Standing::Gone);
        for key in self.log.keys_of(room).into_iter().filter(|key| !self.owed.contains(key)) {
            self.log.set(key, None);
        }
        self.unstored.extract_if(.., |(own, _), _| own == room).filter_map(|(_, claim)| claim).collect()
    }

    /// Notes that the process is running. A suspended machine stops its steady clock, so both clocks are read.
    pub(super) fn note_awake(&mut self, timing: &Timing) {
        let now = (Instant::now(), SystemTime::now());
        let gap = (now.0 - self.last_awake.0).max(now.1.duration_since(self.last_awake.1).unwrap_or_default());
        self.last_awake = now;
        // The last write may have been a third of a lease old already.
        if gap > timing.lease / 2 {
            self.thawed_at = Some(now.0);
        }
    }
}

pub(super) struct Shared {
    pub bucket: Bucket,
    pub timing: Timing,
    pub metrics: StoreMetrics,
    /// It is never held during a call to the store or the disk.
    pub state: Mutex<State>,
    /// It fires when a segment is stored, or a slot changes.
    pub changed: watch::Sender<()>,
    /// It has the next segment written at once.
    pub hurry: Notify,
    /// The sealed log that was read last, since its rooms are taken up one by one.
    pub last_read: tokio::sync::Mutex<Option<(String, Arc<Log>)>>,
}

impl Shared {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.state());
        self.changed.send_replace(());
        outcome
    }

    pub(super) async fn until(&self, holds: impl Fn(&mut State) -> bool) {
        let mut changes = self.changed.subscribe();
        while !holds(&mut self.state()) {
            changes.changed().await.ok();
        }
    }

    /// Waits until the store has all that has been given to the log.
    pub(super) async fn flush(&self) {
        let asked = Instant::now();
        self.hurry.notify_one();
        self.until(|state| state.stored_as_of >= asked).await;
    }

    pub(super) fn is_answering(&self) -> bool {
        self.state().lag() < self.timing.lease / 3
    }

    /// Seals a log whose server has written nothing for a lease. Returns its seal's number, if it has one.
    pub(super) async fn seal_if_lost(&self, log: &str) -> Stored<Option<u64>> {
        let is_alive = |written: SystemTime| {
            let (state, lease) = (self.state(), self.timing.lease);
            let was_cut_off = state.lag() >= lease / 3 || state.recovered_at.is_some_and(|at| at.elapsed() < lease);
            was_cut_off || state.store_time() < written + lease
        };
        logs::seal(&self.bucket, log, is_alive).await
    }

    pub(super) async fn read_log(&self, log: &str, seal: u64) -> Stored<Arc<Log>> {
        let mut last = self.last_read.lock().await;
        if let Some((_, read)) = last.as_ref().filter(|(id, _)| id == log) {
            return Ok(read.clone());
        }
        let read = Arc::new(logs::read(&self.bucket, log, seal).await?);
        *last = Some((log.into(), read.clone()));
        Ok(read)
    }

    pub(super) fn report(&self, doing: &str, error: &StoreError) {
        self.metrics.errors.inc();
        let last_logged = &mut self.state().last_logged;
        if last_logged.is_none_or(|at| at.elapsed() >= LOG_INTERVAL) {
            *last_logged = Some(Instant::now());
            tracing::error!(%error, "cannot {doing} in the store, and will try again");
        }
    }
}
