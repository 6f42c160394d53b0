//! Finds the targets that a rule's conditions accept.

use ledger_wire::*;

use crate::scene::{Body, Scene, holds};
use crate::tactics::{Pick, Rule, Whom};

impl Rule {
    /// Makes a rule for an ability that the tactics do not cover, from the catalog's hints.
    pub fn guess(info: &AbilityInfo) -> Self {
        let on = match info.targeting {
            Targeting::Own => Whom::Own,
            Targeting::DeadAlly => Whom::DeadAlly,
            Targeting::Ally => Whom::Ally,
            Targeting::Any | Targeting::Point if info.hints.heals && !info.hints.damages => Whom::Ally,
            _ => Whom::Enemy,
        };
        let pick = if on == Whom::Ally && info.hints.heals { Pick::MostHurt } else { Pick::Random };
        let any_cast = on == Whom::Enemy && info.hints.interrupts && !info.hints.damages;
        Self { on, pick: Some(pick), any_cast, ..Self::default() }
    }

    pub fn picking(&self) -> Pick {
        self.pick.unwrap_or(if self.on == Whom::Enemy { Pick::Focus } else { Pick::MostHurt })
    }

    /// Returns the targets that meet the rule's conditions, whether or not they are in range.
    pub fn targets<'a>(&self, scene: &Scene<'a>) -> Vec<Body<'a>> {
        if self.unless.is_some_and(|tag| holds(scene.me, tag)) || (self.alone && scene.has_summon()) {
            return Vec::new();
        }
        let suits = |body: &Body| self.fits(scene, *body) && self.is_crowded(scene, body.entity);
        match self.on {
            Whom::Own => scene.allies_that(|ally| ally.id() == scene.me.id()).filter(suits).collect(),
            Whom::DeadAlly => scene.allies_that(|ally| ally.is_dead()).filter(suits).collect(),
            _ => self.side(scene).iter().copied().filter(suits).collect(),
        }
    }

    fn side<'s, 'a>(&self, scene: &'s Scene<'a>) -> &'s [Body<'a>] {
        if matches!(self.on, Whom::Enemy | Whom::Focus) { scene.enemies() } else { scene.allies() }
    }

    fn fits(&self, scene: &Scene, Body { entity, fullness }: Body) -> bool {
        let me = scene.me;
        let is_claimed = |peer| scene.cast_tagged(peer, self.ability).is_some_and(|it| it.aim == entity.id().into());
        (self.on != Whom::Focus || scene.is_focus(entity))
            && entity.is_dead() == (self.on == Whom::DeadAlly)
            && self.below.is_none_or(|percent| fullness * 100.0 < percent)
            && self.within.is_none_or(|reach| me.distance_to(entity.position()) <= reach)
            && (!self.any_cast || entity.cast().is_some())
            && self.casting.is_none_or(|tag| scene.cast_tagged(entity, tag).is_some())
            && self.holding.is_none_or(|tag| holds(entity, tag))
            && self.without.is_none_or(|tag| !holds(entity, tag))
            && self.lacking.is_none_or(|tag| self.is_lacking(scene, entity, tag))
            && self.suits_victim(scene, entity)
            && !(self.shared && scene.peers().any(is_claimed))
    }

    fn is_lacking(&self, scene: &Scene, entity: Entity, tag: TagId) -> bool {
        let is_fading = |held: Effect| {
            let (Some(percent), Some(left)) = (self.refresh, held.remaining(scene.view.tick())) else { return false };
            left as f64 * 100.0 < held.remaining(held.applied).unwrap_or(0) as f64 * percent
        };
        // What the bot is casting now will have landed before its next act.
        let on_its_way = scene.cast_tagged(scene.me, tag).is_some_and(|cast| cast.aim == entity.id().into());
        !on_its_way && entity.effects_tagged(tag).filter(|held| held.source == Some(scene.me.id())).all(is_fading)
    }

    fn suits_victim(&self, scene: &Scene, entity: Entity) -> bool {
        let role = |who: Entity| who.seat().map(|seat| seat.role);
        let stacks = |tag| scene.victim_of(entity).map_or(0, |it| it.effects_tagged(tag).map(|it| it.stacks).sum());
        (!self.loose || scene.victim_of(entity).is_none_or(|victim| role(victim) != role(scene.me)))
            && self.victim_has.as_ref().is_none_or(|has| stacks(has.tag) >= has.stacks)
    }

    fn is_crowded(&self, scene: &Scene, entity: Entity) -> bool {
        self.crowd.is_none_or(|crowd| {
            let (centre, living) = (entity.position(), self.side(scene).iter().filter(|body| !body.entity.is_dead()));
            living.filter(|body| body.entity.distance_to(centre) <= crowd.within).count() >= crowd.count
        })
    }
}
