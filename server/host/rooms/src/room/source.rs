//! What a room starts from.

use std::sync::Arc;

use ledger_lang::Catalog;
use ledger_sim::{Setup, Sim};

pub(crate) enum RoomSource {
    New(Arc<Catalog>, Setup),
    /// A recovered simulation keeps the catalog that it began with.
    Recovered(Box<Sim>),
}
