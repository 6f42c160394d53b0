//! Where an entity is, as a place, a velocity and the tick on which they were set.

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::Relation;
use serde::{Deserialize, Serialize};

use super::Casting;
use crate::units::*;

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub motion: Motion,
    /// Where it means to walk, which outlasts a root or a push.
    pub goal: Option<Goal>,
    /// Its motion is a push or a dash, not a walk.
    pub pushed: bool,
    pub route: Route,
    pub dash: Option<Box<Dash>>,
}

/// The rest of a move that is laid out one leg at a time. `rules/routes.rs` says which moves are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Route {
    /// Its end, and then the corners ahead, with the next one last.
    pub points: Vec<[Micros; 2]>,
    /// It has yet to be found.
    pub is_pending: bool,
    /// The present leg ends short of the next corner.
    pub is_cut: bool,
    /// A direction is held against an obstacle.
    pub is_stuck: bool,
    /// Nothing has turned the walker since it set out, so it faces along each leg.
    pub steers: bool,
}

/// A straight move at a speed of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dash {
    pub serial: Serial,
    pub to: [Micros; 2],
    /// In millionths a tick.
    pub speed: f64,
    pub follows: Option<ActorId>,
    pub ignores_roots: bool,
    pub ignores_pushes: bool,
    pub passes_obstacles: bool,
    /// The caster and the use that gave it, if that has sections to run.
    pub giver: Option<(ActorId, Casting)>,
    /// Whom it meets, and the place that it has been swept up to.
    pub hits: Option<(Meeting, FixedPoint)>,
}

/// Whom a missile or a dash may still meet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Meeting {
    pub relation: Relation,
    pub half_width: f64,
    pub left: u32,
    /// Those that it has met, or never will. Sorted.
    pub passed: Vec<ActorId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    Place(FixedPoint),
    Direction([Micros; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Motion {
    pub from: FixedPoint,
    pub since: Tick,
    /// Millionths a tick, on x and y.
    pub velocity: [Micros; 2],
    /// From this tick on it is at `to`.
    pub until: Tick,
    pub to: FixedPoint,
    /// A direction a million long.
    pub facing: [Micros; 2],
}

impl Position {
    pub fn is_moving(&self, now: Tick) -> bool {
        self.motion.is_moving(now) || self.route.is_pending
    }
}

impl Default for Motion {
    fn default() -> Self {
        Self { from: [0; 3], since: 0, velocity: [0; 2], until: 0, to: [0; 3], facing: [MILLION, 0] }
    }
}

impl Motion {
    pub fn at(&self, now: Tick) -> FixedPoint {
        if now >= self.until {
            return self.to;
        }
        let ticks = now.saturating_sub(self.since) as i64;
        [self.from[0] + self.velocity[0] * ticks, self.from[1] + self.velocity[1] * ticks, self.from[2]]
    }

    pub fn is_moving(&self, now: Tick) -> bool {
        now < self.until
    }

    pub(crate) fn stand(&mut self, at: FixedPoint, now: Tick) {
        *self = Self { from: at, since: now, velocity: [0; 2], until: now, to: at, facing: self.facing };
    }
}
