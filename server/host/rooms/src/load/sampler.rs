//! Turns what the rooms and their threads have done into a sample of the load.
//!
//! The room that spends the most time in its rules is left out if it is heavy. The simulation slows that room already,
//! and sending less to the others or refusing new ones would not help it.

use std::time::Duration;

use super::governor::Sample;

/// A room is heavy if its rules take more than this share of one thread.
const HEAVY_SHARE: f64 = 0.1;

/// What has happened since the last sample.
pub(crate) struct Activity {
    pub elapsed: Duration,
    pub threads: u32,
    /// The busy time of all threads together.
    pub busy: Duration,
    /// The time that each room has spent in its rules.
    pub rule_times: Vec<Duration>,
    pub steps: u64,
    pub late_steps: u64,
}

#[derive(Default)]
pub(crate) struct Sampler {
    /// A heavy room's time that has yet to show as busy time, which a thread reports only between tasks.
    unreported: Duration,
}

impl Sampler {
    pub(crate) fn sample(&mut self, activity: Activity) -> Sample {
        let Activity { elapsed, threads, busy, mut rule_times, steps, late_steps } = activity;
        rule_times.sort_unstable();
        let heaviest = rule_times.pop().filter(|time| *time > elapsed.mul_f64(HEAVY_SHARE)).unwrap_or_default();
        // Steps that waited for one room's long steps say nothing of how many more rooms would fit.
        let explains_lateness = heaviest > 2 * rule_times.pop().unwrap_or_default();
        let left_out = (self.unreported + heaviest).min(busy);
        self.unreported = self.unreported + heaviest - left_out;
        Sample {
            busy: (busy - left_out).div_duration_f64(elapsed * threads),
            steps,
            late_steps: if explains_lateness { 0 } else { late_steps },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Samples a second on one thread, in which half of the steps were late.
    fn sample(sampler: &mut Sampler, busy_ms: u64, rule_ms: &[u64]) -> (u32, u64) {
        let rule_times = rule_ms.iter().copied().map(Duration::from_millis).collect();
        let (elapsed, busy) = (Duration::from_secs(1), Duration::from_millis(busy_ms));
        let sample = sampler.sample(Activity { elapsed, threads: 1, busy, rule_times, steps: 120, late_steps: 60 });
        ((sample.busy * 100.0).round() as u32, sample.late_steps)
    }

    #[test]
    fn one_heavy_room_is_no_load_but_a_second_one_or_many_light_ones_are() {
        let sampler = &mut Sampler::default();
        assert_eq!(sample(sampler, 950, &[10, 900, 10]), (5, 0));
        assert_eq!(sample(sampler, 950, &[450, 450, 10]), (50, 60));
        assert_eq!(sample(sampler, 950, &[30; 30]), (95, 60));
    }

    #[test]
    fn a_step_that_outlasts_a_sample_is_left_out_when_its_thread_reports_it() {
        let sampler = &mut Sampler::default();
        assert_eq!(sample(sampler, 0, &[1_000, 0]), (0, 0));
        assert_eq!(sample(sampler, 1_600, &[500, 10]), (10, 0));
        assert_eq!(sample(sampler, 800, &[10, 10]), (80, 60));
    }
}
