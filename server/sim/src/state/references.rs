//! Which other entities a piece of state lets the rules read. A despawned entity is kept while any refers to it.

use super::{
    Actor, Brain, Cast, Casting, Cooldowns, Effects, Links, Piles, Pools, Position, Prompts, Room, Stats, Tables,
    Timeline,
};
use crate::units::ActorId;

/// Every component must say, or the list of components does not compile.
pub trait References {
    fn references(&self, _found: &mut Vec<ActorId>) {}
}

impl References for Room {
    fn references(&self, found: &mut Vec<ActorId>) {
        found.extend(self.fight.iter().flat_map(|fight| fight.named.iter().flatten()));
        for missile in &self.missiles {
            found.push(missile.caster);
            missile.cast.references(found);
        }
    }
}

impl References for Links {
    fn references(&self, found: &mut Vec<ActorId>) {
        found.extend(self.0.iter().flatten());
    }
}

impl References for Effects {
    fn references(&self, found: &mut Vec<ActorId>) {
        for instance in &self.held {
            found.extend(instance.keeps.iter().filter_map(|keep| keep.entity()).chain(instance.source));
        }
    }
}

impl References for Cast {
    fn references(&self, found: &mut Vec<ActorId>) {
        self.running.iter().for_each(|cast| cast.references(found));
    }
}

impl References for Position {
    fn references(&self, found: &mut Vec<ActorId>) {
        if let Some((caster, cast)) = self.dash.as_ref().and_then(|dash| dash.giver.as_ref()) {
            found.push(*caster);
            cast.references(found);
        }
    }
}

impl References for Casting {
    fn references(&self, found: &mut Vec<ActorId>) {
        found.extend(self.keeps.iter().filter_map(|keep| keep.entity()).chain(self.target.actor()));
    }
}

// These name entities, but nothing reads a despawned one through them.
impl References for Actor {}
impl References for Prompts {}
impl References for Tables {}
impl References for Timeline {}

// These name no entity.
impl References for Brain {}
impl References for Cooldowns {}
impl References for Piles {}
impl References for Pools {}
impl References for Stats {}
