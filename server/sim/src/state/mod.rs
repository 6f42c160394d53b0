//! The components and resources that hold a room's state. What time alone changes is a value, a rate and a tick.
//!
//! Their fields are stored by name, so a released name must stay. [`crate::save`] says how to add one.

mod actor;
mod body;
mod cards;
mod cast;
mod collections;
mod cooldowns;
mod effects;
mod pools;
mod position;
mod references;
mod rng;
mod room;
mod seat;
pub mod size;
mod talents;
mod timeline;

pub use actor::*;
pub use body::Body;
pub use cards::*;
pub use cast::*;
pub use cooldowns::*;
pub use effects::*;
pub use pools::*;
pub use position::*;
pub use references::References;
pub use rng::*;
pub use room::*;
pub use seat::*;
pub use size::Size;
pub use talents::*;
pub use timeline::*;

use bevy_ecs::prelude::{Bundle, EntityRef};
use ledger_lang::Catalog;
use serde::{Deserialize, Serialize};

use crate::units::ActorId;

/// The only list of components. It calls a macro with each one's type, stored name and mutable accessor.
macro_rules! with_components {
    ($callback:ident) => {
        $callback! {
            Actor: actor, actor_mut;
            Stats: stats, stats_mut;
            Pools: pools, pools_mut;
            Links: links, links_mut;
            Effects: effects, effects_mut;
            Cast: cast, cast_mut;
            Cooldowns: cooldowns, cooldowns_mut;
            Timeline: timeline, timeline_mut;
            Piles: piles, piles_mut;
            Position: position, position_mut;
            Tables: tables, tables_mut;
            Prompts: prompts, prompts_mut;
            Brain: brain, brain_mut;
        }
    };
}
pub(crate) use with_components;

macro_rules! define_bundle {
    ($($component:ty: $field:ident, $_write:ident;)*) => {
        /// Every entity has every component, so a cascade of rules never changes the World's layout.
        #[derive(Bundle, Clone, Debug, Default, Serialize, Deserialize)]
        pub struct Components {
            $(pub $field: $component),*
        }

        /// An entity's [`Components`], borrowed from the World. The two are stored alike.
        #[derive(Serialize)]
        pub struct ComponentsRef<'a> {
            $($field: &'a $component),*
        }

        impl<'a> ComponentsRef<'a> {
            pub fn of(entity: EntityRef<'a>) -> Self {
                Self { $($field: entity.get().expect("every entity has every component")),* }
            }
        }

        impl Size for ComponentsRef<'_> {
            fn size(&self) -> u64 {
                0 $(+ self.$field.size())*
            }
        }

        impl References for ComponentsRef<'_> {
            fn references(&self, found: &mut Vec<ActorId>) {
                $(self.$field.references(found);)*
            }
        }
    };
}

with_components!(define_bundle);

impl Components {
    /// Restores the trailing zeros that a snapshot leaves out of the lists that have a place for each id.
    pub fn fill_out(&mut self, catalog: &Catalog) {
        self.stats.each.resize(catalog.stats.len(), StatState::default());
        self.links.0.resize(catalog.links.len(), None);
    }
}
