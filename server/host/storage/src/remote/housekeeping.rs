//! Finishes what this server and lost ones owe, and keeps the store within its limits.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::bucket::{Stored, decode, failed};
use super::claims::{self, DUE, ROOMS, seconds};
use super::handover::{disown, reclaim, release, rescue};
use super::logs::{self, SERVERS};
use super::recordings::{CHUNKS, Finished, expire_chunks};
use super::segments::{Key, Part};
use super::shared::{Shared, Standing};
use crate::folder::unescape;
use crate::outbox::{Claim, Outbox};
use crate::recording::Recording;
use crate::store::JournalStore;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
const TRIM_INTERVAL: Duration = Duration::from_secs(60);
const MAX_CONCURRENT: usize = 16;
/// A sweep looks at this many other logs, chosen at random, so that a large fleet's cost does not grow with its square.
const LOGS_PER_SWEEP: usize = 8;

#[derive(Clone)]
pub(super) struct Housekeeper {
    pub shared: Arc<Shared>,
    pub outbox: Arc<Outbox>,
    pub journals: Arc<JournalStore>,
}

impl Housekeeper {
    /// Claims doubted rooms again, and lets closed ones go.
    pub(super) async fn tend_rooms(self) {
        let (shared, mut changes) = (&*self.shared, self.shared.changed.subscribe());
        loop {
            // A claim for a sealed log would hide what that log has of the room.
            shared.until(|state| !state.is_renewing).await;
            let slots = Vec::from_iter(
                shared
                    .state()
                    .slots
                    .iter()
                    .filter(|(_, it)| it.is_closed || it.standing == Standing::Doubted)
                    .map(|(room, it)| (room.clone(), it.standing, it.tenure.clone())),
            );
            let tend = |(room, standing, tenure): (String, _, _)| async move {
                match standing {
                    Standing::Doubted => reclaim(shared, &room, &tenure).await,
                    Standing::Held => release(shared, &room).await,
                    Standing::Claiming => disown(shared, &room).await,
                    Standing::Gone => Ok(shared.change(|state| _ = state.slots.remove(&room))),
                    Standing::Releasing => Ok(()),
                }
            };
            let outcomes = stream::iter(slots).map(tend).buffer_unordered(MAX_CONCURRENT).collect::<Vec<_>>().await;
            if let Some(error) = outcomes.into_iter().find_map(Result::err) {
                shared.report("claim or leave a room", &error);
                sleep(POLL_INTERVAL).await;
            }
            timeout(shared.timing.lease, changes.changed()).await.ok();
        }
    }

    /// Gives each report and replay an object of its own, and takes it out of the log once nothing more is owed.
    pub(super) async fn settle_debts(self, is_wanted: fn(&Part) -> bool) {
        loop {
            sleep(POLL_INTERVAL).await;
            let owed = self.shared.state().owed.clone();
            for key in owed.into_iter().filter(|(_, part)| is_wanted(part)) {
                match self.settle(&key).await {
                    Ok(false) => {}
                    Ok(true) => self.shared.change(|state| {
                        (_, _) = (state.owed.remove(&key), state.archived.remove(&key));
                        state.log.set(key, None);
                    }),
                    Err(error) => self.shared.report("keep a result or a replay", &error),
                }
            }
        }
    }

    async fn settle(&self, key: &Key) -> Stored<bool> {
        match &key.1 {
            Part::Report(stem) => {
                if !self.shared.state().archived.contains(key) {
                    let body = Bytes::copy_from_slice(self.shared.state().log.get(key));
                    self.shared.bucket.put(&format!("results/{stem}.json"), body).await?;
                    self.shared.state().archived.insert(key.clone());
                }
                Ok(!self.outbox.is_undelivered(stem))
            }
            Part::Recording(name) => {
                if tokio::fs::try_exists(self.journals.pending_path(name)).await? {
                    return Ok(false);
                }
                match tokio::fs::File::open(self.journals.folder.replays.join(name)).await {
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                    replay => self.shared.bucket.upload(&format!("replays/{name}"), replay?).await?,
                }
                expire_chunks(&self.shared, key).await.map(|()| true)
            }
            _ => Ok(true),
        }
    }

