//! The ground that enemies' casts and missiles are about to hit.

use std::f64::consts::TAU;

use ledger_wire::*;

use crate::hazards::{Point2, bearing, distance, facing, flat};
use crate::perception::Perception;

pub struct Telegraph {
    shape: AreaShape,
    origin: Point2,
    heading: f64,
    length: f64,
    /// Half of a cone's angle, or of a line's width.
    half_breadth: f64,
    /// The bot's radius, since an area hits the bodies that it overlaps.
    margin: f64,
    needs_sight: bool,
}

impl Telegraph {
    /// Tactics that name a cone to dodge replace the areas that the server describes.
    pub fn all(perception: &Perception) -> Vec<Self> {
        let Perception { view, me, tactics, .. } = *perception;
        let heading = |caster: Entity, cast: Cast| {
            view.locate(cast.aim).map_or_else(|| facing(caster), |aim| bearing(flat(caster.position()), flat(aim)))
        };
        if let Some(dodge) = &tactics.footwork.dodge {
            let cone = |&caster: &Entity| {
                let cast = perception.cast_tagged(caster, dodge.tag).filter(|cast| cast.aim != me.id().into())?;
                let (origin, heading, half_breadth) =
                    (flat(caster.position()), heading(caster, cast), dodge.degrees.to_radians() / 2.0);
                let (shape, length) = (AreaShape::Cone, dodge.length);
                Some(Self { shape, origin, heading, length, half_breadth, margin: 0.0, needs_sight: false })
            };
            return perception.others.iter().filter_map(cone).collect();
        }
        let areas =
            |ability| view.summary().ability(ability).into_iter().flat_map(|it| &it.areas).filter(|it| it.hostile);
        let mut all = Vec::new();
        for &caster in perception.others.iter().filter(|&&other| me.is_enemy_of(other)) {
            let Some(cast) = caster.cast() else { continue };
            // What is aimed at the bot follows it.
            for area in areas(cast.ability).filter(|area| !area.at_aim || cast.aim != me.id().into()) {
                let origin = if area.at_aim { view.locate(cast.aim) } else { Some(caster.position()) };
                let heading = if area.shape == AreaShape::Missile { heading(caster, cast) } else { facing(caster) };
                all.extend(origin.map(|origin| Self::new(area, flat(origin), heading, me)));
            }
        }
        for missile in view.missiles().filter(|it| view.entity(it.caster).is_some_and(|it| me.is_enemy_of(it))) {
            let (Aim::Point(end), here) = (missile.aim, flat(view.missile_position(&missile))) else { continue };
            let (end, heading) = (flat(end), bearing(flat(missile.from), flat(end)));
            all.extend(areas(missile.ability).filter_map(|area| match area.shape {
                AreaShape::Missile => Some(Self { length: distance(here, end), ..Self::new(area, here, heading, me) }),
                _ => area.at_aim.then(|| Self::new(area, end, heading, me)),
            }));
        }
        all
    }

    fn new(area: &AreaInfo, origin: Point2, heading: f64, me: Entity) -> Self {
        let (&AreaInfo { shape, needs_sight, .. }, half) = (area, from_micros(area.breadth) / 2.0);
        let half_breadth = if shape == AreaShape::Cone { half.to_radians() } else { half };
        let (length, margin) = (from_micros(area.length), from_micros(me.radius()));
        Self { shape, origin, heading, length, half_breadth, margin, needs_sight }
    }

    pub fn covers(&self, point: Point2, margin: f64, obstacles: &Obstacles) -> bool {
        let turn = (bearing(self.origin, point) - self.heading + TAU / 2.0).rem_euclid(TAU) - TAU / 2.0;
        let (out, margin) = (distance(self.origin, point), margin + self.margin);
        let is_within_breadth = match self.shape {
            AreaShape::Cone => (turn.abs() - self.half_breadth) * out <= margin,
            AreaShape::Line | AreaShape::Missile => {
                out * turn.cos() >= -margin && out * turn.sin().abs() <= self.half_breadth + margin
            }
            _ => true,
        };
        out <= self.length + margin
            && is_within_breadth
            && (!self.needs_sight || obstacles.is_clear(self.origin, point, 0.0))
    }
}
