//! Takes rooms from the store, and gives them back.

use std::time::Duration;

use tokio::time::timeout;

use super::bucket::{StoreError, Stored, failed};
use super::claims::{self, Bundle, RoomClaim, Tenure, seconds};
use super::salvage;
use super::segments::Part;
use super::shared::{Shared, Standing};
use crate::outbox::Claim;
use crate::used_tokens::last_expiry;

/// How often a claim is tried while other servers write the room's claims too.
const MAX_TRIES: usize = 4;
/// A server that is found lost this soon after taking a room up may have been ended by that room.
const SUSPECT_FOR: Duration = Duration::from_mins(1);

fn claim_of(shared: &Shared, owner: Option<String>, origin: Tenure, bundle: Bundle) -> RoomClaim {
    let due = seconds(shared.state().store_time() + shared.timing.abandon_after);
    // The claim of a room that has ended is what refuses its tokens.
    let due = if owner.is_none() && bundle.has_ended() { due.max(last_expiry(&bundle.tokens)) } else { due };
    RoomClaim { owner, origin, due, bundle, is_unlogged: false }
}

/// Returns the claim that counts, with its number.
async fn stored_claim(shared: &Shared, room: &str) -> Stored<(u64, RoomClaim)> {
    match claims::read(&shared.bucket, room).await? {
        (epoch, Ok(claim)) => Ok((epoch, claim)),
        (epoch, Err(written)) => Ok((epoch, salvage::claim(shared, room, epoch, written).await?)),
    }
}

/// Returns a room's claim. If its owner is lost, the claim has none, and has the room as that server's log left it.
pub(super) async fn read_claim(shared: &Shared, room: &str) -> Stored<(u64, RoomClaim, bool)> {
    let (epoch, claim) = stored_claim(shared, room).await?;
    let Some(log) = claim.owner.as_ref().filter(|log| **log != shared.state().log_id) else {
        return Ok((epoch, claim, false));
    };
    let Some(seal) = shared.seal_if_lost(log).await? else { return Ok((epoch, claim, false)) };
    let lost = shared.read_log(log, seal).await?;
    let part = |part| lost.contents.get(&(room.to_owned(), part)).cloned().unwrap_or_default();
    let is_soon =
        seconds(shared.state().store_time() + shared.timing.abandon_after) < claim.due + SUSPECT_FOR.as_secs();
    let losses = if is_soon { claim.bundle.losses + 1 } else { 0 };
    let is_in_log = part(Part::Epoch) == epoch.to_le_bytes();
    let has_journal = is_in_log && lost.contents.contains_key(&(room.to_owned(), Part::Journal));
    let bundle = if is_in_log { Bundle::of(part) } else { claim.bundle };
    let bundle = if lost.has_gaps { salvage::bundle(shared, room, bundle, &lost.contents).await? } else { bundle };
    let claim = claim_of(shared, None, Tenure { log: log.clone(), epoch }, Bundle { losses, ..bundle });
    Ok((epoch, RoomClaim { is_unlogged: !has_journal && !lost.has_gaps, ..claim }, true))
}

/// Moves a room out of a lost server's log and into a claim, so that the log can be deleted.
pub(super) async fn rescue(shared: &Shared, room: &str) -> Stored<(u64, RoomClaim)> {
    for _ in 0..MAX_TRIES {
        let (epoch, claim, is_from_log) = read_claim(shared, room).await?;
        if !is_from_log || claims::write(&shared.bucket, room, epoch, &claim).await? {
            return Ok((epoch + u64::from(is_from_log), claim));
        }
    }
    failed("other servers keep claiming the room")
}

