//! Abilities.

use super::effect::{Beat, Keep, Operation, Pattern, Question};
use super::expr::*;
use super::ids::*;
use super::statement::Block;
use super::tags::TagSet;
use super::{Presentation, Property};
use crate::Span;

/// The most `takes` lines that one ability may have.
pub const MAX_CHOICES: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Ability {
    pub name: String,
    pub span: Span,
    pub presentation: Presentation,
    /// Its name as a value.
    pub symbol: SymbolId,
    pub tags: TagSet,
    /// Those of `tags` that are `carried`.
    pub carried: TagSet,
    pub target: Targeting,
    pub takes: Vec<Takes>,
    pub range: Option<Property<Num>>,
    /// Each condition comes with its message.
    pub requires: Vec<(Property<Cond>, String)>,
    pub costs: Vec<Cost>,
    pub cooldown: Option<Cooldown>,
    pub shares: Vec<(GroupId, Property<Num>)>,
    pub off_cast: bool,
    pub windup: Option<Property<Num>>,
    pub channel: Option<Channel>,
    pub pushes: Vec<PushBack>,
    pub interrupts: Vec<Pattern>,
    pub interrupted_by_moving: bool,
    pub uninterruptible: bool,
    pub releasable: bool,
    /// `cancellable`, with its `down to`.
    pub cancellable: Option<Property<Num>>,
    /// `flies SPEED`, in units a second.
    pub flies: Option<Property<Num>>,
    /// What follows `flies SPEED`, for a missile that can miss.
    pub sweep: Option<Sweep>,
    pub needs_sight: bool,
    pub holds_facing: bool,
    pub keeps: Vec<Keep>,
    pub body: Block,
    pub on_start: Vec<Block>,
    pub beats: Vec<Beat>,
    pub on_finish: Vec<Block>,
    pub on_stop: Vec<Block>,
    pub on_hit: Vec<Block>,
    pub on_miss: Vec<Block>,
    pub on_land: Vec<Block>,
    pub on_arrive: Vec<Block>,
    pub questions: Vec<Question>,
}

impl Ability {
    /// Its body, and its `every` and `on` sections but for `on stop` and those of its questions.
    pub fn main_blocks(&self) -> impl Iterator<Item = &Block> {
        let hooks = [&self.on_start, &self.on_finish, &self.on_hit, &self.on_miss, &self.on_land, &self.on_arrive];
        self.beats.iter().map(|beat| &beat.body).chain(hooks.into_iter().flatten()).chain([&self.body])
    }

    /// The costs that the caster itself pays.
    pub fn own_costs(&self) -> impl Iterator<Item = &Cost> {
        self.costs.iter().filter(|cost| matches!(cost.payer, Ent::Holder))
    }

    /// Whether the rules work out any figure that a modifier could change.
    pub(crate) fn computes_figures(&self) -> bool {
        let lengths = [self.windup.as_ref(), self.timed_channel(), self.cooldown.as_ref().map(|it| &it.length)];
        let mut figures = lengths.into_iter().flatten().chain(&self.range).chain(self.own_costs().map(|it| &it.amount));
        figures.any(|figure| !matches!(figure.value, Num::Const(_)))
    }

    pub fn timed_channel(&self) -> Option<&Property<Num>> {
        if let Some(Channel::Timed(length)) = &self.channel { Some(length) } else { None }
    }

    #[inline]
    pub fn is_instant(&self) -> bool {
        self.windup.is_none() && self.channel.is_none()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Targeting {
    #[default]
    Own,
    Enemy,
    Ally,
    Any,
    DeadAlly,
    Point,
}

/// `for RANGE [width W] hits N RELATION`
#[derive(Clone, Debug)]
pub struct Sweep {
    pub range: Property<Num>,
    pub hits: Property<Hits>,
}

/// `[width W] hits N|all RELATION`: whom a missile or a dash meets on its way.
#[derive(Clone, Debug)]
pub struct Hits {
    pub width: Num,
    pub count: Option<Num>,
    pub relation: Relation,
}

/// A choice that comes with the act. Checks may read it, by its bare name.
#[derive(Clone, Debug)]
pub struct Takes {
    pub name: String,
    pub from: Choices,
}

#[derive(Clone, Debug)]
pub enum Choices {
    /// `takes name from LO to HI`: a whole number. The bounds may read earlier choices.
    Range(Property<Num>, Property<Num>),
    /// `takes name from Pile`: a card that the caster has there.
    Pile(PileId),
}

/// `costs Pool EXPR [from E] [at start]`
#[derive(Clone, Debug)]
pub struct Cost {
    pub pool: PoolId,
    pub amount: Property<Num>,
    pub payer: Ent,
    pub at_start: bool,
}

#[derive(Clone, Debug)]
pub struct Cooldown {
    pub length: Property<Num>,
    pub charges: u32,
    pub from_start: bool,
}

#[derive(Clone, Debug)]
pub enum Channel {
    Timed(Property<Num>),
    Open,
}

#[derive(Clone, Debug)]
pub struct PushBack {
    pub by: Property<Num>,
    pub at_most: u32,
    pub pattern: Pattern,
}

/// A number of an ability that effects can modify.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Cost,
    Windup,
    Channel,
    Cooldown,
    Range,
    Charges,
}

/// `FIGURE of Ability|tagged Tag + | - | x EXPR`
#[derive(Clone, Debug)]
pub struct AbilityModifier {
    pub figure: Figure,
    pub of: Abilities,
    pub operation: Operation,
    pub value: Property<Num>,
    /// Its effect, or a stat that it reads, is seen by none.
    pub is_secret: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Abilities {
    One(AbilityId),
    Tagged(TagId),
}

/// `grants Ability rank EXPR`. Where one declaration also grants that ability plainly, that has an entry too.
#[derive(Clone, Debug)]
pub struct Rank {
    pub ability: AbilityId,
    pub value: Property<Num>,
    pub is_secret: bool,
}
