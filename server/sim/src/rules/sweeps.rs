//! Missiles that can miss, and whom they and dashes meet on their way.

use ledger_lang::catalog::{self, Hits};
use smallvec::SmallVec;

use super::broad_phase::{Aabb, Search};
use super::budget::cost;
use super::numbers::whole_count;
use super::space::{Place, heading, offset};
use super::{Access, EvalContext, Evaluated, Handle, SimContext, terrain};
use crate::input::Target;
use crate::limits::MAX_COORDINATE;
use crate::output::Change;
use crate::state::{Casting, Meeting, Missile, Sweep, size};
use crate::timer_queue::TimerKind;
use crate::units::*;

/// Each has its distance from the start of the stretch.
type Met = SmallVec<[(Micros, Handle); 4]>;

pub fn sweep_missiles(access: Access) {
    let ctx = &mut access.context();
    ctx.timer_queue.begin_for_room(TimerKind::Sweep);
    ctx.begin_phase();
    let mut at = 0;
    while at < ctx.room.missiles.len() && !ctx.scratch.halted {
        at += usize::from(sweep(ctx, at).is_none());
        ctx.end_cause();
    }
    if ctx.room.missiles.iter().any(|missile| missile.sweep.is_some()) {
        ctx.timer_queue.wake_room(TimerKind::Sweep, 0);
    }
}

/// Sets a missile off toward the point that its use is aimed at. `speed` is in units a tick.
pub fn aim(
    ctx: &mut SimContext,
    missile: &mut Missile,
    written: &catalog::Sweep,
    speed: f64,
    eval: &EvalContext,
) -> Option<()> {
    let (caster, from, to) = (eval.holder?, from_fixed(missile.from), ctx.locate(eval.target)?);
    let direction = heading(to[0] - from[0], to[1] - from[1]).map_or(ctx.facing(caster), |(_, way)| way);
    let range = ctx.property(&written.range, eval).clamp(0.0, MAX_COORDINATE);
    let meeting = ctx.scoped(eval, |ctx, eval| meeting(ctx, &written.hits.value, caster, eval));
    let meeting = ctx.report_fault(meeting, written.hits.span)?;
    missile.sweep = Some(Box::new(Sweep { direction, speed, range, reach: 0.0, swept: 0.0, meeting, has_met: false }));
    find_reach(ctx, missile);
    ctx.timer_queue.wake_room(TimerKind::Sweep, 0);
    Some(())
}

fn find_reach(ctx: &mut SimContext, missile: &mut Missile) {
    let (from, Some(sweep)) = (from_fixed(missile.from), &mut missile.sweep) else { return };
    let here = offset(from, sweep.direction, sweep.swept);
    sweep.reach = sweep.swept + terrain::reach(ctx, here, sweep.direction, sweep.range - sweep.swept);
    missile.cast.target = Target::Point(to_fixed(offset(from, sweep.direction, sweep.reach)));
    missile.lands = missile.launched.saturating_add(due_tick(to_micros(sweep.reach / sweep.speed)).max(1));
}

/// After a door has moved.
pub fn find_reaches_again(ctx: &mut SimContext) {
    let mut missiles = std::mem::take(&mut ctx.room.missiles);
    for missile in missiles.iter_mut().filter(|missile| missile.sweep.is_some()) {
        find_reach(ctx, missile);
        ctx.record_change(Change::Missile(missile.cast.serial));
    }
    ctx.room.missiles = missiles;
}

/// Sweeps a missile's next stretch. Returns `Some` if that ends it.
fn sweep(ctx: &mut SimContext, at: usize) -> Option<()> {
    let (now, missile) = (ctx.now(), &ctx.room.missiles[at]);
    let caster = ctx.find(missile.caster).filter(|_| missile.sweep.is_some() && missile.launched < now)?;
    let Missile { from, launched, lands, ref mut sweep, .. } = ctx.room.missiles[at];
    let mut sweep = sweep.take()?;
    let end = if now >= lands { sweep.reach } else { sweep.speed * (now - launched) as f64 };
    let [start, mut place] = [sweep.swept, end].map(|by| offset(from_fixed(from), sweep.direction, by));
    let found = find_met(ctx, caster, &sweep.meeting, start, place);
    sweep.swept = end;
    if !found.is_empty() {
        let (cast, last) = hit_each(ctx, caster, ctx.room.missiles[at].cast.clone(), &mut sweep.meeting, &found);
        sweep.has_met |= last.is_some();
        place = last.filter(|_| sweep.meeting.left == 0).map_or(place, |last| nearest_on(start, place, last));
        // Sections only add missiles, so this one has kept its position. They may have moved a door.
        let mut missile = Missile { cast, sweep: Some(sweep), ..ctx.room.missiles[at] };
        find_reach(ctx, &mut missile);
        ctx.record_change(Change::Missile(missile.cast.serial));
        ctx.room.missiles[at] = missile;
    } else {
        ctx.room.missiles[at].sweep = Some(sweep);
    }
    let Sweep { has_met, meeting: Meeting { left, .. }, .. } = **ctx.room.missiles[at].sweep.as_ref()?;
    (now >= lands || left == 0).then_some(())?;

    ctx.scratch.work += 2 * ctx.room.missiles.len() as u64;
    let cast = ctx.room.missiles.remove(at).cast;
    ctx.record_change(Change::Missile(cast.serial));
    let ability = &ctx.catalog().abilities[cast.ability];
    run_left_behind(ctx, caster, cast, Target::Point(to_fixed(place)), |ctx, eval| {
        ctx.run_sections(if has_met { &[] } else { &ability.on_miss }, eval);
        ctx.run_sections(&ability.on_land, eval);
    });
    Some(())
}

