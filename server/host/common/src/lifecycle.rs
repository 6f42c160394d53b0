//! How far a server has come in shutting down. `docs/operators/operations.md` is the manual.

use tokio::sync::watch;

/// A server only ever moves to a later phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    #[default]
    Serving,
    /// The server opens no new rooms.
    Draining,
    /// The server accepts no new connections, and saves its rooms.
    Stopping,
    /// The server no longer waits for work that the next start can do.
    Hurrying,
}

/// The server's current phase. Clones share it.
#[derive(Clone, Default)]
pub struct Lifecycle(watch::Sender<Phase>);

impl Lifecycle {
    /// Returns whether the phase changed. Only the room registry calls this, since it must also wake the rooms.
    pub fn advance(&self, phase: Phase) -> bool {
        self.0.send_if_modified(|now| std::mem::replace(now, phase.max(*now)) < phase)
    }

    pub fn phase(&self) -> Phase {
        *self.0.borrow()
    }

    pub fn is_stopping(&self) -> bool {
        self.phase() >= Phase::Stopping
    }

    /// Waits until the server is in this phase or a later one.
    pub async fn reached(&self, phase: Phase) {
        self.0.subscribe().wait_for(|&now| now >= phase).await.ok();
    }
}
