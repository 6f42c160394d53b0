//! How the rules' time passes: a tick at a time, at a `pace`, or not at all while a player decides.

use bevy_ecs::prelude::ResMut;
use ledger_lang::Catalog;
use ledger_lang::catalog::TimeRules;
use ledger_lang::reason::Standing;

use super::{EvalContext, Runtime, SimContext};
use crate::input::Mode;
use crate::limits::{MAX_CONDITION_WORK, MAX_PACE};
use crate::state::Room;
use crate::units::*;

/// Pools, casts and walks are rates, so they move with the tick count and cost nothing here.
pub fn pass_time(mut room: ResMut<Room>, mut runtime: ResMut<Runtime>) {
    room.now += 1;
    runtime.timer_queue.pass_time();
}

#[derive(Clone, Copy, Debug)]
pub struct Tempo {
    /// Game time to real time, in millionths.
    pub pace: Micros,
    /// Only an input can change it.
    pub is_constant: bool,
    /// Time alone can change it.
    pub watches_time: bool,
    /// Time is held, with a queued act that can be tried.
    pub has_due_act: bool,
    /// What finding it took. It counts only when a step asks, since a replay does not repeat a host's questions.
    pub work: u64,
    pub faults: u64,
}

impl Tempo {
    pub const STEADY: Self =
        Self { pace: MILLION, is_constant: true, watches_time: false, has_due_act: false, work: 0, faults: 0 };
    const HELD: Self = Self { pace: 0, ..Self::STEADY };
}

fn time_rules<'a>(catalog: &'a Catalog, room: &Room) -> &'a TimeRules {
    match room.setup.mode {
        Mode::Encounter(id) => &catalog.encounters[id].time,
        Mode::Empty | Mode::Arena => &catalog.time,
    }
}

pub fn has_time_rules(catalog: &Catalog, room: &Room) -> bool {
    let time = time_rules(catalog, room);
    time.waits_while.is_some() || time.pace.is_some()
}

impl SimContext<'_> {
    /// It changes no state.
    pub fn tempo(&mut self) -> Tempo {
        let faults_before = self.room.fight.as_ref().map_or(0, |fight| fight.faults);
        let tempo = self.with_allowance(MAX_CONDITION_WORK, Self::slowest_tempo);
        let faults = self
            .room
            .fight
            .as_mut()
            .map_or(0, |fight| std::mem::replace(&mut fight.faults, faults_before) - faults_before);
        let has_due_act = tempo.pace == 0 && self.first_with_due_act().is_some();
        Tempo { has_due_act, work: self.scratch.work + self.index.present.len() as u64, faults, ..tempo }
    }

    /// An encounter that is waiting or over keeps real time.
    fn slowest_tempo(&mut self) -> Tempo {
        let (time, running) = (time_rules(self.catalog(), self.room), self.room.standing() == Standing::Running);
        let lines = time.pace.iter().map(|pace| pace.span).chain(time.waits_while.iter().map(|waits| waits.test.span));
        lines.take(1).for_each(|line| self.blame(line));
        let (mut slowest, mut any_player) = (None, false);
        for at in 0..self.index.present.len() {
            let member = self.index.present[at];
            if !self.actor(member.who).controlled {
                continue;
            }
            any_player = true;
            let eval = EvalContext::of(member.who);
            if !running || !member.alive {
                continue;
            }
            if time.waits_while.as_ref().is_some_and(|waits| self.test(&waits.test, &eval) == Some(true)) {
                return Tempo::HELD;
            }
            let pace = time.pace.as_ref().map(|pace| to_micros(self.property(pace, &eval).clamp(0.0, MAX_PACE)));
            slowest = slowest.into_iter().chain(pace).min();
        }
        let watches_time = any_player && time.waits_while.as_ref().is_some_and(|waits| waits.timed);
        match slowest {
            Some(0) => Tempo::HELD,
            // A reset gives a seated player an actor again, with no input.
            _ if !any_player && self.room.seats.iter().all(|seat| seat.player.is_none()) => Tempo::STEADY,
            _ => Tempo { pace: slowest.unwrap_or(MILLION), is_constant: false, watches_time, ..Tempo::STEADY },
        }
    }
}

impl Room {
    /// Counts what finding a tempo took, for so many steps that would each have found it.
    pub fn count_tempo(&mut self, tempo: Tempo, steps: u64) {
        // A constant one is less than a step pays for, and idle steps are passed over together.
        self.load.debt += if tempo.is_constant { 0 } else { tempo.work };
        if let Some(fight) = &mut self.fight {
            fight.faults = fight.faults.saturating_add(tempo.faults.saturating_mul(steps));
        }
    }
}
