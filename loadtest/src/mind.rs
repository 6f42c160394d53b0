//! What a bot does next. It sees only its replica, and sends only what the replica says would be accepted.

use std::collections::BTreeMap;

use ledger_wire::*;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::tactics::{Pick, Rule, Tactics, Whom};

/// A refused ability rests for half a second of real time, doubling with each refusal in a row up to this often.
const MAX_DOUBLINGS: u32 = 6;
/// A bot with nothing in range walks until its target is at this part of the range.
const APPROACH: f64 = 0.8;
/// The chance that an improvising bot releases an open channel is one in this, at each thought.
const RELEASE_ODDS: usize = 20;

pub struct Mind {
    chance: Pcg32,
    /// Abilities that were refused for reasons that a replica cannot foresee.
    resting: BTreeMap<AbilityId, Rest>,
}

#[derive(Default)]
struct Rest {
    refusals: u32,
    until_step: u64,
}

/// One thought's view of the room.
#[derive(Clone, Copy)]
struct Scene<'a> {
    view: View<'a>,
    me: Entity<'a>,
}

impl Mind {
    pub fn new(seed: u64) -> Self {
        Self { chance: Pcg32::seed_from_u64(seed), resting: BTreeMap::new() }
    }

    /// From 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.chance.next_u32()) * bound as u64) >> 32) as usize
    }

    /// Takes note of how an act turned out.
    pub fn learn(&mut self, ability: AbilityId, accepted: bool, step: u64) {
        if accepted {
            self.resting.remove(&ability);
            return;
        }
        let rest = self.resting.entry(ability).or_default();
        rest.until_step = step.saturating_add((STEPS_PER_SECOND / 2) << rest.refusals.min(MAX_DOUBLINGS));
        rest.refusals += 1;
    }

    pub fn decide(&mut self, view: View, step: u64, tactics: &Tactics<TagId>) -> Option<Intent> {
        let me = view.me().filter(|me| !me.is_dead())?;
        if let Some(prompt) = me.prompts().next() {
            let span = prompt.high.abs_diff(prompt.low).min(u32::MAX.into()) as usize;
            return Some(Intent::Answer { question: None, value: prompt.low + self.below(span + 1) as i64 });
        }
        let (scene, rules) = (Scene { view, me }, tactics.rules_for(me, view.summary()));
        let mut ready = me.grants();
        ready.extend(me.pile(PileId::HAND).map(|cards| cards.card));
        ready.retain(|ability| self.resting.get(ability).is_none_or(|rest| rest.until_step <= step));
        ready.retain(|&ability| me.can_use(ability).is_ok());
        let ready = ready.into_iter().filter_map(|ability| Some((ability, view.summary().ability(ability)?)));
        match rules {
            Some(rules) => self.follow(scene, rules, &ready.collect::<Vec<_>>()),
            None => self.improvise(scene, ready.collect()),
        }
    }

    fn follow(&mut self, scene: Scene, rules: &[Rule], ready: &[(AbilityId, &AbilityInfo)]) -> Option<Intent> {
        let options = rules.iter().flat_map(|rule| {
            let tagged = ready.iter().filter(|(_, info)| info.tags.contains(&rule.ability));
            tagged.map(move |&(ability, info)| (ability, info, Want::from(rule)))
        });
        self.first_possible(scene, options)
    }

    /// Tries what is ready in a random order, aimed by what the catalog says that each ability does.
    fn improvise(&mut self, scene: Scene, mut ready: Vec<(AbilityId, &AbilityInfo)>) -> Option<Intent> {
        let channel = scene.me.cast().filter(|cast| cast.channelling && cast.length.is_none());
        let channel = channel.and_then(|cast| scene.view.summary().ability(cast.ability));
        if channel.is_some_and(|info| info.releasable) && self.below(RELEASE_ODDS) == 0 {
            return Some(Intent::Release);
        }
        for last in (1..ready.len()).rev() {
            ready.swap(last, self.below(last + 1));
        }
        self.first_possible(scene, ready.into_iter().map(|(ability, info)| (ability, info, Want::guess(info))))
    }

    /// The first option that has a target in range, or else a walk toward the first that has one out of range.
    fn first_possible<'i>(
        &mut self,
        scene: Scene,
        options: impl Iterator<Item = (AbilityId, &'i AbilityInfo, Want)>,
    ) -> Option<Intent> {
        let mut walk = None;
        for (ability, info, want) in options {
            let (mut near, mut far) = (Vec::new(), Vec::new());
            for other in scene.view.entities().filter(|&other| want.fits(scene, other)) {
                match scene.me.can_aim(ability, aim_at(info, other)) {
                    Ok(()) => near.push(other),
                    Err(Refusal::OutOfRange) => far.push(other),
                    Err(_) => {}
                }
            }
            match (self.pick(scene, want.pick, &near), self.pick(scene, want.pick, &far)) {
                (Some(target), _) => return Some(Intent::act(ability, aim_at(info, target))),
                (None, Some(target)) => walk = walk.or_else(|| approach(scene, target, info)),
                (None, None) => {}
            }
        }
        walk
    }

    fn pick<'a>(&mut self, scene: Scene<'a>, pick: Pick, among: &[Entity<'a>]) -> Option<Entity<'a>> {
        if among.len() < 2 {
            return among.first().copied();
        }
        let lowest = |by: &dyn Fn(Entity) -> f64| {
            among.iter().map(|&other| (by(other), other)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
        };
        let nearest = || lowest(&|other| scene.me.distance_to(other.position()));
        match pick {
            Pick::MostHurt => lowest(&fullness),
            Pick::Nearest => nearest(),
            Pick::Random => Some(among[self.below(among.len())]),
            Pick::Focus => {
                scene.view.focus().find(|focus| among.iter().any(|other| other.id() == focus.id())).or_else(nearest)
            }
        }
    }
}

/// Whom an ability is worth using on.
struct Want {
    on: Whom,
    below: Option<f64>,
    /// With the tag that the cast must have, if any.
    casting: Option<Option<TagId>>,
    holding: Option<TagId>,
    lacking: Option<TagId>,
    pick: Pick,
}

impl From<&Rule> for Want {
    fn from(rule: &Rule) -> Self {
        let pick = rule.pick.unwrap_or(if rule.on == Whom::Enemy { Pick::Focus } else { Pick::MostHurt });
        let Rule { on, below, holding, lacking, .. } = *rule;
        Self { on, below, casting: rule.casting.map(Some), holding, lacking, pick }
    }
}

impl Want {
    fn guess(info: &AbilityInfo) -> Self {
        let on = match info.targeting {
            Targeting::Own => Whom::Own,
            Targeting::DeadAlly => Whom::DeadAlly,
            Targeting::Ally => Whom::Ally,
            Targeting::Any | Targeting::Point if info.hints.heals && !info.hints.damages => Whom::Ally,
            _ => Whom::Enemy,
        };
        let pick = if on == Whom::Ally && info.hints.heals { Pick::MostHurt } else { Pick::Random };
        let casting = (on == Whom::Enemy && info.hints.interrupts && !info.hints.damages).then_some(None);
        Self { on, below: None, casting, holding: None, lacking: None, pick }
    }

    fn fits(&self, Scene { view, me }: Scene, other: Entity) -> bool {
        let is_related = match self.on {
            Whom::Own => other.id() == me.id(),
            Whom::Ally | Whom::DeadAlly => me.is_ally_of(other),
            Whom::Enemy => me.is_enemy_of(other) && other.archetype().is_some(),
        };
        let is_casting = |tag: Option<TagId>| {
            let info = other.cast().and_then(|cast| view.summary().ability(cast.ability));
            info.is_some_and(|info| tag.is_none_or(|tag| info.tags.contains(&tag)))
        };
        is_related
            && other.is_dead() == (self.on == Whom::DeadAlly)
            && self.below.is_none_or(|percent| fullness(other) * 100.0 < percent)
            && self.casting.is_none_or(is_casting)
            && self.holding.is_none_or(|tag| other.effects_tagged(tag).next().is_some())
            && self.lacking.is_none_or(|tag| other.effects_tagged(tag).all(|held| held.source != Some(me.id())))
    }
}

/// Of its damage pool. One that cannot be seen counts as full.
fn fullness(entity: Entity) -> f64 {
    entity.damage_pool().map_or(1.0, |pool| pool.fraction())
}

fn aim_at(info: &AbilityInfo, target: Entity) -> Aim {
    match info.targeting {
        Targeting::Own => Aim::Nothing,
        Targeting::Point => target.position().into(),
        _ => target.id().into(),
    }
}

/// A walk that brings a target into an ability's range, if the bot can walk and is not busy.
fn approach(Scene { view, me }: Scene, target: Entity, info: &AbilityInfo) -> Option<Intent> {
    let summary = view.summary();
    let mut held = me.effects().filter_map(|held| summary.effect(held.effect));
    let is_rooted = held.any(|info| info.roots || info.stuns_except.is_some());
    if me.stat(summary.movement?) == Some(0) || is_rooted || me.is_moving() || me.cast().is_some() {
        return None;
    }
    let (here, there) = (me.position(), target.position());
    let share = from_micros(info.range?.saturating_add(target.radius())) * APPROACH / me.distance_to(there);
    let along = |axis: usize| (there[axis] as f64 * (1.0 - share) + here[axis] as f64 * share) as Micros;
    Some(Intent::WalkTo([along(0), along(1), here[2]]))
}
