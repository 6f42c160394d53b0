//! How a fight ended, noted at that moment, since a reset may wipe its meters before anyone looks.

use std::collections::BTreeMap;

use ledger_lang::catalog::RoleId;
use ledger_lang::reason::Standing;

use crate::state::{Fight, Meter, Room};
use crate::units::Tick;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    pub attempt: u64,
    /// Still `Running` if the fight was cut short.
    pub standing: Standing,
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
    pub player: Option<String>,
    pub meter: Meter,
}

/// What one player did in one role, over every time that they sat in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerEnding {
    pub player: String,
    pub role: Option<RoleId>,
    /// How long the fight ran while they sat.
    pub ticks: Tick,
    pub meter: Meter,
}

fn players(room: &Room, fight: &Fight) -> Vec<PlayerEnding> {
    let departed =
        fight.departed.iter().map(|it| (&it.player, room.seats[it.seat.0 as usize].role, it.ticks, it.meter));
    let seated = room.seats.iter().filter_map(|seat| {
        Some((seat.player.as_ref()?, seat.role, fight.ticks_since(seat.since, room.now), seat.own_meter()))
    });
    let mut totals = BTreeMap::<_, (Tick, Meter)>::new();
    for (player, role, ticks, meter) in departed.chain(seated) {
        let total = totals.entry((player, role)).or_default();
        total.0 += ticks;
        total.1.add(meter);
    }
    let entries = totals.into_iter();
    entries
        .map(|((player, role), (ticks, meter))| PlayerEnding { player: player.clone(), role, ticks, meter })
        .collect()
}

impl Ending {
    /// None unless the room has a fight that has started.
    pub(crate) fn of(room: &Room) -> Option<Self> {
        let fight = room.fight.as_ref()?;
        let seats =
            room.seats.iter().map(|it| SeatEnding { role: it.role, player: it.player.clone(), meter: it.meter });
        Some(Self {
            attempt: fight.attempt,
            standing: fight.standing,
            ticks: room.now.saturating_sub(fight.started?),
            seats: seats.collect(),
            players: players(room, fight),
            faults: fight.faults,
        })
    }

    /// None unless a fight is running.
    pub(crate) fn cut_short(room: &Room) -> Option<Self> {
        Self::of(room).filter(|ending| ending.standing == Standing::Running)
    }
}
