//! Takes rooms from the store, and gives them back.

use std::sync::Arc;
use std::time::SystemTime;

use super::bucket::{StoreError, Stored, failed};
use super::claims::{self, Bundle, RoomClaim, seconds};
use super::logs;
use super::segments::{Contents, Part};
use super::shared::{Shared, Standing};
use crate::outbox::Claim;
use crate::used_tokens::last_expiry;

/// How often a claim is tried while other servers write the room's claims too.
const MAX_TRIES: usize = 4;

fn claim_of(shared: &Shared, owner: Option<String>, origin: u64, bundle: Bundle) -> RoomClaim {
    let due = seconds(shared.state().store_time() + shared.timing.abandon_after);
    // The claim of a room that has ended is what refuses its tokens.
    let due = if owner.is_none() && bundle.has_ended() { due.max(last_expiry(&bundle.tokens)) } else { due };
    RoomClaim { owner, origin, due, bundle }
}

/// Seals a log whose server has written nothing for a lease. Returns its seal's number, if it has one.
pub(super) async fn seal_if_lost(shared: &Shared, log: &str) -> Stored<Option<u64>> {
    let is_alive = |written: SystemTime| {
        let (state, lease) = (shared.state(), shared.timing.lease);
        let was_cut_off = state.lag() >= lease / 3 || state.recovered_at.is_some_and(|at| at.elapsed() < lease);
        was_cut_off || state.store_time() < written + lease
    };
    logs::seal(&shared.bucket, log, is_alive).await
}

pub(super) async fn read_log(shared: &Shared, log: &str, seal: u64) -> Stored<Arc<Contents>> {
    let mut last = shared.last_read.lock().await;
    if let Some((_, contents)) = last.as_ref().filter(|(read, _)| read == log) {
        return Ok(contents.clone());
    }
    let contents = Arc::new(logs::read(&shared.bucket, log, seal).await?);
    *last = Some((log.into(), contents.clone()));
    Ok(contents)
}

/// Returns a room's claim. If its owner is lost, the claim has none, and has the room as that server's log left it.
pub(super) async fn read_claim(shared: &Shared, room: &str) -> Stored<(u64, RoomClaim, bool)> {
    let (epoch, claim) = claims::read(&shared.bucket, room).await?;
    let Some(log) = claim.owner.as_ref().filter(|log| **log != shared.state().log_id) else {
        return Ok((epoch, claim, false));
    };
    let Some(seal) = seal_if_lost(shared, log).await? else { return Ok((epoch, claim, false)) };
    let contents = read_log(shared, log, seal).await?;
    let part = |part| contents.get(&(room.to_owned(), part)).cloned().unwrap_or_default();
    let bundle = if part(Part::Epoch) == epoch.to_le_bytes() { Bundle::of(part) } else { claim.bundle };
    Ok((epoch, claim_of(shared, None, epoch, bundle), true))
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
        if found.owner.as_ref().is_some_and(|owner| *owner != own_log) || !is_wanted(&found) {
            return Err(StoreError::Elsewhere);
        }
        let unsure =
            shared.state().slots.get(room).and_then(|slot| slot.unsure.clone()).filter(|_| found.owner.is_some());
        let claim = claim_of(shared, Some(own_log), 0, unsure.unwrap_or(found.bundle));
        if claims::write(&shared.bucket, room, epoch, &claim).await? {
            shared.change(|state| {
                if state.standing(room) == Standing::Claiming {
                    let Bundle { journal, fallback, tokens } = claim.bundle.clone();
                    let parts = [(Part::Journal, journal), (Part::Fallback, fallback), (Part::Tokens, tokens)];
                    parts.into_iter().for_each(|(part, bytes)| state.log.set((room.into(), part), Some(bytes)));
                }
                state.hold(room, epoch + 1);
                if let Some(slot) = state.slots.get_mut(room).filter(|_| claim.owner.as_ref() != Some(&state.log_id)) {
                    slot.standing = Standing::Doubted;
                }
            });
            return Ok(claim.bundle);
        }
    }
    Err(StoreError::Elsewhere)
}

/// Claims a doubted room again if nobody has had it since, and otherwise gives it up.
pub(super) async fn reclaim(shared: &Shared, room: &str, epoch: u64) -> Stored<()> {
    match take(shared, room, |claim| claim.owner.is_some() || claim.origin == epoch).await {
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
        shared.flush().await;
    }
    let releasing = shared.change(|state| {
        let (bundle, is_stored) = (state.bundle(room), state.unstored.keys().all(|(own, _)| own != room));
        let slot = state.slots.get_mut(room).filter(|slot| slot.standing == Standing::Held && is_stored)?;
        (slot.standing, slot.unsure) = (Standing::Releasing, Some(bundle.clone()));
        Some((slot.epoch, bundle))
    });
    let Some((epoch, bundle)) = releasing else { return failed("the room's claim is in doubt") };
    let _doubt = DoubtIfUnfinished(shared, room);
    let claim = claim_of(shared, None, epoch, bundle);
    if !claims::write(&shared.bucket, room, epoch, &claim).await? {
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
    let (epoch, found) = claims::read(&shared.bucket, room).await?;
    if found.owner.as_ref() == Some(&shared.state().log_id) {
        claims::write(&shared.bucket, room, epoch, &claim_of(shared, None, epoch, found.bundle)).await?;
    }
    shared.change(|state| state.let_go(room)).into_iter().for_each(Claim::withdraw);
    Ok(())
}
