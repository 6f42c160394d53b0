//! What every room's task is given.

use std::sync::Arc;
use std::time::Duration;

use ledger_host_common::Lifecycle;
use ledger_host_storage::RoomStore;

use super::metrics::RoomMetrics;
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
    pub store: Option<Arc<RoomStore>>,
    /// Whether a room that is open when the server stops will be there when it starts again.
    pub rooms_are_saved: bool,
}
