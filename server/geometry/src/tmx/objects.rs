//! Makes obstacles and marks of a layer's objects.

use std::f64::consts::TAU;

use tiled::{Object, ObjectAlignment, ObjectShape};

use super::{Reader, to_point};
use crate::vector::Vector;

/// An oval that is no circle becomes a polygon with this many corners.
const OVAL_CORNERS: u32 = 48;

impl Reader<'_, '_> {
    pub(super) fn object(&mut self, object: &Object, offset: Vector, is_solid: bool) -> Result<(), String> {
        let vector = |(x, y): (f32, f32)| Vector::new(x.into(), y.into());
        let (origin, turn) =
            (offset + vector((object.x, object.y)), Vector::at_angle(f64::from(object.rotation).to_radians()));
        let place = |local: Vector| to_point(self.to_units(origin + turn * local.x + turn.perpendicular() * local.y));
        let outline = match object.shape {
            ObjectShape::Point(..) if !object.name.is_empty() => {
                let at = place(Vector::default())?;
                self.map.marks.push((object.name.clone(), at));
                return Ok(());
            }
            _ if !is_solid => return Ok(()),
            ObjectShape::Point(..) | ObjectShape::Text { .. } => return Ok(()),
            ObjectShape::Polyline { ref points } | ObjectShape::Polygon { ref points } => {
                points.iter().copied().map(vector).collect()
            }
            ObjectShape::Ellipse { width, height } if width == height && self.pixel.x == self.pixel.y => {
                let half = vector((width, height)) * 0.5;
                let pillar = (place(half)?, to_point(self.to_units(half))?[0].abs());
                self.map.shapes.pillars.push(pillar);
                return Ok(());
            }
            ObjectShape::Ellipse { width, height } => oval(vector((width, height)), vector((width, height))),
            ObjectShape::Capsule { width, height } => {
                oval(vector((width, height)), vector((width.min(height), width.min(height))))
            }
            ObjectShape::Rect { width, height } => rectangle(object, vector((width, height)))?,
        };
        let points = outline.into_iter().map(place).collect::<Result<_, _>>()?;
        match object.shape {
            ObjectShape::Polyline { .. } => self.map.shapes.walls.push(points),
            _ => self.map.shapes.add_block(points),
        }
        Ok(())
    }
}

/// A box whose four corners are the quarters of an ellipse of the size `round`.
fn oval(size: Vector, round: Vector) -> Vec<Vector> {
    let corner = |nth: u32| {
        let way = Vector::at_angle(TAU * (f64::from(nth) + 0.5) / f64::from(OVAL_CORNERS));
        let along = |size: f64, round: f64, way: f64| (size + (size - round) * way.signum() + round * way) / 2.0;
        Vector::new(along(size.x, round.x, way.x), along(size.y, round.y, way.y))
    };
    (0..OVAL_CORNERS).map(corner).collect()
}

/// A rectangle hangs from its top left corner, and a tile from the point that its tileset names.
fn rectangle(object: &Object, size: Vector) -> Result<Vec<Vector>, String> {
    use ObjectAlignment::*;
    let (across, down) = match object.get_tile().map(|tile| tile.get_tileset()) {
        None => (0.0, 0.0),
        Some(tileset) if tileset.tile_width == 0 => {
            return Err(format!("is a tile of {}, which is missing or is no .tsx file", tileset.source.display()));
        }
        Some(tileset) => match tileset.object_alignment {
            TopLeft => (0.0, 0.0),
            Top => (0.5, 0.0),
            TopRight => (1.0, 0.0),
            Left => (0.0, 0.5),
            Center => (0.5, 0.5),
            Right => (1.0, 0.5),
            Unspecified | BottomLeft => (0.0, 1.0),
            Bottom => (0.5, 1.0),
            BottomRight => (1.0, 1.0),
        },
    };
    let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)];
    Ok(corners.map(|(x, y)| Vector::new((x - across) * size.x, (y - down) * size.y)).into())
}
