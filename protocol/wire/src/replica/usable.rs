//! Guesses whether the server would accept an act, to grey out a button or to steer a bot.
//!
//! A client cannot know requirements, computed costs and ranges, or secrets, and this ignores obstacles, so `Ok` is no promise.

use crate::*;

fn check(holds: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Entity<'_> {
    /// Whether it could use an ability now, given a valid target. The server may still refuse.
    pub fn can_use(self, ability: AbilityId) -> Result<(), Refusal> {
        self.check_ready(ability)?;
        self.can_afford(ability)
    }

    /// Whether it could use an ability now with this aim. The server may still refuse.
    pub fn can_use_at(self, ability: AbilityId, aim: impl Into<Aim>) -> Result<(), Refusal> {
        self.check_ready(ability)?;
        self.can_aim(ability, aim)?;
        self.can_afford(ability)
    }

    /// Whether an aim suits an ability, and is in its range.
    pub fn can_aim(self, ability: AbilityId, aim: impl Into<Aim>) -> Result<(), Refusal> {
        let (info, aim) = (self.view.summary().ability(ability).ok_or(Refusal::NotGranted)?, aim.into());
        let target = aim.entity().and_then(|id| self.view.entity(id));
        let fits = match (info.targeting, target) {
            (Targeting::Own, _) => {
                return check(aim == Aim::Nothing || aim.entity() == Some(self.id()), Refusal::BadTarget);
            }
            (Targeting::Point, _) => self.view.locate(aim).is_some(),
            (Targeting::Enemy, Some(target)) => !target.is_dead() && self.is_enemy_of(target),
            (Targeting::Ally, Some(target)) => !target.is_dead() && self.is_ally_of(target),
            (Targeting::DeadAlly, Some(target)) => target.is_dead() && self.is_ally_of(target),
            (_, target) => target.is_some_and(|target| !target.is_dead()),
        };
        let is_shielded = |target: Entity| self.is_enemy_of(target) && target.holds_any(|held| held.untargetable);
        check(fits && !target.is_some_and(is_shielded), Refusal::BadTarget)?;
        let (Some(range), Some(point)) = (self.figures(ability).range, self.view.locate(aim)) else { return Ok(()) };
        let reach = range.saturating_add(target.map_or(0, Entity::radius));
        check(to_micros(self.distance_to(point)) <= reach, Refusal::OutOfRange)
    }

    fn check_ready(self, ability: AbilityId) -> Result<(), Refusal> {
        let summary = self.view.summary();
        check(!self.view.fight().is_some_and(|fight| fight.is_over()), Refusal::Over)?;
        check(!self.is_dead(), Refusal::Dead)?;
        check(!self.holds_any(|held| held.drives), Refusal::Blocked)?;
        let info = summary.ability(ability).ok_or(Refusal::NotGranted)?;
        let holds = |pile| self.pile(pile).any(|cards| cards.card == ability);
        if !self.is_granted(ability) && !holds(PileId::HAND) {
            let is_card = holds(PileId::DRAW) || holds(PileId::DISCARDS);
            return Err(if is_card { Refusal::NotInHand } else { Refusal::NotGranted });
        }
        let tagged = |tags: &[TagId]| tags.iter().any(|tag| info.tags.contains(tag));
        let blocks = |held: &EffectInfo| tagged(&held.blocks) || held.stuns_except.as_ref().is_some_and(|t| !tagged(t));
        check(!self.holds_any(blocks), Refusal::Blocked)?;
        check(self.blocking_cast(info).is_none(), Refusal::Busy)?;
        check(self.cooldown(ability) == 0, Refusal::Cooldown)?;
        check(!info.interrupted_by_moving || !self.is_moving(), Refusal::Moving)
    }

    /// Returns the running cast, if it keeps this ability from being used.
    pub(crate) fn blocking_cast(self, info: &AbilityInfo) -> Option<Cast> {
        self.cast().filter(|_| !info.off_cast && (self.view.summary().slot_all || !info.instant))
    }

    pub(crate) fn holds_any(self, is_wanted: impl Fn(&EffectInfo) -> bool) -> bool {
        self.effects().filter_map(|held| self.view.summary().effect(held.effect)).any(is_wanted)
    }

    fn can_afford(self, ability: AbilityId) -> Result<(), Refusal> {
        check(self.pools().all(|pool| self.cost(ability, pool.pool).unwrap_or(0) <= pool.value), Refusal::Unaffordable)
    }
}
