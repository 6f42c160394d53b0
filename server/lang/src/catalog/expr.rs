//! Compiled expressions: one tree for each type, so that running one never meets a type error.

use std::sync::Arc;

use super::ids::*;
use super::sheet::{Cell, Ref, Sheet};

/// A `let`, a loop's name or a `define`'s argument, counted from the start of its section.
pub type Slot = u32;

/// An expression of any type.
#[derive(Clone, Debug)]
pub enum Expr {
    Number(Num),
    /// In ticks.
    Duration(Num),
    Truth(Cond),
    Entity(Ent),
    Point(Point),
    Ability(AbilityExpr),
    Dice(Dice),
    /// The number is a [`SymbolId`].
    Name(Num),
}

/// The forms that every type has.
#[derive(Clone, Debug)]
pub enum Generic {
    Local(Slot),
    /// `self.NAME`, by its position among the declaration's `keep`s.
    Keep(u32),
    /// `cast(E).NAME`: the type's zero if E's cast has no such `keep`.
    CastKeep(Ent, KeepName),
    /// The name of a `takes`, by its position.
    Choice(u32),
    /// `if(c, a, b)`
    If(Cond, Expr, Expr),
    /// A `define`'s argument, evaluated once into `slot` for `body` to read.
    Bind {
        slot: Slot,
        value: Expr,
        body: Expr,
    },
}

/// A number, or a duration in ticks.
#[derive(Clone, Debug)]
pub enum Num {
    Const(f64),
    Generic(Box<Generic>),
    Unary(Unary, Box<Num>),
    Binary(Binary, Box<Num>, Box<Num>),
    Stat(Ent, StatId),
    Base(Ent, StatId),
    Pool(Ent, PoolId),
    /// `Table(holder, other)`
    Row(TableId, Ent, Ent),
    /// `self.beats`
    Beats,
    /// `self.stacks`
    OwnStacks,
    /// `self.elapsed`
    Elapsed,
    /// `self.share`: the part of an interval that this beat stands for, below 1 only in a partial last beat.
    Share,
    /// `answer`, in `on answer`.
    Answer,
    Event(EventNumber),
    /// `active(E)`
    Active(Ent),
    /// `remaining(E)`
    CastRemaining(Ent),
    /// `planned(E)`: how many entries wait on its timeline.
    Planned(Ent),
    /// `stacks(E, WHAT[, E])`
    Stacks(Box<Instances>),
    /// `remaining(E, WHAT[, E])`
    Remaining(Box<Instances>),
    /// `cooldown(E, Ability)`: the time until it has a charge.
    Cooldown(Ent, AbilityExpr),
    /// `charges(E, Ability)`
    Charges(Ent, AbilityExpr),
    Distance(Box<Point>, Box<Point>),
    /// `P.x`, `P.y`, `P.z` as 0, 1, 2.
    Coordinate(Box<Point>, u8),
    /// `E.radius`
    Radius(Ent),
    Count(Box<Selector>),
    Random(Box<Num>, Box<Num>),
    Sum(Dice),
    AtLeast(Dice, Box<Num>),
    AtMost(Dice, Box<Num>),
    /// `cards(E, Pile[, Ability])`, and `hand`, `inhand`, `drawpile` and `discards`.
    Cards(Ent, PileId, Option<AbilityExpr>),
    /// `players()`: the seats that a player holds.
    Players,
    /// `seats()`
    Seats,
    /// `elapsed()`: the time since the encounter began to wait, to run or to be over. With none, since tick 0.
    EncounterElapsed,
    Cell(Box<Cell>),
    /// `pick Sheet by COLUMN`: the key of a row.
    Pick(Arc<Sheet>, Box<Num>),
    /// An ability wherever a name is wanted.
    AbilityName(AbilityExpr),
    /// `archetype(E)`
    ArchetypeName(Ent),
    /// `E.facing`
    Facing(Ent),
    /// `recharge(E, Ability)`
    Recharge(Ent, AbilityExpr),
    /// `rank(E, Ability)`
    Rank(Ent, AbilityExpr),
    /// `paid(Pool)`
    Paid(PoolId),
    /// `awarded(E, Name)`
    Awarded(Ent, AwardId),
    /// `pathlength(P, Q[, radius])`
    PathLength(Box<[Point; 2]>, Box<Num>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Log,
    Exp,
    /// These two take degrees.
    Sin,
    Cos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    /// `pow(a, b)`
    Power,
    /// `mod(a, b)`, with the sign of b.
    Modulo,
}

/// The numbers of `event`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventNumber {
    Raw,
    /// `event.amount` of a hit, and `event.length` of a `before Applied` (0 if untimed).
    Amount,
    Absorbed,
    Landed,
    Over,
}

