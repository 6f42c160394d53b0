//! An actor's cast, as an elapsed time, a clock rate and the tick on which they were set.

use bevy_ecs::prelude::Component;
use ledger_lang::catalog::{Ability, AbilityId, PoolId};
use ledger_lang::reason::StopReason;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Credit, Meeting, Timer};
use crate::input::{Order, Target};
use crate::units::*;
use crate::value::Value;

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cast {
    pub running: Option<Box<Casting>>,
    pub last: Option<Ended>,
    pub queued: Option<Queued>,
}

/// One use of an ability. An instant is one too, for as long as its sections run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Casting {
    pub serial: Serial,
    pub ability: AbilityId,
    pub target: Target,
    pub phase: Phase,
    /// The time in this phase at `since`.
    pub elapsed: Micros,
    pub since: Tick,
    /// What `elapsed` gains a tick.
    pub clock: Micros,
    /// The length of this phase. An open channel has none.
    pub length: Option<Micros>,
    /// The windup's length before any cut.
    pub full_windup: Micros,
    /// The channel's length, if it has a timed one.
    pub channel: Option<Micros>,
    /// The least that it may be cut to, if it is `cancellable`.
    pub shortest: Option<Micros>,
    pub(crate) choices: SmallVec<[Value; 1]>,
    pub(crate) keeps: SmallVec<[Value; 1]>,
    pub(crate) timers: SmallVec<[Timer; 1]>,
    /// How often each `pushed back` line has pushed.
    pub(crate) pushes: SmallVec<[u32; 2]>,
    pub(crate) from_hand: bool,
    pub(crate) gone_off: bool,
    /// Its last statements are running, so only its caster's death can still stop it.
    pub(crate) closing: bool,
    pub(crate) ended: bool,
    /// It may have a question open.
    pub(crate) asked: bool,
    pub(crate) credit: Credit,
    pub(crate) notes: Option<Box<CastNotes>>,
    /// Its own `finish` or `fail` ended it.
    #[serde(skip)]
    pub(crate) ended_itself: bool,
}

/// What a use remembers, in a catalog that asks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CastNotes {
    pub paid: Vec<(PoolId, Micros)>,
    /// Whom its areas have struck, sorted, each with whether a rule cancelled that.
    pub struck: Vec<(ActorId, bool)>,
    /// For a missile, the cast that launched it, if that goes on as a channel.
    pub origin: Option<Serial>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Windup,
    Channel,
}

impl Casting {
    /// A use that has yet to start.
    #[inline]
    pub(crate) fn new(serial: Serial, id: AbilityId, ability: &Ability, target: Target, now: Tick) -> Self {
        Self {
            serial,
            ability: id,
            target,
            phase: Phase::Windup,
            elapsed: 0,
            since: now,
            clock: 0,
            length: Some(0),
            full_windup: 0,
            channel: None,
            shortest: None,
            choices: SmallVec::new(),
            keeps: smallvec![Value::Unset; ability.keeps.len()],
            timers: SmallVec::new(),
            pushes: smallvec![0; ability.pushes.len()],
            from_hand: false,
            gone_off: false,
            closing: false,
            ended: false,
            asked: false,
            credit: None,
            notes: None,
            ended_itself: false,
        }
    }

    /// A copy that outlasts the use, for a missile or a dash.
    pub(crate) fn left_behind(&self, serial: Serial, now: Tick) -> Self {
        Self { serial, ended: true, elapsed: self.elapsed_at(now), since: now, clock: 0, ..self.clone() }
    }

    /// The time in this phase, which is never more than its length.
    pub fn elapsed_at(&self, now: Tick) -> Micros {
        let elapsed = self.elapsed.saturating_add(self.clock.saturating_mul(now.saturating_sub(self.since) as i64));
        self.length.map_or(elapsed, |length| elapsed.min(length))
    }

    /// The time left in this phase: 0 in an open channel.
    pub fn remaining_at(&self, now: Tick) -> Micros {
        self.length.map_or(0, |length| length - self.elapsed_at(now))
    }

    /// The time left in all its phases, which is its length on a timeline.
    pub fn total_remaining_at(&self, now: Tick) -> Micros {
        let later = if self.phase == Phase::Windup { self.channel.unwrap_or(0) } else { 0 };
        self.remaining_at(now) + later
    }

    pub(crate) fn paid(&self, pool: PoolId) -> Micros {
        self.notes.iter().flat_map(|notes| &notes.paid).filter(|paid| paid.0 == pool).map(|paid| paid.1).sum()
    }

    pub(crate) fn settle(&mut self, now: Tick) {
        self.elapsed = self.elapsed_at(now);
        self.since = now;
    }

    pub(crate) fn has_reached(&self, time: Micros, now: Tick) -> bool {
        self.elapsed_at(now) >= time - TOLERANCE
    }

    /// The earliest beat that falls within the channel, by position.
    pub(crate) fn next_beat(&self) -> Option<(usize, Timer)> {
        let timers = self.timers.iter().copied().enumerate();
        timers.filter(|(_, timer)| timer.within(self.length)).min_by_key(|(_, timer)| timer.next)
    }

    /// The tick of its next beat, or of its phase's end, if its clock stays as it is.
    pub(crate) fn next_due(&self, now: Tick) -> Option<Tick> {
        let time = self.next_beat().map(|(_, timer)| timer.next).into_iter().chain(self.length).min()?;
        match time - TOLERANCE - self.elapsed_at(now) {
            ..=0 => Some(now),
            _ if self.clock == 0 => None,
            left => Some(now.saturating_add((left as u64).div_ceil(self.clock as u64))),
        }
    }
}

/// How an actor's last cast ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ended {
    pub ability: AbilityId,
    /// None if it finished.
    pub stopped: Option<StopReason>,
    pub message: Option<String>,
}

/// An act that is held until it is possible.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Queued {
    pub order: Order,
    pub number: u64,
    pub until: Tick,
}

/// The missile of an ability that `flies`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Missile {
    pub caster: ActorId,
    pub from: FixedPoint,
    /// The entity that a `launch … from` named, whose place `from` gives away.
    pub origin: Option<ActorId>,
    pub launched: Tick,
    pub lands: Tick,
    /// The use that launched it as it was then, under a serial that names the missile.
    pub cast: Casting,
    /// It is set for a missile that can miss, whose use is then aimed at the place where it will end.
    pub(crate) sweep: Option<Box<Sweep>>,
}

/// Distances are from the missile's start, in units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sweep {
    pub direction: [f64; 2],
    /// In units a tick.
    pub speed: f64,
    pub range: f64,
    /// How far it will get, as the doors stand.
    pub reach: f64,
    pub swept: f64,
    pub meeting: Meeting,
    pub has_met: bool,
}
