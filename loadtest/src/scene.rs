//! The room as one thought sees it, sorted once so that each rule looks only at those whom it may concern.

use ledger_wire::*;

use crate::tactics::Tactics;

pub struct Scene<'a> {
    pub view: View<'a>,
    pub me: Entity<'a>,
    pub tactics: &'a Tactics<TagId>,
    pub focus: Option<Entity<'a>>,
    /// With the bot and the dead, and without summons.
    pub allies: Vec<Body<'a>>,
    pub enemies: Vec<Body<'a>>,
    /// All that are not allies, with those that cannot be fought, such as a patch of fire.
    pub others: Vec<Entity<'a>>,
    pub has_summon: bool,
}

/// Someone who can be hit or healed.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub entity: Entity<'a>,
    /// Of its damage pool. One that cannot be seen counts as full.
    pub fullness: f64,
}

impl<'a> Scene<'a> {
    pub fn new(view: View<'a>, me: Entity<'a>, tactics: &'a Tactics<TagId>) -> Self {
        let (summary, my_side) = (view.summary(), me.side());
        let pool = summary.damage.and_then(|pool| summary.pools.get(pool.index()));
        let unseen = if pool.is_some_and(|pool| pool.seen_by == SeenBy::All) { 0.0 } else { 1.0 };
        let focus = view.focus().find(|focus| !focus.is_dead());
        let (allies, enemies, others) = Default::default();
        let mut scene = Self { view, me, tactics, focus, allies, enemies, others, has_summon: false };
        for entity in view.entities().filter(|entity| entity.archetype().is_some()) {
            let body = Body { entity, fullness: entity.damage_pool().map_or(unseen, |pool| pool.fraction()) };
            let is_body = body.fullness > 0.0 || entity.is_dead() || entity.id() == me.id();
            if entity.id() != me.id() && (my_side.is_none() || entity.side() != my_side) {
                scene.others.push(entity);
                scene.enemies.extend((is_body && me.is_enemy_of(entity)).then_some(body));
            } else if entity.owner().is_some() && entity.seat().is_none() {
                scene.has_summon |= entity.owner() == me.owner() && !entity.is_dead();
            } else if is_body {
                scene.allies.push(body);
            }
        }
        scene
    }

    pub fn is_focus(&self, entity: Entity) -> bool {
        self.focus.is_some_and(|focus| focus.id() == entity.id())
    }

    /// The living one whom it is fighting.
    pub fn victim_of(&self, entity: Entity) -> Option<Entity<'a>> {
        let link = self.view.summary().find_link(self.tactics.victim.as_ref()?)?;
        self.view.entity(entity.link(link)?).filter(|victim| !victim.is_dead())
    }

    /// Its cast, if that is of an ability with this tag.
    pub fn cast_tagged(&self, entity: Entity, tag: TagId) -> Option<Cast> {
        entity.cast().filter(|cast| self.view.summary().ability(cast.ability).is_some_and(|it| it.tags.contains(&tag)))
    }

    /// The living allies of the bot's own archetype, itself included.
    pub fn peers(&self) -> impl Iterator<Item = Entity<'a>> {
        let allies = self.allies.iter().map(|body| body.entity);
        allies.filter(|ally| ally.archetype() == self.me.archetype() && !ally.is_dead())
    }
}

pub fn holds(entity: Entity, tag: TagId) -> bool {
    entity.effects_tagged(tag).next().is_some()
}
