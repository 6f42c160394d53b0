//! Walking, pushes and the arena's edge. A walk is laid out once, and again only when its speed or its goal changes.

use ledger_lang::reason::StopReason;

use super::budget::cost;
use super::space::{Place, heading, offset};
use super::{Access, Handle, SimContext, dashes, flags, routes, terrain, vision};
use crate::limits::MAX_COORDINATE;
use crate::output::Part;
use crate::state::{Goal, Motion};
use crate::timer_queue::TimerKind;
use crate::units::*;

/// Anything slower, in millionths a tick, could not be sure of a millionth a tick on either axis.
pub const LEAST_SPEED: f64 = 2.0;

pub fn end_walks(access: Access) {
    access.context().for_each_due(TimerKind::Arrive, |ctx, who| {
        let position = ctx.position(who);
        if position.dash.is_some() {
            dashes::advance(ctx, who);
        } else if routes::are_used(ctx) {
            routes::advance(ctx, who);
        } else if position.motion.is_moving(ctx.now()) {
            ctx.wake(TimerKind::Arrive, who, position.motion.until);
        } else if position.pushed || (position.goal.is_some() && position.motion.velocity != [0; 2]) {
            ctx.position_mut(who).pushed = false;
            ctx.replan_walk(who);
            ctx.break_cast_if_moving(who);
        }
    });
}

