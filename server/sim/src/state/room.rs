//! The state that belongs to the room and not to one entity.

use std::collections::VecDeque;

use bevy_ecs::prelude::Resource;
use ledger_lang::catalog::{ArchetypeId, EncounterId, RoleId};
use ledger_lang::reason::Standing;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng as _, SeedableRng};
use serde::{Deserialize, Serialize};

use super::Missile;
use crate::input::{Character, Join, Mode, Setup, Verdict};
use crate::units::*;

#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Room {
    pub setup: Setup,
    pub now: Tick,
    pub step: u64,
    /// The fixed-timestep accumulator: time not yet run as ticks, in millionths of a tick times the steps in a second.
    pub accumulator: u64,
    pub rng: Rng,
    pub last_actor: u64,
    pub last_serial: Serial,
    pub seats: Vec<Seat>,
    /// The entity that stands for each side of an open arena.
    pub sides: Vec<(u32, ActorId)>,
    pub fight: Option<Fight>,
    /// In the order of launch.
    pub missiles: Vec<Missile>,
}

impl Room {
    pub fn new(setup: Setup) -> Self {
        Self {
            rng: Rng::new(setup.seed),
            setup,
            now: 0,
            step: 0,
            accumulator: 0,
            last_actor: 0,
            last_serial: 0,
            seats: Vec::new(),
            sides: Vec::new(),
            fight: None,
            missiles: Vec::new(),
        }
    }

    pub fn next_serial(&mut self) -> Serial {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn is_arena(&self) -> bool {
        self.setup.mode == Mode::Arena
    }

    /// A room with no encounter is always running.
    pub fn standing(&self) -> Standing {
        self.fight.as_ref().map_or(Standing::Running, |fight| fight.standing)
    }
}

/// The room's generator. It turns bits into numbers itself, so that no library's upgrade changes a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rng {
    generator: Pcg32,
    /// The dice that a play has scripted, and how many of them have been rolled.
    pub script: Vec<u32>,
    pub rolled: usize,
}

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self { generator: Pcg32::seed_from_u64(seed), script: Vec::new(), rolled: 0 }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.generator = Pcg32::seed_from_u64(seed);
    }

    /// From 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f64 {
        (self.generator.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// From 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.generator.next_u64()) * bound as u128) >> 64) as usize
    }

    pub fn die(&mut self, sides: u32) -> u32 {
        let Some(&scripted) = self.script.get(self.rolled) else { return self.below(sides as usize) as u32 + 1 };
        self.rolled += 1;
        scripted
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// What [`Self::rewind`] needs to undo the draws of a check that refused.
    pub fn mark(&self) -> (Pcg32, usize) {
        (self.generator.clone(), self.rolled)
    }

    pub fn rewind(&mut self, mark: (Pcg32, usize)) {
        (self.generator, self.rolled) = mark;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    /// None in an open arena.
    pub role: Option<RoleId>,
    pub archetype: ArchetypeId,
    /// The player's side, in an open arena.
    pub side: u32,
    pub actor: Option<ActorId>,
    pub player: Option<String>,
    /// The highest command number that this player has had run.
    pub last_number: u64,
    pub meter: Meter,
    pub(crate) character: Option<Character>,
    /// Which of the encounter's `seats` lines it is from, and its place there.
    pub(crate) origin: (u32, u32),
    pub(crate) verdicts: VecDeque<(u64, Verdict)>,
}

impl Join {
    /// Whether an encounter's seat meets every wish, taken or not.
    pub fn fits(&self, id: SeatId, seat: &Seat) -> bool {
        self.seat.is_none_or(|wanted| wanted == id)
            && self.role.is_none_or(|wanted| seat.role == Some(wanted))
            && self.archetype.is_none_or(|wanted| seat.archetype == wanted)
    }
}

/// What landed in this fight, summons included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meter {
    pub damage: Micros,
    pub healing: Micros,
    /// The damage that the seat's own actor took.
    pub taken: Micros,
    pub deaths: u32,
}

/// One attempt at an encounter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fight {
    pub encounter: EncounterId,
    /// From 1, and one more at each reset.
    pub attempt: u64,
    pub standing: Standing,
    /// When its standing last changed.
    pub since: Tick,
    pub started: Option<Tick>,
    /// What each of the encounter's `make` lines made. None if the room was too full.
    pub named: Vec<Option<ActorId>>,
}
