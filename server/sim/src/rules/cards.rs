//! Moves cards between an actor's piles.

use ledger_lang::catalog::{AbilityId, Cards, PileId};

use super::numbers::whole_count;
use super::{EvalContext, Evaluated, Handle, SimContext};
use crate::limits::MAX_CARDS;
use crate::output::{FaultKind, Part};
use crate::state::size;

impl SimContext<'_> {
    pub(super) fn put_card(&mut self, who: Handle, pile: PileId, card: AbilityId) {
        self.piles_mut(who).put(pile, card);
        self.mark_changed(who, Part::Cards);
    }

    /// Takes a card from the hand.
    pub(super) fn take_card(&mut self, who: Handle, card: AbilityId) {
        self.piles_mut(who).take(PileId::HAND, card);
        self.mark_changed(who, Part::Cards);
    }

    pub(super) fn add_card(&mut self, who: Handle, pile: PileId, card: AbilityId) -> Evaluated<()> {
        if self.piles(who).total() >= MAX_CARDS {
            return Err(FaultKind::TooManyCards);
        }
        self.reserve(size::CARD)?;
        self.put_card(who, pile, card);
        Ok(())
    }

    pub(super) fn any_card(&mut self, who: Handle, pile: PileId) -> Option<AbilityId> {
        let count = Some(self.piles(who).pile(pile).len()).filter(|&count| count > 0)?;
        let at = self.room.rng.below(count);
        Some(self.piles(who).pile(pile)[at])
    }

    pub(super) fn shuffle(&mut self, who: Handle, pile: PileId) {
        let mut cards = std::mem::take(self.piles_mut(who).pile_mut(pile));
        self.scratch.work += 2 * cards.len() as u64;
        self.room.rng.shuffle(&mut cards);
        *self.piles_mut(who).pile_mut(pile) = cards;
    }

    pub(super) fn draw(&mut self, who: Handle, count: usize) {
        let short = count - self.move_top(who, count, PileId::DRAW, PileId::HAND);
        if short > 0 {
            self.move_top(who, usize::MAX, PileId::DISCARDS, PileId::DRAW);
            self.shuffle(who, PileId::DRAW);
            self.move_top(who, short, PileId::DRAW, PileId::HAND);
        }
    }

    /// Returns how many there were to move.
    fn move_top(&mut self, who: Handle, count: usize, from: PileId, to: PileId) -> usize {
        let count = count.min(self.piles(who).pile(from).len());
        for _ in 0..count {
            if let Some(card) = self.piles_mut(who).pile_mut(from).pop() {
                self.put_card(who, to, card);
            }
        }
        count
    }

    pub(super) fn move_cards(
        &mut self,
        who: Handle,
        cards: &Cards,
        from: PileId,
        to: PileId,
        eval: &mut EvalContext,
    ) -> Evaluated<()> {
        let count = match cards {
            Cards::All => usize::MAX,
            Cards::Count(count) => whole_count(self.number(count, eval)?),
            Cards::One(card) => {
                self.scratch.work += self.piles(who).pile(from).len() as u64 / 8;
                if let Some(card) = self.ability(card, eval)?.filter(|&card| self.piles_mut(who).take(from, card)) {
                    self.put_card(who, to, card);
                }
                return Ok(());
            }
        };
        self.move_top(who, count, from, to);
        Ok(())
    }
}
