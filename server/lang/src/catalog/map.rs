//! Maps, and the terrain that a room plays on.

use std::sync::Arc;

use ledger_geometry::Terrain;

use super::Catalog;
use super::ids::*;

#[derive(Clone, Debug)]
pub struct Map {
    pub name: String,
    pub geometry: Arc<ledger_geometry::Map>,
    /// In the order of the geometry's doors, each with whether it is open at first.
    pub doors: Vec<(DoorId, bool)>,
    /// Sorted.
    pub marks: Vec<(MarkId, ledger_geometry::Point)>,
}

/// `terrain Name`
#[derive(Clone, Debug)]
pub struct MapInUse {
    pub map: MapId,
    /// The map within the arena. It is set once the whole catalog has been checked.
    pub(crate) terrain: Option<Arc<Terrain>>,
}

impl Catalog {
    /// The map of an encounter, or else of an open arena.
    #[inline]
    pub fn terrain_of(&self, encounter: Option<EncounterId>) -> Option<(&Map, &Terrain)> {
        let in_use = encounter.map_or(&self.terrain, |id| &self.encounters[id].terrain).as_ref()?;
        Some((&self.maps[in_use.map], in_use.terrain.as_deref()?))
    }

    /// Makes every navigation mesh now, so that no room has to wait for one.
    pub fn prepare_terrains(&self) {
        let encounters = self.encounters.iter().map(|(id, _)| Some(id));
        encounters.chain([None]).filter_map(|it| self.terrain_of(it)).for_each(|(_, terrain)| terrain.prepare());
    }
}
