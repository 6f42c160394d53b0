//! All that the rules work with and that is not state. It is one resource, since a system pays to find each.

use std::sync::Arc;

use bevy_ecs::prelude::Resource;
use ledger_lang::Catalog;

use super::{EntityIndex, Scratch, terrain};
use crate::output::Output;
use crate::state::Room;
use crate::timer_queue::TimerQueue;

/// The World keeps room for 64 of any resource, so the large parts are boxed.
#[derive(Resource)]
pub struct Runtime {
    pub catalog: Arc<Catalog>,
    pub timer_queue: Box<TimerQueue>,
    pub index: Box<EntityIndex>,
    pub scratch: Box<Scratch>,
    pub output: Output,
}

impl Runtime {
    pub fn new(catalog: Arc<Catalog>, room: &Room) -> Self {
        let (mut index, scratch, output): (Box<EntityIndex>, _, _) = Default::default();
        index.closed_doors = terrain::closed_doors(&catalog, room);
        Self { catalog, timer_queue: TimerQueue::new(room.now).into(), index, scratch, output }
    }
}
