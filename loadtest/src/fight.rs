//! A fight as one bot sees it: how it stands, and how it ended.

use std::fmt;

use ledger_wire::{CueId, Entity, EntityId, Seat, Standing, Tick, View, from_micros, moment};
use serde::{Deserialize, Serialize};

/// The most rows that a printed meter has.
const METER_ROWS: usize = 10;
const METER_BAR_WIDTH: f64 = 20.0;

/// A fight in progress.
#[derive(Clone, Debug)]
pub struct FightStatus {
    pub seconds: f64,
    /// The name of the encounter's focus, and the value and max of its damage pool.
    pub focus: Option<(String, f64, f64)>,
    pub alive: usize,
    /// The seats that the bot can see, and the others.
    pub seats: usize,
    pub out_of_view: usize,
}

impl FightStatus {
    pub fn of(view: View) -> Option<Self> {
        let focus = |entity: Entity| {
            let pool = entity.damage_pool()?;
            Some((sanitize(&entity.name()), from_micros(pool.value), from_micros(pool.max)))
        };
        let seated = view.seats().filter_map(|seat| view.entity(seat.entity?));
        let seats = seats_in_view(view).count();
        Some(Self {
            seconds: seconds_between(view, view.fight()?.started?, view.tick()),
            focus: view.focus().filter(|entity| !entity.is_dead()).chain(view.focus()).find_map(focus),
            alive: seated.filter(|entity| !entity.is_dead()).count(),
            seats,
            out_of_view: view.seats().count() - seats,
        })
    }

    /// Returns the focus's health from 0 to 1, or without a focus, the share of seats that are alive.
    pub fn fraction_left(&self) -> f64 {
        let (value, max) = self.focus.as_ref().map_or((self.alive as f64, self.seats as f64), |it| (it.1, it.2));
        if max > 0.0 { value / max } else { 0.0 }
    }
}

impl fmt::Display for FightStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}  ", clock(self.seconds))?;
        if let Some((name, value, max)) = &self.focus {
            write!(f, "{name} {value:.0}/{max:.0} ({:.0}%)  ", 100.0 * self.fraction_left())?;
        }
        write!(f, "{} of {} standing", self.alive, self.seats)?;
        if self.out_of_view > 0 { write!(f, ", {} out of view", self.out_of_view) } else { Ok(()) }
    }
}

/// A fight that is over.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FightRecord {
    pub won: bool,
    pub drawn: bool,
    pub seconds: f64,
    pub meter: Vec<MeterRow>,
    /// The meter leaves these out, since the bot was not told of them.
    pub seats_out_of_view: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MeterRow {
    pub name: String,
    pub archetype: String,
    pub damage: f64,
    pub healing: f64,
    pub taken: f64,
    pub deaths: u32,
}

impl FightRecord {
    /// Returns `None` unless the fight is over.
    pub(crate) fn of(view: View) -> Option<Self> {
        let fight =
            view.fight().filter(|fight| matches!(fight.standing, Standing::Won | Standing::Lost | Standing::Drawn))?;
        let meter = Vec::from_iter(seats_in_view(view).map(|seat| MeterRow::of(view, seat)));
        Some(Self {
            won: fight.standing == Standing::Won,
            drawn: fight.standing == Standing::Drawn,
            seconds: seconds_between(view, fight.started.unwrap_or(fight.since), fight.since),
            seats_out_of_view: view.seats().count() - meter.len(),
            meter,
        })
    }

    fn write_meter(&self, f: &mut fmt::Formatter, title: &str, amount: fn(&MeterRow) -> f64) -> fmt::Result {
        let mut rows: Vec<_> = self.meter.iter().filter(|row| amount(row) > 0.0).collect();
        rows.sort_by(|a, b| amount(b).total_cmp(&amount(a)));
        let Some(most) = rows.first().map(|row| amount(row)) else { return Ok(()) };
        let figures = |total: f64| format!("{total:>9.0} {:>7.0}/s", total / self.seconds.max(1.0));
        writeln!(f, "\n{title:<30}{}", figures(rows.iter().map(|row| amount(row)).sum()))?;
        let (shown, rest) = rows.split_at(rows.len().min(METER_ROWS));
        for row in shown {
            let bar = "█".repeat((amount(row) / most * METER_BAR_WIDTH).ceil() as usize);
            writeln!(
                f,
                "  {:<12} {:<15}{}  {bar}",
                sanitize(&row.name),
                sanitize(&row.archetype),
                figures(amount(row))
            )?;
        }
        if !rest.is_empty() {
            let others = format!("{} more", rest.len());
            writeln!(f, "  {others:<28}{}", figures(rest.iter().map(|row| amount(row)).sum()))?;
        }
        Ok(())
    }
}

impl fmt::Display for FightRecord {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (outcome, deaths) = (
            if self.won {
                "Won"
            } else if self.drawn {
                "Drawn"
            } else {
                "Lost"
            },
            self.meter.iter().map(|row| row.deaths).sum::<u32>(),
        );
        writeln!(f, "{outcome} in {}, with {deaths} death{}", clock(self.seconds), if deaths == 1 { "" } else { "s" })?;
        if self.seats_out_of_view > 0 {
            writeln!(f, "These figures leave out the {} seats that were out of view.", self.seats_out_of_view)?;
        }
        self.write_meter(f, "Damage", |row| row.damage)?;
        self.write_meter(f, "Healing", |row| row.healing)
    }
}

impl MeterRow {
    fn of(view: View, seat: Seat) -> Self {
        let meter = view.meter(seat.id);
        Self {
            name: view.player(seat.id).map_or_else(|| format!("seat {}", seat.id.0), |player| player.name),
            archetype: view.summary().archetype_name(seat.archetype).to_owned(),
            damage: from_micros(meter.damage),
            healing: from_micros(meter.healing),
            taken: from_micros(meter.taken),
            deaths: meter.deaths,
        }
    }
}

/// A seat whose entity is hidden or far away has neither that entity nor a meter in the replica.
fn seats_in_view(view: View) -> impl Iterator<Item = Seat> {
    let has_meter = move |seat: &Seat| view.meter(seat.id) != Default::default();
    view.seats().filter(move |seat| seat.entity.is_none_or(|id| view.entity(id).is_some()) || has_meter(seat))
}

/// Formats a cue with its time in the fight and the entity that it is about.
pub(crate) fn cue_line(view: View, tick: Tick, cue: CueId, entity: Option<EntityId>) -> String {
    let started = view.fight().and_then(|fight| fight.started).unwrap_or(tick);
    let whom = entity.and_then(|id| view.entity(id)).map(|it| format!(" ({})", it.name())).unwrap_or_default();
    sanitize(&format!("{}  {}{whom}", clock(seconds_between(view, started, tick)), view.summary().cue_name(cue)))
}

fn seconds_between(view: View, from: u64, to: u64) -> f64 {
    view.summary().seconds(moment(to.saturating_sub(from)))
}

fn clock(seconds: f64) -> String {
    format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60)
}

/// Replaces control characters, so that text from the server cannot control a terminal.
pub(crate) fn sanitize(text: &str) -> String {
    text.replace(char::is_control, "?")
}
