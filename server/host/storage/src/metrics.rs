//! The metrics of journals and replays.

use ledger_host_common::metrics::register;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

#[derive(Clone)]
pub struct StorageMetrics {
    pub(crate) journal_bytes: Counter,
    pub(crate) journal_errors: Counter,
    pub(crate) unjournalled_rooms: Gauge,
    pub(crate) syncs: Counter,
    pub(crate) slow_syncs: Counter,
    pub(crate) recovered_rooms: Counter,
    pub(crate) set_aside: Counter,
    pub(crate) replays: Counter,
    pub(crate) lost_replays: Counter,
    pub(crate) evicted_replays: Counter,
}

impl StorageMetrics {
    pub fn new(registry: &mut Registry) -> Self {
        Self {
            journal_bytes: register(registry, "journal_bytes", "Bytes written to journals"),
            journal_errors: register(registry, "journal_errors", "Times that a journal could not be written or synced"),
            unjournalled_rooms: register(registry, "unjournalled_rooms", "Rooms that run on while their journals fail"),
            syncs: register(registry, "journal_syncs", "Rounds in which journals were synced to the disk"),
            slow_syncs: register(
                registry,
                "journal_slow_syncs",
                "Rounds so slow that a power cut could lose over a second",
            ),
            recovered_rooms: register(registry, "recovered_rooms", "Rooms brought back, at the start or after a panic"),
            set_aside: register(registry, "journals_set_aside", "Journals that could not be used, and were moved"),
            replays: register(registry, "replays", "Replays written"),
            lost_replays: register(registry, "replays_lost", "Finished fights whose replays could not be written"),
            evicted_replays: register(registry, "replays_evicted", "Replays deleted before their age, for space"),
        }
    }
}
