//! Whether the server is alive, and whether it should be sent new rooms.

use std::time::Duration;

use tokio::time::{self, Instant};

use crate::Service;
use crate::lifecycle::Phase;

/// A step that is this late has stopped, and is not merely slow.
const STOPPED_AFTER: Duration = Duration::from_secs(3);

impl Service {
    /// Fails if a room's steps have stopped, or no thread is free to run any.
    pub(crate) async fn health(&self) -> Result<(), String> {
        let now = Instant::now();
        if let Some(room) = self.doors().iter().find(|door| now.saturating_duration_since(door.due()) > STOPPED_AFTER) {
            return Err(format!("the room {:?} has stopped ticking", room.card().name));
        }
        match time::timeout(STOPPED_AFTER, self.0.runtime.spawn(async {})).await {
            Ok(Ok(())) => Ok(()),
            _ => Err("no thread is free to run rooms".into()),
        }
    }

    /// Fails if a client who named a new room would be refused.
    pub(crate) fn readiness(&self) -> Result<(), &'static str> {
        if self.phase() != Phase::Serving {
            Err("draining")
        } else if self.room_counts().open() >= self.0.limits.rooms as u64 {
            Err("full: it has as many rooms as it may")
        } else if self.0.connections.available_permits() == 0 {
            Err("full: it has as many connections as it may")
        } else if self.0.load.is_overloaded() {
            Err("full: it is overloaded")
        } else {
            Ok(())
        }
    }
}
