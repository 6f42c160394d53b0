//! The rules, one file a mechanic. They cascade depth first through one system parameter, [`Rules`].

mod applying;
mod arena;
mod bounds;
mod brains;
mod cards;
mod casting;
mod checks;
mod commands;
mod conditions;
mod cooldowns;
mod death;
mod deeds;
mod effects;
mod encounter;
mod extent;
mod hearing;
mod hits;
mod making;
mod missiles;
mod movement;
mod numbers;
mod places;
mod pools;
mod questions;
mod queue;
mod roster;
mod scratch;
mod seats;
mod sections;
mod selectors;
mod space;
mod stats;
mod tempo;
mod timelines;
mod values;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use ledger_lang::{Catalog, Span};

pub use brains::run_brains;
pub use casting::advance_casts;
pub use checks::grants;
pub use effects::{beat_effects, expire_effects};
pub use encounter::judge_encounter;
pub use making::end_lifetimes;
pub use missiles::land_missiles;
pub use movement::end_walks;
pub use pools::raise_pool_bounds;
pub use questions::time_out_questions;
pub use queue::try_queued_acts;
pub use roster::{Handle, Roster, adopt, kept_entities, prepare};
pub use scratch::{Frame, Scratch};
pub use tempo::{Tempo, has_time_rules, pass_time};
pub use timelines::run_timelines;

use crate::agenda::{Agenda, Duty};
use crate::output::*;
use crate::state::*;
use crate::units::Tick;

/// What evaluating an expression gives.
pub type Evaluated<T> = Result<T, FaultKind>;

#[derive(Resource)]
pub struct Content(pub Arc<Catalog>);

macro_rules! rules_over {
    ($($component:ty: $read:ident, $write:ident;)*) => {
        #[derive(SystemParam)]
        pub struct Rules<'w, 's> {
            content: Res<'w, Content>,
            pub room: ResMut<'w, Room>,
            pub scratch: ResMut<'w, Scratch>,
            roster: ResMut<'w, Roster>,
            agenda: ResMut<'w, Agenda>,
            output: ResMut<'w, Output>,
            $($read: Query<'w, 's, &'static mut $component>,)*
        }

        impl Rules<'_, '_> {
            $(
                fn $read(&self, who: Handle) -> &$component {
                    self.$read.get(who.entity).expect("every entity has every part")
                }

                fn $write(&mut self, who: Handle) -> &mut $component {
                    self.$read.get_mut(who.entity).expect("every entity has every part").into_inner()
                }
            )*

            /// Gives an entity blank parts.
            fn wipe(&mut self, who: Handle) {
                $(*self.$write(who) = Default::default();)*
            }
        }
    };
}

rules_over! {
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

impl<'w> Rules<'w, '_> {
    /// Borrowed from the World and not from `self`, so that it can be read while state changes.
    fn catalog(&self) -> &'w Catalog {
        &Res::clone(&self.content).into_inner().0
    }

    fn now(&self) -> Tick {
        self.room.now
    }

    fn is_alive(&self, who: Handle) -> bool {
        self.actor(who).life == Life::Alive
    }

    fn is_gone(&self, who: Handle) -> bool {
        self.actor(who).life == Life::Gone
    }

    fn emit(&mut self, event: crate::Event) {
        self.output.push_event(self.room.now, event);
    }

    fn note(&mut self, change: Change) {
        self.scratch.stirred = true;
        self.output.push_change(change);
    }

    fn touch(&mut self, who: Handle, part: Part) {
        self.note(Change::Actor(who.id, part));
    }

    /// Reports a fault, if there was one.
    pub fn unless_faulted<T>(&mut self, result: Evaluated<T>, span: Span) -> Option<T> {
        result.map_err(|kind| self.emit(crate::Event::Fault(Fault { kind, span }))).ok()
    }

    /// Gives each entity that is due its turn, in the order of making.
    fn take_turns(&mut self, duty: Duty, mut turn: impl FnMut(&mut Self, Handle)) {
        while let Some(who) = self.agenda.next(duty) {
            turn(self, who);
            self.end_cause();
        }
    }

    fn wake(&mut self, duty: Duty, who: Handle, tick: impl Into<Option<Tick>>) {
        if let Some(tick) = tick.into() {
            self.agenda.wake(duty, who, tick);
        }
    }
}
