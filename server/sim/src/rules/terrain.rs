//! Puts the rules' questions to the room's map, and opens and closes its doors. With no map, all is open ground.

use ledger_geometry::{DoorSet, Navigator, Point, Terrain};
use ledger_lang::Catalog;
use ledger_lang::catalog::{Archetype, DoorId, Map, MarkId};

use super::space::{Place, heading, offset};
use super::{Evaluated, Handle, SimContext, dashes, routes, sweeps, vision};
use crate::output::{Change, FaultKind};
use crate::state::Room;
use crate::units::*;

pub fn in_use<'w>(ctx: &SimContext<'w>) -> Option<(&'w Map, &'w Terrain)> {
    ctx.catalog().terrain_of(ctx.room.encounter())
}

/// Runs a query for an entity's body, and counts its work. None if no obstacles hold that entity back.
pub fn navigate<T>(ctx: &mut SimContext, who: Handle, query: impl FnOnce(&mut Navigator) -> T) -> Option<T> {
    let mesh = in_use(ctx)?.1.mesh(ctx.catalog().archetypes[ctx.actor(who).archetype?].clearance())?;
    let mut navigator = Navigator::new(mesh, &ctx.index.closed_doors);
    let answer = query(&mut navigator);
    ctx.scratch.work += navigator.work;
    Some(answer)
}

/// A body that fits nowhere stays where it is asked to be.
pub fn nearest_free(ctx: &mut SimContext, who: Handle, spot: FixedPoint) -> FixedPoint {
    let spot = ctx.within_arena(spot);
    navigate(ctx, who, |it| it.nearest_free(on_ground(spot))).flatten().map_or(spot, |[x, y]| [x, y, spot[2]])
}

/// Where an entity's straight move toward a point begins, and where it ends.
pub fn cast(ctx: &mut SimContext, who: Handle, to: Point) -> [Point; 2] {
    let here = on_ground(ctx.spot(who));
    navigate(ctx, who, |it| it.cast(here, to)).map_or([here, to], |ends| ends.unwrap_or([here; 2]))
}

pub fn is_clear(ctx: &mut SimContext, from: FixedPoint, to: FixedPoint) -> bool {
    let Some((map, _)) = in_use(ctx) else { return true };
    map.geometry.is_clear(on_ground(from), on_ground(to), &ctx.index.closed_doors, &mut ctx.scratch.work)
}

/// The same for any two points, both of which may lie in one block.
pub fn sees(ctx: &mut SimContext, from: Place, to: Place) -> bool {
    let middle = [0, 1].map(|axis| to_micros(from[axis].midpoint(to[axis])));
    is_clear(ctx, to_fixed(from), to_fixed(to))
        && in_use(ctx).is_none_or(|(map, _)| !map.geometry.is_in_block(middle, &mut ctx.scratch.work))
}

/// How much of a straight line is short of its first obstacle. It stops just before, so that its end is on this side.
pub fn reach(ctx: &mut SimContext, from: Place, direction: [f64; 2], length: f64) -> f64 {
    let [from, to] = [from, offset(from, direction, length)].map(|end| on_ground(to_fixed(end)));
    let blocked =
        |(map, _): (&Map, _)| map.geometry.blocked_after(from, to, &ctx.index.closed_doors, &mut ctx.scratch.work);
    ctx.catalog
        .terrain_of(ctx.room.encounter())
        .and_then(blocked)
        .map_or(length, |blocked| (blocked - from_micros(Archetype::LEAST_CLEARANCE)).clamp(0.0, length))
}

/// None if there is no way.
pub fn path_length(ctx: &mut SimContext, from: Place, to: Place, radius: Micros) -> Evaluated<Option<f64>> {
    let Some((_, terrain)) = in_use(ctx) else {
        return Ok(Some(heading(to[0] - from[0], to[1] - from[1]).map_or(0.0, |(length, _)| length)));
    };
    let known = terrain.mesh(radius).or_else(|| terrain.mesh(radius.max(Archetype::LEAST_CLEARANCE)));
    // Properties are evaluated even in a halted cause, so this does not depend on `halted`.
    let work = ctx.scratch.work + if known.is_some() { 0 } else { terrain.mesh_work() };
    if work > ctx.scratch.budget.cause_limit {
        ctx.scratch.halted = true;
        return Err(FaultKind::TooMuchWork);
    }
    let other;
    let mesh = match known {
        Some(mesh) => mesh,
        None => {
            other = terrain.other_mesh(radius);
            &other
        }
    };
    let mut navigator = Navigator::new(mesh, &ctx.index.closed_doors);
    let length = navigator.path_length(on_ground(to_fixed(from)), on_ground(to_fixed(to)));
    ctx.scratch.work = work + navigator.work;
    Ok(length)
}

pub fn mark(ctx: &SimContext, mark: MarkId) -> Option<Place> {
    let marks = &in_use(ctx)?.0.marks;
    let [x, y] = marks[marks.binary_search_by_key(&mark, |entry| entry.0).ok()?].1;
    Some(from_fixed([x, y, 0]))
}

pub fn closed_doors(catalog: &Catalog, room: &Room) -> DoorSet {
    let doors = catalog.terrain_of(room.encounter()).into_iter().flat_map(|(map, _)| &map.doors).enumerate();
    doors
        .filter(|(_, (door, was_open))| room.moved_doors.binary_search(door).is_ok() == *was_open)
        .map(|(at, _)| at)
        .collect()
}

/// None if the map in use has no such door.
pub fn is_open(ctx: &SimContext, door: DoorId) -> Option<bool> {
    Some(!ctx.index.closed_doors.contains(in_use(ctx)?.0.doors.iter().position(|entry| entry.0 == door)?))
}

pub fn move_door(ctx: &mut SimContext, door: DoorId, opens: bool) {
    if is_open(ctx, door) != Some(!opens) {
        return;
    }
    match ctx.room.moved_doors.binary_search(&door) {
        Ok(at) => drop(ctx.room.moved_doors.remove(at)),
        Err(at) => ctx.room.moved_doors.insert(at, door),
    }
    after_doors_move(ctx);
    sweeps::find_reaches_again(ctx);
    for who in ctx.everyone() {
        ctx.scratch.work += super::budget::cost::CANDIDATE;
        let (here, is_airborne) =
            (ctx.spot(who), ctx.position(who).dash.as_ref().is_some_and(|dash| dash.passes_obstacles));
        let free = if opens || is_airborne { here } else { nearest_free(ctx, who, here) };
        // A leg's rounding may have left a walker just off its way, and that is no reason to move it.
        let is_in_door = (0..2).any(|axis| (free[axis] - here[axis]).abs() > Archetype::LEAST_CLEARANCE / 2);
        match ctx.is_gone(who) {
            true => {}
            false if is_in_door => dashes::stop_at(ctx, who, free),
            false => routes::find_again(ctx, who),
        }
    }
}

pub fn reset_doors(ctx: &mut SimContext) {
    if !std::mem::take(&mut ctx.room.moved_doors).is_empty() {
        after_doors_move(ctx);
    }
}

fn after_doors_move(ctx: &mut SimContext) {
    ctx.index.closed_doors = closed_doors(ctx.catalog, ctx.room);
    ctx.scratch.work += ctx.catalog.doors.len() as u64;
    ctx.record_change(Change::Doors);
    vision::note_doors_moved(ctx);
}
