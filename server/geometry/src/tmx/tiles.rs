//! Makes blocks of a layer's tiles.

use tiled::FiniteTileLayerData;

use super::{Reader, check_corners, to_point};
use crate::vector::Vector;

impl Reader<'_, '_> {
    pub(super) fn tiles(&mut self, layer: &FiniteTileLayerData, offset: Vector) -> Result<(), String> {
        let (width, height) = (layer.width() as i32, layer.height() as i32);
        let is_solid = |x, y| layer.get_tile_data(x, y).is_some();
        let corners_at = |x, y| match [is_solid(x - 1, y - 1), is_solid(x, y - 1), is_solid(x - 1, y), is_solid(x, y)] {
            [a, b, c, d] if a ^ b ^ c ^ d => 1,
            [a, b, c, d] => 2 * usize::from(a == d && b == c && a != b),
        };
        check_corners((0..=height).map(|y| (0..=width).map(|x| corners_at(x, y)).sum::<usize>()).sum())?;

        // A run of tiles grows downward for as long as the next row has the very same run.
        let has_run =
            |left, right, y| !is_solid(left - 1, y) && !is_solid(right, y) && (left..right).all(|x| is_solid(x, y));
        let (origin, scale) = (self.to_units(offset), self.options.scale);
        for (left, top) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            if !is_solid(left, top) || is_solid(left - 1, top) {
                continue;
            }
            let right = (left..width).find(|&x| !is_solid(x, top)).unwrap_or(width);
            if !has_run(left, right, top - 1) {
                let bottom = (top + 1..height).find(|&y| !has_run(left, right, y)).unwrap_or(height);
                let corners = [(left, top), (right, top), (right, bottom), (left, bottom)];
                let points = corners.iter().map(|&(x, y)| to_point(origin + Vector::new(x.into(), y.into()) * scale));
                self.map.shapes.blocks.push(points.collect::<Result<_, _>>().map_err(|why| format!("a tile {why}"))?);
            }
        }
        check_corners(if self.map.shapes.is_within_limit() { 0 } else { usize::MAX })?;
        self.map.shapes.join_blocks();
        Ok(())
    }
}
