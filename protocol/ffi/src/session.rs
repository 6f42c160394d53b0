//! One client, with the thread that carries its packets and the memory that its caller reads.

use std::time::Duration;

use ledger_client::wire::{Hello, Summary, Update};
use ledger_client::{Client, Connector, Error, Prediction, Status};
use tokio::runtime::{Builder, Runtime};

use crate::arena::{Arena, id};
use crate::locating::Locating;
use crate::types::*;
use crate::{catalog, events, frame};

/// How long closing waits for the server to confirm that the seat is given up.
const LEAVE_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a closing packet is given to leave.
const LINGER: Duration = Duration::from_millis(10);

pub(crate) struct Session {
    pub client: Client,
    pub locating: Locating,
    frame_memory: Arena,
    catalog_memory: Arena,
    catalog: Option<(Summary, *const LedgerCatalog)>,
    /// Why the last connection was lost.
    loss: String,
    /// Dropping it joins its threads. It is last, so that the client is gone by then.
    runtime: Runtime,
}

// SAFETY: its one pointer is into an arena that it owns.
unsafe impl Send for Session {}

impl Session {
    pub(crate) fn start(connector: Connector, hello: Hello) -> std::io::Result<Self> {
        let locating = Locating::default();
        let connector = if hello.can_move { locating.attach(connector) } else { connector };
        let mut builder = Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).thread_name("ledger-client").enable_all().build()?;
        let mut client = runtime.block_on(async { connector.start(hello) });
        client.set_prediction(Prediction::StateAndEvents);
        let (frame_memory, catalog_memory, catalog, loss) = Default::default();
        Ok(Self { client, locating, frame_memory, catalog_memory, catalog, loss, runtime })
    }

    pub(crate) fn poll(&mut self) -> *const LedgerFrame {
        let mut updates = Vec::new();
        let ending = loop {
            match self.client.try_next() {
                Ok(Some(Update::Reconnecting { reason })) => self.loss = reason,
                // Earlier events would be misread by another catalog's ids.
                Ok(Some(Update::Welcomed)) if self.learn_catalog() => updates.clear(),
                Ok(Some(update)) => updates.push(update),
                outcome => break outcome.err(),
            }
        };
        self.frame_memory.clear();
        let (arena, view, stats) = (&self.frame_memory, self.client.view(), self.client.stats());
        // SAFETY: each field is a number, a flag, a pointer or an enum whose first variant is 0.
        let mut frame: LedgerFrame = unsafe { std::mem::zeroed() };
        let reason;
        (frame.status, reason) = match (&ending, self.client.status()) {
            (Some(error), _) => (final_status(error), Some(error.to_string())),
            (None, Status::Live) => (LedgerStatus::Live, None),
            (None, Status::Reconnecting) => (LedgerStatus::Reconnecting, Some(self.loss.clone())),
            (None, _) => (LedgerStatus::Connecting, None),
        };
        frame.reason = arena.optional_text(reason.as_deref());
        frame.asks_location = self.locating.take_question();
        frame.close_code = ending.and_then(|error| error.close_code()).map_or(0, |code| code.code());
        frame.catalog = self.catalog.as_ref().map_or(std::ptr::null(), |(_, catalog)| *catalog);
        let resume = self.client.replica().welcome().and_then(|welcome| welcome.resume());
        frame.seat = id(resume.as_ref().map(|resume| resume.seat.0));
        frame.ticket = arena.optional_text(resume.as_ref().map(|resume| &resume.ticket.0[..]));
        (frame.events, frame.event_count) =
            arena.list(updates.iter().filter_map(|it| events::lay_out(arena, view, it)));
        frame.stats = LedgerStats {
            bytes_sent: stats.bytes_sent,
            bytes_received: stats.bytes_received,
            hash_checks: stats.hash_checks,
            desyncs: stats.desyncs,
            reconnects: stats.reconnects,
            round_trip: stats.round_trip.as_secs_f64(),
        };
        frame::lay_out(arena, view, &mut frame);
        arena.one(frame)
    }

    /// Returns whether the catalog is new.
    fn learn_catalog(&mut self) -> bool {
        let summary = self.client.replica().summary();
        let is_new = self.catalog.as_ref().is_none_or(|(known, _)| known != summary);
        if is_new {
            self.catalog = Some((summary.clone(), catalog::lay_out(&self.catalog_memory, summary)));
        }
        is_new
    }

    pub(crate) fn close(mut self, keeps_seat: bool) {
        let client = &mut self.client;
        self.runtime.block_on(async {
            if keeps_seat {
                client.step_away();
            } else {
                tokio::time::timeout(LEAVE_TIMEOUT, client.leave()).await.ok();
            }
            tokio::time::sleep(LINGER).await;
        });
    }
}

fn final_status(error: &Error) -> LedgerStatus {
    match error {
        Error::Unreachable(_) => LedgerStatus::Unreachable,
        Error::Untrusted(_) => LedgerStatus::Untrusted,
        Error::Closed(_) => LedgerStatus::Closed,
        Error::Lost(_) => LedgerStatus::Lost,
        _ => LedgerStatus::Failed,
    }
}