impl SimContext<'_> {
    pub(super) fn is_moving(&self, who: Handle) -> bool {
        self.position(who).is_moving(self.now())
    }

    pub(super) fn is_anyone_moving(&self) -> bool {
        self.index.present.iter().any(|member| self.is_moving(member.who))
    }

    pub(super) fn is_held_still(&self, who: Handle) -> bool {
        self.effects(who).flags & flags::IMMOBILIZES != 0
    }

    /// Whether its running cast keeps walks and other acts from turning it.
    pub(super) fn holds_facing(&self, who: Handle) -> bool {
        self.cast(who).running.as_deref().is_some_and(|cast| self.catalog().abilities[cast.ability].holds_facing)
    }

    /// The least and the greatest x and y.
    fn edges(&self) -> [[Micros; 2]; 2] {
        let catalog = self.catalog();
        let arena = self.room.fight.as_ref().map_or(catalog.arena, |fight| catalog.encounters[fight.encounter].arena);
        let corners = arena.map_or([[-MAX_COORDINATE; 2], [MAX_COORDINATE; 2]], |arena| [arena.min, arena.max]);
        corners.map(|corner| corner.map(|axis| to_micros(axis.clamp(-MAX_COORDINATE, MAX_COORDINATE))))
    }

    pub(super) fn within_arena(&self, [x, y, z]: FixedPoint) -> FixedPoint {
        let ([min, max], high) = (self.edges(), to_micros(MAX_COORDINATE));
        [x.clamp(min[0], max[0]), y.clamp(min[1], max[1]), z.clamp(-high, high)]
    }

    /// Where a direction meets the arena's edge. Along an edge, it slides.
    pub(super) fn edge_ahead(&self, from: FixedPoint, direction: [Micros; 2]) -> FixedPoint {
        let [min, max] = self.edges();
        let room = [0, 1].map(|axis| if direction[axis] < 0 { from[axis] - min[axis] } else { max[axis] - from[axis] });
        let free = [0, 1].map(|axis| if room[axis] > 0 { direction[axis] as f64 } else { 0.0 });
        let Some((_, way)) = heading(free[0], free[1]) else { return from };
        let reach =
            |axis: usize| if way[axis] == 0.0 { f64::INFINITY } else { from_micros(room[axis]) / way[axis].abs() };
        self.within_arena(to_fixed(offset(from_fixed(from), way, reach(0).min(reach(1)))))
    }

    /// Takes a walk order, which also turns the walker. With no goal, it halts.
    pub(super) fn walk(&mut self, who: Handle, goal: Option<Goal>) {
        if !self.is_alive(who) {
            return;
        }
        let goal = goal.filter(|&goal| goal != Goal::Direction([0; 2]));
        match goal.filter(|_| !self.holds_facing(who)) {
            // A walk that goes round something faces along its leg.
            _ if goal == self.position(who).goal && !self.position(who).route.points.is_empty() => {
                routes::face_ahead(self, who)
            }
            Some(Goal::Place(there)) => self.face(who, from_fixed(self.within_arena(there))),
            Some(Goal::Direction([x, y])) => self.turn(who, x as f64, y as f64),
            None => {}
        }
        self.position_mut(who).route.steers = goal.is_some() && routes::are_used(self);
        if self.position(who).goal != goal {
            let position = self.position_mut(who);
            (position.goal, position.route.is_stuck) = (goal, false);
            self.scratch.dirty = true;
            self.replan_walk(who);
            self.break_cast_if_moving(who);
        }
    }

    /// In millionths a tick.
    pub(super) fn walking_speed(&self, who: Handle) -> f64 {
        let speed =
            self.catalog().movement.filter(|_| !self.is_held_still(who)).map_or(0, |stat| self.stat(who, stat).max(0));
        speed as f64 / f64::from(self.catalog().rate)
    }

    /// Lays the walk out from here, unless a push has hold of it.
    pub(super) fn replan_walk(&mut self, who: Handle) {
        let (position, here) = (self.position(who), self.spot(who));
        if position.pushed {
            return;
        }
        if routes::are_used(self) {
            return routes::request_walk(self, who);
        }
        let there = match position.goal {
            None => here,
            Some(Goal::Place([x, y, _])) => self.within_arena([x, y, here[2]]),
            Some(Goal::Direction(direction)) => self.edge_ahead(here, direction),
        };
        let Some((length, way)) = heading((there[0] - here[0]) as f64, (there[1] - here[1]) as f64) else {
            // A direction is still held against the edge, and goes on if the walker is moved away from it.
            self.position_mut(who).goal.take_if(|goal| matches!(goal, Goal::Place(_)));
            return self.stop_moving(who);
        };
        let speed = self.walking_speed(who);
        if speed < LEAST_SPEED {
            // A walk that has just ended must not look unended.
            let now = self.now();
            self.stop_moving(who);
            return self.set_motion(who, |motion| {
                if motion.velocity != [0; 2] {
                    motion.stand(here, now)
                }
            });
        }
        let ticks = due_tick(to_micros(length / speed)).max(1);
        self.start_motion(who, there, way.map(|axis| (axis * speed) as Micros), ticks);
    }

    pub(super) fn set_motion(&mut self, who: Handle, edit: impl FnOnce(&mut Motion)) {
        let motion = &mut self.position_mut(who).motion;
        let was = *motion;
        edit(motion);
        if *motion != was {
            self.scratch.work += cost::ACTION;
            self.mark_changed(who, Part::Motion);
            self.update_aabb(who);
        }
    }

    fn start_motion(&mut self, who: Handle, to: FixedPoint, velocity: [Micros; 2], ticks: Tick) {
        let (from, since) = (self.spot(who), self.now());
        self.set_motion(who, |motion| *motion = Motion { from, since, velocity, until: since + ticks, to, ..*motion });
        self.wake(TimerKind::Arrive, who, since + ticks);
    }

    pub(super) fn stop_moving(&mut self, who: Handle) {
        if self.position(who).motion.is_moving(self.now()) {
            let (here, now) = (self.spot(who), self.now());
            self.set_motion(who, |motion| motion.stand(here, now));
        }
    }

    /// Ends a walk or a push for good.
    pub(super) fn stand_still(&mut self, who: Handle) {
        dashes::end(self, who);
        routes::clear(self, who);
        let position = self.position_mut(who);
        (position.goal, position.pushed) = (None, false);
        self.stop_moving(who);
    }

    pub(super) fn face(&mut self, who: Handle, there: Place) {
        let here = self.coordinates(who);
        self.turn(who, there[0] - here[0], there[1] - here[1]);
    }

    fn turn(&mut self, who: Handle, x: f64, y: f64) {
        if let Some((_, way)) = heading(x, y) {
            self.position_mut(who).route.steers = false;
            self.set_motion(who, |motion| motion.facing = way.map(to_micros));
        }
    }

    /// At once, which counts as moving. A walk goes on from there.
    pub(super) fn put_at(&mut self, who: Handle, spot: FixedPoint) {
        dashes::end(self, who);
        let (spot, now) = (terrain::nearest_free(self, who, spot), self.now());
        let position = self.position_mut(who);
        (position.pushed, position.route.is_stuck) = (false, false);
        self.set_motion(who, |motion| motion.stand(spot, now));
        vision::note_jump(self, who);
        self.replan_walk(who);
        self.break_cast(who);
    }

    /// Away from a point, or toward it and no further if `distance` is negative. From its own place, it goes backward.
    pub(super) fn push(&mut self, who: Handle, from: Place, distance: f64, ticks: Tick) {
        let (here, start) = (self.coordinates(who), self.spot(who));
        let backward = (0.0, self.facing(who).map(|axis| -axis));
        let (apart, way) = heading(here[0] - from[0], here[1] - from[1]).unwrap_or(backward);
        let to = self.within_arena(to_fixed(offset(here, way, distance.max(-apart))));
        if to == start || self.position(who).dash.as_ref().is_some_and(|dash| dash.ignores_pushes) {
            return;
        }
        dashes::end(self, who);
        if ticks == 0 {
            let [_, [x, y]] = terrain::cast(self, who, on_ground(to));
            return self.put_at(who, [x, y, to[2]]);
        }
        if routes::are_used(self) {
            dashes::push(self, who, to, ticks);
        } else {
            self.position_mut(who).pushed = true;
            self.start_motion(who, to, [0, 1].map(|axis| (to[axis] - start[axis]) / ticks as Micros), ticks);
        }
        self.break_cast(who);
    }

    pub(super) fn break_cast_if_moving(&mut self, who: Handle) {
        if self.is_moving(who) {
            self.break_cast(who);
        }
    }

    pub(super) fn break_cast(&mut self, who: Handle) {
        self.stop_cast_if(who, StopReason::Moved.into(), |ability| ability.interrupted_by_moving);
    }
}
