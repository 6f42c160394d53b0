//! The result of a run, as text or as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::counters::{ChurnCounts, Counters, Misbehaviour, Predicted, Unseated};
use crate::fight::FightRecord;
use crate::latency::{Histograms, Latency, Samples};
use crate::raid_counts::RaidCounts;

/// `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub clients: u64,
    pub connected: u64,
    pub duration_s: f64,
    pub client_seconds: f64,
    pub commands: u64,
    pub verdicts: u64,
    pub accepted: u64,
    pub refusals: BTreeMap<String, u64>,
    pub hash_checks: u64,
    pub desyncs: u64,
    pub disconnects: u64,
    pub reconnects: u64,
    pub resyncs: u64,
    pub latency_ms: Latency,
    pub staleness_ms: Latency,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause_ms: Option<Latency>,
    pub bytes_per_client_per_s: f64,
    pub fights_won: u64,
    pub fights_lost: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raid: Option<RaidCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fight: Option<FightRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<Predicted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relay: Option<Relayed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub churn: Option<ChurnCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseated: Option<Unseated>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub misbehaving: BTreeMap<String, Misbehaviour>,
    /// Why the run failed. Empty if it did not.
    pub failures: Vec<String>,
    pub(crate) histograms: Histograms,
}

/// Packets that entered the relays, both ways, their bytes, and those of them that were dropped.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Relayed {
    pub packets: u64,
    pub bytes: u64,
    pub dropped: u64,
}

impl Report {
    pub(crate) fn new(counters: &Counters, played: Duration) -> Self {
        let client_seconds = counters.connected as f64 * played.as_secs_f64();
        Self {
            clients: counters.clients,
            connected: counters.connected,
            duration_s: played.as_millis() as f64 / 1e3,
            commands: counters.commands,
            verdicts: counters.verdicts,
            accepted: counters.accepted,
            refusals: counters.refusals.iter().map(|(&reason, &count)| (reason.into(), count)).collect(),
            hash_checks: counters.hash_checks,
            desyncs: counters.desyncs,
            disconnects: counters.disconnects,
            reconnects: counters.reconnects,
            resyncs: counters.resyncs,
            latency_ms: Latency::of(&counters.latency_us),
            staleness_ms: Latency::of(&counters.staleness_us),
            pause_ms: Latency::of_any(&counters.pause_us),
            client_seconds: (client_seconds * 1e3).round() / 1e3,
            bytes_per_client_per_s: if client_seconds > 0.0 {
                (counters.bytes as f64 / client_seconds).round()
            } else {
                0.0
            },
            fights_won: counters.won,
            fights_lost: counters.lost,
            raid: counters.raid_counter.counts(),
            fight: None,
            predicted: None,
            relay: None,
            churn: None,
            unseated: Some(counters.unseated).filter(|counts| *counts != Unseated::default()),
            misbehaving: counters.misbehaving.clone(),
            failures: failures(counters),
            histograms: Histograms {
                latency_us: Samples(counters.latency_us.clone()),
                staleness_us: Samples(counters.staleness_us.clone()),
                pause_us: Samples(counters.pause_us.clone()),
            },
        }
    }

    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    fn write_disruptions(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(pause) = &self.pause_ms {
            writeln!(f, "pause     {pause}")?;
        }
        if let Some(Predicted { acts, taken_back }) = self.predicted {
            writeln!(f, "predicted {acts} acts, {taken_back} taken back")?;
        }
        if let Some(Relayed { packets, bytes, dropped }) = self.relay {
            writeln!(f, "relay     {packets} packets, {bytes} bytes, {dropped} dropped")?;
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
        self.misbehaving.iter().try_for_each(|(kind, Misbehaviour { bots, fates })| {
            writeln!(f, "misbehave {bots} × {}: {}", kind.replace('_', " "), listed(fates))
        })
    }
}

fn listed(counts: &BTreeMap<String, u64>) -> String {
    counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

pub(crate) fn failures(counters: &Counters) -> Vec<String> {
    let counts = [
        (counters.clients - counters.connected, "bots that did not connect"),
        (counters.unexpected_disconnects(), "unexpected disconnects"),
        (counters.wrong_seats, "resumes that got another seat"),
        (counters.desyncs, "desyncs"),
        (counters.unanswered(), "commands with no verdict"),
        (counters.stray_verdicts, "verdicts that answered no command"),
    ];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}"));
    let problems = counters.problems.iter().map(|(problem, &bots)| match bots {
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
        if let Some(RaidCounts { entities, hits_per_s, effects_held, entities_moving, commands_per_s, .. }) = self.raid
        {
            write!(
                f,
                "raid      {entities:.0} entities, {entities_moving:.0} moving, {effects_held:.0} effects held, "
            )?;
            writeln!(f, "{hits_per_s:.0} hits and {commands_per_s:.0} commands a second")?;
        }
        if self.fights_won + self.fights_lost > 0 {
            writeln!(f, "fights    {} won, {} lost", self.fights_won, self.fights_lost)?;
        }
        self.write_disruptions(f)?;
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
    fn each_kind_of_failure_fails_a_run() {
        let clean = || Counters { clients: 2, connected: 2, commands: 9, verdicts: 9, ..Counters::default() };
        assert!(Report::new(&clean(), Duration::ZERO).passed());
        assert!(Report::new(&Counters { reconnects: 2, allows_reconnects: true, ..clean() }, Duration::ZERO).passed());
        for (counters, failure) in [
            (Counters { connected: 1, ..clean() }, "bots that did not connect: 1"),
            (Counters { disconnects: 1, ..clean() }, "unexpected disconnects: 1"),
            (Counters { reconnects: 2, ..clean() }, "unexpected disconnects: 2"),
            (Counters { disconnects: 1, allows_reconnects: true, ..clean() }, "unexpected disconnects: 1"),
            (Counters { wrong_seats: 1, ..clean() }, "resumes that got another seat: 1"),
            (Counters { desyncs: 3, ..clean() }, "desyncs: 3"),
            (Counters { verdicts: 7, ..clean() }, "commands with no verdict: 2"),
            (Counters { stray_verdicts: 1, ..clean() }, "verdicts that answered no command: 1"),
        ] {
            assert_eq!(Report::new(&counters, Duration::ZERO).failures, [failure]);
        }
    }
}
