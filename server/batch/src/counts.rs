//! How heavy a fight is, in the five counts that benchmarks print.

use std::fmt;
use std::ops::AddAssign;

use ledger_lang::reason::Standing;
use ledger_sim::{ActorId, ActorView, Event, FixedPoint, Sim, Tick};
use serde::Serialize;

/// A walk's velocity is rounded on each axis, so its speed is this close to the stat's, in millionths a tick.
const SPEED_ROUNDING: f64 = 2.0;

/// Averages over the time that a fight was running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    pub entities: f64,
    pub hits_per_second: f64,
    pub effects_held: f64,
    pub entities_moving: f64,
    /// This counts the acts that seated actors started, and the walks that they began or redirected.
    pub commands_per_second: f64,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{:.1} entities, {:.1} hits a second, {:.1} effects held, {:.1} entities moving, {:.1} commands a second",
            self.entities, self.hits_per_second, self.effects_held, self.entities_moving, self.commands_per_second
        )
    }
}

/// The sums behind [`Counts`]. Those of several rooms or runs add up, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    ticks: u64,
    entity_ticks: u64,
    effect_ticks: u64,
    moving_ticks: u64,
    hits: u64,
    commands: u64,
}

impl Totals {
    /// `rate` is the catalog's tick rate. All counts are 0 if no time has passed.
    pub fn counts(&self, rate: u32) -> Counts {
        let per_tick = |sum: u64| if self.ticks == 0 { 0.0 } else { sum as f64 / self.ticks as f64 };
        Counts {
            entities: per_tick(self.entity_ticks),
            hits_per_second: per_tick(self.hits * u64::from(rate)),
            effects_held: per_tick(self.effect_ticks),
            entities_moving: per_tick(self.moving_ticks),
            commands_per_second: per_tick(self.commands * u64::from(rate)),
        }
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.ticks += other.ticks;
        self.entity_ticks += other.entity_ticks;
        self.effect_ticks += other.effect_ticks;
        self.moving_ticks += other.moving_ticks;
        self.hits += other.hits;
        self.commands += other.commands;
    }
}

/// Watches one room while its fight is running, or all the time if it has no encounter.
pub struct Counter {
    totals: Totals,
    seen: Tick,
    is_running: bool,
    /// The last known destination of each seat's actor.
    destinations: Vec<FixedPoint>,
}

impl Counter {
    pub fn new(sim: &Sim) -> Self {
        let is_running = sim.fight().is_none_or(|fight| fight.standing == Standing::Running);
        Self { totals: Totals::default(), seen: sim.now(), is_running, destinations: Vec::new() }
    }

    /// Call it after every step, and clear the room's output before the next.
    pub fn observe(&mut self, sim: &Sim) {
        let ticks = self.count_events(sim);
        self.totals.ticks += ticks;
        self.destinations.resize(sim.seats().len(), FixedPoint::default());
        for actor in sim.actors() {
            let motion = actor.motion();
            self.totals.entity_ticks += ticks;
            self.totals.effect_ticks += ticks * actor.effects().len() as u64;
            self.totals.moving_ticks += ticks * u64::from(motion.is_moving(sim.now().saturating_sub(1)));
            if let Some(seat) = seat_of(sim, &actor) {
                let was = std::mem::replace(&mut self.destinations[seat], motion.to);
                self.totals.commands += u64::from(self.is_running && was != motion.to && is_walking(sim, &actor));
            }
        }
    }

    /// Returns how many ticks the fight has run since the last call.
    fn count_events(&mut self, sim: &Sim) -> u64 {
        let mut ticks = 0;
        let is_seated = |id: ActorId| sim.seats().iter().any(|seat| seat.actor == Some(id));
        for (tick, event) in &sim.output().events {
            match event {
                Event::Standing(standing) => ticks += self.advance_to(*tick, *standing == Standing::Running),
                Event::Hit(_) if self.is_running => self.totals.hits += 1,
                Event::Started { caster, .. } if self.is_running && is_seated(*caster) => self.totals.commands += 1,
                _ => {}
            }
        }
        ticks + self.advance_to(sim.now(), self.is_running)
    }

    fn advance_to(&mut self, tick: Tick, is_running: bool) -> u64 {
        let ticks = if self.is_running { tick.saturating_sub(self.seen) } else { 0 };
        (self.seen, self.is_running) = (tick.max(self.seen), is_running);
        ticks
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }
}

/// Returns the actor's own seat. A summon has none.
fn seat_of(sim: &Sim, actor: &ActorView) -> Option<usize> {
    let seat = actor.owner()?.0 as usize;
    (sim.seats().get(seat)?.actor == Some(actor.id())).then_some(seat)
}

/// A push is not a command, and its speed tells it apart from a walk.
fn is_walking(sim: &Sim, actor: &ActorView) -> bool {
    let (catalog, [x, y]) = (sim.catalog(), actor.motion().velocity.map(|axis| axis as f64));
    let speed = (x * x + y * y).sqrt();
    let walking_speed = catalog.movement.map_or(0, |stat| actor.stat(stat)) as f64 / f64::from(catalog.rate);
    speed > 0.0 && (speed - walking_speed).abs() <= SPEED_ROUNDING
}
