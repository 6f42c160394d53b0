//! Compiled statements.

use std::sync::Arc;

use super::ability::Hits;
use super::expr::*;
use super::ids::*;
use super::sheet::{Ref, Sheet};
use super::tags::TagSet;
use crate::Span;

pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    /// `as E`
    pub source: Option<Ent>,
    pub when: Option<Cond>,
    /// `let r = ...`: what landed for `deal` and `heal`, the entity for `spawn`, and whether it took for `apply`,
    /// `remove`, `stop`, `act` and `plan`.
    pub result: Option<Slot>,
    pub span: Span,
}

/// Whom a statement is done to. An absent WHO compiles to the holder.
#[derive(Clone, Debug)]
pub enum Who {
    One(Ent),
    Selected(Box<Selector>),
}

#[derive(Clone, Debug)]
pub enum Action {
    Let(Slot, Expr),
    If(Cond, Block, Block),
    For(Slot, Box<Selector>, Block),
    /// `for name in Sheet`
    ForKeys(Slot, Arc<Sheet>, Block),
    Repeat(Num, Block),
    /// A `define` of statements, written out in place after the `let`s of its arguments. `return` leaves only it.
    Call(Block),
    Return,
    /// `remove self`
    RemoveSelf,
    Finish,
    Fail(String),
    /// In a `before` rule.
    Adjust(Adjustment),
    /// `act Ability [at E|P] [with name = EXPR, ...]`, by the holder or by `as E`. It is never queued.
    Act(Box<Use>),
    /// `plan Ability [at E|P] [with ...]`, at the end of the timeline.
    Plan(Box<Use>),
    /// `spawn Archetype [at P] [with link = E, ...] [for D]`, where the holder stands if no place is given.
    Spawn(Box<SpawnSpec>, Option<Num>),
    /// `cue Name [at P]`
    Cue(CueId, Option<Point>),
    Launch(Box<Launch>),
    /// `open Door` and `close Door`
    Door {
        door: DoorId,
        opens: bool,
    },
    /// Done to each of WHO in turn, who is `it` if WHO is a selector.
    To(Who, TargetedAction),
}

#[derive(Clone, Debug)]
pub enum Adjustment {
    Scale(Num),
    Add(Num),
    /// `set event.amount EXPR`, and `set event.length EXPR`.
    Set(Num),
    Tag(Ref<TagId>),
    /// Absorbs the hit into a place of the holder's.
    Absorb(Place),
    Cancel,
}

#[derive(Clone, Debug)]
pub enum TargetedAction {
    Hit {
        heal: bool,
        amount: Num,
        tags: TagSet,
        computed_tags: Vec<Ref<TagId>>,
    },
    /// `gain PLACE EXPR`, and `lose` with the amount negated.
    Gain(Place, Num),
    Set(Place, Expr),
    Apply {
        effect: Ref<EffectId>,
        length: Option<Num>,
        /// `with name = EXPR, ...`, each by the name of a `keep`.
        parameters: Vec<(String, Expr)>,
    },
    /// `award Name EXPR [to WHO]`
    Award(AwardId, Num),
    Remove {
        count: Option<Num>,
        what: What,
        applied_by: Option<Ent>,
    },
    Stop,
    Revive(Num),
    Reset(AbilityExpr),
    Draw(Num),
    /// `card Ability [into Pile] [to WHO]`
    Card(AbilityExpr, PileId),
    /// `move N cards|all cards|card Ability from Pile to Pile [on WHO]`
    MoveCards {
        cards: Cards,
        from: PileId,
        to: PileId,
    },
    /// `shuffle Pile [on WHO]`
    Shuffle(PileId),
    /// `unplan all [on WHO]`: planned cards go back to the hand.
    UnplanAll,
    /// `ask Question ["text"] [to WHO] [from LO to HI] within D`, by its position among the declaration's questions.
    Ask {
        question: u32,
        low: Num,
        high: Num,
        within: Num,
    },
    /// `walk [WHO] to P`
    Walk(Point),
    /// `halt [WHO]`
    Halt,
    /// `face [WHO] toward P`
    Face(Point),
    /// `move WHO to P`
    Move(Point),
    /// `push WHO by EXPR from P [over D]`: a pull if negative, and at once without `over`.
    Push {
        distance: Num,
        from: Point,
        over: Option<Num>,
    },
    Dash(Box<Dash>),
    /// `despawn [WHO]`
    Despawn,
    /// `clear Table [on WHO]`
    Clear(TableId),
}

#[derive(Clone, Debug)]
pub enum Cards {
    /// So many cards from the top.
    Count(Num),
    All,
    One(AbilityExpr),
}

/// What `gain`, `lose`, `set` and `absorb` change. Pools, bases and links are WHO's; the rest name their owner.
#[derive(Clone, Debug)]
pub enum Place {
    Pool(PoolId),
    Base(StatId),
    Link(LinkId),
    Local(Slot),
    Keep(u32),
    /// `self.stacks`. At 0 the instance is removed.
    OwnStacks,
    CastKeep(Ent, KeepName),
    /// `stacks(E, WHAT[, E])`, of each such instance. At 0 it is removed.
    Stacks(Box<Instances>),
    /// `remaining(E, WHAT[, E])`, of each such instance. At 0 it expires.
    Remaining(Box<Instances>),
    /// `cooldown(E, Ability)`: the time until its next charge.
    Cooldown(Ent, AbilityExpr),
    /// `Table(holder, other)`
    Row(TableId, Ent, Ent),
}

/// `dash [WHO] to P at SPEED [unstoppable] [through obstacles] [following] [[width W] hits N RELATION]`
#[derive(Clone, Debug)]
pub struct Dash {
    /// It is an entity's position if the dash follows.
    pub to: Point,
    pub speed: Num,
    pub is_unstoppable: bool,
    pub passes_obstacles: bool,
    pub follows: bool,
    pub hits: Option<Hits>,
}

/// `launch Ability [from P] at E|P [with keep = EXPR, ...]`
#[derive(Clone, Debug)]
pub struct Launch {
    pub ability: AbilityId,
    pub from: Option<Point>,
    pub aim: Aim,
    /// Each has the position of its `keep`.
    pub parameters: Vec<(u32, Expr)>,
}

/// An ability, what it is aimed at, and its choices.
#[derive(Clone, Debug)]
pub struct Use {
    pub ability: AbilityExpr,
    pub aim: Option<Aim>,
    /// By position among the ability's `takes`. One that is left out takes its lowest value.
    pub choices: Vec<Option<Expr>>,
}

#[derive(Clone, Debug)]
pub enum Aim {
    Entity(Ent),
    Point(Point),
}

/// `Archetype [with link = E | Stat = EXPR, ...] [at P]`, in either order.
#[derive(Clone, Debug)]
pub struct SpawnSpec {
    pub archetype: Ref<ArchetypeId>,
    pub links: Vec<(LinkId, Ent)>,
    pub bases: Vec<(StatId, Num)>,
    pub at: Option<Point>,
}
