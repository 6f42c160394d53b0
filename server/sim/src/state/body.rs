//! Who can see whom. The rules and the clients' views both ask here.

use ledger_lang::Catalog;

use super::{Actor, Effects, Links, Position};
use crate::units::*;

/// The parts of an entity that being seen depends on.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub catalog: &'a Catalog,
    pub id: ActorId,
    pub actor: &'a Actor,
    pub links: &'a Links,
    pub effects: &'a Effects,
    pub position: &'a Position,
}

impl Body<'_> {
    /// Its `allegiance` link as that was set. Sight and secrets go by this, so that a charm gives neither away.
    pub fn home_side(&self) -> Option<ActorId> {
        let link = self.catalog.allegiance?;
        self.actor.set_links.iter().find(|set| set.0 == link).map_or(self.links.0[link.0 as usize], |set| set.1)
    }

    pub fn is_opposed_to(&self, other: &Self) -> bool {
        let differ = || self.home_side().zip(other.home_side()).is_some_and(|(own, theirs)| own != theirs);
        self.id != other.id && (self.catalog.allegiance.is_none() || differ())
    }

    /// If an effect hides it and none reveals it, the distance that an enemy must be within. It is negative if none will do.
    pub fn hidden_beyond(&self) -> Option<f64> {
        let hidden = self.effects.flagged(Effects::HIDES).filter_map(|held| {
            let beyond = self.catalog.effects[held.effect].hidden?.beyond;
            Some(beyond.map_or(-1.0, |keep| held.keeps[keep as usize].number()))
        });
        hidden.reduce(f64::min).filter(|_| !self.is_revealed())
    }

    pub fn is_revealed(&self) -> bool {
        self.effects.flags & Effects::REVEALS != 0
    }

    pub fn sees(&self, other: &Self, now: Tick) -> bool {
        if !self.catalog.hides || !self.is_opposed_to(other) {
            return true;
        }
        if self.catalog.vision.is_some() {
            return self.home_side().is_some_and(|side| other.actor.seen_by.contains(&side));
        }
        let place = |body: &Self| from_fixed(body.position.motion.at(now));
        other.hidden_beyond().is_none_or(|beyond| at_most(distance(place(self), place(other)), beyond))
    }
}