/// `mover` is never met.
pub fn meeting(ctx: &mut SimContext, hits: &Hits, mover: Handle, eval: &mut EvalContext) -> Evaluated<Meeting> {
    let half_width = ctx.number(&hits.width, eval)?.max(0.0) / 2.0;
    let count = hits.count.as_ref().map_or(Ok(usize::MAX), |count| ctx.number(count, eval).map(whole_count))?;
    Ok(Meeting {
        relation: hits.relation,
        half_width,
        left: count.min(u32::MAX as usize) as u32,
        passed: vec![mover.id()],
    })
}

pub fn nearest_on(from: Place, to: Place, point: Place) -> Place {
    let (length, way) = heading(to[0] - from[0], to[1] - from[1]).unwrap_or_default();
    offset(from, way, ((point[0] - from[0]) * way[0] + (point[1] - from[1]) * way[1]).clamp(0.0, length))
}

/// Whether no obstacle lies between a place and just inside the near side of a body, which may be touching one.
fn is_exposed(ctx: &mut SimContext, place: Place, centre: Place, radius: f64) -> bool {
    const DEPTH: f64 = 0.01;
    let (apart, way) = heading(centre[0] - place[0], centre[1] - place[1]).unwrap_or_default();
    terrain::is_clear(ctx, to_fixed(place), to_fixed(offset(place, way, (apart - radius + DEPTH).clamp(0.0, apart))))
}

/// Those whose bodies a stretch reaches, nearest first.
pub fn find_met(ctx: &mut SimContext, caster: Handle, meeting: &Meeting, from: Place, to: Place) -> Met {
    let (mut search, mut found) = (Search::of(Aabb::along(from, to, meeting.half_width)), Met::new());
    ctx.scratch.work += cost::SECTION + ctx.index.present.len() as u64 / 32;
    while let Some(member) = ctx.index.broad_phase.next(&mut search).map(|at| ctx.index.present[at]) {
        let (who, centre, radius) = (member.who, ctx.coordinates(member.who), ctx.radius(member.who));
        ctx.scratch.work += cost::CANDIDATE + cost::AREA_TEST;
        if member.holds_damage_pool
            && member.alive
            && who != caster
            && ctx.related(meeting.relation, caster, who)
            && at_most(distance(nearest_on(from, to, centre), centre) - radius, meeting.half_width)
            && meeting.passed.binary_search(&who.id()).is_err()
            && is_exposed(ctx, nearest_on(from, to, centre), centre, radius)
        {
            found.push((to_micros(distance(from, centre) - radius), who));
        }
    }
    found.sort_unstable();
    found
}

/// Runs `on hit` for each, up to the last that may be met. Returns the use, and where the last that it met was.
pub fn hit_each(
    ctx: &mut SimContext,
    caster: Handle,
    mut cast: Casting,
    meeting: &mut Meeting,
    found: &Met,
) -> (Casting, Option<Place>) {
    let (sections, mut last) = (&ctx.catalog().abilities[cast.ability].on_hit, None);
    for &(_, who) in found {
        if meeting.left == 0 || !ctx.is_alive(who) {
            continue;
        }
        meeting.passed.insert(meeting.passed.partition_point(|&id| id < who.id()), who.id());
        (meeting.left, last) = (meeting.left - 1, Some(ctx.coordinates(who)));
        ctx.grow(size::CARD);
        cast = run_left_behind(ctx, caster, cast, Target::Actor(who.id()), |ctx, eval| ctx.run_on_hit(sections, eval));
    }
    (cast, last)
}

/// Runs sections of a use that a missile or a dash carries, and gives that use back as they have left it.
pub fn run_left_behind(
    ctx: &mut SimContext,
    caster: Handle,
    cast: Casting,
    target: Target,
    run: impl FnOnce(&mut SimContext, &EvalContext),
) -> Casting {
    let (eval, serial) = (EvalContext { target, ..EvalContext::of_cast(caster, &cast) }, cast.serial);
    ctx.scratch.detached.add(cast.clone());
    run(ctx, &eval);
    ctx.scratch.detached.get(serial).cloned().unwrap_or(cast)
}
