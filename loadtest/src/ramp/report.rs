//! The result of a ramp, as text or as JSON.

use std::fmt;

use serde::Serialize;

use super::policy::{Conclusion, RampPolicy, Reason};
use super::stage::{GeneratorLimit, Outcome, RampStage};

const HEADING: &str = "                   latency ms  staleness ms  a client a second         generator  machine
raids clients     p50     p99    p50    p99    frames    bytes   busy  lag p99 ms     busy";

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RampReport {
    pub bound_ms: f64,
    pub stages: Vec<RampStage>,
    pub conclusion: Conclusion,
    pub refusal: Option<String>,
    /// Why the run failed. Empty if it did not.
    pub failures: Vec<String>,
}

impl RampReport {
    pub(crate) fn new(
        policy: &RampPolicy,
        stages: Vec<RampStage>,
        reason: Reason,
        refusal: Option<String>,
        mut failures: Vec<String>,
    ) -> Self {
        failures.extend((reason == Reason::NoFights).then(|| "too few fights were running to measure".to_owned()));
        Self { bound_ms: policy.bound_ms, conclusion: policy.conclude(&stages, reason), stages, refusal, failures }
    }

    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    pub(super) fn finding(&self) -> String {
        let Conclusion { raids: held, clients, at_least, .. } = self.conclusion;
        let within = format!("within {:.1} ms at p99", self.bound_ms);
        match (held, at_least) {
            (0, _) => format!("No stage was held {within}"),
            (_, true) => format!("The server holds at least {} ({clients} clients) {within}", raids(held)),
            (_, false) => format!("The server holds {} ({clients} clients) {within}", raids(held)),
        }
    }

    pub(super) fn cause(&self) -> String {
        let ending = match self.conclusion.reason {
            Reason::Bound => {
                format!("Latency was over the bound with {}", raids(self.stages.last().map_or(0, |it| it.raids)))
            }
            Reason::ServerFull => "The server refused another raid".into(),
            Reason::Ceiling => "The ramp reached --max-raids".into(),
            Reason::OutOfSockets => "The load generator was the limit: ulimit -n allows it no more sockets".into(),
            Reason::NoFights => "The fights did not keep running".into(),
            Reason::Failure => "A failure ended the ramp".into(),
            Reason::Interrupted => "The ramp was interrupted".into(),
        };
        match self.conclusion.generator_limit {
            Some(limit) => format!("{ending}, but the load generator was the limit: {}", limit.evidence()),
            None if self.conclusion.reason == Reason::Bound => format!("{ending}, and the load generator kept up"),
            None => ending,
        }
    }
}

impl GeneratorLimit {
    fn evidence(self) -> &'static str {
        match self {
            Self::Busy => "its threads were saturated",
            Self::SharedCores => "it shares saturated cores with the server",
            Self::Late => "it ran late by enough to explain that",
        }
    }
}

pub(super) fn raids(count: u32) -> String {
    format!("{count} raid{}", if count == 1 { "" } else { "s" })
}

impl RampStage {
    pub(super) fn headline(&self) -> String {
        format!("{}: {}; {}", raids(self.raids), self.latency_ms, self.remark())
    }

    fn remark(&self) -> String {
        match (self.outcome, self.generator_limit) {
            (Outcome::Held, _) => "held".into(),
            (Outcome::Idle, _) => format!("idle ({:.0}% fighting, {} verdicts)", self.fighting * 100.0, self.verdicts),
            (Outcome::Over, Some(_)) => "over (generator)".into(),
            (Outcome::Over, None) if self.unanswered > 0 => format!("over ({} unanswered)", self.unanswered),
            (Outcome::Over, None) => "over".into(),
        }
    }
}

impl fmt::Display for RampReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.stages.is_empty() {
            writeln!(f, "{HEADING}")?;
        }
        let percent = |share: f64| format!("{:.0}%", share * 100.0);
        for stage @ RampStage { raids, clients, latency_ms, staleness_ms, generator, .. } in &self.stages {
            write!(f, "{raids:>5} {clients:>7} {:>7.1} {:>7.1}", latency_ms.p50, latency_ms.p99)?;
            write!(f, " {:>6.1} {:>6.1}", staleness_ms.p50, staleness_ms.p99)?;
            write!(f, " {:>9.1} {:>8.0}", stage.frames_per_client_per_s, stage.bytes_per_client_per_s)?;
            write!(f, " {:>6} {:>11.1}", percent(generator.busy), generator.lag_ms.p99)?;
            writeln!(f, " {:>8}  {}", generator.machine_busy.map_or("?".into(), percent), stage.remark())?;
        }
        writeln!(f, "{}.\n{}.", self.finding(), self.cause())?;
        self.refusal.iter().try_for_each(|refusal| writeln!(f, "({refusal})"))?;
        self.failures.iter().try_for_each(|failure| writeln!(f, "✗ {failure}"))
    }
}
