//! What a room reports: the events that happened, and which parts of its state changed.

use std::collections::BTreeMap;

use ledger_lang::Span;
use ledger_lang::catalog::*;
use ledger_lang::reason::{Standing, StopReason};

use crate::ending::{Departure, Ending};
use crate::explanation::{Formula, Piece, Provenance};
use crate::input::{Refused, Target};
use crate::limits::MAX_EVENTS;
use crate::state::CooldownKey;
use crate::units::*;
use crate::value::Value;

/// Changes are listed with repeats, which are removed when the list first grows past this.
const CHANGES_BEFORE_DEDUPLICATING: usize = 1 << 14;

/// Room beyond [`MAX_EVENTS`] for faults, fates and outcomes.
const VITAL_RESERVE: usize = 4_096;

/// Any more count as dropped events.
const MAX_ENDINGS: usize = 1_024;

/// Gathers until [`crate::Sim::clear_output`].
#[derive(Debug, Default)]
pub struct Output {
    /// In the order in which they happened.
    pub events: Vec<(Tick, Event)>,
    pub dropped_events: u64,
    /// The fights that were won, lost, or reset while they ran, in order.
    pub endings: Vec<Ending>,
    /// The players who left with progress that no result will have, in order.
    pub departures: Vec<Departure>,
    /// What may have changed, in no order and with repeats. Empty unless `track_changes` is on.
    pub changes: Vec<Change>,
    pub(crate) track_changes: bool,
    pub(crate) trace: bool,
    pub(crate) tracer: Tracer,
    /// The secrets of the hits that are on their way, each with the position of its trigger event.
    pub(crate) hit_secrets: Vec<(usize, HitSecret)>,
    deduplicated_len: usize,
}

/// What tracing must remember between statements.
#[derive(Debug, Default)]
pub(crate) struct Tracer {
    /// The defines that are running, each with the depth of its section.
    pub calls: Vec<(u32, Span)>,
    /// How each `let` and argument got its value, by its place among all locals.
    pub locals: BTreeMap<usize, (Value, Vec<Piece>)>,
    pub amount: Option<Formula>,
}

impl Output {
    #[inline]
    pub(crate) fn push_event(&mut self, tick: Tick, event: Event) {
        // A runaway cascade fills the list before it faults, and the fault is what explains it.
        let is_vital = matches!(event, Event::Fault(_) | Event::Standing(_) | Event::Fate { .. });
        if self.events.len() < MAX_EVENTS + if is_vital { VITAL_RESERVE } else { 0 } {
            self.events.push((tick, event));
        } else {
            self.dropped_events += 1;
        }
    }

    pub(crate) fn push_ending(&mut self, ending: Ending) {
        if self.endings.len() < MAX_ENDINGS {
            self.endings.push(ending);
        } else {
            self.dropped_events += 1;
        }
    }

    #[inline]
    pub(crate) fn push_change(&mut self, change: Change) {
        if !self.track_changes {
            return;
        }
        self.changes.push(change);
        if self.changes.len() > CHANGES_BEFORE_DEDUPLICATING.max(2 * self.deduplicated_len) {
            self.deduplicate();
        }
    }

    #[cold]
    fn deduplicate(&mut self) {
        self.changes.sort_unstable();
        self.changes.dedup();
        self.deduplicated_len = self.changes.len();
    }

