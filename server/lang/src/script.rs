//! The compiled form of a play file.
//!
//! The names that a play makes are the locals of one long section, so its expressions and statements are the
//! catalog's own kinds.

use std::sync::Arc;

use crate::catalog::*;
use crate::reason::{Refusal, StopReason};
use crate::{Sources, Span};

#[derive(Clone, Debug)]
pub struct Script {
    pub catalog: Arc<Catalog>,
    /// The catalog's files under their own numbers, and then the play files that were compiled with it.
    pub sources: Arc<Sources>,
    pub plays: Vec<Play>,
}

#[derive(Clone, Debug)]
pub struct Play {
    pub id: Option<String>,
    pub title: String,
    pub span: Span,
    /// `encounter Name`, which must be the first step and counts as one. Its `make` names become the play's.
    pub encounter: Option<EncounterId>,
    /// The names given by `make`, `join` and `let`, for reports.
    pub names: Vec<(Slot, String)>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    Make(Slot, SpawnSpec),
    /// `join n Role`: a player takes the first free seat of that role.
    Join(Slot, RoleId),
    /// `control n`: a player controls it from now on, so its brain stops and `waits while` applies to it.
    Control(Ent),
    /// `start`: the encounter starts, whatever its `starts when`.
    Start,
    Command(Ent, Command),
    /// `advance D`: runs this many ticks, whatever `waits while` and `pace` say.
    Advance(u64),
    /// `wait D`: this many steps of real time, 60 to the second, as a server would run them.
    Wait(u64),
    Save,
    Seed(u64),
    Dice(Vec<u32>),
    Run(Statement),
    /// `why E.Stat` and `why E.Pool`
    Why(Ent, Quantity),
    /// An expectation, with its `from` note.
    Expect(Expectation, Option<String>),
}

#[derive(Clone, Debug)]
pub enum Command {
    Act(Use),
    Cancel,
    Release,
    /// The number is its spot on the timeline, in ticks.
    Plan(Use, Option<Num>),
    Unplan(Num),
    /// `answer n yes|no|N`, to the oldest question put to it.
    Answer(Num),
    /// `walk n to X, Y`
    WalkTo(Point),
    /// `walk n toward X, Y`: a direction, held until the next command or the arena's edge.
    WalkToward(Point),
    /// `halt n`
    Halt,
}

#[derive(Clone, Debug)]
pub enum Expectation {
    /// Also `n has Effect`, `n lacks Effect`, `n remaining Effect = D` and `n asked Question`.
    True(Cond),
    Done,
    /// `expect queued`
    Queued,
    Refused(Refusal, Option<String>),
    Fault,
    Active {
        who: Ent,
        ability: AbilityId,
        elapsed: Option<Num>,
        remaining: Option<Num>,
    },
    Idle(Ent),
    Finished(Ent, AbilityId),
    Stopped(Ent, AbilityId, StopReason, Option<String>),
    Timeline(Ent, Vec<(AbilityId, Num)>),
    Spots(Ent, Vec<Num>),
    Sees {
        viewer: Ent,
        other: Ent,
        abilities: Vec<AbilityId>,
    },
    /// `expect n dropped Ability Reason`: the last planned or queued act of n that came to nothing.
    Dropped(Ent, AbilityId, Refusal),
    /// `expect cue Name` and `expect no cue Name`: since the last step that is not an `expect` began.
    Cue(CueId, bool),
    /// `expect encounter waiting|running|won|lost|drawn`, and `won by name` with that side's position.
    Encounter(crate::reason::Standing, Option<u32>),
    /// `expect time held` and `expect time running`
    TimeHeld(bool),
}
