//! The abilities that an actor has planned, and where another may be put among them.

use bevy_ecs::prelude::Component;
use serde::{Deserialize, Serialize};

use super::{Casting, Credit};
use crate::input::Order;
use crate::units::*;

/// Back to back, after the running cast. Only lengths are stored, so there can be no gap.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timeline(pub Vec<TimelineEntry>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimelineEntry {
    pub order: Order,
    pub length: Micros,
    /// Its length before any cut.
    pub full: Micros,
    /// The least that it may be cut to, if it is `cancellable`.
    pub shortest: Option<Micros>,
    pub from_hand: bool,
    /// The number of the command that planned it, or 0.
    pub number: u64,
    pub(crate) credit: Credit,
}

/// The running cast or a planned entry, in time from now.
#[derive(Clone, Copy, Debug)]
struct Segment {
    start: Micros,
    end: Micros,
    /// The earliest and the latest that it may end, if it is `cancellable`.
    leeway: Option<(Micros, Micros)>,
}

/// What planning at a spot does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Where in the planned entries the new one goes.
    pub index: usize,
    /// What the entry just before it, planned or running, gains in length.
    pub resize: Micros,
}

/// A timeline laid out from now.
pub struct Layout {
    segments: Vec<Segment>,
    running: bool,
}

impl Layout {
    pub fn new(running: Option<&Casting>, timeline: &Timeline, now: Tick) -> Self {
        let mut segments = Vec::with_capacity(timeline.0.len() + 1);
        segments.extend(running.map(|cast| {
            let run = cast.elapsed_at(now);
            let leeway = cast.shortest.map(|shortest| (shortest - run, cast.full_windup - run));
            Segment { start: 0, end: cast.total_remaining_at(now), leeway }
        }));
        for entry in &timeline.0 {
            let start = segments.last().map_or(0, |last| last.end);
            let leeway = entry.shortest.map(|least| (start.saturating_add(least), start.saturating_add(entry.full)));
            segments.push(Segment { start, end: start.saturating_add(entry.length), leeway });
        }
        Self { segments, running: running.is_some() }
    }

    /// When each planned entry starts.
    pub fn starts(&self) -> impl Iterator<Item = Micros> + '_ {
        self.segments.iter().skip(usize::from(self.running)).map(|segment| segment.start)
    }

    /// For each `cancellable` entry, the runs of whole ticks at which it may be made to end instead.
    fn resizings(&self) -> impl Iterator<Item = (usize, std::ops::RangeInclusive<i64>)> + '_ {
        // Whole ticks strictly between two times, and within an entry's leeway.
        let between = |after: Micros, before: Micros, (earliest, latest): (Micros, Micros)| {
            let first = (after.div_euclid(MILLION) + 1).max(-(-earliest).div_euclid(MILLION)).max(1);
            first..=(before - 1).min(latest).div_euclid(MILLION)
        };
        self.segments.iter().enumerate().flat_map(move |(at, segment)| {
            let inside = segment.leeway.map(|leeway| between(segment.start, segment.end, leeway));
            let next = self.segments.get(at + 1).filter(|next| next.leeway.is_none());
            let hidden = segment.leeway.zip(next).map(|(leeway, next)| between(next.start, next.end, leeway));
            inside.into_iter().chain(hidden).map(move |ticks| (at, ticks))
        })
    }

    /// Every spot, ascending. Of each run of whole ticks, only the first `most`.
    pub fn spots(&self, most: usize) -> Vec<Micros> {
        let ends = self.segments.iter().map(|segment| segment.end).chain((!self.running).then_some(0));
        let ticks = self.resizings().flat_map(|(_, ticks)| ticks.take(most)).map(|tick| tick * MILLION);
        let mut spots: Vec<_> = ends.chain(ticks).collect();
        spots.sort_unstable();
        spots.dedup();
        spots
    }

    pub fn place(&self, spot: Micros) -> Option<Placement> {
        let after = |at: usize, resize| Placement { index: at + 1 - usize::from(self.running), resize };
        if let Some(at) = self.segments.iter().rposition(|segment| segment.end == spot) {
            return Some(after(at, 0));
        }
        if spot == 0 && !self.running {
            return Some(Placement { index: 0, resize: 0 });
        }
        let (at, _) = self.resizings().find(|(_, ticks)| spot % MILLION == 0 && ticks.contains(&(spot / MILLION)))?;
        Some(after(at, spot - self.segments[at].end))
    }
}
