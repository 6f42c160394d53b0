//! Who an entity is, and its small components.

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::collections::{ById, shrink_if_sparse, sorted_pairs};
use super::{Credit, Talents};
use crate::units::*;

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Actor {
    pub archetype: Option<ArchetypeId>,
    pub life: Life,
    /// The seat that it stands in, or that its summoner does.
    pub owner: Option<SeatId>,
    pub controlled: bool,
    /// It is set for a summon, and for any actor once it is despawned.
    pub credit: Credit,
    /// What a player's character adds to its archetype's.
    pub grants: Vec<AbilityId>,
    pub despawn_at: Option<Tick>,
    pub respawn_at: Option<Tick>,
    pub awards: Awards,
    /// It was made from a player's character, so no other player may have it.
    pub is_character: bool,
    pub driver: Option<Box<Driver>>,
    /// For each link that an effect modifies, what it was set to.
    pub set_links: Vec<(LinkId, Option<ActorId>)>,
    /// Under `vision`, the other sides that see it. Sorted.
    pub seen_by: SmallVec<[ActorId; 2]>,
}

/// The effect instance that `drives` an entity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Driver {
    pub serial: Serial,
    /// When each of its `think` sections next runs.
    pub thinks: SmallVec<[Micros; 2]>,
}

/// The totals that are not 0, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Awards(#[serde(with = "sorted_pairs")] pub Vec<(AwardId, Micros)>);

impl Awards {
    pub fn get(&self, award: AwardId) -> Micros {
        self.0.binary_search_by_key(&award, |total| total.0).map_or(0, |at| self.0[at].1)
    }

    pub fn add(&mut self, award: AwardId, amount: Micros) {
        match self.0.binary_search_by_key(&award, |total| total.0) {
            Ok(at) => self.0[at].1 = self.0[at].1.saturating_add(amount),
            Err(at) => self.0.insert(at, (award, amount)),
        }
        self.0.retain(|total| total.1 != 0);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|&(award, amount)| self.add(award, amount));
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Life {
    Alive,
    Dead,
    /// Despawned. It is kept while anything refers to it, so that its last stats can be read.
    #[default]
    Gone,
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stats {
    /// One for each stat of the catalog.
    #[serde(with = "ById::<StatId>")]
    pub each: Vec<StatState>,
    pub foresight: Micros,
    pub talents: Talents,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct StatState {
    /// The base as last set, which moving bounds clip only while they last.
    pub stored: Micros,
    pub base: Micros,
    pub value: Micros,
    pub edges: Edges,
}

/// Which bounds a stat or a pool was last known to be at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edges {
    pub at_min: bool,
    pub at_max: bool,
}

/// One for each link of the catalog.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Links(#[serde(with = "ById::<LinkId>")] pub SmallVec<[Option<ActorId>; 4]>);

/// The rows that are not 0, sorted.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tables(#[serde(with = "sorted_pairs")] pub Vec<((TableId, ActorId), Micros)>);

impl Tables {
    fn position(&self, table: TableId, other: ActorId) -> Result<usize, usize> {
        // As one number, a key is compared with no branch.
        let key = |(table, other): (TableId, ActorId)| u128::from(table.0) << 64 | u128::from(other.0);
        self.0.binary_search_by_key(&key((table, other)), |row| key(row.0))
    }

    /// Removes the rows about one entity, or about all, from one table, and passes their keys to `removed`.
    pub fn remove(&mut self, table: TableId, other: Option<ActorId>, removed: impl FnMut(ActorId)) {
        let start = self.position(table, other.unwrap_or(ActorId(0))).unwrap_or_else(|at| at);
        let is_meant = |row: &&((TableId, ActorId), Micros)| row.0.0 == table && other.is_none_or(|it| it == row.0.1);
        let end = start + self.0[start..].iter().take_while(is_meant).count();
        self.0.drain(start..end).map(|row| row.0.1).for_each(removed);
        shrink_if_sparse(&mut self.0);
    }

    pub fn get(&self, table: TableId, other: ActorId) -> Micros {
        self.position(table, other).map_or(0, |at| self.0[at].1)
    }

    /// Gives a row a new value from its old one, unless that fails.
    pub fn edit<E>(
        &mut self,
        table: TableId,
        other: ActorId,
        edit: impl FnOnce(Micros) -> Result<Micros, E>,
    ) -> Result<(), E> {
        let found = self.position(table, other);
        match (found, edit(found.map_or(0, |at| self.0[at].1))?) {
            (Ok(_), 0) => self.remove(table, Some(other), drop),
            (Ok(at), value) => self.0[at].1 = value,
            (Err(_), 0) => {}
            (Err(at), value) => self.0.insert(at, ((table, other), value)),
        }
        Ok(())
    }
}

/// The questions put to it, oldest first.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Prompts(pub Vec<Prompt>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    pub serial: Serial,
    pub question: QuestionId,
    pub low: i64,
    pub high: i64,
    pub due: Tick,
    /// The holder of the instance or cast that asks, and that one's serial.
    pub(crate) asker: (ActorId, Serial),
}

/// When each of its archetype's `think` sections next runs.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Brain(pub SmallVec<[Micros; 2]>);
