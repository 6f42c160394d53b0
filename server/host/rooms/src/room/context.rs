//! What every room's task is given.

use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::Lifecycle;
use ledger_host_storage::RoomStore;
use ledger_wire::{Close, CloseCode};

use super::metrics::RoomMetrics;
use crate::catalog::CurrentCatalog;
use crate::load::Load;
use crate::session::{PendingClient, SessionContext};

pub(crate) struct RoomContext {
    pub catalog: Arc<CurrentCatalog>,
    pub lifecycle: Lifecycle,
    pub load: Load,
    pub metrics: RoomMetrics,
    pub persistence: Persistence,
    pub sessions: Arc<SessionContext>,
    /// How long a seat is held for a player whose connection was lost.
    pub grace: Duration,
    pub is_tracing: bool,
}

impl RoomContext {
    /// Refuses a token that was admitted to an earlier room of this name. An open room is known by its seed.
    pub(crate) fn check_unspent(&self, client: &PendingClient, open_room: Option<u64>) -> Result<(), Close> {
        match client.token.as_ref().zip(self.persistence.store.as_ref()) {
            Some((token, store)) if store.tokens.is_spent(&token.id, open_room) => {
                Err(Close::new(CloseCode::Unauthorized, "the token was used in a room that has ended"))
            }
            _ => Ok(()),
        }
    }
}

/// Where rooms keep their journals and results. The default keeps nothing.
#[derive(Default)]
pub struct Persistence {
    pub store: Option<Arc<RoomStore>>,
    /// Whether a room that is open when the server stops will be there when it starts again.
    pub rooms_are_saved: bool,
}
