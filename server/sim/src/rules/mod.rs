//! The rules, with a file for each mechanic. They cascade depth first, so they all share one [`SimContext`].

mod actions;
mod applying;
mod arena;
mod auras;
mod bounds;
mod brains;
mod broad_phase;
mod budget;
mod cards;
mod casting;
mod characters;
mod checks;
mod commands;
mod conditions;
mod cooldowns;
mod costs;
mod dashes;
mod death;
mod detached_casts;
mod dispatch;
mod effects;
mod encounter;
mod flags;
mod formulas;
mod hits;
mod index;
mod links;
mod meters;
mod missiles;
mod movement;
mod numbers;
mod places;
mod pools;
mod questions;
mod queue;
mod routes;
mod runtime;
mod scratch;
mod seats;
mod sections;
mod selectors;
mod space;
mod spawn;
mod stats;
mod strikes;
mod sweeps;
mod talents;
mod tempo;
mod terrain;
mod timelines;
mod tracing;
mod values;
mod vision;

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use ledger_lang::{Catalog, Span};

pub use auras::update_auras;
pub use brains::run_brains;
pub use casting::advance_casts;
pub use effects::{beat_effects, expire_effects};
pub use encounter::update_encounter;
pub use index::{EntityIndex, insert_saved, kept_entities, measure, prepare};
pub use missiles::land_missiles;
pub use movement::end_walks;
pub use pools::raise_pool_bounds;
pub use questions::{time_out_orphaned_questions, time_out_questions};
pub use queue::try_queued_acts;
pub use routes::{find_late_routes, find_routes};
pub use runtime::Runtime;
pub use scratch::{EvalContext, Scratch};
pub use spawn::end_lifetimes;
pub use sweeps::sweep_missiles;
pub use talents::{grants, own_grants};
pub use tempo::{Tempo, has_time_rules, pass_time};
pub use timelines::run_timelines;
pub use tracing::{explain_pool, explain_stat};
pub use vision::update_vision;

use self::budget::cost;
use crate::handle::Handle;
use crate::output::*;
use crate::state::*;
use crate::timer_queue::{TimerKind, TimerQueue};
use crate::units::Tick;

/// What evaluating an expression gives.
pub type Evaluated<T> = Result<T, FaultKind>;

macro_rules! define_context {
    ($($component:ty: $read:ident, $write:ident;)*) => {
        /// The system parameter through which a system reaches the World.
        #[derive(SystemParam)]
        pub struct Access<'w, 's> {
            room: ResMut<'w, Room>,
            runtime: ResMut<'w, Runtime>,
            parts: Query<'w, 's, ($(&'static mut $component,)*)>,
        }

        /// The context that all rules share. Every entity has every component, so all lie in one table, and
        /// each column is found once for a system and not for each read.
        pub struct SimContext<'w> {
            catalog: &'w Catalog,
            pub room: &'w mut Room,
            pub scratch: &'w mut Scratch,
            index: &'w mut EntityIndex,
            timer_queue: &'w mut TimerQueue,
            output: &'w mut Output,
            $($read: &'w mut [$component],)*
        }

        impl<'w> Access<'w, '_> {
            /// Changes are listed in [`Output`], so the World's own change ticks are not kept.
            #[inline]
            pub fn context(self) -> SimContext<'w> {
                let table = self.parts.contiguous_iter_inner().ok().and_then(|mut tables| tables.next());
                let ($($read,)*) = table.expect("a prepared room has blank entities");
                let Runtime { catalog, timer_queue, index, scratch, output } = self.runtime.into_inner();
                SimContext {
                    catalog,
                    room: self.room.into_inner(),
                    scratch,
                    index,
                    timer_queue,
                    output,
                    $($read: ContiguousMut::bypass_change_detection_split($read).0,)*
                }
            }
        }

        impl SimContext<'_> {
            $(
                fn $read(&self, who: Handle) -> &$component {
                    &self.$read[who.row()]
                }

                fn $write(&mut self, who: Handle) -> &mut $component {
                    &mut self.$read[who.row()]
                }
            )*

            /// Resets an entity's components to their defaults.
            fn reset_components(&mut self, who: Handle) {
                $(*self.$write(who) = Default::default();)*
            }
        }
    };
}

with_components!(define_context);

impl<'w> SimContext<'w> {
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
        self.scratch.work += cost::EVENT;
        self.output.push_event(self.room.now, event);
    }

    #[inline]
    fn record_change(&mut self, change: Change) {
        self.scratch.dirty = true;
        self.scratch.work += cost::CHANGE;
        self.output.push_change(change);
    }

    fn mark_changed(&mut self, who: Handle, part: Part) {
        self.record_change(Change::Actor(who.id(), part));
    }

    /// Reports a fault, if there was one.
    #[inline]
    pub fn report_fault<T>(&mut self, result: Evaluated<T>, span: Span) -> Option<T> {
        result.map_err(|kind| self.report(Fault { kind, span })).ok()
    }

    #[cold]
    fn report(&mut self, fault: Fault) {
        if let Some(fight) = &mut self.room.fight {
            fight.faults = fight.faults.saturating_add(1);
        }
        if fault.kind.is_limit() {
            self.scratch.limit_fault.get_or_insert(fault);
        }
        self.emit(crate::Event::Fault(fault));
    }

    /// Calls `turn` for each entity whose timer is due, in spawn order. In an overworked tick, the rest wait.
    fn for_each_due(&mut self, kind: TimerKind, mut turn: impl FnMut(&mut Self, Handle)) {
        self.begin_phase();
        while let Some(who) = self.timer_queue.next(kind) {
            if self.scratch.halted {
                self.wake(kind, who, 0);
                continue;
            }
            turn(self, who);
            self.end_cause();
        }
    }

    /// Has auras and team vision take up what this tick or input has changed.
    #[inline]
    pub fn follow_changes(&mut self) {
        if self.catalog.vision.is_some() {
            vision::follow_changes(self);
        }
        if self.catalog.has_auras && self.scratch.dirty {
            auras::unsettle(self);
        }
    }

    fn wake(&mut self, kind: TimerKind, who: Handle, tick: impl Into<Option<Tick>>) {
        if let Some(tick) = tick.into() {
            self.timer_queue.wake(kind, who, tick);
        }
    }
}
