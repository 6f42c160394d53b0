//! Dashes, and the pushes that follow a route.

use ledger_lang::catalog::{self, Point};

use super::budget::cost;
use super::movement::LEAST_SPEED;
use super::space::{heading, offset};
use super::{EvalContext, Evaluated, Handle, SimContext, routes, sweeps, terrain};
use crate::state::{Dash, Size, size};
use crate::timer_queue::TimerKind;
use crate::units::*;

/// A dash that follows sets out again when its end is off by more than this, in millionths.
const STRAY: f64 = 1_000.0;

pub fn begin(ctx: &mut SimContext, who: Handle, written: &catalog::Dash, eval: &mut EvalContext) -> Evaluated<()> {
    let (to, follows) = match &written.to {
        Point::Of(of) if written.follows => ctx.entity(of, eval)?.map(|it| (ctx.coordinates(it), it.id())).unzip(),
        to => (ctx.place(to, eval)?, None),
    };
    let speed = ctx.micros(&written.speed, eval)? as f64 / f64::from(ctx.catalog().rate);
    let meeting = written.hits.as_ref().map(|hits| sweeps::meeting(ctx, hits, who, eval)).transpose()?;
    let is_held = match &ctx.position(who).dash {
        _ if written.is_unstoppable => false,
        dash => ctx.is_held_still(who) || dash.as_ref().is_some_and(|dash| dash.ignores_pushes),
    };
    let Some(to) = to.filter(|_| speed >= LEAST_SPEED && ctx.is_alive(who) && !is_held) else { return Ok(()) };

    let serial = ctx.room.next_serial();
    let giver = eval.holder.zip(ctx.own_cast(eval)).and_then(|(caster, cast)| {
        let arrives = caster == who && !ctx.catalog().abilities[cast.ability].on_arrive.is_empty();
        (arrives || meeting.is_some()).then(|| (caster.id(), cast.left_behind(serial, ctx.now())))
    });
    ctx.reserve(giver.as_ref().map_or(0, |(_, cast)| cast.size()))?;
    end(ctx, who);
    let dash = Dash {
        serial,
        to: on_ground(ctx.within_arena(to_fixed(to))),
        speed,
        follows,
        ignores_roots: written.is_unstoppable,
        ignores_pushes: written.is_unstoppable,
        passes_obstacles: written.passes_obstacles,
        giver,
        hits: meeting.map(|meeting| (meeting, ctx.spot(who))),
    };
    start(ctx, who, dash);
    if !ctx.holds_facing(who) {
        ctx.face(who, to);
    }
    ctx.break_cast(who);
    Ok(())
}

/// It keeps its speed, and so ends early if it meets an obstacle.
pub fn push(ctx: &mut SimContext, who: Handle, to: FixedPoint, ticks: Tick) {
    let speed = (1e6 * distance(ctx.coordinates(who), from_fixed(to)) / ticks as f64).max(LEAST_SPEED);
    let (serial, to, (follows, giver, hits)) = (ctx.room.next_serial(), on_ground(to), Default::default());
    let (ignores_roots, ignores_pushes, passes_obstacles) = (true, false, false);
    start(ctx, who, Dash { serial, to, speed, follows, ignores_roots, ignores_pushes, passes_obstacles, giver, hits });
}

fn start(ctx: &mut SimContext, who: Handle, dash: Dash) {
    ctx.grow(2 * size::CASTING);
    let position = ctx.position_mut(who);
    (position.dash, position.pushed, position.route.is_stuck) = (Some(dash.into()), true, false);
    routes::request(ctx, who);
}

/// Where a dash that follows an entity should now end, which is where the two touch. It follows only what it can see.
fn contact_point(ctx: &SimContext, who: Handle, dash: &Dash) -> Option<[Micros; 2]> {
    let other = ctx.present(dash.follows).filter(|&other| ctx.can_see(who, other))?;
    let (here, there) = (ctx.coordinates(who), ctx.coordinates(other));
    let (apart, way) = heading(there[0] - here[0], there[1] - here[1]).unwrap_or_default();
    Some(on_ground(to_fixed(offset(here, way, (apart - ctx.radius(who) - ctx.radius(other)).max(0.0)))))
}

/// Finds where the dash ends as things stand, and lays its first leg.
pub fn set_out(ctx: &mut SimContext, who: Handle) {
    let Some(dash) = ctx.position(who).dash.as_deref() else { return };
    let Dash { speed, passes_obstacles, .. } = *dash;
    let (to, watches) =
        (contact_point(ctx, who, dash).unwrap_or(dash.to), dash.follows.is_some() || dash.hits.is_some());
    let [from, end] = match passes_obstacles {
        true => [ctx.spot(who), terrain::nearest_free(ctx, who, [to[0], to[1], 0])].map(on_ground),
        false => terrain::cast(ctx, who, to),
    };
    let position = ctx.position_mut(who);
    position.route.points.push(end);
    position.dash.iter_mut().for_each(|dash| dash.to = to);
    routes::lay_leg(ctx, who, from, speed);
    ctx.wake(TimerKind::Arrive, who, watches.then_some(0));
}

