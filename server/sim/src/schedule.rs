//! The order of a tick. Commands come before it, through [`crate::Sim::apply`].

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};

use crate::agenda::Duty;
use crate::rules::*;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct OneTick;

pub fn tick() -> Schedule {
    let mut schedule = Schedule::new(OneTick);
    schedule.set_executor(SingleThreadedExecutor::new());
    // No system has commands to apply.
    schedule.set_apply_final_deferred(false);
    schedule.add_systems(
        (
            try_queued_acts.run_if(due(Duty::Queue)),
            run_timelines.run_if(due(Duty::Timeline)),
            run_brains.run_if(due(Duty::Think)),
            pass_time,
            end_walks.run_if(due(Duty::Arrive)),
            raise_pool_bounds.run_if(due(Duty::Bounds)),
            advance_casts.run_if(due(Duty::Cast)),
            land_missiles.run_if(due(Duty::Land)),
            beat_effects.run_if(due(Duty::Beat)),
            expire_effects.run_if(due(Duty::Expire)),
            time_out_questions.run_if(due(Duty::Timeout)),
            end_lifetimes.run_if(due(Duty::Lifetime)),
            judge_encounter,
        )
            .chain(),
    );
    schedule
}

fn due(duty: Duty) -> impl FnMut(Res<Workings>) -> bool {
    move |workings| workings.agenda.is_due(duty)
}
