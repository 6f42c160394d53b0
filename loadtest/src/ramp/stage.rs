//! One measurement of a number of raids.

use serde::Serialize;

use super::monitor::{GeneratorLoad, LoadMonitor, rounded};
use crate::latency::Latency;
use crate::window::Window;

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RampStage {
    pub raids: u32,
    pub clients: u64,
    pub duration_s: f64,
    pub fighting: f64,
    pub verdicts: u64,
    pub unanswered: u64,
    pub latency_ms: Latency,
    pub staleness_ms: Latency,
    pub frames_per_client_per_s: f64,
    pub bytes_per_client_per_s: f64,
    pub generator: GeneratorLoad,
    pub outcome: Outcome,
    pub generator_limit: Option<GeneratorLimit>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    Held,
    Over,
    /// Too little was going on to tell.
    #[default]
    Idle,
}

/// The evidence that the load generator, and not the server alone, set a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GeneratorLimit {
    Busy,
    SharedCores,
    Late,
}

impl RampStage {
    /// Turns a window's counts into a stage, which the policy has yet to judge.
    pub(super) fn new(window: Window, raids: u32, players: u32, fighting: f64, monitor: &LoadMonitor) -> Self {
        let (clients, seconds) = (u64::from(raids) * u64::from(players), window.opened.elapsed().as_secs_f64());
        let rate = |total: u64| total as f64 / clients as f64 / seconds;
        Self {
            raids,
            clients,
            duration_s: rounded(seconds),
            fighting: rounded(fighting),
            verdicts: window.latency_us.len(),
            unanswered: window.unanswered,
            latency_ms: Latency::of(&window.latency_us),
            staleness_ms: Latency::of(&window.staleness_us),
            frames_per_client_per_s: rounded(rate(window.frames)),
            bytes_per_client_per_s: rate(window.bytes).round(),
            generator: monitor.read(Latency::of(&window.lag_us)),
            ..Self::default()
        }
    }
}
