//! Points, distances and areas. Angles go through `libm`, which gives every machine the same bits.

use ledger_lang::catalog::*;

use super::extent::Extent;
use super::numbers::in_range;
use super::{Evaluated, Frame, Handle, Rules};
use crate::input::Target;
use crate::units::*;

pub type Place = [f64; 3];

pub fn distance(from: Place, to: Place) -> f64 {
    squared_distance(from, to).sqrt()
}

fn squared_distance(from: Place, to: Place) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|axis| to[axis] - from[axis]);
    x * x + y * y + z * z
}

/// The length of a step on the ground, and its direction if it has one.
pub fn heading(x: f64, y: f64) -> Option<(f64, [f64; 2])> {
    let length = (x * x + y * y).sqrt();
    (length > 0.0).then(|| (length, [x / length, y / length]))
}

pub fn offset(from: Place, direction: [f64; 2], by: f64) -> Place {
    [from[0] + direction[0] * by, from[1] + direction[1] * by, from[2]]
}

/// Compares as stored values do.
pub fn at_most(value: f64, limit: f64) -> bool {
    value <= limit || to_micros(value) <= to_micros(limit)
}

/// An [`Area`] with its expressions worked out. Edges are inside.
#[derive(Clone, Copy)]
pub enum Shape {
    Nowhere,
    Circle { centre: Place, radius: f64 },
    Cone { tip: Place, facing: [f64; 2], length: f64, least_cosine: f64 },
    Line { start: Place, facing: [f64; 2], length: f64, half_width: f64 },
}

impl Shape {
    pub fn extent(self) -> Extent {
        match self {
            Self::Nowhere => Extent::EVERYWHERE,
            Self::Circle { centre, radius } => Extent::about(centre, radius),
            Self::Cone { tip, length, .. } => Extent::about(tip, length),
            Self::Line { start, facing, length, half_width } => {
                Extent::along(start, offset(start, facing, length), half_width)
            }
        }
    }

    /// Whether it reaches a body. A cone's angle takes no account of the body's size.
    pub fn reaches(self, at: Place, body: f64) -> bool {
        let along = |from: Place, [x, y]: [f64; 2]| (at[0] - from[0]) * x + (at[1] - from[1]) * y;
        match self {
            Self::Nowhere => false,
            Self::Circle { centre, radius } => {
                // Most are well inside, which takes no root to tell.
                (body >= 0.0 && squared_distance(centre, at) < 0.99 * radius * radius.abs())
                    || at_most(distance(centre, at) - body, radius)
            }
            Self::Cone { tip, facing, length, least_cosine } => {
                let away = heading(at[0] - tip[0], at[1] - tip[1]);
                at_most(distance(tip, at) - body, length)
                    && away.is_none_or(|(away, _)| at_most(least_cosine, along(tip, facing) / away))
            }
            Self::Line { start, facing: [x, y], length, half_width } => {
                let (ahead, aside) = (along(start, [x, y]), along(start, [-y, x]).abs());
                at_most(-body, ahead) && at_most(ahead - body, length) && at_most(aside - body, half_width)
            }
        }
    }
}

impl Rules<'_> {
    pub(super) fn spot(&self, who: Handle) -> Spot {
        self.position(who).motion.at(self.now())
    }

    pub(super) fn whereabouts(&self, who: Handle) -> Place {
        from_spot(self.spot(who))
    }

    pub(super) fn radius(&self, who: Handle) -> f64 {
        self.actor(who).archetype.map_or(0.0, |archetype| self.catalog().archetypes[archetype].radius)
    }

    pub(super) fn facing(&self, who: Handle) -> [f64; 2] {
        let [x, y] = self.position(who).motion.facing.map(from_micros);
        heading(x, y).map_or([1.0, 0.0], |(_, direction)| direction)
    }

    pub(super) fn locate(&self, target: Target) -> Option<Place> {
        match target {
            Target::Nothing => None,
            Target::Actor(id) => self.find(id).map(|who| self.whereabouts(who)),
            Target::Point(spot) => Some(from_spot(spot)),
        }
    }

    pub(super) fn point(&mut self, expr: &Point, frame: &mut Frame) -> Evaluated<Place> {
        Ok(self.place(expr, frame)?.unwrap_or_default())
    }

    /// None for the position of `none`.
    pub(super) fn place(&mut self, expr: &Point, frame: &mut Frame) -> Evaluated<Option<Place>> {
        let place = match expr {
            Point::Of(of) => return Ok(self.entity(of, frame)?.map(|who| self.whereabouts(who))),
            Point::Target => return Ok(self.locate(frame.target)),
            Point::Generic(generic) => self.generic(generic, frame)?.point(),
            Point::Coordinates(axes) => {
                let [x, y, z] = &**axes;
                [self.number(x, frame)?, self.number(y, frame)?, self.number(z, frame)?]
            }
            Point::Toward(from, to, by) => {
                let (from, to, by) = (self.point(from, frame)?, self.point(to, frame)?, self.number(by, frame)?);
                offset(from, heading(to[0] - from[0], to[1] - from[1]).map_or([1.0, 0.0], |way| way.1), by)
            }
            Point::Around(centre, by, degrees) => {
                let (centre, by) = (self.point(centre, frame)?, self.number(by, frame)?);
                around(centre, by, self.number(degrees, frame)?)
            }
            Point::Ahead(of, by) => {
                let (Some(who), by) = (self.entity(of, frame)?, self.number(by, frame)?) else { return Ok(None) };
                offset(self.whereabouts(who), self.facing(who), by)
            }
        };
        Ok(Some([in_range(place[0])?, in_range(place[1])?, in_range(place[2])?]))
    }

    pub(super) fn shape(&mut self, area: &Area, frame: &mut Frame) -> Evaluated<Shape> {
        let shape = match area {
            Area::Circle { radius, centre } => {
                let radius = self.number(radius, frame)?;
                self.place(centre, frame)?.map(|centre| Shape::Circle { centre, radius })
            }
            Area::Cone { length, degrees, of } => {
                let (length, degrees) = (self.number(length, frame)?, self.number(degrees, frame)?);
                let least_cosine = libm::cos((degrees.clamp(0.0, 360.0) / 2.0).to_radians());
                let of = self.entity(of, frame)?;
                of.map(|of| Shape::Cone { tip: self.whereabouts(of), facing: self.facing(of), length, least_cosine })
            }
            Area::Line { length, width, of } => {
                let (length, half_width) = (self.number(length, frame)?, self.number(width, frame)? / 2.0);
                let of = self.entity(of, frame)?;
                of.map(|of| Shape::Line { start: self.whereabouts(of), facing: self.facing(of), length, half_width })
            }
        };
        Ok(shape.unwrap_or(Shape::Nowhere))
    }
}

pub fn around(centre: Place, by: f64, degrees: f64) -> Place {
    let (sine, cosine) = libm::sincos(degrees.to_radians());
    offset(centre, [cosine, sine], by)
}
