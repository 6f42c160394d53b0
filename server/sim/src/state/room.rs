//! The state that belongs to the room and not to one entity.

use bevy_ecs::prelude::Resource;
use ledger_lang::catalog::{DoorId, EncounterId};
use ledger_lang::reason::Standing;
use serde::{Deserialize, Serialize};

use super::collections::sorted_set;
use super::{Departed, Missile, Prompt, Rng, Seat};
use crate::input::{Mode, Setup};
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
    /// Questions put to entities that are gone. They can only time out.
    pub orphaned_prompts: Vec<Prompt>,
    pub load: Load,
    /// The doors that are not as they were at first. Sorted.
    #[serde(with = "sorted_set")]
    pub moved_doors: Vec<DoorId>,
    /// Nothing that auras read, or that vision does, can change until something happens.
    pub are_auras_settled: bool,
    pub is_vision_settled: bool,
}

impl Room {
    pub fn new(setup: Setup) -> Self {
        let mut rng = Rng::default();
        rng.rekey(setup.secret.key(setup.seed, 0));
        Self {
            rng,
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
            orphaned_prompts: Vec::new(),
            load: Load::default(),
            moved_doors: Vec::new(),
            are_auras_settled: false,
            is_vision_settled: false,
        }
    }

    pub fn next_serial(&mut self) -> Serial {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn encounter(&self) -> Option<EncounterId> {
        if let Mode::Encounter(id) = self.setup.mode { Some(id) } else { None }
    }

    pub fn is_arena(&self) -> bool {
        self.setup.mode == Mode::Arena
    }

    pub fn is_over(&self) -> bool {
        self.fight.as_ref().is_some_and(Fight::is_over)
    }

    /// A room with no encounter is always running.
    pub fn standing(&self) -> Standing {
        self.fight.as_ref().map_or(Standing::Running, |fight| fight.standing)
    }
}

/// How much the room has worked and how large it is. `rules/budget.rs` holds it to its limits.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Load {
    /// The work that the steps so far have not paid for.
    pub debt: u64,
    /// The work of the commands since the last step.
    pub command_work: u64,
    /// The state's size when it was last measured, and what has been added since.
    pub size: u64,
    pub grown: u64,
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
    /// How many faults its content has had.
    pub faults: u64,
    /// The side that has won a match, by its position.
    pub winner: Option<u32>,
    /// It has been won, and its result will be fixed on this tick.
    pub looting_until: Option<Tick>,
    /// The entity that holds the encounter's own sections, if it has any.
    pub(crate) rules_holder: Option<ActorId>,
    pub(crate) departed: Vec<Departed>,
    /// One of its `make` lines failed, so it must not start.
    pub(crate) is_incomplete: bool,
    /// Time alone cannot meet its conditions, so they need no test until something changes.
    pub(crate) is_settled: bool,
}

impl Fight {
    /// For how long it has run since a tick.
    pub(crate) fn ticks_since(&self, since: Tick, now: Tick) -> Tick {
        let end = if self.standing.is_decided() { self.since } else { now };
        self.started.map_or(0, |started| end.saturating_sub(since.max(started)))
    }

    /// Whether it has started, and its result is not yet fixed.
    pub fn is_in_progress(&self) -> bool {
        self.standing == Standing::Running || self.looting_until.is_some()
    }

    /// Whether its result is fixed.
    pub fn is_over(&self) -> bool {
        self.standing.is_decided() && self.looting_until.is_none()
    }
}
