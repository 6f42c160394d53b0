//! What an entity is and holds, and where it stands.

use super::accrued;
use crate::fact::*;
use crate::*;

states! {
    /// What an entity is, and whose.
    #[doc(hidden)]
    Identity {
        /// `None` for an entity that only represents a side.
        archetype: Option<ArchetypeId>,
        /// Its seat, or its summoner's.
        owner: Option<SeatId>,
        dead: bool,
        /// Whether a player controls it, as opposed to a brain.
        controlled: bool,
    }

    /// A pool as it was last set.
    #[doc(hidden)]
    PoolState {
        pool: PoolId,
        /// The value at `since`, rounded down.
        value: Micros,
        /// What rounding left, in millionths divided by the rate.
        remainder: i64,
        since: Tick,
        /// What it gains each second.
        regen: Micros,
        max: Micros,
    }

    /// A pool at one tick.
    Pool {
        /// Which pool it is.
        pool: PoolId,
        /// How much it holds.
        value: Micros,
        /// The most that it can hold.
        max: Micros,
        /// What it gains each second.
        regen: Micros,
    }

    /// One instance of an effect.
    Effect {
        /// Which effect it is.
        effect: EffectId,
        /// The entity that applied it.
        source: Option<EntityId>,
        /// How many stacks it has.
        stacks: u32,
        /// When it was first applied.
        began: Tick,
        /// When it was last applied, which is where a bar of its time left starts.
        applied: Tick,
        /// When it ends, in millionths of a tick, or `None` if it is untimed.
        ends: Option<Micros>,
    }

    /// A movement in a straight line. An entity that stands still is at `to`.
    Motion {
        /// Where it was at `since`.
        from: Point,
        /// When the movement began.
        since: Tick,
        /// How far it moves on x and y each tick.
        velocity: [Micros; 2],
        /// From this tick on it is at `to`.
        until: Tick,
        /// Where the movement ends.
        to: Point,
        /// The direction that it faces, as a vector whose length is a million.
        facing: [Micros; 2],
    }
}

impl Layout for Identity {
    #[inline]
    fn to_fields(&self) -> Fields {
        let (archetype, owner) = (self.archetype.map(|id| id.0), self.owner.map(|id| id.0));
        padded(&[index_field(archetype), index_field(owner), self.dead.into(), self.controlled.into()])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        let (archetype, owner) = (index(f[0]).map(ArchetypeId), index(f[1]).map(SeatId));
        Self { archetype, owner, dead: f[2] != 0, controlled: f[3] != 0 }
    }
}

impl PoolState {
    #[doc(hidden)]
    pub fn at(&self, now: Tick, rate: u32) -> Pool {
        let rate = i64::from(rate.max(1));
        let value = self.scaled(now, rate).saturating_add(rate / 2) / rate;
        Pool { pool: self.pool, value, max: self.max, regen: self.regen }
    }

    /// Returns the pool as it is set on a tick, after paying an amount.
    pub(crate) fn less(&self, amount: Micros, now: Tick, rate: u32) -> Self {
        let rate = i64::from(rate.max(1));
        let scaled = self.scaled(now, rate).saturating_sub(amount.saturating_mul(rate)).max(0);
        Self { value: scaled / rate, remainder: scaled % rate, since: now, ..*self }
    }

    /// Returns its exact value, times the rate.
    fn scaled(&self, now: Tick, rate: i64) -> i64 {
        let scaled = self.value.saturating_mul(rate).saturating_add(self.remainder);
        scaled.saturating_add(accrued(self.regen, self.since, now)).min(self.max.saturating_mul(rate)).max(0)
    }
}

impl Layout for PoolState {
    #[inline]
    fn to_fields(&self) -> Fields {
        padded(&[self.value, self.remainder, self.since as i64, self.regen, self.max])
    }

    fn from_fields(key: &Key, f: &Fields) -> Self {
        Self {
            pool: PoolId(key.item as u32),
            value: f[0],
            remainder: f[1],
            since: f[2] as Tick,
            regen: f[3],
            max: f[4],
        }
    }
}

impl Pool {
    /// Returns how full it is, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        if self.max > 0 { self.value as f64 / self.max as f64 } else { 0.0 }
    }
}

impl Effect {
    /// Returns the time left in millionths of a tick, or `None` if it is untimed.
    pub fn remaining(&self, now: Tick) -> Option<Micros> {
        self.ends.map(|ends| ends.saturating_sub(moment(now)).max(0))
    }
}

impl Layout for Effect {
    #[inline]
    fn to_fields(&self) -> Fields {
        let (effect, source, stacks) = (self.effect.0.into(), entity_field(self.source), self.stacks.into());
        padded(&[effect, source, stacks, self.began as i64, self.applied as i64, self.ends.unwrap_or(0)])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self {
            effect: EffectId(f[0] as u32),
            source: entity(f[1]),
            stacks: f[2] as u32,
            began: f[3] as Tick,
            applied: f[4] as Tick,
            ends: (f[5] != 0).then_some(f[5]),
        }
    }
}

impl Motion {
    /// Returns the position on a tick.
    pub fn at(&self, now: Tick) -> Point {
        if !self.is_moving(now) {
            return self.to;
        }
        let along = |axis: usize| self.from[axis].saturating_add(accrued(self.velocity[axis], self.since, now));
        [along(0), along(1), self.from[2]]
    }

    /// Whether it is still under way on a tick.
    pub fn is_moving(&self, now: Tick) -> bool {
        now < self.until
    }
}

impl Layout for Motion {
    #[inline]
    fn to_fields(&self) -> Fields {
        let Self { from, since, velocity, until, to, facing } = *self;
        let (since, until) = (since as i64, until as i64);
        let [vx, vy] = velocity;
        padded(&[facing[0], facing[1], to[0], to[1], until, since, from[0], from[1], vx, vy, to[2], from[2]])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self {
            facing: [f[0], f[1]],
            to: [f[2], f[3], f[10]],
            until: f[4] as Tick,
            since: f[5] as Tick,
            from: [f[6], f[7], f[11]],
            velocity: [f[8], f[9]],
        }
    }
}
