//! Forecasts walks, dashes and missiles, each as far as the first obstacle. Places are in whole units.

use super::forecast::Forecast;
use crate::*;

/// A walk is laid out for this many seconds, which is far longer than a verdict takes.
const LONGEST_WALK: f64 = 3.0;
/// This stands in for the edge of a room that has no arena.
const FAR: f64 = 1e9;
/// A shorter way is no way at all.
const NEAR: f64 = 1e-4;

type Place = [f64; 2];

#[derive(Clone, Copy, Debug)]
pub(super) enum Goal {
    To(Point),
    Toward([Micros; 2]),
}

fn flat([x, y, _]: Point) -> Place {
    [x, y].map(from_micros)
}

/// Returns the distance and the direction from one place to another, unless they are the same.
fn heading(from: Place, to: Place) -> Option<(f64, Place)> {
    let length = (to[0] - from[0]).hypot(to[1] - from[1]);
    (length > NEAR).then(|| (length, [0, 1].map(|axis| (to[axis] - from[axis]) / length)))
}

fn offset(from: Place, way: Place, by: f64) -> Place {
    [0, 1].map(|axis| from[axis] + way[axis] * by)
}

impl Forecast<'_> {
    fn here(&self) -> Place {
        flat(self.me().position())
    }

    fn edges(&self) -> [Place; 2] {
        self.summary.arena.map_or([[-FAR; 2], [FAR; 2]], |corners| corners.map(|corner| corner.map(from_micros)))
    }

    fn within_arena(&self, place: Place) -> Place {
        let [least, most] = self.edges();
        [0, 1].map(|axis| place[axis].min(most[axis]).max(least[axis]))
    }

    /// Returns where a direction meets the arena's edge. Along an edge, it slides.
    fn edge_ahead(&self, direction: Place) -> Place {
        let (here, edges) = (self.here(), self.edges());
        let room = [0, 1].map(|axis| edges[usize::from(direction[axis] > 0.0)][axis] - here[axis]);
        let free = [0, 1].map(|axis| if room[axis].abs() > NEAR { direction[axis] } else { 0.0 });
        let reaches = (0..2).filter(|&axis| free[axis] != 0.0).map(|axis| room[axis] / free[axis]);
        offset(here, free, reaches.reduce(f64::min).unwrap_or(0.0))
    }

    /// Converts units a second, in millionths, to whole units a tick.
    fn per_tick(&self, speed: Micros) -> f64 {
        from_micros(speed.max(0)) / f64::from(self.summary.rate.max(1))
    }

    fn is_held_still(&self) -> bool {
        self.me().holds_any(|held| held.roots || held.stuns_except.is_some())
    }

    fn stride(&self) -> f64 {
        let speed = self.summary.movement.filter(|_| !self.is_held_still()).and_then(|stat| self.me().stat(stat));
        self.per_tick(speed.unwrap_or(0))
    }

    /// Returns the tick on which something that sets off now has gone a distance.
    fn tick_after(&self, distance: f64, stride: f64) -> Tick {
        self.now.saturating_add(due_tick(to_micros(distance / stride)).max(1))
    }

    /// Returns how far a body of this radius gets from here, up to a length.
    fn reach(&self, way: Place, length: f64, radius: f64) -> f64 {
        let here = self.here();
        self.view().obstacles(here, length + radius).reach(here, offset(here, way, length), radius)
    }

    pub(super) fn has_in_sight(&self, aim: Aim) -> bool {
        let heading = self.view().locate(aim).and_then(|there| heading(self.here(), flat(there)));
        heading.is_none_or(|(length, way)| self.reach(way, length, 0.0) >= length - NEAR)
    }

    /// The facts do not say what moves an entity, but only a dash or a push is faster than its walk.
    pub(super) fn notice_displacement(&mut self) {
        let motion = self.me().motion();
        let [x, y] = motion.velocity.map(from_micros);
        if motion.is_moving(self.now) && x.hypot(y) > self.stride() * 1.01 + NEAR {
            (self.displaced_until, self.arrival) = (motion.until, Some(motion.until));
        }
    }

    pub(super) fn face(&mut self, there: Point) {
        self.turn(heading(self.here(), flat(there)));
    }

    fn turn(&mut self, heading: Option<(f64, Place)>) {
        let running = self.me().cast().and_then(|cast| self.summary.ability(cast.ability));
        if let Some((_, way)) = heading.filter(|_| !running.is_some_and(|info| info.holds_facing)) {
            self.state().motion.facing = way.map(to_micros);
        }
    }

    pub(super) fn walk(&mut self, goal: Option<Goal>) {
        if self.summary.movement.is_none() {
            return;
        }
        self.goal = goal;
        self.turn(goal.and_then(|goal| match goal {
            Goal::To(point) => heading(self.here(), self.within_arena(flat(point))),
            Goal::Toward(direction) => heading([0.0; 2], direction.map(|part| part as f64)),
        }));
        if self.now >= self.displaced_until {
            self.lay_walk();
        }
    }

    pub(super) fn lay_walk(&mut self) {
        let there = match self.goal {
            None => self.here(),
            Some(Goal::To(point)) => self.within_arena(flat(point)),
            Some(Goal::Toward(direction)) => self.edge_ahead(direction.map(from_micros)),
        };
        let stride = self.stride();
        let gets_there = self.set_off(there, stride, stride * LONGEST_WALK * f64::from(self.summary.rate), true);
        let slides = gets_there && matches!(self.goal, Some(Goal::Toward(_)));
        self.arrival = slides.then(|| self.me().motion().until);
    }

    /// Starts a straight movement, or stands still if none is possible. Returns whether it will get all the way.
    fn set_off(&mut self, there: Place, stride: f64, at_most: f64, is_solid: bool) -> bool {
        let (from, now, radius) = (self.me().position(), self.now, from_micros(self.me().radius()));
        let (length, way) = heading(flat(from), there).unwrap_or_default();
        let wanted = if stride > 0.0 { length.min(at_most) } else { 0.0 };
        let reach = if is_solid && wanted > NEAR { self.reach(way, wanted, radius) } else { wanted };
        let standing = Motion { from, since: now, velocity: [0; 2], until: now, to: from, ..self.me().motion() };
        if reach <= NEAR {
            self.state().motion = standing;
            return false;
        }
        let ([x, y], until) = (offset(flat(from), way, reach).map(to_micros), self.tick_after(reach, stride));
        let velocity = way.map(|part| (part * stride * 1e6) as Micros);
        self.state().motion = Motion { velocity, until, to: [x, y, from[2]], ..standing };
        self.stop_cast_if(|info| info.interrupted_by_moving);
        reach >= length - NEAR
    }

    /// Returns the distance and the direction to an aim. One that is nowhere else lies straight ahead.
    fn heading_to(&self, aim: Aim) -> (f64, Place) {
        let heading = self.view().locate(aim).and_then(|there| heading(self.here(), flat(there)));
        heading.unwrap_or((0.0, self.me().motion().facing.map(from_micros)))
    }

    pub(super) fn dash(&mut self, dash: &DashInfo, aim: Aim) {
        if self.is_held_still() && !dash.unstoppable {
            return;
        }
        if !self.me().is_moving() {
            self.goal.take_if(|goal| matches!(goal, Goal::To(_)));
        }
        let (apart, way) = self.heading_to(if dash.along_facing { Aim::Nothing } else { aim });
        let followed = aim.entity().filter(|_| dash.follows).and_then(|id| self.view().entity(id));
        let bodies = followed.map_or(0.0, |other| from_micros(other.radius()) + from_micros(self.me().radius()));
        let length = dash.distance.map_or((apart - bodies).max(0.0), from_micros);
        let there = self.within_arena(offset(self.here(), way, length));
        self.turn(heading(self.here(), there));
        self.set_off(there, self.per_tick(dash.speed), FAR, !dash.passes_obstacles);
        self.displaced_until = self.me().motion().until;
        self.arrival = Some(self.displaced_until);
    }

    pub(super) fn launch(&mut self, ability: AbilityId, info: &AbilityInfo, mut aim: Aim) {
        let Some(stride) = info.missile_speed.map(|speed| self.per_tick(speed)) else { return };
        let (from, (mut length, way)) = (self.me().position(), self.heading_to(aim));
        if let Some(area) = info.areas.iter().find(|area| area.shape == AreaShape::Missile) {
            length = self.reach(way, from_micros(area.length), 0.0);
            let [x, y] = offset(flat(from), way, length).map(to_micros);
            aim = Aim::Point([x, y, from[2]]);
        }
        let (caster, launched, lands) = (self.id, self.now, self.tick_after(length, stride));
        self.state().missiles.push(Missile { ability, caster, aim, from, launched, lands });
    }
}
