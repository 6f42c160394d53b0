//! The liveness and readiness checks.

use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::Phase;
use ledger_host_rooms::RoomRegistry;
use ledger_host_transport::Connections;
use tokio::time::{self, Instant};

/// A step that is this late has stopped, and is not merely slow.
const STOPPED_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Health {
    pub rooms: Arc<RoomRegistry>,
    pub connections: Arc<Connections>,
}

impl Health {
    /// Fails if a room's steps have stopped, or no thread is free to run any.
    pub(crate) async fn liveness(&self) -> Result<(), String> {
        let now = Instant::now();
        if let Some(room) =
            self.rooms.all().iter().find(|room| now.saturating_duration_since(room.due()) > STOPPED_AFTER)
        {
            return Err(format!("the room {:?} has stopped ticking", room.info().name));
        }
        match time::timeout(STOPPED_AFTER, self.rooms.runtime().spawn(async {})).await {
            Ok(Ok(())) => Ok(()),
            _ => Err("no thread is free to run rooms".into()),
        }
    }

    /// Fails if a client who named a new room would be refused.
    pub(crate) fn readiness(&self) -> Result<(), &'static str> {
        if self.rooms.phase() != Phase::Serving {
            Err("draining")
        } else if self.rooms.counts().open() >= self.rooms.max_rooms() as u64 {
            Err("full: it has as many rooms as it may")
        } else if self.connections.is_full() {
            Err("full: it has as many connections as it may")
        } else if self.rooms.is_overloaded() {
            Err("full: it is overloaded")
        } else if self.rooms.is_store_lagging() {
            Err("its store is not keeping up")
        } else {
            Ok(())
        }
    }
}
