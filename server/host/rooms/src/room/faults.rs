//! Counts every content fault but logs only a few, since a rule can fault on every tick.

use std::time::Duration;

use ledger_room::Room;
use ledger_sim::Fault;
use prometheus_client::metrics::counter::Counter;
use tokio::time::Instant;

const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// Each kind of fault has its own allowance, so that a common one never hides the line that slows the room.
const LINES_PER_KIND: usize = 3;

#[derive(Default)]
pub(super) struct FaultLog {
    /// The faults that were logged within the last interval.
    logged: Vec<(Fault, Instant)>,
    unlogged: u64,
}

impl FaultLog {
    pub(super) fn report(&mut self, room: &Room, counter: &Counter) {
        if room.faults().is_empty() {
            return;
        }
        counter.inc_by(room.faults().len() as u64);
        for (fault, others) in self.choose(room.faults(), Instant::now()) {
            let at = room.sim().catalog().sources.locate(fault.span);
            tracing::warn!(%at, others, "content fault: {}", fault.kind);
        }
    }

    /// Returns the faults to log. The first comes with the count of those that have gone unlogged.
    fn choose(&mut self, faults: &[Fault], now: Instant) -> Vec<(Fault, u64)> {
        self.logged.retain(|(_, at)| now - *at < LOG_INTERVAL);
        let earlier = self.logged.len();
        for fault in faults {
            let mut alike = self.logged.iter().map(|(it, _)| it).filter(|it| it.kind == fault.kind);
            if alike.clone().count() < LINES_PER_KIND && alike.all(|it| it != fault) {
                self.logged.push((*fault, now));
            } else {
                self.unlogged += 1;
            }
        }
        self.logged[earlier..].iter().map(|(fault, _)| (*fault, std::mem::take(&mut self.unlogged))).collect()
    }
}

#[cfg(test)]
mod tests {
    use ledger_lang::Span;
    use ledger_sim::FaultKind::{self, DivisionByZero, Slowed};

    use super::*;

    fn fault(kind: FaultKind, start: u32) -> Fault {
        Fault { kind, span: Span { start, ..Span::default() } }
    }

    #[test]
    fn a_flood_of_other_faults_does_not_hide_the_line_that_slows_a_room() {
        let (mut log, now, slowed) = (FaultLog::default(), Instant::now(), fault(Slowed, 7));
        let flood: Vec<_> = (0..100).map(|line| fault(DivisionByZero, line / 2)).collect();
        assert_eq!(log.choose(&flood, now), [(flood[0], 97), (flood[2], 0), (flood[4], 0)]);
        let with_slowed = [&flood[..], &[slowed]].concat();
        assert_eq!(log.choose(&with_slowed, now), [(slowed, 100)]);
        assert_eq!(log.choose(&with_slowed, now), []);
        assert_eq!(log.choose(&[slowed], now + LOG_INTERVAL), [(slowed, 101)]);
    }
}
