//! The room as a bot sees it for one decision. Entities are sorted by side once, so that each rule scans only one side.

use std::cell::OnceCell;

use ledger_wire::*;

use crate::hazards::flat;
use crate::roster::Roster;
use crate::tactics::Tactics;

const TYPICAL_ENTITIES: usize = 96;
/// Obstacles that are farther off than this are ignored.
const HORIZON: f64 = 64.0;

pub struct Perception<'a> {
    pub view: View<'a>,
    pub me: Entity<'a>,
    pub tactics: &'a Tactics<TagId>,
    pub focus: Option<Entity<'a>>,
    /// Every entity that is not an ally, including those that cannot be fought, such as a patch of fire.
    pub others: Vec<Entity<'a>>,
    /// Those of its side who hold an effect with the tag to gather on.
    pub marked: Vec<EntityId>,
    pub obstacles: Obstacles,
    /// The bot and its side, with their summons.
    ours: Vec<Entity<'a>>,
    /// The health that is assumed for an entity that shows no damage pool.
    hidden_health: f64,
    /// These are computed lazily, since most decisions find no ability ready.
    allies: OnceCell<Vec<Combatant<'a>>>,
    enemies: OnceCell<Vec<Combatant<'a>>>,
}

/// Someone who can be hit or healed.
#[derive(Clone, Copy)]
pub struct Combatant<'a> {
    pub entity: Entity<'a>,
    /// The fraction of its damage pool that is left. A hidden pool counts as full.
    pub health: f64,
}

impl<'a> Perception<'a> {
    pub fn new(view: View<'a>, me: Entity<'a>, tactics: &'a Tactics<TagId>, roster: &mut Roster) -> Self {
        let summary = view.summary();
        let pool = summary.damage.and_then(|pool| summary.pools.get(pool.index()));
        let hidden_health = if pool.is_some_and(|pool| pool.seen_by == SeenBy::All) { 0.0 } else { 1.0 };
        let (mut ours, mut others) = (Vec::with_capacity(TYPICAL_ENTITIES), Vec::with_capacity(TYPICAL_ENTITIES));
        let (gather_tag, mut marked) = (tactics.footwork.gather.as_ref().map(|gather| gather.tag), Vec::new());
        roster.survey(view, me, gather_tag, |entity, known| {
            if known.is_ours {
                ours.push(entity)
            } else {
                others.push(entity)
            }
            if known.may_be_marked && gather_tag.is_some_and(|tag| holds(entity, tag)) {
                marked.push(entity.id());
            }
        });
        let focus = view.focus().find(|focus| !focus.is_dead());
        let is_ours = |entity: Entity| entity.is_ally_of(me);
        let focus = if focus.is_some_and(is_ours) { greatest_enemy(me, &others) } else { focus };
        Self {
            view,
            me,
            tactics,
            focus,
            others,
            marked,
            obstacles: view.obstacles(flat(me.position()), HORIZON),
            ours,
            hidden_health,
            allies: OnceCell::new(),
            enemies: OnceCell::new(),
        }
    }

    /// Returns the allies, including the bot itself and the dead, but not summons.
    pub fn allies(&self) -> &[Combatant<'a>] {
        self.allies.get_or_init(|| self.allies_that(|_| true).collect())
    }

    /// This is cheaper than [`Self::allies`] when few pass the test.
    pub fn allies_that(&self, test: impl Fn(Entity) -> bool) -> impl Iterator<Item = Combatant<'a>> {
        self.ours.iter().filter(move |&&it| test(it) && !is_summon(it)).filter_map(|&entity| self.combatant(entity))
    }

    pub fn enemies(&self) -> &[Combatant<'a>] {
        let combatants = self.others.iter().filter_map(|&entity| self.combatant(entity));
        self.enemies.get_or_init(|| combatants.filter(|combatant| self.me.is_enemy_of(combatant.entity)).collect())
    }

    fn combatant(&self, entity: Entity<'a>) -> Option<Combatant<'a>> {
        let health = entity.damage_pool().map_or(self.hidden_health, |pool| pool.fraction());
        (health > 0.0 || entity.is_dead() || entity.id() == self.me.id()).then_some(Combatant { entity, health })
    }

    pub fn has_in_sight(&self, other: Entity) -> bool {
        self.obstacles.is_clear(flat(self.me.position()), flat(other.position()), 0.0)
    }

    pub fn has_summon(&self) -> bool {
        self.ours.iter().any(|&it| it.owner() == self.me.owner() && !it.is_dead() && is_summon(it))
    }

    pub fn is_focus(&self, entity: Entity) -> bool {
        self.focus.is_some_and(|focus| focus.id() == entity.id())
    }

    /// Returns the living entity that `entity` is attacking.
    pub fn victim_of(&self, entity: Entity) -> Option<Entity<'a>> {
        let link = self.view.summary().find_link(self.tactics.victim.as_ref()?)?;
        self.view.entity(entity.link(link)?).filter(|victim| !victim.is_dead())
    }

    /// Returns the entity's cast, if its ability has this tag.
    pub fn cast_tagged(&self, entity: Entity, tag: TagId) -> Option<Cast> {
        entity.cast().filter(|cast| self.view.summary().ability(cast.ability).is_some_and(|it| it.tags.contains(&tag)))
    }

    /// The living allies of the bot's own archetype, itself included.
    pub fn peers(&self) -> impl Iterator<Item = Entity<'a>> {
        self.allies_that(|ally| ally.archetype() == self.me.archetype() && !ally.is_dead())
            .map(|combatant| combatant.entity)
    }
}

/// What a bot fights when the encounter features something to defend: the nearest of the enemies with the largest pool.
fn greatest_enemy<'a>(me: Entity<'a>, others: &[Entity<'a>]) -> Option<Entity<'a>> {
    let enemies = others.iter().filter(|&&it| !it.is_dead() && me.is_enemy_of(it));
    let ranked = enemies.filter_map(|&it| Some((it.damage_pool()?.max, -me.distance_to(it.position()), it)));
    ranked.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., enemy)| enemy)
}

fn is_summon(entity: Entity) -> bool {
    entity.owner().is_some() && entity.seat().is_none()
}

pub fn holds(entity: Entity, tag: TagId) -> bool {
    entity.effects_tagged(tag).next().is_some()
}
