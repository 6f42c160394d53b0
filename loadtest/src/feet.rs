//! When and where a bot walks.

use ledger_wire::*;

use crate::ground::{Ground, Spot, around, distance, facing, flat};
use crate::scene::{Scene, holds};

/// A bot walks until its target is within this fraction of the ability's range.
const APPROACH: f64 = 0.8;

pub struct Feet<'s, 'a> {
    scene: &'s Scene<'a>,
    ground: Ground,
    here: Spot,
    /// The end of the current walk.
    going: Option<Spot>,
    /// The position of the ally to gather on, and how near to stand.
    rally: Option<(Spot, f64)>,
    can_walk: bool,
}

impl<'s, 'a> Feet<'s, 'a> {
    pub fn new(scene: &'s Scene<'a>) -> Self {
        let (me, summary) = (scene.me, scene.view.summary());
        let mut held = me.effects().filter_map(|held| summary.effect(held.effect));
        let is_rooted = held.any(|info| info.roots || info.stuns_except.is_some());
        let can_walk = !is_rooted && summary.movement.is_some_and(|speed| me.stat(speed) != Some(0));
        // The bot that the focus is attacking must not gather, or it would lead the focus into the crowd.
        let is_pursued = scene.focus.and_then(|focus| scene.victim_of(focus)).is_some_and(|it| it.id() == me.id());
        let rally = scene.tactics.footwork.gather.as_ref().filter(|_| !is_pursued).and_then(|gather| {
            let mark = scene.allies_that(|ally| holds(ally, gather.tag)).next()?;
            Some((flat(mark.entity.position()), gather.within))
        });
        let going = me.is_moving().then(|| flat(me.motion().to));
        Self { scene, ground: Ground::of(scene), here: flat(me.position()), going, rally, can_walk }
    }

    /// Returns a move that comes before any act: leaving a hazard, stopping short of one, or gathering.
    pub fn urgent(&self) -> Option<Intent> {
        let Self { ground, here, going, .. } = self;
        if !self.can_walk {
            return None;
        }
        if ground.is_harmful(*here) {
            let is_leaving = going.is_some_and(|to| !ground.is_harmful(to));
            return if is_leaving { None } else { ground.escape(*here).map(|spot| self.walk(spot)) };
        }
        if going.is_some_and(|to| ground.is_harmful(to) || !ground.is_clear(*here, to)) {
            return Some(Intent::Halt);
        }
        let (mark, within) = self.rally.filter(|&(mark, within)| distance(going.unwrap_or(*here), mark) > within)?;
        let spot = ground.approach(*here, mark, within * APPROACH)?;
        // A walk to a waypoint is not sent again while it is under way.
        (going.is_none() || distance(spot, mark) <= within).then(|| self.walk(spot))
    }

    /// Whether it may stand still here for a cast.
    pub fn may_stand(&self) -> bool {
        let is_rallying = self.rally.is_some_and(|(mark, within)| distance(self.here, mark) > within);
        self.going.is_none() || !(is_rallying || self.ground.is_harmful(self.here))
    }

    /// A walk that brings a target into an ability's range.
    pub fn approach(&self, target: Entity, info: &AbilityInfo) -> Option<Intent> {
        let reach = from_micros(info.range.filter(|_| self.is_free())?.saturating_add(target.radius()));
        Some(self.walk(self.ground.approach(self.here, flat(target.position()), reach * APPROACH)?))
    }

    /// A walk to a place behind the focus, chosen by two numbers from 0 to 1.
    pub fn roam(&self, [out, across]: [f64; 2]) -> Option<Intent> {
        let Scene { view, me, tactics, focus, .. } = *self.scene;
        let (roam, focus) = (tactics.roaming_for(me, view.summary()).filter(|_| self.is_free())?, focus?);
        let angle = facing(focus) + (180.0 + (across - 0.5) * roam.degrees).to_radians();
        let spot = around(flat(focus.position()), roam.from + (roam.to - roam.from) * out, angle);
        (self.ground.is_safe(spot) && self.ground.is_clear(self.here, spot)).then(|| self.walk(spot))
    }

    fn is_free(&self) -> bool {
        self.can_walk && self.going.is_none() && self.rally.is_none() && self.scene.me.cast().is_none()
    }

    fn walk(&self, [x, y]: Spot) -> Intent {
        Intent::WalkTo([to_micros(x), to_micros(y), self.scene.me.position()[2]])
    }
}
