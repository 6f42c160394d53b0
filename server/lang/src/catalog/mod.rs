//! The compiled form of a catalog: names are indices, expressions are typed trees, and nothing needs checking again.

mod ability;
mod effect;
mod encounter;
mod evaluate;
mod expr;
mod ids;
mod map;
mod names;
mod sheet;
mod statement;
mod tags;

pub use ability::*;
pub use effect::*;
pub use encounter::*;
pub use evaluate::Evaluator;
pub(crate) use evaluate::millionths;
pub use expr::*;
pub use ids::*;
pub use map::*;
pub use sheet::*;
pub use statement::*;
pub use tags::*;

use std::collections::BTreeSet;

use crate::{Sources, Span};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// The text that it was compiled from, which spans point into.
    pub sources: Sources,
    /// Ticks a second.
    pub rate: u32,
    pub stats: Table<StatId, Stat>,
    pub pools: Table<PoolId, Pool>,
    pub links: Table<LinkId, Named>,
    /// `table Name [seen by ...]`: a number for each holder and other. Seen by none unless it says otherwise.
    pub tables: Table<TableId, Restricted>,
    /// `hand`, `drawpile` and `discards`, then each `pile Name [seen by ...]`. Seen by the owner unless it says otherwise.
    pub piles: Table<PileId, Restricted>,
    pub stages: Table<StageId, Named>,
    pub tags: Table<TagId, Named>,
    pub groups: Table<GroupId, Named>,
    /// Declared by their first use, as groups, questions and roles are.
    pub cues: Table<CueId, Named>,
    pub questions: Table<QuestionId, QuestionText>,
    pub roles: Table<RoleId, Named>,
    pub awards: Table<AwardId, Named>,
    /// The names that can be values, beginning with `none`.
    pub symbols: Table<SymbolId, Symbol>,
    pub effects: Table<EffectId, Effect>,
    pub rules: Table<RuleId, Rule>,
    pub abilities: Table<AbilityId, Ability>,
    pub archetypes: Table<ArchetypeId, Archetype>,
    pub encounters: Table<EncounterId, Encounter>,
    pub maps: Table<MapId, Map>,
    /// Maps that have a door of the same name share its id.
    pub doors: Table<DoorId, Named>,
    /// Every stat's base and value and every pool's limits, each after all that it reads.
    pub derivations: Vec<Derivation>,
    pub damage: Option<PoolId>,
    pub allegiance: Option<LinkId>,
    /// `phases clock Stat`
    pub clock: Option<StatId>,
    /// `phases slot all`
    pub slot_all: bool,
    pub foresight: Option<Property<Num>>,
    /// `movement Stat`: walking speed, in units a second.
    pub movement: Option<StatId>,
    /// `queue D`, in ticks.
    pub queue: u64,
    /// `respawn after D`, in ticks: how long the dead of an open arena lie. 5 seconds if absent.
    pub respawn_after: u64,
    pub arena: Option<Arena>,
    pub terrain: Option<MapInUse>,
    /// `vision Stat`: how far an entity sees for its side.
    pub vision: Option<StatId>,
    /// `interest D`: how far a player is told of things.
    pub interest: Option<f64>,
    pub time: TimeRules,
    /// Whether any statement is a `spawn`.
    pub spawns: bool,
    /// Whether anything listens for `Struck`.
    pub has_strikes: bool,
    /// Whether anything listens for `Despawned`.
    pub hears_despawns: bool,
    /// Whether any statement is a `dash`.
    pub has_dashes: bool,
    pub has_auras: bool,
    /// Whether an entity can go unseen, by `vision` or by an effect.
    pub hides: bool,
    /// Whether any ability has a rank or a modifier.
    pub has_talents: bool,
    /// Whether any ability's figures may differ from one entity to the next.
    pub has_varying_figures: bool,
    /// Whether a use must remember what it has paid.
    pub tracks_payments: bool,
    pub saves: Saves,
}

impl Catalog {
    /// Whether a player can take anything out of a room.
    pub fn has_progress(&self) -> bool {
        !self.saves.is_empty() || !self.awards.is_empty()
    }
}

/// What `saves` names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saves {
    pub stats: BTreeSet<StatId>,
    pub pools: BTreeSet<PoolId>,
    pub effects: BTreeSet<EffectId>,
    pub abilities: BTreeSet<AbilityId>,
}

impl Saves {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The `name`, `text` and `icon` lines. One that is absent is empty.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    pub name: String,
    pub text: String,
    pub icon: String,
}

/// An expression that stands outside any statement, with the line to blame for its faults.
#[derive(Clone, Debug)]
pub struct Property<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Restricted {
    pub name: String,
    pub span: Span,
    pub seen_by: SeenBy,
}

#[derive(Clone, Debug)]
pub struct QuestionText {
    pub name: String,
    /// What a client shows. Empty if no `ask` gives any.
    pub text: String,
}

/// `seen by none|owner|allies|all`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SeenBy {
    None,
    Owner,
    Allies,
    #[default]
    All,
}

#[derive(Clone, Debug, Default)]
pub struct Stat {
    pub name: String,
    pub span: Span,
    pub seen_by: SeenBy,
    pub default: f64,
    pub formula: Option<Property<Num>>,
    pub min: Option<Property<Num>>,
    pub max: Option<Property<Num>>,
    /// Positions in [`Catalog::derivations`].
    pub base_rank: u32,
    pub value_rank: u32,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: String,
    pub span: Span,
    pub seen_by: SeenBy,
    pub max: Property<Num>,
    pub regen: Option<Property<Num>>,
    /// Its position in [`Catalog::derivations`].
    pub rank: u32,
}

/// A number that an entity has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Stat(StatId),
    Pool(PoolId),
}

/// One thing that is computed from an entity's stats.
#[derive(Clone, Debug)]
pub struct Derivation {
    pub what: Derived,
    /// The later positions that read this one, ascending: through a formula, a bound, any effect's modifier, a `max` or a
    /// `regen`. A stat's value reads its base, and both read its bounds.
    pub readers: Vec<u32>,
    /// Those of them that read it in every entity, whatever effects and pools that holds.
    pub standing_readers: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derived {
    Base(StatId),
    Value(StatId),
    /// Its `max` and `regen`.
    Pool(PoolId),
}
