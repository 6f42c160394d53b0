//! Adds one run's events to a tally.

use std::collections::BTreeMap;

use ledger_lang::catalog::{ArchetypeId, EffectId};
use ledger_sim::{ActorId, Cause, Event, Hit, MILLION, SeatId, Serial, Sim, Tick};

use crate::counts::Counter;
use crate::tally::{Origin, RunResult, Sample, Tally, add};

/// The timeline has a sample a second, up to this second.
const LAST_SAMPLE: u64 = 24 * 60 * 60;

/// An entity that is in the room.
struct Presence {
    since: Tick,
    /// For each effect that it holds: the tick since which it has held it, and its instances.
    effects: BTreeMap<EffectId, (Tick, Vec<Serial>)>,
}

pub struct Recorder<'t> {
    tally: &'t mut Tally,
    counter: Counter,
    /// Despawned actors stay in this map, since a hit can outlive its source.
    made: BTreeMap<ActorId, (Option<ArchetypeId>, Option<SeatId>)>,
    present: BTreeMap<ActorId, Presence>,
    is_over: bool,
}

impl<'t> Recorder<'t> {
    pub fn new(sim: &Sim, tally: &'t mut Tally) -> Self {
        Self { tally, counter: Counter::new(sim), made: BTreeMap::new(), present: BTreeMap::new(), is_over: false }
    }

    pub fn observe(&mut self, sim: &Sim) {
        self.counter.observe(sim);
        self.tally.dropped_events += sim.output().dropped_events;
        for (tick, event) in &sim.output().events {
            if !self.is_over || matches!(event, Event::Fault(_) | Event::Awarded { .. }) {
                self.record(sim, *tick, event);
            }
        }
        let rate = u64::from(sim.catalog().rate);
        if !self.is_over && sim.now().is_multiple_of(rate) && sim.now() / rate <= LAST_SAMPLE {
            let focus_health = focus_health(sim).unwrap_or(0);
            let sample = Sample { runs: 1, focus_health, living_seats: living_seats(sim) };
            add(&mut self.tally.timeline, sim.now() / rate, sample);
        }
    }

    pub fn finish(mut self, run: u32, sim: &Sim) {
        let fight = sim.fight().expect("a batch plays an encounter");
        let ticks = if self.is_over { fight.since } else { sim.now() };
        while let Some((&actor, _)) = self.present.first_key_value() {
            self.leave(actor, ticks);
        }
        self.tally.totals += self.counter.totals();
        let (focus_health, living_seats) = (focus_health(sim), living_seats(sim));
        let result = RunResult {
            standing: fight.standing,
            winner: fight.winner,
            ticks,
            state_hash: sim.state_hash(),
            focus_health,
            living_seats,
        };
        self.tally.run_results.insert(run, result);
    }

    fn record(&mut self, sim: &Sim, tick: Tick, event: &Event) {
        match *event {
            Event::Hit(ref hit) => self.hit(sim, hit),
            Event::Made { actor, archetype, owner } => {
                self.made.insert(actor, (archetype, owner));
                self.present.insert(actor, Presence { since: tick, effects: BTreeMap::new() });
            }
            Event::Despawned { actor } => self.leave(actor, tick),
            Event::Applied { effect, holder, serial, fresh: true, .. } => {
                if let Some(presence) = self.present.get_mut(&holder) {
                    presence.effects.entry(effect).or_insert((tick, Vec::new())).1.push(serial);
                }
            }
            Event::Removed { effect, holder, serial, .. } => {
                self.remove(holder, effect, serial, tick);
            }
            Event::Died { actor, by, cause } => {
                let key = (self.is_seated(sim, actor), self.archetype(actor), self.origin(by, cause));
                add(&mut self.tally.deaths, key, 1);
            }
            Event::Fault(fault) => add(&mut self.tally.faults, (fault.span, fault.kind.to_string()), 1),
            Event::Standing(standing) => self.is_over = standing.is_decided(),
            Event::Awarded { award, actor, amount } => {
                if let Some(seat) = self.seat(sim, actor).filter(|seat| seat.actor == Some(actor)) {
                    add(&mut self.tally.awards, (award, seat.archetype), amount.into());
                }
            }
            _ => {}
        }
    }

