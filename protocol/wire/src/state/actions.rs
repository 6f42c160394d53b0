//! What an entity is doing, means to do and may do. Times are in millionths of a tick.

use super::accrued;
use crate::fact::*;
use crate::*;

states! {
    /// An ability that is being cast. Its times are in millionths of a tick.
    Cast {
        /// The ability being cast.
        ability: AbilityId,
        /// What it is aimed at.
        aim: Aim,
        /// True in the channel, and false in the wind-up.
        channelling: bool,
        /// The time spent in this phase as of `since`.
        elapsed: Micros,
        /// The tick at which `elapsed` was measured.
        since: Tick,
        /// What `elapsed` gains each tick.
        clock: Micros,
        /// The length of this phase, or `None` in an open channel.
        length: Option<Micros>,
        /// The length of a timed channel that is still to come.
        then: Micros,
        /// The shortest and the longest that a plan may make its wind-up, if it is cancellable.
        leeway: Option<(Micros, Micros)>,
    }

    /// An entry of a timeline. A player who only foresees it gets its ability, its aim and its length.
    Plan {
        /// The ability that it will use.
        ability: AbilityId,
        /// What it is aimed at.
        aim: Aim,
        /// How long it takes, in millionths of a tick.
        length: Micros,
        /// The shortest and the longest that a plan may make it, if it is cancellable.
        leeway: Option<(Micros, Micros)>,
        /// Whether it is a card from the hand.
        from_hand: bool,
    }

    /// A charge of a cooldown that has been spent. It may since have come back.
    Charge {
        /// When the first of its cooldown's charges began to come back.
        began: Tick,
        /// When this charge comes back, in millionths of a tick.
        returns: Micros,
    }

    /// One number of an ability, where the entity's own differs from the summary's.
    #[doc(hidden)]
    OwnFigure {
        figure: Figure,
        /// A rank and charges are whole numbers, and the rest are in millionths.
        value: i64,
        /// The pool of a cost.
        pool: PoolId,
    }

    /// How many of one card a pile holds.
    Cards {
        /// The pile that holds them.
        pile: PileId,
        /// The card's ability.
        card: AbilityId,
        /// The number of copies.
        count: u32,
    }

    /// An open question.
    Prompt {
        /// Which question was asked.
        question: QuestionId,
        /// The lowest valid answer.
        low: i64,
        /// The highest valid answer.
        high: i64,
        /// The tick by which it must be answered.
        due: Tick,
    }

    /// An ability in flight, from a place to wherever its aim is when it lands.
    Missile {
        /// The ability that launched it.
        ability: AbilityId,
        /// The entity that launched it.
        caster: EntityId,
        /// What it flies toward.
        aim: Aim,
        /// Where it started.
        from: Point,
        /// When it started.
        launched: Tick,
        /// When it will land.
        lands: Tick,
    }
}

/// Whose cooldown a [`Charge`] is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CooldownKey {
    /// An ability's own cooldown.
    Ability(AbilityId),
    /// A cooldown that a group of abilities shares.
    Group(GroupId),
}

impl CooldownKey {
    /// Returns the item of its facts' keys.
    #[doc(hidden)]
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
    /// Returns the time spent in this phase, which is never more than its length.
    pub fn elapsed_at(&self, now: Tick) -> Micros {
        self.elapsed.saturating_add(accrued(self.clock, self.since, now)).min(self.length.unwrap_or(Micros::MAX))
    }

    /// Returns the time left in this phase, which is 0 in an open channel.
    pub fn remaining_at(&self, now: Tick) -> Micros {
        self.length.map_or(0, |length| length.saturating_sub(self.elapsed_at(now)))
    }

    /// Returns the time left in all its phases, which is its length on a timeline.
    pub fn total_remaining_at(&self, now: Tick) -> Micros {
        self.remaining_at(now).saturating_add(self.then)
    }

    /// Returns how full its bar is, from 0 to 1.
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

impl Layout for OwnFigure {
    fn to_fields(&self) -> Fields {
        padded(&[self.figure.code().into(), self.value, self.pool.0.into()])
    }

    fn from_fields(_: &Key, f: &Fields) -> Self {
        Self { figure: (f[0] as u32).into(), value: f[1], pool: PoolId(f[2] as u32) }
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
