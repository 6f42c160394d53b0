//! Finds routes, and lays them out one leg at a time.
//!
//! A dash always has a route. A walk has one where there is a map or anyone can hide, since a leg is all that clients
//! are sent, and it must not tell them where the walk ends.

use super::budget::cost;
use super::movement::LEAST_SPEED;
use super::space::heading;
use super::{Access, Handle, SimContext, dashes, terrain};
use crate::state::{Goal, Motion, Position, size};
use crate::timer_queue::TimerKind;
use crate::units::*;

/// A leg lasts a second at most, and no more ticks than this, so that its velocity's rounding adds up to less than any
/// body's clearance.
const MOST_LEG_TICKS: Tick = 64;

pub fn find_routes(access: Access) {
    access.context().for_each_due(TimerKind::Route, find);
}

/// A walk that a tick has changed is laid out again in that tick, so that no client sees it pause.
pub fn find_late_routes(access: Access) {
    access.context().for_each_due(TimerKind::LateRoute, find);
}

#[inline]
pub fn are_used(ctx: &SimContext) -> bool {
    ctx.catalog().hides || (!ctx.catalog().maps.is_empty() && terrain::in_use(ctx).is_some())
}

/// Stops an entity where it is, and forgets its route.
pub fn clear(ctx: &mut SimContext, who: Handle) {
    let route = &mut ctx.position_mut(who).route;
    route.points.clear();
    (route.is_pending, route.is_cut) = (false, false);
    ctx.stop_moving(who);
}

/// Has a route found before any more time passes.
pub fn request(ctx: &mut SimContext, who: Handle) {
    clear(ctx, who);
    (ctx.position_mut(who).route.is_pending, ctx.scratch.dirty) = (true, true);
    ctx.wake(TimerKind::Route, who, 0);
    ctx.wake(TimerKind::LateRoute, who, 0);
}

pub fn request_walk(ctx: &mut SimContext, who: Handle) {
    let (here, can_walk) = (on_ground(ctx.spot(who)), ctx.walking_speed(who) >= LEAST_SPEED);
    let position = ctx.position_mut(who);
    position.goal.take_if(|goal| matches!(*goal, Goal::Place(there) if on_ground(there) == here));
    if position.goal.is_some() && !position.route.is_stuck && can_walk { request(ctx, who) } else { clear(ctx, who) }
}

/// After a door has moved.
pub fn find_again(ctx: &mut SimContext, who: Handle) {
    ctx.position_mut(who).route.is_stuck = false;
    if ctx.position(who).dash.is_some() { request(ctx, who) } else { ctx.replan_walk(who) }
}

fn find(ctx: &mut SimContext, who: Handle) {
    if !std::mem::take(&mut ctx.position_mut(who).route.is_pending) {
        return;
    }
    ctx.scratch.dirty = true;
    if ctx.position(who).dash.is_some() {
        return dashes::set_out(ctx, who);
    }
    let (here, Position { goal: Some(goal), .. }) = (ctx.spot(who), &mut *ctx.position_mut(who)) else { return };
    let (goal, mut points) = (*goal, std::mem::take(&mut ctx.position_mut(who).route.points));
    let found = terrain::navigate(ctx, who, |navigator| match goal {
        Goal::Place(there) => navigator.route(on_ground(here), on_ground(there), &mut points),
        Goal::Direction(direction) => navigator.slide(on_ground(here), direction, &mut points),
    });
    if found.is_none() {
        let there = match goal {
            Goal::Place(there) => ctx.within_arena(there),
            Goal::Direction(direction) => ctx.edge_ahead(here, direction),
        };
        points.extend([here, there].map(on_ground));
    }
    points.dedup();
    points.reverse();
    let start = points.pop().filter(|_| !points.is_empty());
    ctx.grow(size::CARD * points.len() as u64);
    let position = ctx.position_mut(who);
    position.route.points = points;
    match (start, goal) {
        (Some(start), _) => {
            lay_leg(ctx, who, start, ctx.walking_speed(who));
            ctx.break_cast(who);
        }
        (None, Goal::Place(_)) => position.goal = None,
        (None, Goal::Direction(_)) => position.route.is_stuck = true,
    }
}