    /// Looks for lost servers and overdue rooms, about once a lease. `abandon` ends a room that nobody has.
    pub(super) async fn sweep<F: Future<Output = Stored<()>>>(self, abandon: impl Fn(String) -> F) {
        let mut trimmed = None::<Instant>;
        loop {
            let swept = async {
                self.clear_lost_logs().await?;
                self.clear_overdue(&abandon).await?;
                if trimmed.is_none_or(|at| at.elapsed() >= TRIM_INTERVAL) {
                    trimmed = Some(Instant::now());
                    self.trim().await?;
                }
                Ok(())
            };
            swept.await.unwrap_or_else(|error| self.shared.report("tidy up", &error));
            sleep(self.shared.timing.lease.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        }
    }

    async fn clear_lost_logs(&self) -> Stored<()> {
        let own = self.shared.state().log_id.clone();
        let mut logs = self.shared.bucket.list(SERVERS).await?;
        fastrand::shuffle(&mut logs);
        for log in logs.iter().filter(|log| log.name != own).take(LOGS_PER_SWEEP) {
            if let Some(seal) = self.shared.seal_if_lost(&log.name).await? {
                self.clear_log(&log.name, seal)
                    .await
                    .unwrap_or_else(|error| self.shared.report("clear a lost log", &error));
            }
        }
        Ok(())
    }

    /// Puts a sealed log's rooms in claims, and takes on what it owes.
    async fn clear_log(&self, log: &str, seal: u64) -> Stored<()> {
        let lost = self.shared.read_log(log, seal).await?;
        let rooms: Vec<_> = if lost.has_gaps {
            // Only the claims still say which rooms it had.
            self.shared.bucket.folders(ROOMS).await?.iter().filter_map(|room| unescape(room)).collect()
        } else {
            lost.contents.keys().filter(|(_, part)| *part == Part::Epoch).map(|(room, _)| room.clone()).collect()
        };
        let rescues = stream::iter(rooms).map(|room| async move { rescue(&self.shared, &room).await.map(drop) });
        rescues.buffer_unordered(MAX_CONCURRENT).collect::<Vec<_>>().await.into_iter().collect::<Stored<()>>()?;
        for ((_, part), bytes) in lost.contents.iter().filter(|((_, part), _)| part.is_owed()) {
            let (this, part, bytes) = (self.clone(), part.clone(), bytes.clone());
            spawn_blocking(move || this.adopt(part, bytes)).await.map_err(std::io::Error::from)??;
        }
        self.shared.flush().await;
        let now = self.shared.state().store_time();
        logs::retire(&self.shared.bucket, log, seal, now).await?;
        self.shared.last_read.lock().await.take();
        Ok(())
    }

    fn adopt(&self, part: Part, bytes: Vec<u8>) -> Stored<()> {
        let claim = match &part {
            Part::Report(name) | Part::Recording(name) if Path::new(name).file_name() != Some(name.as_ref()) => {
                return failed(format!("{name:?} is no file's name"));
            }
            Part::Report(stem) => Claim::restore(&self.outbox, stem, bytes.clone()),
            Part::Recording(name) if !self.journals.will_have_replay(name) => {
                if let Some(Finished { header: Some(header), recording }) = decode(name, &bytes)? {
                    let pending = self.journals.pending_path(name);
                    // It is written under another name, so that a crash leaves no part of it waiting.
                    let draft = Recording::new(pending.with_extension("draft"));
                    draft.restore(&header, &recording, &self.journals.folder.writer)?;
                    draft.move_to(&pending)?;
                    self.journals.queue_replay(pending);
                }
                None
            }
            _ => None,
        };
        self.shared.state().owe((String::new(), part), bytes, claim);
        Ok(())
    }

    async fn clear_overdue<F: Future<Output = Stored<()>>>(&self, abandon: impl Fn(String) -> F) -> Stored<()> {
        let (bucket, now) = (&self.shared.bucket, seconds(self.shared.state().store_time()));
        let mut notes = bucket.list(DUE).await?;
        notes.retain(|note| {
            note.name.split('.').next().and_then(|due| due.parse().ok()).is_some_and(|due: u64| due <= now)
        });
        // Servers that sweep at once then seldom work on the same note.
        fastrand::shuffle(&mut notes);
        for note in notes {
            let cleared = async {
                match Vec::from_iter(note.name.splitn(3, '.'))[1..] {
                    ["log", log] => logs::delete(bucket, log, |_| false).await?,
                    ["chunk", chunk] => bucket.delete(vec![format!("{CHUNKS}/{chunk}")]).await?,
                    ["room", room] => {
                        let Some(room) = unescape(room) else { return Ok(()) };
                        // A claim that is not yet due has a later note.
                        match rescue(&self.shared, &room).await? {
                            (_, claim) if claim.owner.is_some() || claim.due > now => {}
                            (epoch, claim) if claim.bundle.has_ended() => claims::delete(bucket, &room, epoch).await?,
                            _ => abandon(room).await?,
                        }
                    }
                    _ => return Ok(()),
                }
                bucket.delete(vec![format!("{DUE}/{}", note.name)]).await
            };
            cleared.await.unwrap_or_else(|error| self.shared.report("end an overdue room", &error));
        }
        Ok(())
    }

    /// Deletes the oldest replays, chunks and results. The newest stays even if it alone is larger than the space.
    async fn trim(&self) -> Stored<()> {
        read_clock(&self.shared).await?;
        let (replays, now) = (&self.journals.config, self.shared.state().store_time());
        let for_replays = (replays.replay_bytes, replays.replay_age);
        for (folder, (space, age)) in
            [("replays", for_replays), (CHUNKS, for_replays), ("results", self.outbox.limits())]
        {
            let (mut objects, mut kept) = (self.shared.bucket.list(folder).await?, 0);
            objects.sort_by_key(|object| std::cmp::Reverse(object.written));
            let excess = objects.iter().enumerate().filter(|(nth, object)| {
                kept += object.bytes;
                kept > space && *nth > 0 || now.duration_since(object.written).is_ok_and(|old| old > age)
            });
            self.shared.bucket.delete(excess.map(|(_, object)| format!("{folder}/{}", object.name)).collect()).await?;
        }
        Ok(())
    }
}

/// Learns the store's time from when it says that it wrote an object, so that no two machines' clocks need agree.
pub(super) async fn read_clock(shared: &Shared) -> Stored<()> {
    shared.bucket.put("clock/now", Bytes::new()).await?;
    let listed = shared.bucket.list("clock").await?.pop();
    listed.into_iter().for_each(|object| shared.state().clock = (Instant::now(), object.written));
    Ok(())
}