/// Claims a room that has a slot, if no other server has it and `is_wanted` accepts its claim. Returns its bundle.
pub(super) async fn take(shared: &Shared, room: &str, is_wanted: impl Fn(&RoomClaim) -> bool) -> Stored<Bundle> {
    for _ in 0..MAX_TRIES {
        let own_log = shared.state().log_id.clone();
        let (epoch, found, _) = read_claim(shared, room).await?;
        if !is_wanted(&found) || found.owner.as_ref().is_some_and(|owner| *owner != own_log) {
            return Err(StoreError::Elsewhere);
        }
        let unsure =
            shared.state().slots.get(room).and_then(|slot| slot.unsure.clone()).filter(|_| found.owner.is_some());
        let claim = claim_of(shared, Some(own_log.clone()), Tenure::default(), unsure.unwrap_or(found.bundle));
        if claims::write(&shared.bucket, room, epoch, &claim).await? {
            shared.change(|state| {
                if state.standing(room) == Standing::Claiming {
                    // A journal that is absent has yet to begin, and one that is empty has ended.
                    let parts = claim.bundle.clone().into_parts().filter(|(_, bytes)| !bytes.is_empty());
                    parts.for_each(|(part, bytes)| state.log.set((room.into(), part), Some(bytes)));
                }
                let is_sealed = own_log != state.log_id;
                state.hold(room, Tenure { log: own_log, epoch: epoch + 1 });
                if let Some(slot) = state.slots.get_mut(room).filter(|_| is_sealed) {
                    slot.standing = Standing::Doubted;
                }
            });
            return Ok(claim.bundle);
        }
    }
    Err(StoreError::Elsewhere)
}

/// Claims a doubted room again if nobody has had it since, and otherwise gives it up.
pub(super) async fn reclaim(shared: &Shared, room: &str, tenure: &Tenure) -> Stored<()> {
    match take(shared, room, |claim| claim.owner.is_some() || claim.origin == *tenure).await {
        Err(StoreError::Elsewhere) => {
            tracing::warn!(room, "another server has taken the room, so this copy is discarded");
            shared.metrics.discarded.inc();
            shared.change(|state| state.let_go(room)).into_iter().for_each(Claim::withdraw);
        }
        taken => taken.map(|_| shared.hurry.notify_one())?,
    }
    Ok(())
}

/// Leaves a held room, which must not change meanwhile, in a claim with no owner.
pub(super) async fn release(shared: &Shared, room: &str) -> Stored<()> {
    // A journal that has ended a fight must not get to the store before the fight's result does.
    if shared.state().unstored.keys().any(|(own, _)| own == room) {
        timeout(shared.timing.lease / 3, shared.flush()).await.ok();
    }
    let releasing = shared.change(|state| {
        let (bundle, is_stored) = (state.bundle(room), state.unstored.keys().all(|(own, _)| own != room));
        let slot = state.slots.get_mut(room).filter(|slot| slot.standing == Standing::Held && is_stored)?;
        (slot.standing, slot.unsure) = (Standing::Releasing, Some(bundle.clone()));
        Some((slot.tenure.clone(), bundle))
    });
    let Some((tenure, bundle)) = releasing else { return failed("the room's claim is in doubt") };
    let _doubt = DoubtIfUnfinished(shared, room);
    let (epoch, found) = stored_claim(shared, room).await?;
    let is_own = found.owner.is_some_and(|log| Tenure { log, epoch } == tenure);
    let claim = claim_of(shared, None, tenure, bundle);
    if !is_own || !claims::write(&shared.bucket, room, epoch, &claim).await? {
        return failed("another server has claimed the room");
    }
    shared.metrics.handed_over.inc_by((!claim.bundle.has_ended()).into());
    shared.change(|state| state.let_go(room)).into_iter().for_each(Claim::withdraw);
    Ok(())
}

struct DoubtIfUnfinished<'a>(&'a Shared, &'a str);

impl Drop for DoubtIfUnfinished<'_> {
    fn drop(&mut self) {
        self.0.change(|state| {
            let unfinished = state.slots.get_mut(self.1).filter(|slot| slot.standing == Standing::Releasing);
            unfinished.into_iter().for_each(|slot| slot.standing = Standing::Doubted);
        });
    }
}

/// Gives up a claim that may have been stored by an attempt that got no answer.
pub(super) async fn disown(shared: &Shared, room: &str) -> Stored<()> {
    let (epoch, found) = stored_claim(shared, room).await?;
    if found.owner.as_ref() == Some(&shared.state().log_id) {
        claims::write(&shared.bucket, room, epoch, &claim_of(shared, None, Tenure::default(), found.bundle)).await?;
    }
    shared.change(|state| state.let_go(room)).into_iter().for_each(Claim::withdraw);
    Ok(())
}
