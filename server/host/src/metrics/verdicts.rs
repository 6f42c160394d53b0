//! Commands, by their verdicts.

use std::collections::BTreeMap;

use ledger_wire::{Refusal, Verdict};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;

use super::{Labelled, add};

/// Each series is held here, so that counting takes no lock.
pub(crate) struct Verdicts {
    done: Counter,
    queued: Counter,
    forgotten: Counter,
    refused: BTreeMap<Refusal, Counter>,
}

impl Verdicts {
    pub(super) fn new(all: &mut Registry) -> Self {
        let family: Labelled<Counter> = add(all, "commands", "Commands that were answered, by verdict");
        let series = |verdict| family.get_or_create(&[("verdict", verdict)]).clone();
        let refused = Refusal::ALL.iter().map(|&reason| (reason, series(reason.name()))).collect();
        Self { done: series("Done"), queued: series("Queued"), forgotten: series("Forgotten"), refused }
    }

    pub fn count(&self, verdict: Verdict) {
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
