//! What storage counts.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::metrics::add;

#[derive(Clone)]
pub(crate) struct StorageMetrics {
    pub journal_bytes: Counter,
    pub journal_errors: Counter,
    pub unjournalled_rooms: Gauge,
    pub syncs: Counter,
    pub slow_syncs: Counter,
    pub recovered_rooms: Counter,
    pub set_aside: Counter,
    pub replays: Counter,
    pub lost_replays: Counter,
}

impl StorageMetrics {
    pub fn new(all: &mut Registry) -> Self {
        Self {
            journal_bytes: add(all, "journal_bytes", "Bytes written to journals"),
            journal_errors: add(all, "journal_errors", "Times that a journal could not be written or synced"),
            unjournalled_rooms: add(all, "unjournalled_rooms", "Rooms that run on while their journals fail"),
            syncs: add(all, "journal_syncs", "Rounds in which journals were synced to the disk"),
            slow_syncs: add(all, "journal_slow_syncs", "Rounds so slow that a power cut could lose over a second"),
            recovered_rooms: add(all, "recovered_rooms", "Rooms brought back, at the start or after a panic"),
            set_aside: add(all, "journals_set_aside", "Journals that could not be used, and were moved"),
            replays: add(all, "replays", "Replays written"),
            lost_replays: add(all, "replays_lost", "Finished fights whose replays could not be written"),
        }
    }
}
