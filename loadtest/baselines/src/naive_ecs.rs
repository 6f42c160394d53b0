//! A tick that runs no rules, and only keeps every entity's numbers up to date, whether or not anything happened.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

pub const ENTITIES: usize = 100;
const POOLS: usize = 2;
const TIMERS: usize = 5;
const STATS: usize = 10;
const SECONDS_A_TICK: f32 = 1.0 / 60.0;

#[derive(Component)]
struct Pools(Vec<Pool>);

struct Pool {
    value: f32,
    max: f32,
    regen: f32,
}

#[derive(Component)]
struct Timers(Vec<Timer>);

struct Timer {
    left: f32,
    period: f32,
    laps: u32,
}

#[derive(Component)]
struct Stats(Vec<Stat>);

struct Stat {
    base: f32,
    value: f32,
    modifiers: Vec<Modifier>,
}

enum Modifier {
    Add(f32),
    Multiply(f32),
}

fn regenerate_pools(mut entities: Query<&mut Pools>) {
    for mut pools in &mut entities {
        for pool in &mut pools.0 {
            pool.value = (pool.value + pool.regen * SECONDS_A_TICK).min(pool.max);
        }
    }
}

fn count_timers(mut entities: Query<&mut Timers>) {
    for mut timers in &mut entities {
        for timer in &mut timers.0 {
            timer.left -= SECONDS_A_TICK;
            if timer.left <= 0.0 {
                timer.left += timer.period;
                timer.laps += 1;
            }
        }
    }
}

fn recompute_stats(mut entities: Query<&mut Stats>) {
    for mut stats in &mut entities {
        for stat in &mut stats.0 {
            let (mut sum, mut factor) = (stat.base, 1.0);
            for modifier in &stat.modifiers {
                match modifier {
                    Modifier::Add(amount) => sum += amount,
                    Modifier::Multiply(by) => factor *= by,
                }
            }
            stat.value = sum * factor;
        }
    }
}

pub struct NaiveEcs {
    world: World,
    schedule: Schedule,
}

impl Default for NaiveEcs {
    fn default() -> Self {
        let pool = |_| Pool { value: 0.0, max: 1_000.0, regen: 6.0 };
        let timer = |nth| Timer { left: nth as f32, period: nth as f32, laps: 0 };
        let modifiers = || vec![Modifier::Add(2.0), Modifier::Multiply(1.5)];
        let stat = |nth| Stat { base: nth as f32, value: 0.0, modifiers: modifiers() };
        let mut world = World::new();
        world.spawn_batch((0..ENTITIES).map(|_| {
            (
                Pools((0..POOLS).map(pool).collect()),
                Timers((1..=TIMERS).map(timer).collect()),
                Stats((0..STATS).map(stat).collect()),
            )
        }));
        let mut schedule = Schedule::default();
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems((regenerate_pools, count_timers, recompute_stats).chain());
        Self { world, schedule }
    }
}

impl NaiveEcs {
    pub fn tick(&mut self) {
        self.schedule.run(&mut self.world);
    }

    /// Checks that every pool, timer and stat has the value that so many ticks should give it, within rounding.
    pub fn has_run(&mut self, ticks: usize) -> bool {
        let seconds = ticks as f32 * SECONDS_A_TICK;
        let mut entities = self.world.query::<(&Pools, &Timers, &Stats)>();
        let right = entities.iter(&self.world).filter(|(pools, timers, stats)| {
            pools.0.iter().all(|pool| (pool.value - (pool.regen * seconds).min(pool.max)).abs() < 1.0)
                && timers.0.iter().all(|timer| timer.laps.abs_diff((seconds / timer.period) as u32) <= 1)
                && stats.0.iter().all(|stat| stat.value == (stat.base + 2.0) * 1.5)
        });
        right.count() == ENTITIES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_does_the_work_of_each_tick_and_of_no_other() {
        let mut naive = NaiveEcs::default();
        assert!(!naive.has_run(0), "no stat is worked out yet");
        (0..600).for_each(|_| naive.tick());
        assert!(naive.has_run(600) && !naive.has_run(300) && !naive.has_run(900));
    }
}
