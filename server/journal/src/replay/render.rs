//! Runs a fight, and renders it in forms that need neither the rules nor the compiler to be read.

use std::collections::BTreeMap;

use ledger_lang::reason::Standing;
use ledger_log::Log;
use ledger_room::SpectatorRecorder;
use ledger_sim::{ActorId, ActorView, Event, Mode, RULES_VERSION, STEPS_PER_SECOND, Sim, Tick, from_micros};
use serde_json::{Value, json};

use super::parts::{CHUNK_BYTES, KEYFRAMES, LOG, STREAM};
use super::summary::{Outcome, SeatSummary, Summary};
use crate::progress::Progress;
use crate::record::Step;
use crate::{Error, rerun};

const STEPS_PER_KEYFRAME: u64 = 5 * STEPS_PER_SECOND;
/// The names that a summary keeps for one seat.
const MAX_PLAYERS: usize = 16;
const IN_MEMORY: &str = "JSON values can be written to memory";

pub struct Rendered {
    /// The [`Summary`], as JSON.
    pub summary: String,
    /// How many state hashes were compared.
    pub hashes: usize,
}

/// Gives `sink` the log, the keyframes and the spectator's stream, a chunk at a time.
pub fn render(
    room: &str,
    attempt: u64,
    mut sim: Sim,
    steps: impl Iterator<Item = Result<Step<'static>, Error>>,
    mut sink: impl FnMut(u8, &[u8]) -> Result<(), Error>,
) -> Result<Rendered, Error> {
    let Mode::Encounter(encounter) = sim.setup().mode else { return Err(Error::NoSuchFight(attempt)) };
    let (catalog, seed, logged_from) = (sim.catalog().clone(), sim.seed_of(attempt), sim.now());
    let (rules, rate) = (&catalog.encounters[encounter], catalog.rate);
    let encounter = rules.name.clone();

    let mut log = Log::new(&catalog, Vec::new());
    let begin = json!({"encounter": encounter, "seed": seed.to_string(), "attempt": attempt, "rate": rate});
    log.line(logged_from, "begin", begin).expect(IN_MEMORY);
    sim.clear_output();
    let mut recorder = SpectatorRecorder::new(room, &mut sim);
    let (mut renderer, mut hashes) = (Renderer::new(log, attempt, &sim), 0);
    let mut flush = |renderer: &mut Renderer, stream: &mut Vec<u8>, beyond: usize| {
        let parts = [(LOG, renderer.log.get_mut()), (KEYFRAMES, &mut renderer.keyframes), (STREAM, stream)];
        let mut full = parts.into_iter().filter(|(_, chunk)| chunk.len() > beyond);
        full.try_for_each(|(tag, chunk)| sink(tag, &std::mem::take(chunk)))
    };
    for step in steps {
        let (step, mut flushed) = (step?, Ok(()));
        step.check_follows(sim.steps())?;
        rerun::run(&mut sim, &step, |sim| {
            if flushed.is_ok() {
                renderer.watch(sim);
                recorder.record(sim);
                flushed = flush(&mut renderer, recorder.stream_mut(), CHUNK_BYTES);
            }
        });
        flushed?;
        // A replay cannot run the attempt after its own, since it does not hold that one's key.
        if Progress::of(&sim).attempt <= attempt {
            rerun::check(&sim, &step)?;
            hashes += usize::from(step.hash.is_some());
        }
    }
    let (started, (ended, outcome)) = renderer.started.zip(renderer.end).ok_or(Error::NoSuchFight(attempt))?;
    renderer.keyframe(&sim);
    let end = json!({"state_hash": format!("{:016x}", sim.state_hash())});
    renderer.log.line(sim.now(), "end", end).expect(IN_MEMORY);
    flush(&mut renderer, &mut recorder.finish(&mut sim), 0)?;

    let winner = renderer.winner.and_then(|side| rules.side_name(side)).map(str::to_owned);
    let (rules_version, room, seats) = (RULES_VERSION, room.to_owned(), renderer.seats);
    let summary = Summary {
        rules_version,
        room,
        encounter,
        attempt,
        seed,
        outcome,
        winner,
        rate,
        started,
        ended,
        logged_from,
        seats,
    };
    Ok(Rendered { summary: serde_json::to_string_pretty(&summary).expect(IN_MEMORY), hashes })
}

