//! An actor's piles of cards.

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::{AbilityId, Id, PileId};
use serde::{Deserialize, Serialize};

use super::collections::{ById, sorted_set};

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Piles {
    /// By pile, with the top card last. Piles past the end are empty.
    #[serde(with = "ById::<PileId>")]
    piles: Vec<Vec<AbilityId>>,
    /// The abilities that have been in its hand, draw pile or discards, sorted: it uses these from the hand.
    #[serde(with = "sorted_set")]
    known: Vec<AbilityId>,
}

impl Piles {
    pub fn pile(&self, pile: PileId) -> &[AbilityId] {
        self.piles.get(pile.index()).map_or(&[], Vec::as_slice)
    }

    pub fn pile_mut(&mut self, pile: PileId) -> &mut Vec<AbilityId> {
        if self.piles.len() <= pile.index() {
            self.piles.resize_with(pile.index() + 1, Vec::new);
        }
        &mut self.piles[pile.index()]
    }

    pub fn total(&self) -> usize {
        self.piles.iter().map(Vec::len).sum()
    }

    pub fn known(&self) -> &[AbilityId] {
        &self.known
    }

    pub fn knows(&self, card: AbilityId) -> bool {
        self.known.binary_search(&card).is_ok()
    }

    pub fn put(&mut self, pile: PileId, card: AbilityId) {
        self.pile_mut(pile).push(card);
        if let (true, Err(at)) = (pile <= PileId::DISCARDS, self.known.binary_search(&card)) {
            self.known.insert(at, card);
        }
    }

    /// Takes the topmost such card, if there is one.
    pub fn take(&mut self, pile: PileId, card: AbilityId) -> bool {
        let at = self.pile(pile).iter().rposition(|&held| held == card);
        at.map(|at| self.pile_mut(pile).remove(at)).is_some()
    }
}
