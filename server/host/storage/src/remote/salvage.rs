//! Frees the rooms whose objects are damaged together with their copies, so that no name stays blocked.
//!
//! Such a room is ended, and not played on from an earlier state, since its fight may have had an outcome since.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::bucket::{Stored, failed};
use super::claims::{self, Bundle, RoomClaim};
use super::logs::{self, SERVERS};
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
    for log in bucket.list(SERVERS).await?.into_iter().map(|object| object.name).filter(|log| *log != own_log) {
        let end = match shared.seal_if_lost(&log).await? {
            Some(seal) => seal,
            None => match bucket.numbered(&logs::folder_of(&log)).await?.pop() {
                Some((last, object)) if object.written >= written + shared.timing.lease => last + 1,
                _ => return failed("a claim is damaged, and its owner's log may have yet to show the room"),
            },
        };
        let contents = logs::read(bucket, &log, end).await?.contents;
        if contents.get(&(room.into(), Part::Epoch)).is_some_and(|found| *found == epoch.to_le_bytes()) {
            return Ok(owned_by(log));
        }
        owed.extend(contents.into_keys().filter(|(_, part)| part.is_owed()).map(|key| (key, Vec::new())));
    }
    let earlier = claims::read_before(bucket, room, epoch).await?.unwrap_or_default();
    Ok(RoomClaim { bundle: bundle(shared, room, earlier.bundle, &owed).await?, ..RoomClaim::default() })
}
