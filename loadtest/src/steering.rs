//! When and where a bot walks.

use ledger_wire::*;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::hazards::{HazardMap, Point2, around, distance, facing, flat};
use crate::perception::Perception;

/// A bot walks until its target is within this fraction of the ability's range.
const APPROACH: f64 = 0.8;
/// How near a bot comes for an ability that needs sight and has no range.
const NEAR: Micros = 10 * MILLION;
/// A side that sees no enemy picks a new place to look this often.
const SEARCH_SECONDS: u64 = 6;
/// How far from the origin it looks, where neither a map nor an arena has an edge.
const OPEN_GROUND: Micros = 30 * MILLION;

pub struct Steering<'s, 'a> {
    perception: &'s Perception<'a>,
    hazards: HazardMap<'s>,
    here: Point2,
    /// The end of the current walk, or on a map that of its leg.
    destination: Option<Point2>,
    /// The position of the ally to gather on, and how near to stand.
    gathering: Option<(Point2, f64)>,
    can_walk: bool,
}

impl<'s, 'a> Steering<'s, 'a> {
    pub fn new(perception: &'s Perception<'a>) -> Self {
        let (me, summary) = (perception.me, perception.view.summary());
        let mut held = me.effects().filter_map(|held| summary.effect(held.effect));
        let is_rooted = held.any(|info| info.roots || info.stuns_except.is_some());
        let can_walk = !is_rooted && summary.movement.is_some_and(|speed| me.stat(speed) != Some(0));
        // The bot that the focus is attacking must not gather, or it would lead the focus into the crowd.
        let is_pursued =
            perception.focus.and_then(|focus| perception.victim_of(focus)).is_some_and(|it| it.id() == me.id());
        let gathering = perception.tactics.footwork.gather.as_ref().filter(|_| !is_pursued).and_then(|gather| {
            let gather_point = perception.allies_that(|ally| perception.marked.contains(&ally.id())).next()?;
            Some((flat(gather_point.entity.position()), gather.within))
        });
        let destination = me.is_moving().then(|| flat(me.motion().to));
        Self {
            perception,
            hazards: HazardMap::of(perception),
            here: flat(me.position()),
            destination,
            gathering,
            can_walk,
        }
    }

    /// Returns a move that comes before any act: leaving a hazard, stopping short of one, or gathering.
    pub fn urgent(&self) -> Option<Intent> {
        let Self { hazards, here, destination, .. } = self;
        if !self.can_walk {
            return None;
        }
        if hazards.is_harmful(*here) {
            let is_leaving = destination.is_some_and(|to| !hazards.is_harmful(to));
            return if is_leaving { None } else { hazards.escape(*here).map(|point| self.walk(point)) };
        }
        if destination.is_some_and(|to| hazards.is_harmful(to) || !hazards.is_clear(*here, to)) {
            return Some(Intent::Halt);
        }
        let (gather_point, within) = self
            .gathering
            .filter(|&(gather_point, within)| distance(destination.unwrap_or(*here), gather_point) > within)?;
        let point = hazards.approach(*here, gather_point, within * APPROACH)?;
        // A walk to a waypoint is not sent again while it is under way.
        (destination.is_none() || distance(point, gather_point) <= within).then(|| self.walk(point))
    }

    /// Whether it may stand still here for a cast.
    pub fn may_stand(&self) -> bool {
        let is_gathering =
            self.gathering.is_some_and(|(gather_point, within)| distance(self.here, gather_point) > within);
        self.destination.is_none() || !(is_gathering || self.hazards.is_harmful(self.here))
    }

    /// A walk that brings a target into an ability's range.
    pub fn approach(&self, target: Entity, range: Option<Micros>) -> Option<Intent> {
        let reach = from_micros(self.is_free().then(|| range.unwrap_or(NEAR))?.saturating_add(target.radius()));
        Some(self.walk(self.hazards.approach(self.here, flat(target.position()), reach * APPROACH)?))
    }

    /// A walk to a place behind the focus, chosen by two numbers from 0 to 1.
    pub fn roam(&self, [out, across]: [f64; 2]) -> Option<Intent> {
        let Perception { view, me, tactics, focus, .. } = *self.perception;
        let (roam, focus) = (tactics.roaming_for(me, view.summary()).filter(|_| self.is_free())?, focus?);
        let angle = facing(focus) + (180.0 + (across - 0.5) * roam.degrees).to_radians();
        let point = around(flat(focus.position()), roam.from + (roam.to - roam.from) * out, angle);
        (self.hazards.is_safe(point) && self.hazards.is_clear(self.here, point)).then(|| self.walk(point))
    }

    /// Where to look for enemies while fog hides them all. It is the same for a whole side, which so stays together.
    pub fn search(&self) -> Option<Intent> {
        let Perception { view, me, .. } = *self.perception;
        let (summary, is_running) = (view.summary(), view.fight().is_none_or(|it| it.standing == Standing::Running));
        let sees_none = || self.perception.enemies().iter().all(|enemy| enemy.entity.is_dead());
        (summary.vision.is_some() && self.can_walk && is_running && sees_none()).then_some(())?;
        let edge = summary.arena.or(summary.map.as_ref().and_then(|map| map.edge));
        let [least, most] = edge.unwrap_or([[-OPEN_GROUND; 2], [OPEN_GROUND; 2]]).map(|corner| corner.map(from_micros));
        let turn = view.tick() / (SEARCH_SECONDS * u64::from(summary.rate.max(1)));
        let mut rng = Pcg32::seed_from_u64(turn << 16 ^ me.side().unwrap_or(me.id()).0);
        let mut share = || f64::from(rng.next_u32()) / f64::from(u32::MAX);
        Some(self.walk([0, 1].map(|axis| least[axis] + (most[axis] - least[axis]) * share())))
    }

    fn is_free(&self) -> bool {
        self.can_walk && self.destination.is_none() && self.gathering.is_none() && self.perception.me.cast().is_none()
    }

    fn walk(&self, [x, y]: Point2) -> Intent {
        Intent::WalkTo([to_micros(x), to_micros(y), self.perception.me.position()[2]])
    }
}
