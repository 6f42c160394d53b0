//! Maps, lines of sight and shortest paths. Results are the same on every machine.
//!
//! A [`Map`] holds obstacles, and answers questions of sight. A [`Terrain`] makes a navigation [`Mesh`] of it for each
//! size of body, and a [`Navigator`] finds ways on one. `docs/contributors/geometry.md` has the method.

mod bvh;
mod cast;
mod crossings;
mod doors;
mod inflate;
pub mod limits;
mod map;
mod mesh;
mod navigator;
mod polygons;
mod search;
mod sight;
mod terrain;
pub mod tmx;
mod vector;

pub use doors::DoorSet;
pub use map::{Map, Shapes};
pub use mesh::Mesh;
pub use navigator::Navigator;
pub use terrain::Terrain;

/// A place on the ground, in millionths of a unit.
pub type Point = [i64; 2];

/// The least x and y, and then the greatest.
pub type Rectangle = [Point; 2];
