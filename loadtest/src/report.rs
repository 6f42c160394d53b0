//! The result of a run, as text or as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::census::RaidCounts;
use crate::churn::ChurnCounts;
use crate::fight::FightRecord;
use crate::seating::Unseated;
use crate::tally::Tally;

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub clients: u64,
    pub connected: u64,
    pub duration_s: f64,
    pub commands: u64,
    pub verdicts: u64,
    pub accepted: u64,
    pub refusals: BTreeMap<&'static str, u64>,
    pub hash_checks: u64,
    pub desyncs: u64,
    pub disconnects: u64,
    pub reconnects: u64,
    pub resyncs: u64,
    pub latency_ms: Latency,
    pub staleness_ms: Latency,
    pub bytes_per_client_per_s: f64,
    pub fights_won: u64,
    pub fights_lost: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raid: Option<RaidCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fight: Option<FightRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relay: Option<Relayed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub churn: Option<ChurnCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseated: Option<Unseated>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub misbehaving: BTreeMap<&'static str, Misbehaviour>,
    /// Why the run failed. Empty if it did not.
    pub failures: Vec<String>,
}

/// Percentiles of a delay, in milliseconds.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Latency {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

impl Latency {
    pub(crate) fn of(micros: &Histogram<u64>) -> Self {
        let quantile = |quantile| micros.value_at_quantile(quantile) as f64 / 1e3;
        Self { p50: quantile(0.5), p99: quantile(0.99), max: quantile(1.0) }
    }
}

impl fmt::Display for Latency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "p50 {:.1} ms, p99 {:.1} ms, max {:.1} ms", self.p50, self.p99, self.max)
    }
}

/// Packets that entered the relays, both ways, and those of them that were dropped.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Relayed {
    pub packets: u64,
    pub dropped: u64,
}

/// How many bots misbehaved in one way, and how many of their connections ended for each reason.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Misbehaviour {
    pub bots: u64,
    pub fates: BTreeMap<&'static str, u64>,
}

impl Report {
    pub(crate) fn new(tally: &Tally, played: Duration) -> Self {
        let client_seconds = tally.connected as f64 * played.as_secs_f64();
        Self {
            clients: tally.clients,
            connected: tally.connected,
            duration_s: played.as_millis() as f64 / 1e3,
            commands: tally.commands,
            verdicts: tally.verdicts,
            accepted: tally.accepted,
            refusals: tally.refusals.clone(),
            hash_checks: tally.hash_checks,
            desyncs: tally.desyncs,
            disconnects: tally.disconnects,
            reconnects: tally.reconnects,
            resyncs: tally.resyncs,
            latency_ms: Latency::of(&tally.latency_us),
            staleness_ms: Latency::of(&tally.staleness_us),
            bytes_per_client_per_s: if client_seconds > 0.0 {
                (tally.bytes as f64 / client_seconds).round()
            } else {
                0.0
            },
            fights_won: tally.won,
            fights_lost: tally.lost,
            raid: tally.census.counts(),
            fight: None,
            relay: None,
            churn: None,
            unseated: Some(tally.unseated).filter(|counts| *counts != Unseated::default()),
            misbehaving: tally.misbehaving.clone(),
            failures: failures(tally),
        }
    }

    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    fn write_hardships(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Relayed { packets, dropped }) = self.relay {
            writeln!(f, "relay     {packets} packets, {dropped} dropped")?;
        }
        if let Some(ChurnCounts { leaves, drops, resumes, joins, rooms }) = self.churn {
            writeln!(
                f,
                "churn     {leaves} leaves, {drops} drops, {resumes} resumes, {joins} joins, {rooms} new rooms"
            )?;
        }
        if let Some(Unseated { displaced, restarted, reseated, abandoned_commands }) = self.unseated {
            write!(f, "unseated  {displaced} displaced, {restarted} restarted, {reseated} seated again, ")?;
            writeln!(f, "{abandoned_commands} commands abandoned")?;
        }
        self.misbehaving.iter().try_for_each(|(vice, Misbehaviour { bots, fates })| {
            writeln!(f, "misbehave {bots} × {}: {}", vice.replace('_', " "), listed(fates))
        })
    }
}