fn longest_leg(ctx: &SimContext) -> Tick {
    Tick::from(ctx.catalog().rate).min(MOST_LEG_TICKS)
}

/// When the next leg is laid. One that was cut short is renewed early, so that a client never runs out of it.
pub fn next_leg_at(ctx: &SimContext, who: Handle) -> Tick {
    let Position { motion, route, .. } = ctx.position(who);
    motion.until - if route.is_cut { longest_leg(ctx) / 4 } else { 0 }
}

pub fn has_arrived(ctx: &SimContext, who: Handle) -> bool {
    let Position { motion, route, .. } = ctx.position(who);
    !motion.is_moving(ctx.now()) && route.points == [on_ground(motion.to)]
}

/// Takes a walk on to its next leg, or ends it.
pub fn advance(ctx: &mut SimContext, who: Handle) {
    if ctx.position(who).route.points.is_empty() {
        return;
    }
    if has_arrived(ctx, who) {
        ctx.position_mut(who).goal.take_if(|goal| matches!(goal, Goal::Place(_)));
        ctx.scratch.dirty = true;
        return request_walk(ctx, who);
    }
    follow(ctx, who, ctx.walking_speed(who));
}

/// Lays the next leg if it is due, and wakes the entity for the one after.
pub fn follow(ctx: &mut SimContext, who: Handle, speed: f64) {
    let (Motion { from, to, since, until, .. }, now) = (ctx.position(who).motion, ctx.now());
    if next_leg_at(ctx, who) > now {
        return ctx.wake(TimerKind::Arrive, who, next_leg_at(ctx, who));
    }
    // This is where it would be but for its velocity's rounding.
    let left = until.saturating_sub(now) as f64 / (until - since).max(1) as f64;
    lay_leg(ctx, who, [0, 1].map(|axis| to[axis] - ((to[axis] - from[axis]) as f64 * left).round() as Micros), speed);
}

/// The length and the direction from one point to another.
pub fn step(from: [Micros; 2], to: [Micros; 2]) -> (f64, [f64; 2]) {
    heading((to[0] - from[0]) as f64, (to[1] - from[1]) as f64).unwrap_or_default()
}

/// A leg runs straight toward the next corner. Its last tick goes on round that corner, so that no time is lost.
pub fn lay_leg(ctx: &mut SimContext, who: Handle, from: [Micros; 2], speed: f64) {
    let (now, longest, height) = (ctx.now(), longest_leg(ctx), ctx.spot(who)[2]);
    let route = &mut ctx.position_mut(who).route;
    let Some(&corner) = route.points.last() else { return };
    let along =
        |from: [Micros; 2], way: [f64; 2], by: f64| [0, 1].map(|axis| from[axis] + (way[axis] * by).round() as Micros);
    let (length, way) = step(from, corner);
    let needed = due_tick(to_micros(length / speed)).max(1);
    let ticks = needed.min(longest);
    route.is_cut = needed > longest;
    let (mut to, mut left) = (corner, ticks as f64 * speed - length);
    if route.is_cut {
        to = along(from, way, ticks as f64 * speed);
    }
    while let (false, &[.., next, _]) = (route.is_cut, &route.points[..]) {
        route.points.pop();
        let (length, way) = step(to, next);
        if left < length {
            to = along(to, way, left.max(0.0));
            break;
        }
        (to, left) = (next, left - length);
    }
    let (from, to, velocity) =
        ([from[0], from[1], height], [to[0], to[1], height], along([0; 2], way, speed.min(length)));
    ctx.scratch.work += cost::ACTION;
    ctx.set_motion(who, |motion| *motion = Motion { from, since: now, velocity, until: now + ticks, to, ..*motion });
    if ctx.position(who).route.steers {
        face_ahead(ctx, who);
    }
    ctx.wake(TimerKind::Arrive, who, next_leg_at(ctx, who));
}

/// Turns a walker along its leg.
pub fn face_ahead(ctx: &mut SimContext, who: Handle) {
    let Position { motion: Motion { velocity, .. }, pushed, .. } = *ctx.position(who);
    if let (false, (1.0.., way)) = (pushed || ctx.holds_facing(who), step([0; 2], velocity)) {
        ctx.set_motion(who, |motion| motion.facing = way.map(to_micros));
    }
}
