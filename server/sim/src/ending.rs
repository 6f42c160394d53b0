//! How a fight ended, noted at that moment, since a reset may wipe its meters before anyone looks.

use std::collections::BTreeMap;

use ledger_lang::Catalog;
use ledger_lang::catalog::RoleId;
use ledger_lang::reason::Standing;

use crate::character::Progress;
use crate::state::{Fight, Meter, Room};
use crate::units::{SeatId, Tick};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ending {
    pub attempt: u64,
    /// Still `Running` if the fight was cut short.
    pub standing: Standing,
    /// The side that won a match.
    pub winner: Option<u32>,
    /// How long it ran.
    pub ticks: Tick,
    /// By [`crate::SeatId`].
    pub seats: Vec<SeatEnding>,
    /// Everyone who sat, in the order of their names.
    pub players: Vec<PlayerEnding>,
    /// How many faults the content had.
    pub faults: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeatEnding {
    pub role: Option<RoleId>,
    pub side: u32,
    pub player: Option<String>,
    pub meter: Meter,
}

/// What one player did in one role, over every time that they sat in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerEnding {
    pub player: String,
    pub role: Option<RoleId>,
    pub side: u32,
    /// How long the fight ran while they sat.
    pub ticks: Tick,
    pub meter: Meter,
    /// None if they have left, and so have had it in a [`Departure`].
    pub progress: Option<Progress>,
}

/// A player who takes progress out of the room, other than by a fight's result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Departure {
    /// None in an open arena.
    pub attempt: Option<u64>,
    pub role: Option<RoleId>,
    pub progress: Progress,
}

/// Gives what the player in a seat would take out now.
pub(crate) type ProgressOf<'a> = &'a dyn Fn(SeatId) -> Option<Progress>;

fn players(room: &Room, fight: &Fight, progress_of: ProgressOf) -> Vec<PlayerEnding> {
    let departed =
        fight.departed.iter().map(|it| (&it.player, &room.seats[it.seat.0 as usize], it.ticks, it.meter, None));
    let seated = (0..).map(SeatId).zip(&room.seats).filter_map(|(id, seat)| {
        Some((seat.player.as_ref()?, seat, fight.ticks_since(seat.since, room.now), seat.own_meter(), progress_of(id)))
    });
    let mut totals = BTreeMap::new();
    for (player, seat, ticks, meter, progress) in departed.chain(seated) {
        let (role, side) = (seat.role, seat.side);
        let blank =
            || PlayerEnding { player: player.clone(), role, side, ticks: 0, meter: Meter::default(), progress: None };
        let total = totals.entry((player, role, side)).or_insert_with(blank);
        total.ticks += ticks;
        total.meter.add(meter);
        // Without tokens, two seats can have players of one name.
        match (&mut total.progress, progress) {
            (Some(first), Some(second)) => first.awards.add_all(&second.awards),
            (first, progress) => *first = first.take().or(progress),
        }
    }
    totals.into_values().collect()
}

impl Ending {
    /// How the fight would end now. None unless one is in progress.
    pub(crate) fn of(room: &Room, progress_of: ProgressOf) -> Option<Self> {
        let fight = room.fight.as_ref().filter(|fight| fight.is_in_progress())?;
        let seats = room.seats.iter().map(|it| SeatEnding {
            role: it.role,
            side: it.side,
            player: it.player.clone(),
            meter: it.meter,
        });
        Some(Self {
            attempt: fight.attempt,
            standing: fight.standing,
            winner: fight.winner,
            ticks: fight.ticks_since(0, room.now),
            seats: seats.collect(),
            players: players(room, fight, progress_of),
            faults: fight.faults,
        })
    }
}

impl Departure {
    /// None if the catalog has no progress, or a result has had all of this player's.
    pub(crate) fn of(catalog: &Catalog, room: &Room, id: SeatId, progress_of: ProgressOf) -> Option<Self> {
        let progress = (catalog.has_progress() && !room.is_over()).then(|| progress_of(id))??;
        Some(Self {
            attempt: room.fight.as_ref().map(|fight| fight.attempt),
            role: room.seats[id.0 as usize].role,
            progress,
        })
    }
}
