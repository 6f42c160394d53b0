//! The metrics of the clients in rooms.

use std::collections::BTreeMap;

use ledger_host_common::metrics::{Labelled, register};
use ledger_wire::{Refusal, Verdict};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

pub(crate) struct SessionMetrics {
    pub clients: Gauge,
    pub commands: VerdictCounters,
    pub backlog_bytes: Gauge,
    pub backlogged_clients: Gauge,
    pub lagging_clients: Gauge,
    pub catch_ups: Counter,
    pub sent_bytes: Counter,
    pub snapshots: Counter,
}

impl SessionMetrics {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        Self {
            clients: register(registry, "clients", "Players and spectators in rooms"),
            commands: VerdictCounters::new(registry),
            backlog_bytes: register(
                registry,
                "send_backlog_bytes",
                "Bytes that wait for clients whose streams are full",
            ),
            backlogged_clients: register(registry, "backlogged_clients", "Clients whose streams are full"),
            lagging_clients: register(registry, "lagging_clients", "Clients that miss frames, and wait for a snapshot"),
            catch_ups: register(registry, "catch_ups", "Snapshots sent to clients that had missed frames"),
            sent_bytes: register(registry, "sent_bytes", "Bytes written to clients, without QUIC's own"),
            snapshots: register(
                registry,
                "snapshots",
                "Snapshots sent, to clients that entered, lagged or asked for one",
            ),
        }
    }
}

/// Counts commands by verdict. It holds every series, so that counting takes no lock.
pub(crate) struct VerdictCounters {
    done: Counter,
    queued: Counter,
    forgotten: Counter,
    refused: BTreeMap<Refusal, Counter>,
}

impl VerdictCounters {
    fn new(registry: &mut Registry) -> Self {
        let family: Labelled<Counter> = register(registry, "commands", "Commands that were answered, by verdict");
        let series = |verdict| family.get_or_create(&[("verdict", verdict)]).clone();
        let refused = Refusal::ALL.iter().map(|&reason| (reason, series(reason.name()))).collect();
        Self { done: series("Done"), queued: series("Queued"), forgotten: series("Forgotten"), refused }
    }

    pub(crate) fn count(&self, verdict: Verdict) {
        let series = match verdict {
            Verdict::Done => Some(&self.done),
            Verdict::Queued => Some(&self.queued),
            Verdict::Forgotten => Some(&self.forgotten),
            Verdict::Refused(refused) => self.refused.get(&refused.reason),
            _ => None,
        };
        series.map(Counter::inc);
    }
}
