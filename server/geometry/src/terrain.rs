//! A map within an arena, with its mesh for each size of body. All the rooms of a catalog share one.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::limits::{MAX_BODY_COORDINATE, MAX_MAP_COORDINATE};
use crate::{Map, Mesh, Rectangle};

/// How many meshes of radii that were not foreseen are kept.
const KEPT_MESHES: usize = 4;
/// The work of making a mesh, for each corner of its map.
const WORK_PER_CORNER: u64 = 4_000;

pub struct Terrain {
    map: Arc<Map>,
    arena: Rectangle,
    /// Sorted by radius.
    foreseen: Vec<(i64, OnceLock<Mesh>)>,
    others: Mutex<VecDeque<(i64, Arc<Mesh>)>>,
}

impl Terrain {
    /// A body's centre stays within the arena. Radii are in millionths.
    pub fn new(map: Arc<Map>, arena: Option<Rectangle>, radii: impl IntoIterator<Item = i64>) -> Self {
        let farthest = (MAX_BODY_COORDINATE * 1e6) as i64;
        let arena =
            arena.unwrap_or([[i64::MIN; 2], [i64::MAX; 2]]).map(|it| it.map(|axis| axis.clamp(-farthest, farthest)));
        let radii = std::collections::BTreeSet::from_iter(radii);
        Self {
            map,
            arena,
            foreseen: radii.into_iter().map(|it| (it, OnceLock::new())).collect(),
            others: Mutex::default(),
        }
    }

    pub fn map(&self) -> &Map {
        &self.map
    }

    /// Makes the mesh of each radius that was given, so that no tick has to.
    pub fn prepare(&self) {
        self.foreseen.iter().for_each(|&(radius, _)| _ = self.mesh(radius));
    }

    /// None unless the radius is one of those that were given.
    pub fn mesh(&self, radius: i64) -> Option<&Mesh> {
        let at = self.foreseen.binary_search_by_key(&radius, |entry| entry.0).ok()?;
        Some(self.foreseen[at].1.get_or_init(|| self.make_mesh(radius)))
    }

    /// What [`Self::other_mesh`] may take. Charge it each time, since whether a mesh is kept depends on other rooms.
    pub fn mesh_work(&self) -> u64 {
        WORK_PER_CORNER * (self.map.shapes().corners() as u64 + 4)
    }

    pub fn other_mesh(&self, radius: i64) -> Arc<Mesh> {
        let mut others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, mesh)) = others.iter().find(|entry| entry.0 == radius) {
            return mesh.clone();
        }
        others.truncate(KEPT_MESHES - 1);
        others.push_front((radius, self.make_mesh(radius).into()));
        others[0].1.clone()
    }

    fn make_mesh(&self, radius: i64) -> Mesh {
        Mesh::new(self.map.shapes(), self.arena, radius.clamp(0, (MAX_MAP_COORDINATE * 1e6) as i64))
    }
}

impl std::fmt::Debug for Terrain {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Terrain({:?})", self.map)
    }
}
