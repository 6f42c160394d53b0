//! Writes the server's log, which is also its heartbeat.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use tokio::time::{sleep, timeout};

use super::bucket::{Stored, encode, numbered_key};
use super::logs::{self, MAX_SILENCE, folder_of, listing_of};
use super::segments::{Key, SEGMENTS_PER_CHECKPOINT, Segment, is_kept};
use super::shared::{Shared, Standing, State};
use crate::folder::Writer;

/// With the time that a write takes, this is the most that a lost machine costs.
const INTERVAL: Duration = Duration::from_millis(600);
const RETRY_AFTER: Duration = Duration::from_millis(500);
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

pub(super) fn random_id() -> u128 {
    fastrand::u128(..) ^ u128::from(getrandom::u64().unwrap_or_default())
}

pub(super) fn new_log_id() -> String {
    format!("{:032x}", random_id())
}

/// Lists a log that has an empty first segment, and names it in the data folder for the next start to seal.
pub(super) async fn begin_log(shared: &Shared, id: &str, marker: &Path) -> Stored<()> {
    let (marker, text) = (marker.to_owned(), id.to_owned());
    shared.bucket.create(&numbered_key(&folder_of(id), 0), encode(&Segment::Changes(Vec::new()))).await?;
    shared.bucket.put(&listing_of(id), Bytes::new()).await?;
    let written = tokio::task::spawn_blocking(move || Writer::default().put(&marker, text.as_bytes(), File::sync_data));
    written.await.map_err(std::io::Error::from)??;
    shared.change(|state| {
        state.log_id = id.into();
        state.log.restart();
    });
    Ok(())
}

/// Notices a freeze, and keeps the lag's metric current.
pub(super) async fn watch(shared: Arc<Shared>) {
    loop {
        sleep(WATCH_INTERVAL).await;
        let mut state = shared.state();
        state.note_awake(&shared.timing);
        shared.metrics.lag.set(state.lag().as_secs_f64());
    }
}

pub(super) async fn run(shared: Arc<Shared>, marker: impl AsRef<Path>) {
    let mut last_stored = SystemTime::now();
    loop {
        let is_hurried = timeout(INTERVAL, shared.hurry.notified()).await.is_ok();
        let is_quiet = |state: &State| !state.log.has_changes && state.stored_as_of.elapsed() < shared.timing.lease / 4;
        if !is_hurried && is_quiet(&shared.state()) {
            continue;
        }
        let mut written = write_segment(&shared, last_stored).await;
        // The next segment repeats what is owed, so that no damaged segment can undo a result that has been published.
        if written.as_ref().is_some_and(|(_, owed)| !owed.is_empty()) {
            written = write_segment(&shared, SystemTime::now()).await.and(written);
        }
        match written {
            Some((cut_at, owed)) => note_stored(&shared, cut_at, owed),
            None => renew(&shared, marker.as_ref()).await,
        }
        last_stored = SystemTime::now();
    }
}

/// Returns when the segment was cut, and what it newly owes. It fails if the log has been sealed.
async fn write_segment(shared: &Arc<Shared>, last_stored: SystemTime) -> Option<(Instant, Vec<Key>)> {
    let (cut_at, log, number, segment, owed) = loop {
        if let Some(cut) = cut(&mut shared.state()) {
            break cut;
        }
        shared.until(|state| !state.has_unsure_handover()).await;
    };
    let (key, segment) = (numbered_key(&folder_of(&log), number), encode(&segment));
    // The same bytes are sent until there is an answer, since an attempt that got none may have been stored.
    let is_stored = persist(shared, "write the log", || async {
        let is_too_late = last_stored.elapsed().is_ok_and(|silence| silence > MAX_SILENCE);
        Ok(!is_too_late && shared.bucket.create(&key, segment.clone()).await?)
    });
    is_stored.await.then_some(())?;
    if number.is_multiple_of(SEGMENTS_PER_CHECKPOINT) {
        let shared = shared.clone();
        tokio::spawn(async move { logs::delete(&shared.bucket, &log, |old| is_kept(old, number)).await });
    }
    Some((cut_at, owed))
}

fn cut(state: &mut State) -> Option<(Instant, String, u64, Segment, Vec<Key>)> {
    let now = Instant::now();
    state.writing_since.get_or_insert(now);
    if state.has_unsure_handover() {
        return None;
    }
    let State { log, slots, unstored, owed, .. } = state;
    let is_held = |room: &str| {
        slots.get(room).is_none_or(|slot| !matches!(slot.standing, Standing::Claiming | Standing::Doubted))
    };
    let (number, segment) = (log.next, log.cut(|key| is_held(&key.0) || owed.contains(key)));
    let owed = unstored.keys().filter(|(room, _)| is_held(room)).cloned().collect();
    Some((now, state.log_id.clone(), number, segment, owed))
}

async fn persist<T, F: Future<Output = Stored<T>>>(shared: &Shared, doing: &str, attempt: impl Fn() -> F) -> T {
    loop {
        match attempt().await {
            Ok(outcome) => return outcome,
            Err(error) => shared.report(doing, &error),
        }
        sleep(RETRY_AFTER).await;
    }
}

/// The reports in a stored segment are final, and so are published.
fn note_stored(shared: &Shared, cut_at: Instant, owed: Vec<Key>) {
    shared.change(|state| {
        if state.lag() >= shared.timing.lease / 3 {
            tracing::warn!(seconds = state.lag().as_secs(), "the store has caught up");
            state.recovered_at = Some(Instant::now());
        }
        (state.stored_as_of, state.writing_since) = (cut_at, None);
        let held = state.slots.values_mut().filter(|slot| slot.standing == Standing::Held);
        held.for_each(|slot| slot.confirmed_at = cut_at);
        for key in owed {
            let Some(claim) = state.unstored.remove(&key) else { continue };
            claim.into_iter().for_each(|claim| claim.publish());
            state.owed.insert(key);
        }
    });
}

/// Goes on in a new log after another server has sealed this one. Each room must then be claimed again.
async fn renew(shared: &Shared, marker: &Path) {
    tracing::warn!("this server was taken for lost, so it claims its rooms again");
    let (old, new) = (shared.state().log_id.clone(), new_log_id());
    let doubt = |state: &mut State, is_renewing| {
        state.is_renewing = is_renewing;
        let held = state.slots.values_mut().filter(|slot| slot.standing == Standing::Held);
        held.for_each(|slot| slot.standing = Standing::Doubted);
    };
    shared.change(|state| doubt(state, true));
    persist(shared, "seal the old log", || logs::seal(&shared.bucket, &old, |_| false)).await;
    persist(shared, "begin a log", || begin_log(shared, &new, marker)).await;
    // A room may have been claimed for the old log meanwhile.
    shared.change(|state| doubt(state, false));
    shared.hurry.notify_one();
}
