//! Decides, from samples of the load, how far to pace and whether to refuse new rooms. It is quick to relieve and slow
//! to relax, so that it does not swing.

use std::time::Duration;

pub(super) const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
pub(super) const LONGEST_STRIDE: u64 = 3;

const STRAINED_ABOVE: f64 = 0.7;
const RELIEVED_BELOW: f64 = 0.6;
/// A shorter stride costs up to half as much again, which must stay short of a strain.
const CALM_BELOW: f64 = 0.4;
/// Fewer are a hiccup, and so are any number in one sample alone.
const MIN_TARDY_STEPS: u64 = 3;
const MIN_TARDY_SHARE: f64 = 0.05;

const SAMPLES_TO_REFUSE: u32 = 4;
const SAMPLES_TO_ADMIT: u32 = 8;
const SAMPLES_TO_SHORTEN: u32 = 20;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// The share of their time that the rooms' threads were at work.
    pub busy: f64,
    pub steps: u64,
    pub tardy_steps: u64,
}

pub(super) struct Governor {
    pub stride: u64,
    pub is_overloaded: bool,
    /// The operator's.
    shortest_stride: u64,
    /// The samples in a row that have called for the next change each way.
    strained: u32,
    eased: u32,
    was_tardy: bool,
}

impl Governor {
    pub fn new(stride: u64) -> Self {
        Self { stride, is_overloaded: false, shortest_stride: stride, strained: 0, eased: 0, was_tardy: false }
    }

    /// Tells whether it changed anything.
    pub fn consider(&mut self, Sample { busy, steps, tardy_steps }: Sample) -> bool {
        let is_tardy = tardy_steps >= MIN_TARDY_STEPS && tardy_steps as f64 > steps as f64 * MIN_TARDY_SHARE;
        let is_still_tardy = std::mem::replace(&mut self.was_tardy, is_tardy) && is_tardy;
        let is_strained = is_still_tardy || busy > STRAINED_ABOVE;
        let is_eased = !is_tardy && busy < if self.is_overloaded { RELIEVED_BELOW } else { CALM_BELOW };
        self.strained = if is_strained { self.strained.saturating_add(1) } else { 0 };
        self.eased = if is_eased { self.eased.saturating_add(1) } else { 0 };

        if is_strained && self.stride < LONGEST_STRIDE {
            self.stride += 1;
        } else if !self.is_overloaded && self.strained >= SAMPLES_TO_REFUSE {
            self.is_overloaded = true;
        } else if self.is_overloaded && self.eased >= SAMPLES_TO_ADMIT {
            self.is_overloaded = false;
        } else if self.stride > self.shortest_stride && self.eased >= SAMPLES_TO_SHORTEN {
            self.stride -= 1;
        } else {
            return false;
        }
        (self.strained, self.eased) = (0, 0);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(governor: &mut Governor, samples: u32, busy: f64, tardy_steps: u64) -> (u64, bool) {
        (0..samples).for_each(|_| _ = governor.consider(Sample { busy, steps: 120, tardy_steps }));
        (governor.stride, governor.is_overloaded)
    }

    #[test]
    fn it_paces_and_then_refuses_before_any_step_is_tardy() {
        let governor = &mut Governor::new(1);
        assert_eq!(after(governor, 100, 0.69, 0), (1, false));
        assert_eq!(after(governor, 1, 0.75, 0), (2, false));
        assert_eq!(after(governor, 4, 0.75, 0), (3, false));
        assert_eq!(after(governor, 1, 0.75, 0), (3, true));
    }

    #[test]
    fn tardy_steps_are_a_strain_though_the_threads_are_idle_and_a_hiccup_is_none() {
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
    fn no_steady_load_makes_it_swing() {
        for unpaced in (0..200).map(|percent| f64::from(percent) / 100.0) {
            let (mut governor, mut changes) = (Governor::new(1), 0);
            for _ in 0..1_000 {
                let busy = unpaced * [1.0, 0.67, 0.5][governor.stride as usize - 1];
                changes += u32::from(governor.consider(Sample { busy, steps: 120, tardy_steps: 0 }));
            }
            assert!(changes <= 3, "{unpaced}: {changes}");
        }
    }
}
