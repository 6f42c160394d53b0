//! Seats, and who is credited with what was done from them.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use ledger_lang::catalog::{ArchetypeId, Encounter, RoleId};
use serde::{Deserialize, Serialize};

use super::Awards;
use crate::character::Character;
use crate::input::{Join, Verdict};
use crate::units::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    /// None in an open arena.
    pub role: Option<RoleId>,
    pub archetype: ArchetypeId,
    /// The player's side in an open arena, or the seat's in a match.
    pub side: u32,
    pub actor: Option<ActorId>,
    pub player: Option<String>,
    /// The highest command number that this player has had run.
    pub last_number: u64,
    /// All that was done from the seat in this fight, whoever had it.
    pub meter: Meter,
    /// The part of `meter`'s damage that was dealt to those whom its source could not see.
    pub unseen_damage: Micros,
    /// It rises whenever a player takes the seat or gives it up.
    pub tenure: u32,
    /// When this tenure began.
    pub(crate) since: Tick,
    /// The part of `meter` that is not this tenure's.
    pub(crate) earlier: Meter,
    /// What its next actor will be made from.
    pub(crate) character: Option<Character>,
    /// What its player's earlier actors were awarded, and no report has had.
    pub(crate) awards: Awards,
    /// How many results have reported this tenure's progress.
    pub(crate) reports: u32,
    /// Which of the encounter's `seats` lines it is from, and its place there.
    pub(crate) origin: (u32, u32),
    pub(crate) verdicts: VecDeque<(u64, Verdict)>,
}

impl Seat {
    pub(crate) fn empty(role: Option<RoleId>, archetype: ArchetypeId, origin: (u32, u32)) -> Self {
        Self {
            role,
            archetype,
            side: 0,
            actor: None,
            player: None,
            last_number: 0,
            meter: Meter::default(),
            unseen_damage: 0,
            tenure: 0,
            since: 0,
            earlier: Meter::default(),
            character: None,
            awards: Awards::default(),
            reports: 0,
            origin,
            verdicts: VecDeque::new(),
        }
    }

    pub fn has_character(&self) -> bool {
        self.character.is_some()
    }

    pub(crate) fn begin_tenure(&mut self, now: Tick) {
        (self.tenure, self.since, self.earlier) = (self.tenure.wrapping_add(1), now, self.meter);
        (self.awards, self.reports) = Default::default();
    }

    /// Names this tenure.
    pub(crate) fn credit(&self) -> Credit {
        NonZeroU32::new(self.tenure.wrapping_add(1))
    }

    /// What was done in this tenure alone.
    pub(crate) fn own_meter(&self) -> Meter {
        let (all, earlier) = (self.meter, self.earlier);
        Meter {
            damage: all.damage - earlier.damage,
            healing: all.healing - earlier.healing,
            taken: all.taken - earlier.taken,
            deaths: all.deaths - earlier.deaths,
        }
    }
}

impl Join {
    /// Whether an encounter's seat meets every wish, taken or not.
    pub fn fits(&self, id: SeatId, seat: &Seat, encounter: &Encounter) -> bool {
        self.seat.is_none_or(|wanted| wanted == id)
            && self.role.is_none_or(|wanted| seat.role == Some(wanted))
            && self.archetype.is_none_or(|wanted| seat.archetype == wanted)
            && self.side.is_none_or(|wanted| seat.side == wanted || encounter.sides.is_empty())
    }
}

/// The tenure that began an effect, a cast or a summon, and so is credited with its hits. None stands for whoever has
/// the seat at the time of the hit.
pub type Credit = Option<NonZeroU32>;

/// What landed, summons included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meter {
    pub damage: Micros,
    pub healing: Micros,
    /// The damage that the seat's own actor took.
    pub taken: Micros,
    pub deaths: u32,
}

impl Meter {
    pub(crate) fn add(&mut self, more: Self) {
        self.damage = self.damage.saturating_add(more.damage);
        self.healing = self.healing.saturating_add(more.healing);
        self.taken = self.taken.saturating_add(more.taken);
        self.deaths = self.deaths.saturating_add(more.deaths);
    }
}

/// A player who has left the fight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Departed {
    pub seat: SeatId,
    pub credit: Credit,
    pub player: String,
    /// How long the fight ran while they sat.
    pub ticks: Tick,
    pub meter: Meter,
}
