//! What keeps a crash from losing a result, or from giving one for a fight that goes on.
//!
//! A room writes `NAME.claim` just before its journal says that the fight is over, and like the journal it does not
//! wait for the disk. A start that finds one asks the recovered room whether the fight did end.

use std::fs;
use std::sync::Arc;

use ledger_lang::reason::Standing;

use super::{CLAIM, Outbox, ResultName, is_result, now_millis};
use crate::room::fight_id;
use crate::storage::Recovered;
use crate::storage::folder::{escape, list, remove};

/// Dropping it withdraws it.
#[must_use]
pub(crate) struct Claim {
    outbox: Arc<Outbox>,
    name: ResultName,
    body: Arc<[u8]>,
    is_confirmed: bool,
}

impl Claim {
    /// The fight is over: its result can now be fetched, and will be stored and sent.
    pub fn confirm(mut self) {
        let Self { outbox, name, body, .. } = &self;
        let (bytes, unstored) = (body.len() as u64, Some(body.clone()));
        self.is_confirmed = outbox.change(|index| index.add(name, bytes, unstored, outbox.has_backend));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.is_confirmed {
            remove(&self.outbox.path(&self.name, CLAIM)).ok();
        }
    }
}

impl Outbox {
    pub fn claim(self: &Arc<Self>, fight: &str, room: &str, body: Vec<u8>) -> Claim {
        let millis = {
            let mut index = self.index();
            // No two are alike, so that fights which end together stay in order.
            index.last_millis = now_millis().max(index.last_millis + 1);
            index.last_millis
        };
        let name = ResultName::new(millis, fight, room);
        // If the disk fails, so will the storing that follows, which reports it and tries again.
        self.writer.put(&self.path(&name, CLAIM), &body, |_| Ok(())).ok();
        Claim { outbox: self.clone(), name, body: body.into(), is_confirmed: false }
    }

    /// Confirms or withdraws what an earlier process claimed. Call it before the recovered rooms run.
    pub fn settle_claims(self: &Arc<Self>, rooms: &[Recovered]) -> Result<(), crate::Error> {
        let unreadable = |path| move |cause| crate::Error::Read { path, cause };
        for path in list(&self.folder, CLAIM).map_err(unreadable(self.folder.clone()))? {
            let Some(name) = ResultName::of_file(&path) else { continue };
            let body = fs::read(&path).map_err(unreadable(path.clone()))?;
            let claim = Claim { outbox: self.clone(), name, body: body.into(), is_confirmed: false };
            if rooms.iter().any(|room| has_yet_to_end(room, &claim)) {
                continue;
            }
            if is_result(&claim.body) {
                claim.confirm();
            } else if self.find(claim.name.fight()).is_none() {
                self.metrics.dropped.inc();
                tracing::error!(path = %path.display(), "a result is lost: its file is damaged");
            }
        }
        Ok(())
    }
}

fn has_yet_to_end(room: &Recovered, claim: &Claim) -> bool {
    let Some(fight) = room.sim.fight().filter(|_| escape(&room.name) == claim.name.escaped_room()) else {
        return false;
    };
    let claimed = serde_json::from_slice::<serde_json::Value>(&claim.body).ok();
    let attempt = claimed.and_then(|result| result["attempt"].as_u64()).unwrap_or(fight.attempt);
    let is_over = attempt < fight.attempt
        || (attempt == fight.attempt && matches!(fight.standing, Standing::Won | Standing::Lost));
    !is_over && fight_id(&room.name, &room.sim, attempt) == claim.name.fight()
}
