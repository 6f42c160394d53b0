//! What an entity is doing, means to do and may do. Times are in millionths of a tick.

use super::gained;
use crate::fact::*;
use crate::*;

states! {
    Cast {
        ability: AbilityId,
        aim: Aim,
        /// Its phase is the channel, and not the windup.
        channelling: bool,
        /// The time in this phase at `since`.
        elapsed: Micros,
        since: Tick,
        /// What `elapsed` gains a tick.
        clock: Micros,
        /// Of this phase. An open channel has none.
        length: Option<Micros>,
        /// The length of a timed channel that is still to come.
        then: Micros,
        /// The least and the most that a plan may make its windup, if it is cancellable.
        leeway: Option<(Micros, Micros)>,
    }

    /// An entry of a timeline. Those who only foresee it get its ability, its aim and its length.
    Plan {
        ability: AbilityId,
        aim: Aim,
        length: Micros,
        /// The least and the most that a plan may make its length, if it is cancellable.
        leeway: Option<(Micros, Micros)>,
        from_hand: bool,
    }

    /// A charge of a cooldown that has been spent. It may since have come back.
    Charge {
        /// When the first of its cooldown's charges began to come back.
        began: Tick,
        returns: Micros,
    }

    /// How many of one card a pile holds.
    Cards {
        pile: PileId,
        card: AbilityId,
        count: u32,
    }

    /// An open question.
    Prompt {
        question: QuestionId,
        low: i64,
        high: i64,
        due: Tick,
    }

    /// It flies from a place to wherever its aim is when it lands.
    Missile {
        ability: AbilityId,
        caster: EntityId,
        aim: Aim,
        from: Point,
        launched: Tick,
        lands: Tick,
    }
}

/// Whose cooldown a [`Charge`] is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CooldownKey {
    Ability(AbilityId),
    Group(GroupId),
}

impl CooldownKey {
    /// The item of its facts' keys.
    pub fn item(self) -> u64 {
        match self {
            Self::Ability(ability) => u64::from(ability.0) * 2,
            Self::Group(group) => u64::from(group.0) * 2 + 1,
        }
    }
}

const CHANNELLING: i64 = 1;
const OPEN: i64 = 2;
const CANCELLABLE: i64 = 4;
const FROM_HAND: i64 = 8;

fn flag(set: bool, flag: i64) -> i64 {
    if set { flag } else { 0 }
}

impl Cast {
    /// The time in this phase, which is never more than its length.
    pub fn elapsed_at(&self, now: Tick) -> Micros {
        self.elapsed.saturating_add(gained(self.clock, self.since, now)).min(self.length.unwrap_or(Micros::MAX))
    }

    /// The time left in this phase: 0 in an open channel.
    pub fn remaining_at(&self, now: Tick) -> Micros {
        self.length.map_or(0, |length| length.saturating_sub(self.elapsed_at(now)))
    }

    /// The time left in all its phases, which is its length on a timeline.
    pub fn total_remaining_at(&self, now: Tick) -> Micros {
        self.remaining_at(now).saturating_add(self.then)
    }

    /// How full its bar is, from 0 to 1.
    pub fn progress_at(&self, now: Tick) -> f64 {
        self.length.filter(|&length| length > 0).map_or(0.0, |length| self.elapsed_at(now) as f64 / length as f64)
    }
}

impl Layout for Cast {
    #[inline]
    fn to_fields(&self) -> Fields {
        let ((target, [x, y, z]), (least, most)) = (self.aim.to_fields(), self.leeway.unwrap_or_default());
        let flags = flag(self.channelling, CHANNELLING)
            | flag(self.length.is_none(), OPEN)
            | flag(self.leeway.is_some(), CANCELLABLE);
        let (ability, since, length) = (self.ability.0.into(), self.since as i64, self.length.unwrap_or(0));
        [ability, target, since, length, self.elapsed, self.clock, flags, self.then, least, most, x, y, z]
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self {
            ability: AbilityId(f[0] as u32),
            aim: Aim::from_fields(f[1], &f[10..]),
            since: f[2] as Tick,
            length: (f[6] & OPEN == 0).then_some(f[3]),
            elapsed: f[4],
            clock: f[5],
            channelling: f[6] & CHANNELLING != 0,
            then: f[7],
            leeway: (f[6] & CANCELLABLE != 0).then_some((f[8], f[9])),
        }
    }
}

impl Layout for Plan {
    #[inline]
    fn to_fields(&self) -> Fields {
        let ((target, [x, y, z]), (least, most)) = (self.aim.to_fields(), self.leeway.unwrap_or_default());
        let flags = flag(self.leeway.is_some(), CANCELLABLE) | flag(self.from_hand, FROM_HAND);
        padded(&[self.ability.0.into(), target, self.length, flags, least, most, x, y, z])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self {
            ability: AbilityId(f[0] as u32),
            aim: Aim::from_fields(f[1], &f[6..]),
            length: f[2],
            leeway: (f[3] & CANCELLABLE != 0).then_some((f[4], f[5])),
            from_hand: f[3] & FROM_HAND != 0,
        }
    }
}

impl Layout for Charge {
    #[inline]
    fn to_fields(&self) -> Fields {
        padded(&[self.began as i64, self.returns])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self { began: f[0] as Tick, returns: f[1] }
    }
}

impl Layout for Cards {
    #[inline]
    fn to_fields(&self) -> Fields {
        padded(&[self.pile.0.into(), self.card.0.into(), self.count.into()])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self { pile: PileId(f[0] as u32), card: AbilityId(f[1] as u32), count: f[2] as u32 }
    }
}

impl Layout for Prompt {
    #[inline]
    fn to_fields(&self) -> Fields {
        padded(&[self.question.0.into(), self.low, self.high, self.due as i64])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self { question: QuestionId(f[0] as u32), low: f[1], high: f[2], due: f[3] as Tick }
    }
}

impl Layout for Missile {
    #[inline]
    fn to_fields(&self) -> Fields {
        let ((target, [x, y, z]), from) = (self.aim.to_fields(), self.from);
        let (launched, lands) = (self.launched as i64, self.lands as i64);
        padded(&[self.ability.0.into(), target, launched, lands, from[0], from[1], from[2], x, y, z])
    }

    fn from_fields(key: &Key, f: &Fields) -> Self {
        Self {
            ability: AbilityId(f[0] as u32),
            caster: EntityId(key.item),
            aim: Aim::from_fields(f[1], &f[7..]),
            launched: f[2] as Tick,
            lands: f[3] as Tick,
            from: [f[4], f[5], f[6]],
        }
    }
}