    fn hit(&mut self, sim: &Sim, hit: &Hit) {
        let origin = self.origin(hit.source, hit.cause);
        let class = hit.source.and_then(|source| self.seat(sim, source)).map(|seat| seat.archetype);
        match class {
            Some(class) if hit.heal => add(&mut self.tally.healing, (class, origin), hit.into()),
            None if hit.heal => add(&mut self.tally.other_healing, origin, hit.into()),
            Some(class) if !is_friendly(sim, hit) => add(&mut self.tally.damage, (class, origin), hit.into()),
            _ => {}
        }
        if !hit.heal && self.is_seated(sim, hit.target) {
            add(&mut self.tally.taken, origin, hit.into());
        }
    }

    fn remove(&mut self, holder: ActorId, effect: EffectId, serial: Serial, tick: Tick) -> Option<()> {
        let archetype = self.archetype(holder)?;
        let effects = &mut self.present.get_mut(&holder)?.effects;
        let (since, instances) = effects.get_mut(&effect)?;
        instances.retain(|&held| held != serial);
        if instances.is_empty() {
            add(&mut self.tally.held, (archetype, effect), tick - *since);
            effects.remove(&effect);
        }
        Some(())
    }

    fn leave(&mut self, actor: ActorId, tick: Tick) {
        let Some((presence, archetype)) = self.present.remove(&actor).zip(self.archetype(actor)) else { return };
        add(&mut self.tally.presence, archetype, tick - presence.since);
        for (effect, (since, _)) in presence.effects {
            add(&mut self.tally.held, (archetype, effect), tick - since);
        }
    }

    fn archetype(&self, actor: ActorId) -> Option<ArchetypeId> {
        self.made.get(&actor)?.0
    }

    fn origin(&self, by: Option<ActorId>, cause: Cause) -> Origin {
        Origin { by: by.and_then(|by| self.archetype(by)), cause }
    }

    /// Returns the actor's own seat, or that of its summoner.
    fn seat<'s>(&self, sim: &'s Sim, actor: ActorId) -> Option<&'s ledger_sim::Seat> {
        sim.seats().get(self.made.get(&actor)?.1?.0 as usize)
    }

    fn is_seated(&self, sim: &Sim, actor: ActorId) -> bool {
        self.seat(sim, actor).is_some_and(|seat| seat.actor == Some(actor))
    }
}

fn is_friendly(sim: &Sim, hit: &Hit) -> bool {
    let both = hit.source.and_then(|source| sim.actor(source)).zip(sim.actor(hit.target));
    hit.source == Some(hit.target) || both.is_some_and(|(source, target)| source.is_ally_of(&target))
}

fn living_seats(sim: &Sim) -> u64 {
    sim.seats().iter().filter_map(|seat| sim.actor(seat.actor?)).filter(|actor| !actor.is_dead()).count() as u64
}

/// Returns the combined health of the entities in focus, in millionths of their maximum.
fn focus_health(sim: &Sim) -> Option<u64> {
    let (catalog, fight) = (sim.catalog(), sim.fight()?);
    let focus = catalog.encounters[fight.encounter].focus.iter();
    let actors = focus.filter_map(|&at| sim.actor((*fight.named.get(at as usize)?)?));
    let pools = actors.filter_map(|actor| actor.pools().iter().find(|held| Some(held.pool) == catalog.damage));
    let (left, whole) = pools.fold((0, 0), |(left, whole), pool| {
        (left + i128::from(pool.value_at(sim.now(), catalog.rate)), whole + i128::from(pool.max))
    });
    (left * i128::from(MILLION)).checked_div(whole).map(|share| share as u64)
}
