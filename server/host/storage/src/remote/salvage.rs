//! Frees the rooms whose objects are damaged together with their copies, so that no name stays blocked.
//!
//! Such a room is ended, and not played on from an earlier state, since its fight may have had an outcome since.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::bucket::Stored;
use super::claims::{self, Bundle, RoomClaim};
use super::logs::{self, Log, SERVERS};
use super::segments::{Contents, Part};
use super::shared::Shared;
use crate::outbox::{Fallback, ReportName};

/// Reduces a bundle that may be old to its tokens, and to those of its fallback reports that have not been given.
pub(super) async fn bundle(shared: &Shared, room: &str, old: Bundle, log: &Contents) -> Stored<Bundle> {
    tracing::error!(room, "the store has lost the room's journal, so the room is ended");
    let results = shared.bucket.list("results").await?;
    let archived = results.iter().filter_map(|object| object.name.strip_suffix(".json"));
    let owed = log.keys().filter_map(|(_, part)| if let Part::Report(stem) = part { Some(&**stem) } else { None });
    let given =
        BTreeSet::from_iter(archived.chain(owed).filter_map(|it| Some(ReportName::of_stem(it)?.id().to_owned())));
    let fallback = Fallback::without(&old.fallback, |id| given.contains(id));
    Ok(Bundle { fallback, tokens: old.tokens, ..Bundle::default() })
}

/// Stands in for a claim that cannot be read. Its owner is the server whose log has the room under that claim.
pub(super) async fn claim(shared: &Shared, room: &str, epoch: u64, written: SystemTime) -> Stored<RoomClaim> {
    let (bucket, own) = (&shared.bucket, shared.state().slots.get(room).map(|slot| slot.tenure.clone()));
    let owned_by = |log| RoomClaim { owner: Some(log), ..RoomClaim::default() };
    if let Some(own) = own.filter(|own| own.epoch == epoch) {
        return Ok(owned_by(own.log));
    }
    let (own_log, mut owed) = (shared.state().log_id.clone(), Contents::new());
    let now = shared.state().store_time();
    for log in bucket.list(SERVERS).await?.into_iter().map(|object| object.name).filter(|log| *log != own_log) {
        let contents = contents_since(shared, &log, written.min(now)).await?;
        if contents.get(&(room.into(), Part::Epoch)).is_some_and(|found| *found == epoch.to_le_bytes()) {
            return Ok(owned_by(log));
        }
        owed.extend(contents.into_keys().filter(|(_, part)| part.is_owed()).map(|key| (key, Vec::new())));
    }
    let earlier = claims::read_before(bucket, room, epoch).await?.unwrap_or_default();
    Ok(RoomClaim { bundle: bundle(shared, room, earlier.bundle, &owed).await?, ..RoomClaim::default() })
}

/// Waits until a log is sealed, or is sure to show every room that its server had claimed by this time.
async fn contents_since(shared: &Shared, log: &str, claimed: SystemTime) -> Stored<Contents> {
    let (bucket, lease) = (&shared.bucket, shared.timing.lease);
    loop {
        if let Some(seal) = shared.seal_if_lost(log).await? {
            return Ok(logs::read(bucket, log, seal).await?.contents);
        }
        if let Some((last, object)) = bucket.numbered(&logs::folder_of(log)).await?.pop()
            && object.written >= claimed + lease
            && let Log { contents, has_gaps: false } = logs::read(bucket, log, last + 1).await?
        {
            return Ok(contents);
        }
        tokio::time::sleep(lease / 4).await;
    }
}
