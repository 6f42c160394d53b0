//! Decides, from samples of the load, how far to lower the send rate and whether to refuse new rooms. It reacts quickly
//! and recovers slowly, so that it does not oscillate.

use std::time::Duration;

pub(crate) const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
pub(crate) const MAX_SEND_INTERVAL: u64 = 3;

const HIGH_LOAD_ABOVE: f64 = 0.7;
const ADMIT_BELOW: f64 = 0.6;
/// A shorter send interval costs up to half as much again, and the result must stay below `HIGH_LOAD_ABOVE`.
const LOW_LOAD_BELOW: f64 = 0.4;
/// Fewer late steps than this are ignored, and so are late steps in only one sample in a row.
const MIN_LATE_STEPS: u64 = 3;
const MIN_LATE_SHARE: f64 = 0.05;

const SAMPLES_TO_REFUSE: u32 = 4;
const SAMPLES_TO_ADMIT: u32 = 8;
const SAMPLES_TO_SHORTEN: u32 = 20;

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// The share of their time that the rooms' threads were at work.
    pub busy: f64,
    pub steps: u64,
    pub late_steps: u64,
}

pub(crate) struct Governor {
    pub send_interval: u64,
    pub is_overloaded: bool,
    /// The interval of the send rate that the operator chose.
    min_send_interval: u64,
    /// These count the consecutive samples of high load and of low load.
    high_samples: u32,
    low_samples: u32,
    was_late: bool,
}

impl Governor {
    pub(crate) fn new(send_interval: u64) -> Self {
        Self {
            send_interval,
            is_overloaded: false,
            min_send_interval: send_interval,
            high_samples: 0,
            low_samples: 0,
            was_late: false,
        }
    }

    /// Takes a sample, and returns whether the decision changed.
    pub(crate) fn update(&mut self, Sample { busy, steps, late_steps }: Sample) -> bool {
        let is_late = late_steps >= MIN_LATE_STEPS && late_steps as f64 > steps as f64 * MIN_LATE_SHARE;
        let is_still_late = std::mem::replace(&mut self.was_late, is_late) && is_late;
        let is_high = is_still_late || busy > HIGH_LOAD_ABOVE;
        let is_low = !is_late && busy < if self.is_overloaded { ADMIT_BELOW } else { LOW_LOAD_BELOW };
        self.high_samples = if is_high { self.high_samples.saturating_add(1) } else { 0 };
        self.low_samples = if is_low { self.low_samples.saturating_add(1) } else { 0 };

        if is_high && self.send_interval < MAX_SEND_INTERVAL {
            self.send_interval += 1;
        } else if !self.is_overloaded && self.high_samples >= SAMPLES_TO_REFUSE {
            self.is_overloaded = true;
        } else if self.is_overloaded && self.low_samples >= SAMPLES_TO_ADMIT {
            self.is_overloaded = false;
        } else if self.send_interval > self.min_send_interval && self.low_samples >= SAMPLES_TO_SHORTEN {
            self.send_interval -= 1;
        } else {
            return false;
        }
        (self.high_samples, self.low_samples) = (0, 0);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(governor: &mut Governor, samples: u32, busy: f64, late_steps: u64) -> (u64, bool) {
        (0..samples).for_each(|_| _ = governor.update(Sample { busy, steps: 120, late_steps }));
        (governor.send_interval, governor.is_overloaded)
    }

    #[test]
    fn it_paces_and_then_refuses_before_any_step_is_late() {
        let governor = &mut Governor::new(1);
        assert_eq!(after(governor, 100, 0.69, 0), (1, false));
        assert_eq!(after(governor, 1, 0.75, 0), (2, false));
        assert_eq!(after(governor, 4, 0.75, 0), (3, false));
        assert_eq!(after(governor, 1, 0.75, 0), (3, true));
    }

    #[test]
    fn late_steps_count_as_load_on_idle_threads_but_a_single_spike_does_not() {
        assert_eq!(after(&mut Governor::new(1), 100, 0.1, 6), (1, false));
        assert_eq!(after(&mut Governor::new(1), 7, 0.1, 7), (3, true));
        let governor = &mut Governor::new(1);
        for _ in 0..10 {
            assert_eq!([after(governor, 1, 0.5, 120), after(governor, 1, 0.5, 0)], [(1, false); 2]);
        }
    }

    #[test]
    fn it_relaxes_slowly_and_never_past_the_operators_rate() {
        let governor = &mut Governor::new(2);
        assert_eq!(after(governor, 5, 0.9, 0), (3, true));
        assert_eq!(after(governor, 100, 0.65, 0), (3, true));
        assert_eq!(after(governor, 100, 0.5, 0), (3, false));
        assert_eq!(after(governor, 19, 0.1, 0), (3, false));
        assert_eq!(after(governor, 100, 0.1, 0), (2, false));
    }

    #[test]
    fn no_steady_load_makes_it_oscillate() {
        for unpaced in (0..200).map(|percent| f64::from(percent) / 100.0) {
            let (mut governor, mut changes) = (Governor::new(1), 0);
            for _ in 0..1_000 {
                let busy = unpaced * [1.0, 0.67, 0.5][governor.send_interval as usize - 1];
                changes += u32::from(governor.update(Sample { busy, steps: 120, late_steps: 0 }));
            }
            assert!(changes <= 3, "{unpaced}: {changes}");
        }
    }
}