struct Renderer<'c> {
    log: Log<'c, Vec<u8>>,
    keyframes: Vec<u8>,
    keyframe_step: u64,
    attempt: u64,
    /// The attempt that the events so far are of, since one step may end an attempt and begin the next.
    attempt_observed: u64,
    started: Option<Tick>,
    end: Option<(Tick, Outcome)>,
    winner: Option<u32>,
    seats: Vec<SeatSummary>,
    /// The actor that each seat had when it was last named.
    named: Vec<Option<ActorId>>,
}

impl<'c> Renderer<'c> {
    fn new(mut log: Log<'c, Vec<u8>>, attempt: u64, sim: &Sim) -> Self {
        log.meet(sim);
        let started = sim.fight().filter(|fight| fight.attempt == attempt).and_then(|fight| fight.started);
        let (keyframes, keyframe_step, end, seats, named) = Default::default();
        let attempt_observed = Progress::of(sim).attempt;
        let mut renderer =
            Self { log, keyframes, keyframe_step, attempt, attempt_observed, started, end, winner: None, seats, named };
        renderer.read_seats(sim);
        renderer.keyframe(sim);
        renderer
    }

    fn watch(&mut self, sim: &Sim) {
        self.log.observe(sim).expect(IN_MEMORY);
        for (tick, event) in &sim.output().events {
            if let Event::Standing(standing) = event {
                self.note_standing(*tick, *standing);
            }
        }
        if let Some(ending) = sim.output().endings.iter().find(|ending| ending.attempt == self.attempt) {
            self.winner = ending.winner;
        }
        self.read_seats(sim);
        if sim.steps() - self.keyframe_step >= STEPS_PER_KEYFRAME {
            self.keyframe(sim);
        }
    }

    fn note_standing(&mut self, tick: Tick, standing: Standing) {
        if self.attempt_observed == self.attempt && self.end.is_none() {
            match standing {
                Standing::Running => self.started = Some(tick),
                Standing::Won => self.end = Some((tick, Outcome::Won)),
                Standing::Lost => self.end = Some((tick, Outcome::Lost)),
                Standing::Drawn => self.end = Some((tick, Outcome::Drawn)),
                Standing::Waiting => self.end = Some((tick, Outcome::Reset)),
            }
        }
        self.attempt_observed += u64::from(standing == Standing::Waiting);
    }

    /// It runs at every step, since a reset clears the meters.
    fn read_seats(&mut self, sim: &Sim) {
        if Progress::of(sim).attempt != self.attempt {
            return;
        }
        self.seats.resize_with(sim.seats().len(), SeatSummary::default);
        self.named.resize(sim.seats().len(), None);
        for ((summary, named), seat) in self.seats.iter_mut().zip(&mut self.named).zip(sim.seats()) {
            if (*named != seat.actor && self.end.is_none()) || summary.actor.is_none() {
                summary.role = seat.role.map(|role| sim.catalog().roles[role].name.clone());
                summary.actor = self.log.who(seat.actor).map(String::from).or(summary.actor.take());
                *named = seat.actor;
            }
            let is_new = |player: &&String| summary.players.len() < MAX_PLAYERS && !summary.players.contains(player);
            summary.players.extend(seat.player.as_ref().filter(is_new).cloned());
            let meter = seat.meter;
            [summary.damage, summary.healing, summary.taken] =
                [meter.damage, meter.healing, meter.taken].map(from_micros);
            summary.deaths = meter.deaths;
        }
    }

    fn keyframe(&mut self, sim: &Sim) {
        let entities: Vec<_> = sim.actors().map(|actor| self.describe(sim, actor)).collect();
        let keyframe = json!({"tick": sim.now(), "step": sim.steps(), "entities": entities});
        self.keyframes.extend(format!("{keyframe}\n").bytes());
        self.keyframe_step = sim.steps();
    }

    fn describe(&self, sim: &Sim, actor: ActorView) -> Value {
        let (catalog, now) = (sim.catalog(), sim.now());
        let pools = actor.pools().iter().map(|pool| {
            (&catalog.pools[pool.pool].name, [pool.value_at(now, catalog.rate), pool.max].map(from_micros))
        });
        let effects = actor.effects().iter().map(|held| (&catalog.effects[held.effect].name, held.stacks));
        json!({
            "name": self.log.who(actor.id()),
            "seat": actor.owner(),
            "side": self.log.who(actor.side()),
            "dead": actor.is_dead(),
            "at": actor.motion().at(now).map(from_micros),
            "pools": pools.collect::<BTreeMap<_, _>>(),
            "effects": effects.collect::<Vec<_>>(),
            "cast": actor.cast().map(|cast| &catalog.abilities[cast.ability].name),
        })
    }
}
