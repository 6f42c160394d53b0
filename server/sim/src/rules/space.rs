//! Points, distances and areas. Angles go through `libm`, which gives every machine the same bits.

use ledger_lang::catalog::*;

use super::broad_phase::Aabb;
use super::numbers::in_range;
use super::{EvalContext, Evaluated, Handle, SimContext, terrain};
use crate::input::Target;
use crate::units::*;

pub type Place = [f64; 3];

/// The length of a step on the ground, and its direction if it has one.
pub fn heading(x: f64, y: f64) -> Option<(f64, [f64; 2])> {
    let length = (x * x + y * y).sqrt();
    (length > 0.0).then(|| (length, [x / length, y / length]))
}

pub fn offset(from: Place, direction: [f64; 2], by: f64) -> Place {
    [from[0] + direction[0] * by, from[1] + direction[1] * by, from[2]]
}

/// An [`Area`] with its expressions computed. Edges are inside.
#[derive(Clone, Copy)]
pub enum Shape {
    Nowhere,
    Circle {
        centre: Place,
        radius: f64,
    },
    /// `edge` is the direction of its left side, relative to its facing.
    Cone {
        tip: Place,
        facing: [f64; 2],
        length: f64,
        edge: [f64; 2],
    },
    /// It is as high as it is wide: a cylinder.
    Line {
        start: Place,
        facing: [f64; 2],
        length: f64,
        half_width: f64,
    },
}

impl Shape {
    pub fn aabb(self) -> Aabb {
        match self {
            Self::Nowhere => Aabb::EVERYWHERE,
            Self::Circle { centre, radius } => Aabb::about(centre, radius),
            Self::Cone { tip, length, .. } => Aabb::about(tip, length),
            Self::Line { start, facing, length, half_width } => {
                Aabb::along(start, offset(start, facing, length), half_width)
            }
        }
    }

    /// Whether it overlaps a round body.
    pub fn reaches(self, at: Place, body: f64) -> bool {
        // How far the body's centre is ahead of a place, to either side of it, and above or below it.
        let relative = |from: Place, [x, y]: [f64; 2]| {
            let [east, north, up] = [0, 1, 2].map(|axis| at[axis] - from[axis]);
            (east * x + north * y, (north * x - east * y).abs(), up.abs())
        };
        match self {
            Self::Nowhere => false,
            Self::Circle { centre, radius } => {
                // Most are well inside, which takes no root to tell.
                (body >= 0.0 && squared_distance(centre, at) < 0.99 * radius * radius.abs())
                    || at_most(distance(centre, at) - body, radius)
            }
            Self::Cone { tip, facing, length, edge: [cosine, sine] } => {
                let (ahead, aside, up) = relative(tip, facing);
                if heading(ahead, aside).is_none_or(|(_, way)| at_most(cosine, way[0])) {
                    return at_most(distance(tip, at) - body, length);
                }
                // Outside the angle, the nearest part of the cone is on its side, which is an upright half disc.
                let (along, across) = (ahead * cosine + aside * sine, aside * cosine - ahead * sine);
                let beyond = (hypotenuse(along.max(0.0), up) - length).max(0.0);
                at_most(hypotenuse(hypotenuse(across, along.min(0.0)), beyond), body)
            }
            Self::Line { start, facing, length, half_width } => {
                let (ahead, aside, up) = relative(start, facing);
                let (along, across) = ((ahead - length).max(-ahead), hypotenuse(aside, up) - half_width);
                at_most(hypotenuse(along.max(0.0), across.max(0.0)), body)
            }
        }
    }
}

/// The library's `hypot` differs between machines.
fn hypotenuse(one: f64, other: f64) -> f64 {
    (one * one + other * other).sqrt()
}

