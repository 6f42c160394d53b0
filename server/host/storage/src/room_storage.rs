//! A room's way to the data folder. The room's thread only encodes, and its task then waits while another thread writes.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::SystemTime;

use ledger_host_common::lock;
use ledger_journal::Catalogs;
use ledger_lang::Catalog;
use ledger_room::Room;
use ledger_sim::Sim;
use tokio::runtime::Handle;
use tokio::sync::OwnedMutexGuard;

use crate::crash_marker::CrashMarker;
use crate::journal::Journal;
use crate::remote::Lease;
use crate::report::Report;
use crate::room_files::RoomFiles;
use crate::room_store::RoomStore;
use crate::used_tokens::TokenId;

/// For how many turns after a crash a room is watched, not counting those in which it is paused. A journal holds every
/// step before a fatal one, so that step comes again at once. Watching for longer would blame rooms by chance.
const WATCHED_TURNS: u32 = 60;

pub struct RoomStorage {
    store: Arc<RoomStore>,
    /// The lock is never contended, since the room's task waits for each job that it starts.
    files: Arc<Mutex<RoomFiles>>,
    watch: Option<CrashWatch>,
}

/// Marks each turn of a room that was recovered after a crash, in case the room was the cause.
struct CrashWatch {
    marker: Arc<CrashMarker>,
    turns_left: u32,
    last_try: Option<OwnedMutexGuard<()>>,
}

impl RoomStorage {
    /// Nothing is written until [`Self::write`].
    pub fn new(store: &Arc<RoomStore>, room: &str, lease: Option<Arc<Lease>>) -> Self {
        Self::around(store, RoomFiles::new(room, store, lease), None)
    }

    pub(crate) fn around(store: &Arc<RoomStore>, files: RoomFiles, marker: Option<CrashMarker>) -> Self {
        let watch = marker.map(|it| CrashWatch { marker: Arc::new(it), turns_left: WATCHED_TURNS, last_try: None });
        Self { store: store.clone(), files: Arc::new(Mutex::new(files)), watch }
    }

    /// Call this before the room runs any rules. The turn lasts until [`Self::write`].
    pub async fn begin_turn(&mut self) {
        let Some(watch) = &mut self.watch else { return };
        if watch.marker.is_last_try() {
            watch.last_try = Some(self.store.last_try.clone().lock_owned().await);
        }
        let marker = watch.marker.clone();
        self.store.disk.spawn_blocking(move || marker.set()).await.ok();
    }

    /// Encodes the step that has just run, or the first state of a room that has run none.
    pub fn encode_step(&mut self, room: &Room) {
        lock(&self.files).encode_step(room);
        if let Some(watch) = self.watch.as_mut().filter(|_| !room.is_paused()) {
            watch.turns_left -= 1;
        }
    }

    /// Notes that a token was admitted to the room. It is written with the next step.
    pub fn encode_token(&mut self, token: TokenId, expires: SystemTime, room: &Room) {
        self.store.tokens.add(token, expires, room.sim().setup().seed);
        lock(&self.files).encode_token(token);
    }

    /// Adds a snapshot to the encoded step, so that the next start need not run any step again.
    pub fn encode_snapshot(&mut self, room: &Room) {
        lock(&self.files).journal.iter_mut().for_each(|journal| journal.encode_snapshot(room));
    }

    /// Writes what has been encoded, and publishes the reports in it. No byte of a step may be sent before this returns.
    /// It fails only by a panic.
    pub async fn write(&mut self) -> thread::Result<()> {
        self.end_turn().await;
        if !lock(&self.files).has_encoded() {
            return Ok(());
        }
        self.run_on(&self.store.disk, RoomFiles::write).await
    }

    /// Gives the last reports of a room that is over for good, and removes its files. Its name is then free.
    pub async fn end(&mut self, reports: Vec<Report>) {
        self.end_turn().await;
        self.run_on(&self.store.disk, |files| files.end(reports)).await.ok();
    }

    /// The room's hold on its name in the shared store, if there is one.
    pub fn lease(&self) -> Option<Arc<Lease>> {
        lock(&self.files).lease.clone()
    }

    /// Leaves what has been written in the shared store, and returns whether another server can now take the room up.
    pub async fn hand_over(&mut self) -> bool {
        let Some(lease) = self.lease() else { return false };
        lease.hand_over().await
    }

    /// Removes the files of a room that is no longer this server's, and gives no report.
    pub async fn discard(&mut self) {
        self.end_turn().await;
        self.run_on(&self.store.disk, RoomFiles::discard).await.ok();
    }

    /// Records a panic, and loads the room again if that was its first. That runs rules, so it is done in the blocking
    /// pool of the rooms' own runtime, whose stacks are large enough.
    pub async fn recover_from_panic(&mut self, catalog: Arc<Catalog>) -> Option<Sim> {
        self.end_turn().await;
        self.run_on(&Handle::current(), |files| files.recover_from_panic(&Catalogs::with(catalog))).await.ok()?
    }

    /// While this holds, the room must not sleep for long, so that the journal is tried again.
    pub fn is_failing(&self) -> bool {
        lock(&self.files).journal.as_ref().is_some_and(Journal::is_failing)
    }

    async fn end_turn(&mut self) {
        let Some(watch) = &mut self.watch else { return };
        let marker = watch.marker.clone();
        self.store.disk.spawn_blocking(move || marker.clear()).await.ok();
        watch.last_try = None;
        self.watch.take_if(|watch| watch.turns_left == 0);
    }

    async fn run_on<T: Send + 'static>(
        &self,
        pool: &Handle,
        job: impl FnOnce(&mut RoomFiles) -> T + Send + 'static,
    ) -> thread::Result<T> {
        let (files, span) = (self.files.clone(), tracing::Span::current());
        let running = pool.spawn_blocking(move || span.in_scope(|| job(&mut lock(&files))));
        running.await.map_err(|error| Box::new(error) as _)
    }
}
