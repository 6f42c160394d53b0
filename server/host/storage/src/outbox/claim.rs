//! Keeps a crash from losing a result, or from publishing one for a fight that goes on.
//!
//! A room writes `NAME.claim` just before its journal says that the fight is over, and like the journal it does not
//! wait for the disk. A start that finds one asks the recovered room whether the fight did end.

use std::fs;
use std::sync::Arc;

use ledger_host_common::Error;
use ledger_lang::reason::Standing;

use super::name::ResultName;
use super::store::{CLAIM, Outbox, is_result, now_millis};
use crate::fight_id::fight_id;
use crate::folder::{escape, list, remove};
use crate::recovery::RecoveredRoom;

/// A result that is written but not yet published. Dropping the claim withdraws it.
#[must_use]
pub struct Claim {
    outbox: Arc<Outbox>,
    name: ResultName,
    body: Arc<[u8]>,
    is_confirmed: bool,
}

impl Claim {
    /// Call this before the journal records the fight's end, and [`Self::confirm`] once it has.
    pub fn new(outbox: &Arc<Outbox>, fight: &str, room: &str, body: Vec<u8>) -> Self {
        let millis = {
            let mut index = outbox.index();
            // Every timestamp is unique, so that fights which end together stay in order.
            index.last_millis = now_millis().max(index.last_millis + 1);
            index.last_millis
        };
        let name = ResultName::new(millis, fight, room);
        // A disk error is ignored here. The flush that follows will meet it too, report it and try again.
        outbox.config.writer.put(&outbox.path(&name, CLAIM), &body, |_| Ok(())).ok();
        Self { outbox: outbox.clone(), name, body: body.into(), is_confirmed: false }
    }

    /// Publishes the result: it can now be fetched, and will be stored and sent.
    pub fn confirm(mut self) {
        let Self { outbox, name, body, .. } = &self;
        let (bytes, unstored) = (body.len() as u64, Some(body.clone()));
        self.is_confirmed = outbox.change(|index| index.add(name, bytes, unstored, outbox.config.has_backend));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.is_confirmed {
            remove(&self.outbox.path(&self.name, CLAIM)).ok();
        }
    }
}

/// Confirms or withdraws what an earlier process claimed. Call it before the recovered rooms run.
pub fn settle_claims(outbox: &Arc<Outbox>, rooms: &[RecoveredRoom]) -> Result<(), Error> {
    let unreadable = |path| move |cause| Error::Read { path, cause };
    for path in list(&outbox.folder, CLAIM).map_err(unreadable(outbox.folder.clone()))? {
        let Some(name) = ResultName::of_file(&path) else { continue };
        let body = fs::read(&path).map_err(unreadable(path.clone()))?;
        let claim = Claim { outbox: outbox.clone(), name, body: body.into(), is_confirmed: false };
        if rooms.iter().any(|room| has_yet_to_end(room, &claim)) {
            continue;
        }
        if is_result(&claim.body) {
            claim.confirm();
        } else if outbox.find(claim.name.fight()).is_none() {
            outbox.metrics.dropped.inc();
            tracing::error!(path = %path.display(), "a result is lost: its file is damaged");
        }
    }
    Ok(())
}

fn has_yet_to_end(room: &RecoveredRoom, claim: &Claim) -> bool {
    let Some(fight) = room.sim.fight().filter(|_| escape(&room.name) == claim.name.escaped_room()) else {
        return false;
    };
    let claimed = serde_json::from_slice::<serde_json::Value>(&claim.body).ok();
    let attempt = claimed.and_then(|result| result["attempt"].as_u64()).unwrap_or(fight.attempt);
    let is_over = attempt < fight.attempt
        || (attempt == fight.attempt && matches!(fight.standing, Standing::Won | Standing::Lost));
    !is_over && fight_id(&room.name, &room.sim, attempt) == claim.name.fight()
}