fn listed(counts: &BTreeMap<&str, u64>) -> String {
    counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

pub(crate) fn failures(tally: &Tally) -> Vec<String> {
    let counts = [
        (tally.clients - tally.connected, "bots that did not connect"),
        (tally.unexpected_disconnects(), "unexpected disconnects"),
        (tally.wrong_seats, "resumes that got another seat"),
        (tally.desyncs, "desyncs"),
        (tally.unanswered(), "commands with no verdict"),
        (tally.stray_verdicts, "verdicts that answered no command"),
    ];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}"));
    let problems = tally.problems.iter().map(|(problem, &bots)| match bots {
        1 => problem.clone(),
        _ => format!("{problem} ({bots} bots)"),
    });
    counts.chain(problems).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(fight) = &self.fight {
            writeln!(f, "{fight}")?;
        }
        let Self { clients, connected, duration_s, commands, verdicts, accepted, latency_ms, .. } = self;
        let share = 100.0 * *accepted as f64 / (*commands).max(1) as f64;
        writeln!(
            f,
            "clients   {connected} of {clients} connected for {duration_s:.1} s, {} dropped, {} reconnects",
            self.disconnects, self.reconnects
        )?;
        writeln!(f, "commands  {commands} sent, {verdicts} answered, {accepted} accepted ({share:.0}%)")?;
        if !self.refusals.is_empty() {
            writeln!(f, "refused   {}", listed(&self.refusals))?;
        }
        writeln!(f, "latency   {latency_ms}")?;
        writeln!(f, "staleness {}", self.staleness_ms)?;
        writeln!(f, "hashes    {} checked, {} desyncs, {} resyncs", self.hash_checks, self.desyncs, self.resyncs)?;
        writeln!(f, "received  {} bytes a client a second", self.bytes_per_client_per_s)?;
        if let Some(RaidCounts { entities, hits_per_s, effects_held, entities_moving, commands_per_s }) = self.raid {
            write!(
                f,
                "raid      {entities:.0} entities, {entities_moving:.0} moving, {effects_held:.0} effects held, "
            )?;
            writeln!(f, "{hits_per_s:.0} hits and {commands_per_s:.0} commands a second")?;
        }
        if self.fights_won + self.fights_lost > 0 {
            writeln!(f, "fights    {} won, {} lost", self.fights_won, self.fights_lost)?;
        }
        self.write_hardships(f)?;
        if self.passed() {
            writeln!(f, "✓ every command answered, every hash matched")?;
        }
        self.failures.iter().try_for_each(|failure| writeln!(f, "✗ {failure}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_harm_fails_a_run() {
        let clean = || Tally { clients: 2, connected: 2, commands: 9, verdicts: 9, ..Tally::default() };
        assert!(Report::new(&clean(), Duration::ZERO).passed());
        assert!(Report::new(&Tally { reconnects: 2, allows_reconnects: true, ..clean() }, Duration::ZERO).passed());
        for (tally, failure) in [
            (Tally { connected: 1, ..clean() }, "bots that did not connect: 1"),
            (Tally { disconnects: 1, ..clean() }, "unexpected disconnects: 1"),
            (Tally { reconnects: 2, ..clean() }, "unexpected disconnects: 2"),
            (Tally { disconnects: 1, allows_reconnects: true, ..clean() }, "unexpected disconnects: 1"),
            (Tally { wrong_seats: 1, ..clean() }, "resumes that got another seat: 1"),
            (Tally { desyncs: 3, ..clean() }, "desyncs: 3"),
            (Tally { verdicts: 7, ..clean() }, "commands with no verdict: 2"),
            (Tally { stray_verdicts: 1, ..clean() }, "verdicts that answered no command: 1"),
        ] {
            assert_eq!(Report::new(&tally, Duration::ZERO).failures, [failure]);
        }
    }
}
