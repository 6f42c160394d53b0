//! Judges a ramp's stages and chooses what to measure next. It does no I/O.

use serde::Serialize;

use super::monitor::GeneratorLoad;
use super::stage::{GeneratorLimit, Outcome, RampStage};
use crate::bot::TIMER_SLACK;

/// The share of the rooms whose fights must be running for a stage to count.
pub(super) const MIN_FIGHTING: f64 = 0.9;
/// Threads or cores that are this busy keep work waiting.
const SATURATED: f64 = 0.85;
/// A generator that is less busy than this is not blamed for a saturated machine.
const MIN_BUSY_TO_BLAME: f64 = 0.1;
/// A ramp ends once a stage has been measured over the bound, or idle, this many times.
const MAX_OVER: usize = 2;
const MAX_IDLE: usize = 4;

/// Why a ramp ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    Bound,
    ServerFull,
    Ceiling,
    OutOfSockets,
    NoFights,
    Failure,
    Interrupted,
}

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conclusion {
    pub raids: u32,
    pub clients: u64,
    pub at_least: bool,
    pub reason: Reason,
    pub generator_limit: Option<GeneratorLimit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Measure this many raids, which is never fewer than are playing.
    Measure(u32),
    Stop(Reason),
}

#[derive(Clone, Copy)]
pub struct RampPolicy {
    pub bound_ms: f64,
    pub first: u32,
    pub ceiling: u32,
    pub is_loopback: bool,
}

impl RampPolicy {
    /// Sets a stage's outcome, and whether the generator was the limit.
    pub fn judge(&self, stage: &mut RampStage) {
        // A bot waits for each verdict, so a room that has stopped adds nothing to the percentiles.
        let is_stalled = stage.unanswered > 0 && stage.duration_s * 1e3 > self.bound_ms;
        let excess = stage.latency_ms.p99 - self.bound_ms;
        stage.outcome = if is_stalled || excess > 0.0 {
            Outcome::Over
        } else if stage.verdicts == 0 || stage.fighting < MIN_FIGHTING {
            Outcome::Idle
        } else {
            Outcome::Held
        };
        // The generator's lag can delay both a command and its verdict.
        let is_late = !is_stalled && excess <= 2.0 * (stage.generator.lag_ms.p99 - TIMER_SLACK.as_secs_f64() * 1e3);
        let limit = self.saturation(&stage.generator).or(is_late.then_some(GeneratorLimit::Late));
        stage.generator_limit = limit.filter(|_| stage.outcome == Outcome::Over);
    }

    fn saturation(&self, load: &GeneratorLoad) -> Option<GeneratorLimit> {
        let is_crowded = self.is_loopback
            && load.busy >= MIN_BUSY_TO_BLAME
            && load.machine_busy.is_some_and(|busy| busy >= SATURATED);
        (load.busy >= SATURATED).then_some(GeneratorLimit::Busy).or(is_crowded.then_some(GeneratorLimit::SharedCores))
    }

    /// `blocked` is the reason that no raid can be added, if there is one.
    pub fn next(&self, stages: &[RampStage], blocked: Option<Reason>) -> Next {
        let Some(last) = stages.last() else { return Next::Measure(self.first) };
        let alike = stages.iter().filter(|it| it.raids == last.raids && it.outcome == last.outcome).count();
        match (last.outcome, blocked) {
            (Outcome::Over, _) if alike >= MAX_OVER => Next::Stop(Reason::Bound),
            (Outcome::Idle, _) if alike >= MAX_IDLE => Next::Stop(Reason::NoFights),
            (Outcome::Over | Outcome::Idle, _) => Next::Measure(last.raids),
            (Outcome::Held, Some(reason)) => Next::Stop(reason),
            (Outcome::Held, None) if last.raids >= self.ceiling => Next::Stop(Reason::Ceiling),
            (Outcome::Held, None) => {
                // Raids are never taken away, so the steps shorten where the limit seems near.
                let was_over = stages.iter().any(|it| it.raids == last.raids && it.outcome == Outcome::Over);
                let step = last.raids.div_ceil(if was_over { 10 } else { 4 });
                Next::Measure(self.ceiling.min(last.raids + step))
            }
        }
    }

    pub fn conclude(&self, stages: &[RampStage], reason: Reason) -> Conclusion {
        let held = stages.iter().rfind(|stage| stage.outcome == Outcome::Held);
        let generator_limit = match reason {
            // One measurement that is over through no fault of the generator's may still be noise.
            Reason::Bound => stages
                .iter()
                .rev()
                .take_while(|stage| stage.outcome != Outcome::Held)
                .find_map(|stage| stage.generator_limit),
            // A server refuses rooms when it is short of CPU, which the generator may have taken.
            Reason::ServerFull if self.is_loopback => stages.last().and_then(|stage| self.saturation(&stage.generator)),
            _ => None,
        };
        Conclusion {
            raids: held.map_or(0, |stage| stage.raids),
            clients: held.map_or(0, |stage| stage.clients),
            at_least: generator_limit.is_some() || !matches!(reason, Reason::Bound | Reason::ServerFull),
            reason,
            generator_limit,
        }
    }
}
