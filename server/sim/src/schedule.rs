//! The order of a tick. Commands come before it, through [`crate::Sim::apply`].

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};

use crate::rules::*;
use crate::timer_queue::TimerKind;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct OneTick;

pub fn tick() -> Schedule {
    let mut schedule = Schedule::new(OneTick);
    schedule.set_executor(SingleThreadedExecutor::new());
    // No system has commands to apply.
    schedule.set_apply_final_deferred(false);
    schedule.add_systems(
        (
            try_queued_acts.run_if(due(TimerKind::Queue)),
            run_timelines.run_if(due(TimerKind::Timeline)),
            run_brains.run_if(due(TimerKind::Think)),
            pass_time,
            end_walks.run_if(due(TimerKind::Arrive)),
            raise_pool_bounds.run_if(due(TimerKind::Bounds)),
            advance_casts.run_if(due(TimerKind::Cast)),
            land_missiles.run_if(due(TimerKind::Land)),
            beat_effects.run_if(due(TimerKind::Beat)),
            expire_effects.run_if(due(TimerKind::Expire)),
            time_out_questions.run_if(due(TimerKind::Timeout)),
            time_out_orphaned_questions.run_if(due(TimerKind::OrphanedTimeout)),
            end_lifetimes.run_if(due(TimerKind::Lifetime)),
            update_encounter,
        )
            .chain(),
    );
    schedule
}

fn due(kind: TimerKind) -> impl FnMut(Res<Runtime>) -> bool {
    move |runtime| runtime.timer_queue.is_due(kind)
}
