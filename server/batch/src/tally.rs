//! The sums over many runs. They are all integers, so the order of adding cannot change them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::AddAssign;

use ledger_lang::Span;
use ledger_lang::catalog::{ArchetypeId, AwardId, EffectId};
use ledger_lang::reason::Standing;
use ledger_sim::{Cause, Hit, Tick};

use crate::counts::Totals;

/// The archetype that caused a hit or a death, and the ability or effect that it used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub by: Option<ArchetypeId>,
    pub cause: Cause,
}

/// The sums of some hits. Amounts are in millionths.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Amounts {
    pub hits: u64,
    pub landed: i128,
    /// Overhealing, or damage beyond a death.
    pub excess: i128,
    pub absorbed: i128,
}

impl From<&Hit> for Amounts {
    fn from(hit: &Hit) -> Self {
        let excess = (hit.amount - hit.landed).max(0).into();
        Self { hits: 1, landed: hit.landed.into(), excess, absorbed: hit.absorbed.into() }
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.landed += other.landed;
        self.excess += other.excess;
        self.absorbed += other.absorbed;
    }
}

/// One second, summed over the runs that were still going.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Sample {
    pub runs: u64,
    /// This is in millionths of the maximum.
    pub focus_health: u64,
    pub living_seats: u64,
}

impl AddAssign for Sample {
    fn add_assign(&mut self, other: Self) {
        self.runs += other.runs;
        self.focus_health += other.focus_health;
        self.living_seats += other.living_seats;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RunResult {
    pub standing: Standing,
    pub winner: Option<u32>,
    pub ticks: Tick,
    pub state_hash: u64,
    /// This is in millionths of the maximum, or `None` if nothing in focus has health.
    pub focus_health: Option<u64>,
    pub living_seats: u64,
}

/// What is kept of one run's tally.
#[derive(Debug)]
pub struct RunSums {
    /// It covers every figure, but not the seed as a state's hash does.
    pub hash: u64,
    /// What landed, by whether it is healing and by class.
    pub done: BTreeMap<(bool, ArchetypeId), i128>,
    pub taken: i128,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub run_sums: BTreeMap<u32, RunSums>,
    /// The result of each run, by its number.
    pub run_results: BTreeMap<u32, RunResult>,
    /// Damage and healing are keyed by the class of the seat that gets the credit.
    pub damage: BTreeMap<(ArchetypeId, Origin), Amounts>,
    pub healing: BTreeMap<(ArchetypeId, Origin), Amounts>,
    pub taken: BTreeMap<Origin, Amounts>,
    pub other_healing: BTreeMap<Origin, Amounts>,
    /// Ticks in the room, summed over the entities of a kind.
    pub presence: BTreeMap<ArchetypeId, u64>,
    /// The ticks for which entities of a kind held at least one instance of an effect.
    pub held: BTreeMap<(ArchetypeId, EffectId), u64>,
    /// The key is whether the victim had a seat, its archetype, and what killed it.
    pub deaths: BTreeMap<(bool, Option<ArchetypeId>, Origin), u64>,
    /// What seated actors were awarded, by the class of their seat, in millionths.
    pub awards: BTreeMap<(AwardId, ArchetypeId), i128>,
    pub faults: BTreeMap<(Span, String), u64>,
    /// The key is the second of the fight.
    pub timeline: BTreeMap<u64, Sample>,
    pub totals: Totals,
    pub dropped_events: u64,
}

impl Tally {
    /// Adds the tally of a single run.
    pub fn add_run(&mut self, run: u32, own: Self) {
        let (mut hasher, mut done) = (DefaultHasher::new(), BTreeMap::new());
        let RunResult { standing, winner, ticks, focus_health, living_seats, state_hash: _ } = own.run_results[&run];
        (standing.name(), winner, ticks, focus_health, living_seats, &own.timeline, &own.faults).hash(&mut hasher);
        (&own.damage, &own.healing, &own.taken, &own.other_healing, &own.held, &own.deaths, &own.awards)
            .hash(&mut hasher);
        for (is_healing, sums) in [(false, &own.damage), (true, &own.healing)] {
            sums.iter().for_each(|(&(class, _), amounts)| add(&mut done, (is_healing, class), amounts.landed));
        }
        let taken = own.taken.values().map(|amounts| amounts.landed).sum();
        self.run_sums.insert(run, RunSums { hash: hasher.finish(), done, taken });
        self.merge(own);
    }

    pub fn merge(&mut self, other: Self) {
        self.run_sums.extend(other.run_sums);
        self.run_results.extend(other.run_results);
        add_all(&mut self.damage, other.damage);
        add_all(&mut self.healing, other.healing);
        add_all(&mut self.taken, other.taken);
        add_all(&mut self.other_healing, other.other_healing);
        add_all(&mut self.presence, other.presence);
        add_all(&mut self.held, other.held);
        add_all(&mut self.deaths, other.deaths);
        add_all(&mut self.awards, other.awards);
        add_all(&mut self.faults, other.faults);
        add_all(&mut self.timeline, other.timeline);
        self.totals += other.totals;
        self.dropped_events += other.dropped_events;
    }
}

pub fn add<Key: Ord, Sum: AddAssign + Default>(sums: &mut BTreeMap<Key, Sum>, key: Key, more: Sum) {
    *sums.entry(key).or_default() += more;
}

fn add_all<Key: Ord, Sum: AddAssign + Default>(sums: &mut BTreeMap<Key, Sum>, more: BTreeMap<Key, Sum>) {
    more.into_iter().for_each(|(key, more)| add(sums, key, more));
}
