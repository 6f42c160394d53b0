//! Effects, their rules, and the events that rules hear.

use super::ability::{AbilityModifier, Rank};
use super::expr::*;
use super::ids::*;
use super::statement::Block;
use super::tags::TagSet;
use super::{Presentation, Property, SeenBy};
use crate::Span;

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub name: String,
    pub span: Span,
    pub presentation: Presentation,
    pub seen_by: SeenBy,
    pub tags: TagSet,
    /// Those of `tags` that are `carried`.
    pub carried: TagSet,
    pub lasts: Option<Property<Num>>,
    pub stacking: Stacking,
    pub per_source: bool,
    pub persists: bool,
    pub keeps: Vec<Keep>,
    pub blocks: TagSet,
    /// `blocks all`, with its exceptions. It blocks moving too.
    pub stuns_except: Option<TagSet>,
    /// `blocks moving`
    pub roots: bool,
    pub immune: TagSet,
    pub untargetable: bool,
    pub hidden: Option<Hidden>,
    /// `revealed`: every enemy sees its holder.
    pub reveals: bool,
    pub drives: bool,
    /// The `think` sections of an effect that `drives`.
    pub thinks: Vec<Beat>,
    pub auras: Vec<Property<Aura>>,
    /// Some aura gives it.
    pub is_of_aura: bool,
    /// `link = EXPR`, each with the position of the `keep` that holds its value.
    pub link_modifiers: Vec<(LinkId, u32)>,
    /// `grants Ability...`
    pub grants: Vec<AbilityId>,
    pub ranks: Vec<Rank>,
    pub modifiers: Vec<Modifier>,
    pub ability_modifiers: Vec<AbilityModifier>,
    pub beats: Vec<Beat>,
    pub on_apply: Vec<Block>,
    pub on_expire: Vec<Block>,
    pub on_remove: Vec<Block>,
    pub questions: Vec<Question>,
    /// Ascending. An effect has its own copy of each rule that it inherits.
    pub rules: Vec<RuleId>,
    /// It stands for an encounter's `every` sections and rules, whose statements have no source.
    pub is_of_encounter: bool,
}

impl Effect {
    /// Whether it gives any ability a rank or a modifier.
    #[inline]
    pub fn has_talents(&self) -> bool {
        !self.ranks.is_empty() || !self.ability_modifiers.is_empty()
    }
}

/// `hidden from enemies [beyond EXPR]`
#[derive(Clone, Copy, Debug)]
pub struct Hidden {
    /// The position of the `keep` that holds the distance.
    pub beyond: Option<u32>,
}

/// `aura Effect to SELECTOR`
#[derive(Clone, Debug)]
pub struct Aura {
    pub effect: EffectId,
    pub selector: Box<Selector>,
    /// Time alone may change whom it picks, even while nobody moves.
    pub is_timed: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Stacking {
    #[default]
    Refresh,
    Extend(Option<Property<Num>>),
    Count(Property<Num>),
    Separate,
    Ignore,
    /// `strongest by EXPR`, read after the `keep`s: a weaker one does nothing, and any other takes over.
    Strongest(Property<Num>),
}

/// `keep name = EXPR`, of any type but dice.
#[derive(Clone, Debug)]
pub struct Keep {
    pub name: String,
    /// Set for an ability's `keep`s.
    pub shared_name: Option<KeepName>,
    pub value: Property<Expr>,
}

#[derive(Clone, Debug)]
pub struct Modifier {
    pub stat: StatId,
    pub operation: Operation,
    pub value: Property<Num>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Replace,
}

/// `every EXPR [partial] [restarts]`, and an archetype's `think EXPR`. Only effects take the two words.
#[derive(Clone, Debug)]
pub struct Beat {
    pub interval: Property<Num>,
    /// Beats once more as the effect expires, for what is left of an interval.
    pub partial: bool,
    /// Applying again starts the interval over.
    pub restarts: bool,
    pub body: Block,
}

/// What an effect or a cast may `ask`, with its `on answer [Question]` and `on timeout [Question]`.
#[derive(Clone, Debug)]
pub struct Question {
    pub id: QuestionId,
    pub on_answer: Vec<Block>,
    pub on_timeout: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub effect: EffectId,
    pub before: bool,
    pub stage: Option<StageId>,
    pub pattern: Pattern,
    /// False for an `after` rule with a hit of its own kind in it, unless it says `even triggered`.
    pub hears_triggered: bool,
    pub once_per: Option<Property<Num>>,
    pub body: Block,
    /// The header's line.
    pub span: Span,
}

/// `Kind [Name] of|by SUBJECT [having Tag...] [without Tag...] [when EXPR]`
#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: EventKind,
    pub name: Option<EventName>,
    pub party: Party,
    pub subject: Subject,
    pub having: TagSet,
    /// For each `having` with an `or` in it: the sets of tags, of which the event must have one whole.
    pub alternatives: Vec<Vec<TagSet>>,
    pub without: TagSet,
    pub when: Option<Property<Cond>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::EnumCount)]
pub enum EventKind {
    Damage,
    Heal,
    Applied,
    Removed,
    Started,
    Finished,
    Stopped,
    Filled,
    LeftFull,
    Emptied,
    LeftEmpty,
    Died,
    Revived,
    Struck,
    Despawned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventName {
    Ability(AbilityId),
    Effect(EffectId),
    /// A hit's name that an ability and an effect share.
    Either(AbilityId, EffectId),
    Pool(PoolId),
    Stat(StatId),
}

/// Which end of the event the subject is. `By` rules run first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Party {
    By,
    Of,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Holder,
    /// An effect's source.
    Source,
    /// A cast's target.
    Target,
    Link(LinkId),
    /// `any ally`, the holder included.
    AnyAlly,
    /// `any enemy`
    AnyEnemy,
    /// `anyone`
    Anyone,
    /// One of an encounter's `make` lines, by its position.
    Named(u32),
}
