//! All that the rules work with and that is not state. It is one resource, since a system pays to find each.

use std::sync::Arc;

use bevy_ecs::prelude::Resource;
use ledger_lang::Catalog;

use super::{Roster, Scratch};
use crate::agenda::Agenda;
use crate::output::Output;
use crate::units::Tick;

/// The World keeps room for 64 of any resource, so the large parts are boxed.
#[derive(Resource)]
pub struct Workings {
    pub catalog: Arc<Catalog>,
    pub agenda: Box<Agenda>,
    pub roster: Box<Roster>,
    pub scratch: Box<Scratch>,
    pub output: Output,
}

impl Workings {
    pub fn new(catalog: Arc<Catalog>, now: Tick) -> Self {
        let (roster, scratch, output) = Default::default();
        Self { catalog, agenda: Agenda::new(now).into(), roster, scratch, output }
    }
}
