//! How a fight ended, noted at that moment, since a reset may wipe its meters before anyone looks.

use ledger_lang::catalog::RoleId;
use ledger_lang::reason::Standing;

use crate::state::{Meter, Room};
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeatEnding {
    pub role: Option<RoleId>,
    pub player: Option<String>,
    pub meter: Meter,
}

impl Ending {
    /// None unless the room has a fight that has started.
    pub(crate) fn of(room: &Room) -> Option<Self> {
        let fight = room.fight.as_ref()?;
        let ticks = room.now.saturating_sub(fight.started?);
        let seats =
            room.seats.iter().map(|it| SeatEnding { role: it.role, player: it.player.clone(), meter: it.meter });
        Some(Self { attempt: fight.attempt, standing: fight.standing, ticks, seats: seats.collect() })
    }

    /// None unless a fight is running.
    pub(crate) fn cut_short(room: &Room) -> Option<Self> {
        Self::of(room).filter(|ending| ending.standing == Standing::Running)
    }
}