#[derive(Clone, Debug)]
pub enum Cond {
    Const(bool),
    Generic(Box<Generic>),
    Not(Box<Cond>),
    And(Box<Cond>, Box<Cond>),
    Or(Box<Cond>, Box<Cond>),
    /// A part of a watched condition that time alone can change. While `and` and `or` pass over all such, a room sleeps.
    Timed(Box<Cond>),
    /// Both sides have one type, and only numbers and durations are ordered.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// `E.dead`. The despawned are dead, and `none` is not.
    Dead(Ent),
    /// `has(E, WHAT[, E])`
    Has(Box<Instances>),
    /// `casting(E, Tag)`
    Casting(Ent, Ref<TagId>),
    /// `moving(E)`
    Moving(Ent),
    /// `asked(E[, Question])`
    Asked(Ent, Option<QuestionId>),
    /// `is(E, Archetype)`: made from it, or from one that `is` it.
    Is(Ent, Ref<ArchetypeId>),
    /// `allied(E, E)`
    Allied(Ent, Ent),
    /// `hostile(E, E)`
    Hostile(Ent, Ent),
    Chance(Box<Num>),
    Event(EventFlag),
    /// `having(Tag)`: the event has it.
    Having(Ref<TagId>),
    /// `sees(P, Q)`
    Sees(Box<[Point; 2]>),
    /// `visible(E, F)`
    Visible(Ent, Ent),
    /// `isopen(Door)`
    IsOpen(DoorId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// The truths of `event`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventFlag {
    /// A rule made the hit.
    Triggered,
    /// Of `Removed` and in `on remove`: its time ran out.
    Expired,
    /// Of `Removed` and in `on remove`: a statement removed it.
    Removed,
    /// Of `Removed` and `Stopped`, in `on remove` and `on stop`: its holder died.
    Died,
    /// Of `Stopped` and in `on stop`.
    Interrupted,
}

/// An entity, or none.
#[derive(Clone, Debug)]
pub enum Ent {
    None,
    Generic(Box<Generic>),
    Holder,
    Target,
    Source,
    It,
    EventSource,
    EventTarget,
    /// `event.by`: who removed the effect, or stopped the cast.
    EventBy,
    Link(Box<Ent>, LinkId),
    /// One of an encounter's `make` lines, by its position.
    Named(u32),
    /// `seat(Role, n)`: who stands in that role's nth seat, from 1.
    Seat(RoleId, Box<Num>),
    /// A selector whose N is written as `1`.
    Pick(Box<Selector>),
    /// `winner()`
    Winner,
}

#[derive(Clone, Debug)]
pub enum Point {
    Generic(Box<Generic>),
    /// `point(x, y[, z])`, and `X, Y[, Z]` after `at` or `to`.
    Coordinates(Box<[Num; 3]>),
    /// `position(E)`, and an entity wherever a point is wanted. The origin for `none`.
    Of(Ent),
    /// `target`, in an ability that says `target point`.
    Target,
    /// `toward(P, Q, d)`: d from P in the direction of Q, or away from Q if d is negative.
    Toward(Box<Point>, Box<Point>, Box<Num>),
    /// `around(P, d, degrees)`: d from P, at that angle from the x axis.
    Around(Box<Point>, Box<Num>, Box<Num>),
    /// `ahead(E, d)`: d along E's facing.
    Ahead(Ent, Box<Num>),
    /// `mark(Name)`, which is no place on a map without it.
    Mark(MarkId),
}

/// An ability as a value, or none.
#[derive(Clone, Debug)]
pub enum AbilityExpr {
    Const(Option<AbilityId>),
    Generic(Box<Generic>),
    /// `anycard(E, Pile)`: one at random, left where it is.
    AnyCard(Ent, PileId),
    /// A name wherever an ability is wanted.
    Named(Box<Num>),
    /// `event.ability`, of `Started`, `Finished` and `Stopped`, and of a hit that an ability dealt.
    Event,
}

#[derive(Clone, Debug)]
pub enum Dice {
    Generic(Box<Generic>),
    /// `roll(n, sides)`
    Roll(Box<Num>, Box<Num>),
}

/// `Effect`, or `tagged Tag`.
#[derive(Clone, Debug)]
pub enum What {
    Effect(Ref<EffectId>),
    Tagged(Ref<TagId>),
}

/// `E, WHAT[, E]`
#[derive(Clone, Debug)]
pub struct Instances {
    pub holder: Ent,
    pub what: What,
    pub source: Option<Ent>,
}

#[derive(Clone, Debug)]
pub struct Selector {
    pub pick: Pick,
    pub dead: bool,
    pub relation: Relation,
    /// `of E`, or the holder.
    pub viewer: Ent,
    pub area: Option<Area>,
    /// `where`
    pub filter: Option<Cond>,
}

#[derive(Clone, Debug)]
pub enum Pick {
    All,
    Random(Num),
    Lowest { count: Num, by: Num },
    Highest { count: Num, by: Num },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Relation {
    Enemies,
    Allies,
    Others,
}

#[derive(Clone, Debug)]
pub enum Area {
    /// `within EXPR of P`
    Circle { radius: Num, centre: Point },
    /// `in cone LENGTH, DEGREES of E`, about E's facing.
    Cone { length: Num, degrees: Num, of: Ent },
    /// `in line LENGTH, WIDTH of E`, along E's facing.
    Line { length: Num, width: Num, of: Ent },
}
