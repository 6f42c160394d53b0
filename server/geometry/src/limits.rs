//! The bounds on a map.

/// How far from the origin an obstacle may be, and how large a body, in units.
pub const MAX_MAP_COORDINATE: f64 = 1e5;
/// How far from the origin a body may go where there is a map, in units.
pub const MAX_BODY_COORDINATE: f64 = 1e6;
/// The width and the height of a Tiled map, in tiles.
pub const MAX_TILES: u32 = 1_024;
/// The corners of all of a map's obstacles. A pillar counts as [`PILLAR_CORNERS`].
pub const MAX_CORNERS: usize = 500_000;
pub const PILLAR_CORNERS: usize = 32;
pub const MAX_DOORS: usize = 256;
