//! A read-only view of one entity, for code outside the simulation.

mod figures;

use bevy_ecs::prelude::{Component, EntityRef};
use ledger_lang::Catalog;
use ledger_lang::catalog::*;

pub use self::figures::Figures;
use crate::character::SavedParts;
use crate::state::*;
use crate::units::*;

/// The most whole ticks of one `cancellable` entry that [`ActorView::spots`] lists.
const MAX_LISTED_SPOTS: usize = 100_000;

/// An entity as it is now, secrets included. Ids of the catalog must be in range.
#[derive(Clone, Copy)]
pub struct ActorView<'a> {
    pub(crate) id: ActorId,
    pub(crate) entity: EntityRef<'a>,
    pub(crate) catalog: &'a Catalog,
    pub(crate) now: Tick,
}

impl<'a> ActorView<'a> {
    pub(crate) fn part<Part: Component>(&self) -> &'a Part {
        self.entity.get().expect("every entity has every component")
    }

    pub(crate) fn saved_parts(&self) -> SavedParts<'a> {
        SavedParts {
            actor: self.part(),
            stats: self.part(),
            pools: self.part(),
            effects: self.part(),
            cooldowns: self.part(),
        }
    }

    pub fn id(&self) -> ActorId {
        self.id
    }

    /// None for a side of an open arena.
    pub fn archetype(&self) -> Option<ArchetypeId> {
        self.part::<Actor>().archetype
    }

    pub fn is_dead(&self) -> bool {
        self.part::<Actor>().life != Life::Alive
    }

    /// The seat that it stands in, or that its summoner does. It never changes.
    pub fn owner(&self) -> Option<SeatId> {
        self.part::<Actor>().owner
    }

    /// Whether a player has it.
    pub fn is_controlled(&self) -> bool {
        self.part::<Actor>().controlled
    }

    pub fn stat(&self, stat: StatId) -> Micros {
        self.part::<Stats>().each[stat.index()].value
    }

    pub fn pools(&self) -> &'a [PoolState] {
        &self.part::<Pools>().0
    }

    /// The value now, if the pool is held.
    pub fn pool(&self, pool: PoolId) -> Option<Micros> {
        Some(self.part::<Pools>().get(pool)?.value_at(self.now, self.catalog.rate))
    }

    pub fn link(&self, link: LinkId) -> Option<ActorId> {
        self.part::<Links>().0[link.index()]
    }

    fn body(&self) -> Body<'a> {
        let (actor, links, effects, position) = (self.part(), self.part(), self.part(), self.part());
        Body { catalog: self.catalog, id: self.id, actor, links, effects, position }
    }

    /// The side whose sight and secrets it shares, which is its `allegiance` link without any effect's modifier.
    pub fn side(&self) -> Option<ActorId> {
        self.body().home_side()
    }

    pub fn sees(&self, other: &ActorView) -> bool {
        self.body().sees(&other.body(), self.now)
    }

    pub fn is_opposed_to(&self, other: &ActorView) -> bool {
        self.body().is_opposed_to(&other.body())
    }

    /// Whether it is in a dash that obstacles do not stop.
    pub fn is_passing_obstacles(&self) -> bool {
        self.part::<Position>().dash.as_ref().is_some_and(|dash| dash.passes_obstacles)
    }

    /// Whether an effect hides it from any enemy that is far enough away.
    pub fn is_hidden(&self) -> bool {
        self.body().hidden_beyond().is_some()
    }

    /// Oldest first.
    pub fn effects(&self) -> &'a [EffectInstance] {
        &self.part::<Effects>().held
    }

    /// From its archetype, its character and its effects, in that order and without repeats.
    pub fn grants(&self) -> Vec<AbilityId> {
        let mut seen = std::collections::BTreeSet::new();
        self.grants_with_repeats().filter(|&ability| seen.insert(ability)).collect()
    }

    pub fn grants_with_repeats(&self) -> impl Iterator<Item = AbilityId> {
        crate::rules::grants(self.catalog, self.part(), self.part()).filter(|&ability| !self.withholds(ability))
    }

    /// What its archetype and its character grant, with repeats, at whatever rank.
    pub fn own_grants(&self) -> impl Iterator<Item = AbilityId> + use<'a> {
        crate::rules::own_grants(self.catalog, self.part())
    }

    /// Whether every grant of this ability has come to rank 0.
    pub fn withholds(&self, ability: AbilityId) -> bool {
        self.part::<Stats>().talents.withholds(ability)
    }

    /// The abilities that it uses from the hand.
    pub fn known_cards(&self) -> &'a [AbilityId] {
        self.part::<Piles>().known()
    }

    pub fn awards(&self) -> &'a Awards {
        &self.part::<Actor>().awards
    }

    pub fn cast(&self) -> Option<&'a Casting> {
        self.part::<Cast>().running.as_deref()
    }

    pub fn last_cast(&self) -> Option<&'a Ended> {
        self.part::<Cast>().last.as_ref()
    }

    pub fn cooldowns(&self) -> &'a [Charges] {
        &self.part::<Cooldowns>().0
    }

    /// The planned entries, which follow the running cast.
    pub fn timeline(&self) -> &'a [TimelineEntry] {
        &self.part::<Timeline>().0
    }

    /// Where a plan may go, in time from now.
    pub fn spots(&self) -> Vec<Micros> {
        Layout::new(self.cast(), self.part(), self.now).spots(MAX_LISTED_SPOTS)
    }

    /// How far ahead it sees the plans of those who are not its allies.
    pub fn foresight(&self) -> Micros {
        self.part::<Stats>().foresight
    }

    pub fn is_ally_of(&self, other: &ActorView) -> bool {
        self.id == other.id || self.side().is_some_and(|side| other.side() == Some(side))
    }

    /// The planned entries of `other` that this one may see.
    pub fn foresees(&self, other: &ActorView<'a>) -> &'a [TimelineEntry] {
        let planned = other.timeline();
        if planned.is_empty() || self.is_ally_of(other) {
            return planned;
        }
        if !self.sees(other) {
            return &[];
        }
        let foresight = self.foresight();
        let layout = Layout::new(other.cast(), other.part(), self.now);
        &planned[..layout.starts().take_while(|&start| start < foresight).count()]
    }

    /// What a pile holds, sorted: its order never leaves the room.
    pub fn pile(&self, pile: PileId) -> Vec<AbilityId> {
        let mut cards = Vec::new();
        self.pile_into(pile, &mut cards);
        cards
    }

    /// The same as [`Self::pile`], written over `cards`.
    pub fn pile_into(&self, pile: PileId, cards: &mut Vec<AbilityId>) {
        self.part::<Piles>().pile(pile).clone_into(cards);
        cards.sort_unstable();
    }

    /// Oldest first.
    pub fn prompts(&self) -> &'a [Prompt] {
        &self.part::<Prompts>().0
    }

    pub fn motion(&self) -> &'a Motion {
        &self.part::<Position>().motion
    }

    /// The rows that are not 0, sorted.
    pub fn rows(&self) -> &'a [((TableId, ActorId), Micros)] {
        &self.part::<Tables>().0
    }
}
