//! Plays the runs, on as many threads as are asked for.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};

use ledger_lang::Catalog;
use ledger_lang::catalog::EncounterId;
use ledger_sim::limits::{LAST_TICK, STACK_BYTES};
use ledger_sim::{Character, Fight, Input, SeatId, Setup, Sim, Tick};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::plan::{MAX_RUNS, Plan, PlanError};
use crate::recorder::Recorder;
use crate::report::Report;
use crate::summarize::summarize;
use crate::tally::Tally;

/// A plan that has been checked against its catalog.
pub struct Batch {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) encounter: EncounterId,
    pub(crate) setup: Setup,
    pub(crate) limit: Tick,
    runs: u32,
    characters: Vec<(SeatId, Character)>,
    changes: Vec<String>,
}

impl Batch {
    pub fn new(catalog: Arc<Catalog>, plan: &Plan) -> Result<Self, PlanError> {
        let encounter = plan.find_encounter(&catalog)?;
        let setup = plan.setup(&catalog, encounter)?;
        let characters = plan.seat_characters(&catalog, encounter, &setup)?;
        let limit = (plan.limit.as_nanos() * u128::from(catalog.rate) / 1_000_000_000).min(LAST_TICK.into()) as Tick;
        match plan.runs {
            _ if limit == 0 => Err(PlanError::Limit),
            runs @ 1..=MAX_RUNS => {
                Ok(Self { catalog, encounter, setup, limit, runs, characters, changes: plan.changes.clone() })
            }
            _ => Err(PlanError::Runs),
        }
    }

    /// Calls `finished` after each run. It fails if a thread cannot be started, or the encounter cannot be set up.
    pub fn run(&self, threads: NonZeroUsize, finished: impl Fn() + Sync) -> io::Result<Report> {
        let taken = AtomicU32::new(0);
        let work = || {
            let mut tally = Tally::default();
            while let run = taken.fetch_add(1, Ordering::Relaxed) + 1
                && run <= self.runs
            {
                self.record(run, &mut tally).inspect_err(|_| taken.store(self.runs, Ordering::Relaxed))?;
                finished();
            }
            Ok::<_, io::Error>(tally)
        };
        thread::scope(|scope| {
            let workers: io::Result<Vec<_>> =
                (0..threads.get().min(self.runs as usize)).map(|_| spawn(scope, work)).collect();
            let workers = workers.inspect_err(|_| taken.store(self.runs, Ordering::Relaxed))?;
            let mut tally = Tally::default();
            for worker in workers {
                tally.merge(join(worker)?);
            }
            Ok(summarize(&self.catalog, &self.catalog.encounters[self.encounter], &self.setup, &self.changes, &tally))
        })
    }

    fn record(&self, run: u32, tally: &mut Tally) -> io::Result<()> {
        let (sim, mut own) = (self.set_up(run)?, Tally::default());
        let mut recorder = Recorder::new(&sim, &mut own);
        let sim = self.play(sim, |sim| recorder.observe(sim));
        recorder.finish(run, &sim);
        tally.add_run(run, own);
        Ok(())
    }

    /// Runs are numbered from 1.
    pub(crate) fn set_up(&self, run: u32) -> io::Result<Sim> {
        let seed = xxh3_64_with_seed(&run.to_le_bytes(), self.setup.seed);
        Sim::with_characters(self.catalog.clone(), Setup { seed, ..self.setup.clone() }, &self.characters)
            .map_err(io::Error::other)
    }

    /// Shows the room to `observe` at the start and after each tick, with the events since the last time.
    pub(crate) fn play(&self, mut sim: Sim, mut observe: impl FnMut(&Sim)) -> Sim {
        // It is denied only if `starts when` has started the fight already.
        sim.apply(&Input::Start);
        loop {
            observe(&sim);
            sim.clear_output();
            // The limit does not cut the looting short, since the fight is decided by then.
            let goes_on =
                |fight: &Fight| fight.is_in_progress() && (fight.standing.is_decided() || sim.now() < self.limit);
            if !sim.fight().is_some_and(goes_on) || sim.idle_steps().is_none() {
                return sim;
            }
            sim.advance(1);
        }
    }
}

pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    thread::Builder::new().name("batch".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work)
}

pub(crate) fn join<T>(worker: ScopedJoinHandle<T>) -> T {
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
