//! The rules, one file a mechanic. They cascade depth first through one system parameter, [`Access`], as [`Rules`].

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
mod handle;
mod hearing;
mod hits;
mod loose;
mod making;
mod marks;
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
mod workings;

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use ledger_lang::{Catalog, Span};

pub use brains::run_brains;
pub use casting::advance_casts;
pub use checks::grants;
pub use effects::{beat_effects, expire_effects};
pub use encounter::judge_encounter;
pub use handle::Handle;
pub use making::end_lifetimes;
pub use missiles::land_missiles;
pub use movement::end_walks;
pub use pools::raise_pool_bounds;
pub use questions::time_out_questions;
pub use queue::try_queued_acts;
pub use roster::{Roster, adopt, kept_entities, prepare};
pub use scratch::{Frame, Scratch};
pub use tempo::{Tempo, has_time_rules, pass_time};
pub use timelines::run_timelines;
pub use workings::Workings;

use crate::agenda::{Agenda, Duty};
use crate::output::*;
use crate::state::*;
use crate::units::Tick;

/// What evaluating an expression gives.
pub type Evaluated<T> = Result<T, FaultKind>;

macro_rules! rules_over {
    ($($component:ty: $read:ident, $write:ident;)*) => {
        /// What a system asks of the World.
        #[derive(SystemParam)]
        pub struct Access<'w, 's> {
            room: ResMut<'w, Room>,
            workings: ResMut<'w, Workings>,
            parts: Query<'w, 's, ($(&'static mut $component,)*)>,
        }

        /// An [`Access`] laid open. Every entity has every component, so all lie in one table, and a component is a
        /// column of it, found once for a system and not for each read.
        pub struct Rules<'w> {
            catalog: &'w Catalog,
            pub room: &'w mut Room,
            pub scratch: &'w mut Scratch,
            roster: &'w mut Roster,
            agenda: &'w mut Agenda,
            output: &'w mut Output,
            $($read: &'w mut [$component],)*
        }

        impl<'w> Access<'w, '_> {
            /// Changes are listed in [`Output`], so the World's own change ticks are not kept.
            #[inline]
            pub fn rules(self) -> Rules<'w> {
                let table = self.parts.contiguous_iter_inner().ok().and_then(|mut tables| tables.next());
                let ($($read,)*) = table.expect("a prepared room has blank entities");
                let Workings { catalog, agenda, roster, scratch, output } = self.workings.into_inner();
                Rules {
                    catalog,
                    room: self.room.into_inner(),
                    scratch,
                    roster,
                    agenda,
                    output,
                    $($read: ContiguousMut::bypass_change_detection_split($read).0,)*
                }
            }
        }

        impl Rules<'_> {
            $(
                fn $read(&self, who: Handle) -> &$component {
                    &self.$read[who.row()]
                }

                fn $write(&mut self, who: Handle) -> &mut $component {
                    &mut self.$read[who.row()]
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

impl<'w> Rules<'w> {
    /// Borrowed from the World and not from `self`, so that it can be read while state changes.
    fn catalog(&self) -> &'w Catalog {
        self.catalog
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

    #[inline(always)]
    fn emit(&mut self, event: crate::Event) {
        self.output.push_event(self.room.now, event);
    }

    #[inline]
    fn note(&mut self, change: Change) {
        self.scratch.stirred = true;
        self.output.push_change(change);
    }

    fn touch(&mut self, who: Handle, part: Part) {
        self.note(Change::Actor(who.id(), part));
    }

    /// Reports a fault, if there was one.
    #[inline]
    pub fn unless_faulted<T>(&mut self, result: Evaluated<T>, span: Span) -> Option<T> {
        result.map_err(|kind| self.report(Fault { kind, span })).ok()
    }

    #[cold]
    fn report(&mut self, fault: Fault) {
        self.emit(crate::Event::Fault(fault));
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
