//! Whether an ability may be used. Checks change nothing.

use ledger_lang::catalog::*;
use ledger_lang::reason::Refusal;
use smallvec::SmallVec;

use super::budget::cost;
use super::costs::Payments;
use super::{EvalContext, Handle, SimContext, flags, terrain};
use crate::input::{Choice, Order, Refused, Target};
use crate::limits::MAX_COORDINATE;
use crate::state::{Casting, Credit};
use crate::units::*;
use crate::value::Value;

type SpokenFor = SmallVec<[(PileId, AbilityId); 2]>;

/// A use that has passed its checks, and waits in [`super::Scratch::detached`] to be started.
pub struct CheckedCast {
    pub eval: EvalContext,
    pub serial: Serial,
    pub payments: Payments,
}

impl SimContext<'_> {
    /// Returns whether it is used from the hand. A planned card has left the hand already.
    pub(super) fn check_access(&self, who: Handle, ability: AbilityId, card_taken: bool) -> Result<bool, Refusal> {
        if !self.is_alive(who) {
            Err(Refusal::Dead)
        } else if card_taken {
            Ok(true)
        } else if self.is_granted(who, ability) {
            Ok(false)
        } else if !self.piles(who).knows(ability) {
            Err(Refusal::NotGranted)
        } else if self.piles(who).pile(PileId::HAND).contains(&ability) {
            Ok(true)
        } else {
            Err(Refusal::NotInHand)
        }
    }

    /// The checks that need no target. Returns whether it is used from the hand.
    pub(super) fn check_ready(&self, who: Handle, id: AbilityId, card_taken: bool) -> Result<bool, Refusal> {
        let from_hand = self.check_access(who, id, card_taken)?;
        let ability = &self.catalog().abilities[id];
        let blocks = |effect: &Effect| {
            effect.blocks.intersects(&ability.tags)
                || effect.stuns_except.as_ref().is_some_and(|except| !except.intersects(&ability.tags))
        };
        if self.flagged_effects(who, flags::BLOCKS).any(blocks) {
            Err(Refusal::Blocked)
        } else if self.blocking_cast(who, ability).is_some() {
            Err(Refusal::Busy)
        } else if self.ready_tick(who, id) > self.now() {
            Err(Refusal::Cooldown)
        } else if ability.interrupted_by_moving && self.is_moving(who) {
            Err(Refusal::Moving)
        } else {
            Ok(from_hand)
        }
    }

    /// The running cast, if it keeps this ability from being used.
    pub(super) fn blocking_cast(&self, who: Handle, ability: &Ability) -> Option<&Casting> {
        let needs_slot = !ability.is_instant() || (self.catalog().slot_all && !ability.off_cast);
        self.cast(who).running.as_deref().filter(|_| needs_slot)
    }

    /// Whether neither stealth, fog nor `untargetable` keeps one entity from aiming at another.
    #[inline]
    pub(super) fn can_aim_at(&self, who: Handle, other: Handle) -> bool {
        let is_shielded =
            self.effects(other).flags & flags::UNTARGETABLE != 0 && self.related(Relation::Enemies, who, other);
        !is_shielded && self.can_see(who, other)
    }

    /// Returns what the use is aimed at.
    pub(super) fn check_target(&self, who: Handle, order: &Order) -> Result<Target, Refusal> {
        let other = self.present(order.aim.actor()).filter(|&other| self.can_aim_at(who, other));
        let stands = |relation, alive| {
            other.is_some_and(|other| self.is_alive(other) == alive && self.related(relation, who, other))
        };
        let fits = match self.catalog().abilities[order.ability].target {
            Targeting::Own if order.aim == Target::Nothing => return Ok(Target::Actor(who.id())),
            Targeting::Own => other == Some(who),
            Targeting::Enemy => stands(Relation::Enemies, true),
            Targeting::Ally => stands(Relation::Allies, true),
            Targeting::DeadAlly => stands(Relation::Allies, false),
            Targeting::Any => other.is_some_and(|other| self.is_alive(other)),
            Targeting::Point => match (order.aim, other) {
                (_, Some(other)) => return Ok(Target::Point(self.spot(other))),
                (Target::Point(spot), _) => from_fixed(spot).iter().all(|axis| axis.abs() <= MAX_COORDINATE),
                _ => false,
            },
        };
        if fits { Ok(order.aim) } else { Err(Refusal::BadTarget) }
    }

    /// Every check, in the order of their refusals.
    pub(super) fn check_act(
        &mut self,
        who: Handle,
        order: &Order,
        card_taken: bool,
        credit: Credit,
    ) -> Result<CheckedCast, Refused> {
        let from_hand = self.check_ready(who, order.ability, card_taken)?;
        self.unless_refused(|ctx| {
            let (eval, serial) = ctx.draft_cast(who, order, from_hand && !card_taken, credit)?;
            let payments = ctx.check_conditions(who, order.ability, &eval, true)?;
            Ok(CheckedCast { eval, serial, payments })
        })
    }

    /// Whether the act would be accepted, if no cast or cooldown were in its way. It changes nothing.
    pub(super) fn is_only_too_soon(&mut self, who: Handle, order: &Order) -> bool {
        let Ok(from_hand) = self.check_access(who, order.ability, false) else { return false };
        if self.catalog().abilities[order.ability].interrupted_by_moving && self.is_moving(who) {
            return false;
        }
        let mark = self.room.rng.mark();
        let drafted = self.draft_cast(who, order, from_hand, None);
        let passes = drafted.is_ok_and(|(eval, _)| self.check_conditions(who, order.ability, &eval, true).is_ok());
        self.room.rng.seek(mark);
        passes
    }

    /// Takes back the random numbers that a check drew, if it refuses.
    pub(super) fn unless_refused<T>(
        &mut self,
        check: impl FnOnce(&mut Self) -> Result<T, Refused>,
    ) -> Result<T, Refused> {
        let mark = self.room.rng.mark();
        check(self).inspect_err(|_| self.room.rng.seek(mark))
    }

    /// Checks the target and the choices, and sets up a use for expressions to read. It has the next serial, which
    /// only starting it uses up. `from_hand` says that its card is in the hand now.
    pub(super) fn draft_cast(
        &mut self,
        who: Handle,
        order: &Order,
        from_hand: bool,
        credit: Credit,
    ) -> Result<(EvalContext, Serial), Refusal> {
        self.scratch.work += cost::MECHANIC;
        let (ability, serial) = (&self.catalog().abilities[order.ability], self.room.last_serial + 1);
        let mut cast = Casting::new(serial, order.ability, ability, self.check_target(who, order)?, self.now());
        (cast.from_hand, cast.credit) = (from_hand, self.credit_for(Some(who), credit));
        let eval = EvalContext::of_cast(who, &cast);
        self.scratch.detached.add(cast);
        if order.choices.len() > ability.takes.len() {
            return Err(Refusal::BadChoice);
        }
        // One card cannot be both played and chosen, or chosen twice.
        let mut spoken_for = SpokenFor::from_iter(from_hand.then_some((PileId::HAND, order.ability)));
        for (at, takes) in ability.takes.iter().enumerate() {
            let given = order.choices.get(at).copied().flatten().map(Choice::number);
            let choice = self.check_choice(who, &takes.from, given, &mut spoken_for, &eval)?;
            if let Some(cast) = self.scratch.detached.get_mut(serial) {
                cast.choices.push(choice);
            }
        }
        Ok((eval, serial))
    }

    fn check_choice(
        &mut self,
        who: Handle,
        from: &Choices,
        given: Option<i64>,
        spoken_for: &mut SpokenFor,
        eval: &EvalContext,
    ) -> Result<Value, Refusal> {
        let choice = match from {
            Choices::Range(low, high) => {
                let range = whole_range(self.checked(low, eval)?, self.checked(high, eval)?);
                Some(given.unwrap_or(*range.start()))
                    .filter(|choice| range.contains(choice))
                    .map(|choice| Value::Number(choice as f64))
            }
            Choices::Pile(pile) => {
                self.scratch.work += self.piles(who).pile(*pile).len() as u64;
                let mut unmet = spoken_for.clone();
                let mut is_free =
                    |card| unmet.iter().position(|&it| it == (*pile, card)).map(|at| unmet.remove(at)).is_none();
                let cards = self.piles(who).pile(*pile).iter().copied().filter(|&card| is_free(card));
                let card = cards.filter(|card| given.is_none_or(|given| given == i64::from(card.0))).min();
                spoken_for.extend(card.map(|card| (*pile, card)));
                card.map(|card| Value::Ability(Some(card)))
            }
        };
        choice.ok_or(Refusal::BadChoice)
    }

    /// A number in a check, where a fault refuses.
    pub(super) fn checked(&mut self, property: &Property<Num>, eval: &EvalContext) -> Result<Micros, Refusal> {
        let value = self.scoped(eval, |ctx, eval| ctx.micros(&property.value, eval));
        self.report_fault(value, property.span).ok_or(Refusal::Fault)
    }

    /// Range, sight, costs and `requires`: at the start, and again after a windup with what is still unpaid.
    pub(super) fn check_conditions(
        &mut self,
        who: Handle,
        id: AbilityId,
        eval: &EvalContext,
        starting: bool,
    ) -> Result<Payments, Refused> {
        let ability = &self.catalog().abilities[id];
        if let (Some(range), Some(there)) = (&ability.range, self.locate(eval.target)) {
            let body = self.find(eval.target.actor()).map_or(0.0, |target| self.radius(target));
            let range = from_micros(self.checked(range, eval)?);
            let range = self.modification(who, id, Figure::Range).map_or(range, |it| it.apply(range));
            if !at_most(distance(self.coordinates(who), there) - body, range) {
                return Err(Refusal::OutOfRange.into());
            }
        }
        if ability.needs_sight
            && let Some(there) = self.locate(eval.target)
            && !terrain::is_clear(self, self.spot(who), to_fixed(there))
        {
            return Err(Refusal::NoSight.into());
        }
        let payments = match self.modification(who, id, Figure::Cost) {
            Some(modification) => self.check_modified_costs(ability, modification, eval, starting)?,
            None => self.check_costs(ability, eval, starting)?,
        };
        for (line, (requirement, _)) in ability.requires.iter().enumerate() {
            if !self.test(requirement, eval).ok_or(Refusal::Fault)? {
                return Err(Refused { reason: Refusal::Requires, requirement: Some((id, line as u32)) });
            }
        }
        Ok(payments)
    }
}

/// The whole numbers from one value to another.
pub fn whole_range(low: Micros, high: Micros) -> std::ops::RangeInclusive<i64> {
    -(-low).div_euclid(MILLION)..=high.div_euclid(MILLION)
}
