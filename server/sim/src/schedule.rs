//! The order of a tick. Commands come before it, through [`crate::Sim::apply`].

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use ledger_lang::Catalog;

use crate::rules::*;
use crate::timer_queue::TimerKind::{self, *};

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct OneTick;

/// It has only the systems that the catalog can give work to.
pub fn tick(catalog: &Catalog) -> Schedule {
    let when_due = |kind: TimerKind| move |runtime: Res<Runtime>| runtime.timer_queue.is_due(kind);
    let systems = [
        (Queue, try_queued_acts.run_if(when_due(Queue))),
        (Timeline, run_timelines.run_if(when_due(Timeline))),
        (Think, run_brains.run_if(when_due(Think))),
        (Route, find_routes.run_if(when_due(Route))),
        (Arrive, (pass_time, end_walks.run_if(when_due(Arrive))).chain()),
        (Bounds, raise_pool_bounds.run_if(when_due(Bounds))),
        (Cast, advance_casts.run_if(when_due(Cast))),
        (Sweep, sweep_missiles.run_if(when_due(Sweep))),
        (Land, land_missiles.run_if(when_due(Land))),
        (Beat, beat_effects.run_if(when_due(Beat))),
        (Expire, expire_effects.run_if(when_due(Expire))),
        (Timeout, time_out_questions.run_if(when_due(Timeout))),
        (OrphanedTimeout, time_out_orphaned_questions.run_if(when_due(OrphanedTimeout))),
        (Lifetime, end_lifetimes.run_if(when_due(Lifetime))),
        (Vision, update_vision.run_if(when_due(Vision))),
        (Auras, update_auras.into_configs()),
        (LateRoute, find_late_routes.run_if(when_due(LateRoute))),
        (Encounter, update_encounter.into_configs()),
    ];
    let used = systems.into_iter().filter(|(kind, _)| kind.is_used_by(catalog)).map(|(_, system)| system);

    let mut schedule = Schedule::new(OneTick);
    schedule.set_executor(SingleThreadedExecutor::new());
    // No system has commands to apply.
    schedule.set_apply_final_deferred(false);
    schedule.add_systems(used.reduce(|earlier, next| (earlier, next).chain()).expect("time always passes"));
    schedule
}
