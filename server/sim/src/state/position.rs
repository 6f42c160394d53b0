//! Where an entity is, as a place, a velocity and the tick on which they were set.

use bevy_ecs::prelude::Component;
use serde::{Deserialize, Serialize};

use crate::units::*;

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub motion: Motion,
    /// Where it means to walk, which outlasts a root or a push.
    pub goal: Option<Goal>,
    /// Its motion is a push, not a walk.
    pub pushed: bool,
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
