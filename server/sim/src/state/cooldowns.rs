//! Cooldowns, as the times at which they end. Nothing has to happen then, so they wake nobody.

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::{AbilityId, GroupId};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::units::*;

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cooldowns(pub Vec<Charges>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum CooldownKey {
    Ability(AbilityId),
    Group(GroupId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Charges {
    pub key: CooldownKey,
    /// When the first of `returns` began to come back.
    pub began: Tick,
    /// The [`moment`] at which each spent charge comes back, ascending. Past ones linger until the next use.
    pub returns: SmallVec<[Micros; 2]>,
    /// The cast that began it last.
    pub(crate) begun_by: Serial,
}

impl Charges {
    /// The times of the charges that are still out.
    pub fn spent(&self, now: Tick) -> &[Micros] {
        &self.returns[self.returns.partition_point(|&time| time <= due_by(now))..]
    }
}

impl Cooldowns {
    pub fn get(&self, key: CooldownKey) -> Option<&Charges> {
        self.0.iter().find(|charges| charges.key == key)
    }

    pub fn spent(&self, key: CooldownKey, now: Tick) -> &[Micros] {
        self.get(key).map_or(&[], |charges| charges.spent(now))
    }

    /// Its entry, made if need be, without the charges that have come back.
    pub fn current(&mut self, key: CooldownKey, now: Tick) -> &mut Charges {
        let at = self.0.iter().position(|charges| charges.key == key).unwrap_or_else(|| {
            self.0.push(Charges { key, began: now, returns: SmallVec::new(), begun_by: 0 });
            self.0.len() - 1
        });
        let charges = &mut self.0[at];
        let back = charges.returns.len() - charges.spent(now).len();
        let last_back = charges.returns.drain(..back).next_back();
        match last_back {
            _ if charges.returns.is_empty() => charges.began = now,
            Some(time) => charges.began = due_tick(time),
            None => {}
        }
        charges
    }
}
