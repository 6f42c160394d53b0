//! What every room's task is given.

use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::Lifecycle;
use ledger_host_storage::{Claim, JournalStore, Outbox};

use super::metrics::RoomMetrics;
use super::result::FightResult;
use crate::catalog::CurrentCatalog;
use crate::load::Load;
use crate::session::SessionContext;

pub(crate) struct RoomContext {
    pub catalog: Arc<CurrentCatalog>,
    pub lifecycle: Lifecycle,
    pub load: Load,
    pub metrics: RoomMetrics,
    pub persistence: Persistence,
    pub sessions: Arc<SessionContext>,
    /// How long a seat is held for a player whose connection was lost.
    pub grace: Duration,
}

/// Where rooms keep their journals and results. The default keeps nothing.
#[derive(Default)]
pub struct Persistence {
    pub journals: Option<Arc<JournalStore>>,
    pub outbox: Option<Arc<Outbox>>,
    /// Whether a room that is open when the server stops will be there when it starts again.
    pub rooms_are_saved: bool,
}

impl Persistence {
    /// Call this before the journal records the end of these fights, and [`Claim::confirm`] each once it has.
    pub(super) fn claim_results(&self, results: Vec<FightResult>) -> Vec<Claim> {
        let Some(outbox) = &self.outbox else { return Vec::new() };
        results.iter().map(|result| Claim::new(outbox, &result.fight, &result.room, result.to_bytes())).collect()
    }
}
