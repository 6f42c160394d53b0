//! Finds the targets that a rule's conditions accept.

use ledger_wire::*;

use crate::perception::{Combatant, Perception, holds};
use crate::tactics::{Pick, Rule, TargetKind};

impl Rule {
    /// Makes a rule for an ability that the tactics do not cover, from the catalog's hints.
    pub fn from_hints(info: &AbilityInfo) -> Self {
        let on = match info.targeting {
            Targeting::Own => TargetKind::Own,
            Targeting::DeadAlly => TargetKind::DeadAlly,
            Targeting::Ally => TargetKind::Ally,
            Targeting::Any | Targeting::Point if info.hints.heals && !info.hints.damages => TargetKind::Ally,
            _ => TargetKind::Enemy,
        };
        let pick = if on == TargetKind::Ally && info.hints.heals { Pick::MostHurt } else { Pick::Random };
        let any_cast = on == TargetKind::Enemy && info.hints.interrupts && !info.hints.damages;
        Self { on, pick: Some(pick), any_cast, ..Self::default() }
    }

    pub fn pick_or_default(&self) -> Pick {
        self.pick.unwrap_or(if self.on == TargetKind::Enemy { Pick::Focus } else { Pick::MostHurt })
    }

    /// Returns the targets that meet the rule's conditions, whether or not they are in range.
    pub fn targets<'a>(&self, perception: &Perception<'a>) -> Vec<Combatant<'a>> {
        if self.unless.is_some_and(|tag| holds(perception.me, tag)) || (self.alone && perception.has_summon()) {
            return Vec::new();
        }
        let suits =
            |combatant: &Combatant| self.fits(perception, *combatant) && self.is_crowded(perception, combatant.entity);
        match self.on {
            TargetKind::Own => perception.allies_that(|ally| ally.id() == perception.me.id()).filter(suits).collect(),
            TargetKind::DeadAlly => perception.allies_that(|ally| ally.is_dead()).filter(suits).collect(),
            _ => self.side(perception).iter().copied().filter(suits).collect(),
        }
    }

    fn side<'s, 'a>(&self, perception: &'s Perception<'a>) -> &'s [Combatant<'a>] {
        if matches!(self.on, TargetKind::Enemy | TargetKind::Focus) {
            perception.enemies()
        } else {
            perception.allies()
        }
    }

    fn fits(&self, perception: &Perception, Combatant { entity, health }: Combatant) -> bool {
        let me = perception.me;
        let is_claimed =
            |peer| perception.cast_tagged(peer, self.ability).is_some_and(|it| it.aim == entity.id().into());
        (self.on != TargetKind::Focus || perception.is_focus(entity))
            && entity.is_dead() == (self.on == TargetKind::DeadAlly)
            && self.below.is_none_or(|percent| health * 100.0 < percent)
            && self.within.is_none_or(|reach| me.distance_to(entity.position()) <= reach)
            && (!self.any_cast || entity.cast().is_some())
            && self.casting.is_none_or(|tag| perception.cast_tagged(entity, tag).is_some())
            && self.holding.is_none_or(|tag| holds(entity, tag))
            && self.without.is_none_or(|tag| !holds(entity, tag))
            && self.lacking.is_none_or(|tag| self.is_lacking(perception, entity, tag))
            && self.suits_victim(perception, entity)
            && !(self.shared && perception.peers().any(is_claimed))
    }

    fn is_lacking(&self, perception: &Perception, entity: Entity, tag: TagId) -> bool {
        let is_fading = |held: Effect| {
            let (Some(percent), Some(left)) = (self.refresh, held.remaining(perception.view.tick())) else {
                return false;
            };
            left as f64 * 100.0 < held.remaining(held.applied).unwrap_or(0) as f64 * percent
        };
        // What the bot is casting now will have landed before its next act.
        let on_its_way = perception.cast_tagged(perception.me, tag).is_some_and(|cast| cast.aim == entity.id().into());
        !on_its_way && entity.effects_tagged(tag).filter(|held| held.source == Some(perception.me.id())).all(is_fading)
    }

    fn suits_victim(&self, perception: &Perception, entity: Entity) -> bool {
        let role = |who: Entity| who.seat().map(|seat| seat.role);
        let stacks =
            |tag| perception.victim_of(entity).map_or(0, |it| it.effects_tagged(tag).map(|it| it.stacks).sum());
        (!self.loose || perception.victim_of(entity).is_none_or(|victim| role(victim) != role(perception.me)))
            && self.victim_has.as_ref().is_none_or(|has| stacks(has.tag) >= has.stacks)
    }

    fn is_crowded(&self, perception: &Perception, entity: Entity) -> bool {
        self.crowd.is_none_or(|crowd| {
            let (centre, living) =
                (entity.position(), self.side(perception).iter().filter(|combatant| !combatant.entity.is_dead()));
            living.filter(|combatant| combatant.entity.distance_to(centre) <= crowd.within).count() >= crowd.count
        })
    }
}