    pub(crate) fn clear(&mut self) {
        self.events.clear();
        self.endings.clear();
        self.departures.clear();
        self.changes.clear();
        self.dropped_events = 0;
        self.deduplicated_len = 0;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change {
    Actor(ActorId, Part),
    Missile(Serial),
    /// Its player or its actor. Its meter and its last number change without notice.
    Seat(SeatId),
    Fight,
    Doors,
    /// Who sees whom, other than by their moving.
    Sight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// It was made or despawned, so every other part may have changed without notice.
    Whole,
    /// Whether it is dead, and whether a player has it.
    Life,
    Stat(StatId),
    Pool(PoolId),
    Link(LinkId),
    /// It began, changed or ended.
    Effect(Serial),
    /// What it is granted, and its ranks and ability modifiers.
    Grants,
    Cast,
    Cooldown(CooldownKey),
    Timeline,
    Cards,
    Prompts,
    Motion,
    Row(TableId, ActorId),
}

/// The ability or effect whose statement did something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Ability(AbilityId),
    Effect(EffectId),
    /// A play, an encounter, a brain or the engine.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Hit(Hit),
    Applied {
        effect: EffectId,
        holder: ActorId,
        source: Option<ActorId>,
        serial: Serial,
        stacks: u32,
        fresh: bool,
    },
    Removed {
        effect: EffectId,
        holder: ActorId,
        serial: Serial,
        why: Removal,
        by: Option<ActorId>,
    },
    /// An instant raises this too.
    Started {
        ability: AbilityId,
        caster: ActorId,
        target: Target,
    },
    /// `by` is in millionths of a tick.
    Pushed {
        ability: AbilityId,
        caster: ActorId,
        by: Micros,
    },
    Finished {
        ability: AbilityId,
        caster: ActorId,
        target: Target,
    },
    Stopped {
        ability: AbilityId,
        caster: ActorId,
        reason: StopReason,
        by: Option<ActorId>,
        message: Option<String>,
    },
    Died {
        actor: ActorId,
        by: Option<ActorId>,
        cause: Cause,
    },
    Revived {
        actor: ActorId,
        by: Option<ActorId>,
    },
    Made {
        actor: ActorId,
        archetype: Option<ArchetypeId>,
        owner: Option<SeatId>,
    },
    Despawned {
        actor: ActorId,
    },
    Cue {
        cue: CueId,
        actor: Option<ActorId>,
        at: Option<FixedPoint>,
        /// The entity whose place `at` is.
        at_actor: Option<ActorId>,
    },
    /// A queued act or a planned entry started, or came to nothing. `number` is its command's, or 0 if it had none.
    Fate {
        actor: ActorId,
        number: u64,
        ability: AbilityId,
        result: Result<(), Refused>,
    },
    Awarded {
        award: AwardId,
        actor: ActorId,
        amount: Micros,
    },
    Standing(Standing),
    Fault(Fault),
    /// It is reported only while tracing is on.
    Trace(Trace),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub heal: bool,
    pub source: Option<ActorId>,
    pub target: ActorId,
    pub cause: Cause,
    pub tags: TagSet,
    pub triggered: bool,
    pub raw: Micros,
    pub amount: Micros,
    pub absorbed: Micros,
    pub landed: Micros,
    /// The parts of `absorbed` and `tags` that not everyone may see.
    pub secrets: Box<[HitSecret]>,
}

/// What one statement of a `before` rule did to a hit, where its effect or the place that it spent is not seen by all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HitSecret {
    /// Who sees the effect and the place, each with its holder. Only those who see both may be told.
    pub seen_by: [(SeenBy, ActorId); 2],
    pub absorbed: Micros,
    /// A tag that the hit would not otherwise have.
    pub tag: Option<TagId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    Expired,
    /// A statement removed it.
    Removed,
    Died,
}

/// A hit on its way through the `before` rules. It ends in `Cancelled` or in an [`Event::Hit`], and hits nest.
#[derive(Clone, Debug, PartialEq)]
pub enum Trace {
    Begun {
        heal: bool,
        source: Option<ActorId>,
        target: ActorId,
        amount: Micros,
        tags: TagSet,
        provenance: Box<Provenance>,
    },
    /// One statement of a rule scaled it, added to it, absorbed from it, tagged it or cancelled it.
    Adjusted {
        rule: RuleId,
        holder: ActorId,
        provenance: Box<Provenance>,
        from: Micros,
        to: Micros,
    },
    Cancelled,
    /// The `before Struck` rules have run. It is no part of a hit.
    Struck {
        ability: AbilityId,
        caster: ActorId,
        target: ActorId,
        is_cancelled: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("division by zero")]
    DivisionByZero,
    #[error("a result is not finite, or is beyond 10^12")]
    OutOfRange,
    #[error("a pool's max is above 10^10")]
    PoolTooLarge,
    #[error("more than 1,000 dice, or a die with no sides")]
    BadDice,
    #[error("a scripted die shows more than it has sides")]
    BadScriptedDie,
    #[error("sections are nested more than 128 deep")]
    TooDeep,
    #[error("more than 100,000 statements from one cause")]
    TooLong,
    #[error("more than 3,000,000 units of work from one cause")]
    TooMuchWork,
    #[error("more than 3,000,000 units of work in one tick, most of them here, so the rest waits for the next tick")]
    TickTooLong,
    #[error("more than 1,000,000 units of work a step, most of them here, so the room's time runs slow")]
    Slowed,
    #[error("the room's entities, effects, table rows and cards are together as large as they may be")]
    TooLarge,
    #[error("it is to be made at the place of `none`, or of no archetype")]
    NoPlace,
    #[error("the room holds as many entities or missiles as it may, or too many were spawned at once")]
    TooManyEntities,
    #[error("the room holds as many effects as it may")]
    TooManyEffects,
    #[error("an entity holds as many cards as it may")]
    TooManyCards,
    #[error("an entity has as many open questions as it may")]
    TooManyPrompts,
}

impl FaultKind {
    /// Whether a limit of the room caused it, and not a value.
    pub fn is_limit(self) -> bool {
        use FaultKind::*;
        match self {
            DivisionByZero | OutOfRange | PoolTooLarge | BadDice | BadScriptedDie | NoPlace => false,
            TooDeep | TooLong | TooMuchWork | TickTooLong | Slowed | TooLarge => true,
            TooManyEntities | TooManyEffects | TooManyCards | TooManyPrompts => true,
        }
    }
}