impl SimContext<'_> {
    pub(super) fn spot(&self, who: Handle) -> FixedPoint {
        self.position(who).motion.at(self.now())
    }

    pub(super) fn coordinates(&self, who: Handle) -> Place {
        from_fixed(self.spot(who))
    }

    pub(super) fn radius(&self, who: Handle) -> f64 {
        self.actor(who).archetype.map_or(0.0, |archetype| self.catalog().archetypes[archetype].radius)
    }

    pub(super) fn facing(&self, who: Handle) -> [f64; 2] {
        let [x, y] = self.position(who).motion.facing.map(from_micros);
        heading(x, y).map_or([1.0, 0.0], |(_, direction)| direction)
    }

    /// From 0 up to 360. A facing is stored in millionths, so it has no more than four true decimals.
    pub(super) fn facing_in_degrees(&self, who: Handle) -> f64 {
        let [x, y] = self.facing(who);
        ((libm::atan2(y, x).to_degrees() * 1e4).round() + 360e4) % 360e4 / 1e4
    }

    pub(super) fn locate(&self, target: Target) -> Option<Place> {
        match target {
            Target::Nothing => None,
            Target::Actor(id) => self.find(id).map(|who| self.coordinates(who)),
            Target::Point(spot) => Some(from_fixed(spot)),
        }
    }

    /// None for the position of `none`, and for any point that is computed from it.
    pub(super) fn place(&mut self, expr: &Point, eval: &mut EvalContext) -> Evaluated<Option<Place>> {
        let place = match expr {
            Point::Of(of) => return Ok(self.entity(of, eval)?.map(|who| self.coordinates(who))),
            Point::Target => return Ok(self.locate(eval.target)),
            Point::Mark(mark) => return Ok(terrain::mark(self, *mark)),
            Point::Generic(generic) => return Ok(self.generic(generic, eval)?.point()),
            Point::Coordinates(axes) => {
                let [x, y, z] = &**axes;
                [self.number(x, eval)?, self.number(y, eval)?, self.number(z, eval)?]
            }
            Point::Toward(from, to, by) => {
                let (from, to, by) = (self.place(from, eval)?, self.place(to, eval)?, self.number(by, eval)?);
                let Some((from, to)) = from.zip(to) else { return Ok(None) };
                offset(from, heading(to[0] - from[0], to[1] - from[1]).map_or([1.0, 0.0], |way| way.1), by)
            }
            Point::Around(centre, by, degrees) => {
                let (centre, by, degrees) =
                    (self.place(centre, eval)?, self.number(by, eval)?, self.number(degrees, eval)?);
                let Some(centre) = centre else { return Ok(None) };
                around(centre, by, degrees)
            }
            Point::Ahead(of, by) => {
                let (Some(who), by) = (self.entity(of, eval)?, self.number(by, eval)?) else { return Ok(None) };
                offset(self.coordinates(who), self.facing(who), by)
            }
        };
        self.scratch.work += 4;
        Ok(Some([in_range(place[0])?, in_range(place[1])?, in_range(place[2])?]))
    }

    pub(super) fn shape(&mut self, area: &Area, eval: &mut EvalContext) -> Evaluated<Shape> {
        let shape = match area {
            Area::Circle { radius, centre } => {
                let radius = self.number(radius, eval)?;
                self.place(centre, eval)?.map(|centre| Shape::Circle { centre, radius })
            }
            Area::Cone { length, degrees, of } => {
                let (length, degrees) = (self.number(length, eval)?, self.number(degrees, eval)?);
                let (sine, cosine) = libm::sincos((degrees.clamp(0.0, 360.0) / 2.0).to_radians());
                let edge = [cosine, sine];
                let of = self.entity(of, eval)?;
                of.map(|of| Shape::Cone { tip: self.coordinates(of), facing: self.facing(of), length, edge })
            }
            Area::Line { length, width, of } => {
                let (length, half_width) = (self.number(length, eval)?, self.number(width, eval)? / 2.0);
                let of = self.entity(of, eval)?;
                of.map(|of| Shape::Line { start: self.coordinates(of), facing: self.facing(of), length, half_width })
            }
        };
        Ok(shape.unwrap_or(Shape::Nowhere))
    }
}

pub fn around(centre: Place, by: f64, degrees: f64) -> Place {
    let (sine, cosine) = libm::sincos(degrees.to_radians());
    offset(centre, [cosine, sine], by)
}