/// Runs once a tick for a dash that follows or hits, and otherwise once a leg.
pub fn advance(ctx: &mut SimContext, who: Handle) {
    let Some(dash) = ctx.position(who).dash.as_deref().filter(|_| !ctx.position(who).route.is_pending) else { return };
    let (&Dash { serial, speed, to, .. }, watches) = (dash, dash.follows.is_some() || dash.hits.is_some());
    let contact = contact_point(ctx, who, dash);
    let strayed = contact.map_or(0.0, |there| routes::step(to, there).0);
    let mut has_arrived = routes::has_arrived(ctx, who);
    let mut touched = None;
    // Unless an obstacle has stopped it, it takes one more stride if that is enough to touch, and otherwise goes on.
    if let Some(there) = contact.filter(|_| has_arrived && routes::step(to, on_ground(ctx.spot(who))).0 < STRAY) {
        has_arrived = strayed <= speed.max(STRAY);
        if has_arrived {
            touched = ctx.present(dash.follows);
            let ([_, [x, y]], height, now) = (terrain::cast(ctx, who, there), ctx.spot(who)[2], ctx.now());
            ctx.set_motion(who, |motion| motion.stand([x, y, height], now));
        }
    }
    let spent_at = hit_those_met(ctx, who, touched);
    if ctx.position(who).dash.as_ref().is_none_or(|dash| dash.serial != serial) {
        return;
    }
    if has_arrived || spent_at.is_some() {
        stop_at(ctx, who, spent_at.unwrap_or_else(|| ctx.spot(who)));
    } else if strayed > STRAY {
        routes::request(ctx, who);
    } else if !ctx.position(who).route.is_pending {
        routes::follow(ctx, who, speed);
        ctx.wake(TimerKind::Arrive, who, watches.then_some(0));
    }
}

/// One that it has followed and now touches is met too. Returns where the dash ends, if it has met its last.
fn hit_those_met(ctx: &mut SimContext, who: Handle, touched: Option<Handle>) -> Option<FixedPoint> {
    let here = ctx.spot(who);
    let dash = ctx.position_mut(who).dash.as_deref_mut()?;
    let (serial, caster, (mut meeting, from)) = (dash.serial, dash.giver.as_ref()?.0, dash.hits.take()?);
    let (caster, [from, to]) = (ctx.find(caster)?, [from, here].map(from_fixed));
    let found = sweeps::find_met(ctx, caster, &meeting, from, touched.map_or(to, |it| ctx.coordinates(it)));
    let cast =
        ctx.position(who).dash.as_ref()?.giver.as_ref().filter(|_| !found.is_empty()).map(|(_, cast)| cast.clone());
    let (cast, last) = cast.map(|cast| sweeps::hit_each(ctx, caster, cast, &mut meeting, &found)).unzip();
    let spent_at =
        (meeting.left == 0).then(|| last.flatten().map_or(here, |it| to_fixed(sweeps::nearest_on(from, to, it))));
    let dash = ctx.position_mut(who).dash.as_deref_mut().filter(|dash| dash.serial == serial)?;
    dash.hits = Some((meeting, here));
    dash.giver = cast.map(|cast| (caster.id(), cast)).or(dash.giver.take());
    spent_at
}

/// Puts an entity at a place, where any dash of its has then arrived.
pub fn stop_at(ctx: &mut SimContext, who: Handle, spot: FixedPoint) {
    let is_there = spot == ctx.spot(who);
    let giver = end(ctx, who).and_then(|dash| dash.giver).filter(|(caster, _)| *caster == who.id());
    if is_there {
        ctx.replan_walk(who)
    } else {
        ctx.put_at(who, spot)
    }
    if let Some((_, cast)) = giver {
        let (sections, target) = (&ctx.catalog().abilities[cast.ability].on_arrive, cast.target);
        sweeps::run_left_behind(ctx, who, cast, target, |ctx, eval| ctx.run_sections(sections, eval));
    }
    ctx.break_cast_if_moving(who);
}

/// Ends a dash where it is, or at the nearest free place if that is in an obstacle. The caller sees to the walk.
#[inline]
pub fn end(ctx: &mut SimContext, who: Handle) -> Option<Box<Dash>> {
    let dash = ctx.position_mut(who).dash.take()?;
    (ctx.position_mut(who).pushed, ctx.scratch.dirty) = (false, true);
    ctx.scratch.work += cost::ACTION;
    routes::clear(ctx, who);
    let (here, now) = (ctx.spot(who), ctx.now());
    let free = if dash.passes_obstacles { terrain::nearest_free(ctx, who, here) } else { here };
    ctx.set_motion(who, |motion| motion.stand(free, now));
    Some(dash)
}

pub fn end_if_held_still(ctx: &mut SimContext, who: Handle) {
    if ctx.position(who).dash.as_ref().is_some_and(|dash| !dash.ignores_roots) && ctx.is_held_still(who) {
        end(ctx, who);
    }
}
