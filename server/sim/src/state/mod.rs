//! The components and resources that hold a room's state. What time alone changes is a value, a rate and a tick.

mod actor;
mod cards;
mod cast;
mod cooldowns;
mod effects;
mod pools;
mod position;
mod room;
mod timeline;

pub use actor::*;
pub use cards::*;
pub use cast::*;
pub use cooldowns::*;
pub use effects::*;
pub use pools::*;
pub use position::*;
pub use room::*;
pub use timeline::*;

use bevy_ecs::prelude::{Bundle, EntityRef};
use serde::{Deserialize, Serialize};

macro_rules! parts {
    ($($field:ident: $component:ty),* $(,)?) => {
        /// Every entity has every component, so a cascade of rules never changes the World's layout.
        #[derive(Bundle, Clone, Debug, Default, Serialize, Deserialize)]
        pub struct Parts {
            $(pub $field: $component),*
        }

        /// Saved as [`Parts`] is, with nothing copied.
        #[derive(Serialize)]
        pub struct PartsRef<'a> {
            $($field: &'a $component),*
        }

        impl<'a> PartsRef<'a> {
            pub fn of(entity: EntityRef<'a>) -> Self {
                Self { $($field: entity.get().expect("every entity has every part")),* }
            }
        }
    };
}

parts! {
    actor: Actor,
    stats: Stats,
    pools: Pools,
    links: Links,
    effects: Effects,
    cast: Cast,
    cooldowns: Cooldowns,
    timeline: Timeline,
    cards: Piles,
    position: Position,
    tables: Tables,
    prompts: Prompts,
    brain: Brain,
}
