//! Team vision: which sides see each entity. It is sampled ten times a second, and at once for what has jumped.

use smallvec::SmallVec;

use super::budget::cost;
use super::{Access, Handle, SimContext, terrain};
use crate::output::Change;
use crate::state::Body;
use crate::timer_queue::TimerKind;
use crate::units::*;

const SAMPLES_PER_SECOND: u32 = 10;

#[derive(Default)]
pub struct Buffers {
    /// Those who have been made or moved, or have changed their side, their life or their range, in this tick or input.
    jumped: Vec<Handle>,
    have_doors_moved: bool,
    /// Sorted by side.
    viewers: Vec<Viewer>,
}

struct Viewer {
    side: ActorId,
    spot: FixedPoint,
    place: [f64; 3],
    /// It is negative for one that does not see.
    range: f64,
}

impl SimContext<'_> {
    fn body(&self, who: Handle) -> Body<'_> {
        let (actor, links, effects, position) =
            (self.actor(who), self.links(who), self.effects(who), self.position(who));
        Body { catalog: self.catalog(), id: who.id(), actor, links, effects, position }
    }

    #[inline]
    pub(super) fn can_see(&self, viewer: Handle, other: Handle) -> bool {
        !self.catalog().hides || self.body(viewer).sees(&self.body(other), self.now())
    }
}

fn interval(ctx: &SimContext) -> Tick {
    (ctx.catalog().rate / SAMPLES_PER_SECOND).max(1).into()
}

pub fn update_vision(access: Access) {
    let ctx = &mut access.context();
    ctx.timer_queue.begin_for_room(TimerKind::Vision);
    if !ctx.room.is_vision_settled && ctx.now().is_multiple_of(interval(ctx)) {
        look(ctx, |_, _| true);
        ctx.room.is_vision_settled = !ctx.is_anyone_moving();
    }
}

#[inline]
pub fn note_jump(ctx: &mut SimContext, who: Handle) {
    if ctx.catalog().vision.is_some() {
        ctx.scratch.vision.jumped.push(who);
    }
}

pub fn note_doors_moved(ctx: &mut SimContext) {
    ctx.scratch.vision.have_doors_moved = ctx.catalog().vision.is_some();
}

/// After an effect that hides or reveals has begun or ended.
pub fn look_again_at(ctx: &mut SimContext, who: Handle) {
    ctx.record_change(Change::Sight);
    if ctx.catalog().vision.is_some() {
        look(ctx, |subject, _| subject == who);
    }
}

/// A jump renews only what it can have changed. Otherwise the time at which one side next saw something would tell it
/// that an unseen enemy had jumped.
pub fn follow_changes(ctx: &mut SimContext) {
    let (mut jumped, everything) =
        (std::mem::take(&mut ctx.scratch.vision.jumped), std::mem::take(&mut ctx.scratch.vision.have_doors_moved));
    if everything || !jumped.is_empty() {
        jumped.sort_unstable();
        let mut sides = SmallVec::<[_; 8]>::from_iter(jumped.iter().filter_map(|&who| ctx.body(who).home_side()));
        sides.sort_unstable();
        look(ctx, |subject, side| {
            everything || jumped.binary_search(&subject).is_ok() || sides.binary_search(&side).is_ok()
        });
        jumped.clear();
    }
    ctx.scratch.vision.jumped = jumped;
    ctx.room.is_vision_settled &= !ctx.scratch.dirty;
    if !ctx.room.is_vision_settled {
        ctx.timer_queue.wake_room(TimerKind::Vision, (ctx.now() + 1).next_multiple_of(interval(ctx)));
    }
}

/// Works out anew whether a side sees an entity, for each pair of them that is wanted.
fn look(ctx: &mut SimContext, is_wanted: impl Fn(Handle, ActorId) -> bool) {
    let mut viewers = std::mem::take(&mut ctx.scratch.vision.viewers);
    list_viewers(ctx, &mut viewers);
    for at in 0..ctx.index.present.len() {
        let (subject, mut seen_by) = (ctx.index.present[at].who, SmallVec::new());
        let home = ctx.body(subject).home_side();
        for members in
            viewers.chunk_by(|a, b| a.side == b.side).filter(|members| home.is_some_and(|it| it != members[0].side))
        {
            let side = members[0].side;
            ctx.scratch.work += cost::CANDIDATE;
            if if is_wanted(subject, side) {
                is_seen(ctx, at, members)
            } else {
                ctx.actor(subject).seen_by.contains(&side)
            } {
                seen_by.push(side);
            }
        }
        if ctx.actor(subject).seen_by != seen_by {
            ctx.actor_mut(subject).seen_by = seen_by;
            ctx.record_change(Change::Sight);
        }
    }
    ctx.scratch.vision.viewers = viewers;
}

fn list_viewers(ctx: &mut SimContext, viewers: &mut Vec<Viewer>) {
    viewers.clear();
    ctx.scratch.work += cost::CANDIDATE * ctx.index.present.len() as u64;
    for member in &ctx.index.present {
        let (stat, spot) =
            (ctx.catalog().vision.filter(|_| member.alive && member.holds_damage_pool), ctx.spot(member.who));
        let range =
            stat.map(|stat| from_micros(ctx.stat(member.who, stat))).filter(|&range| range > 0.0).unwrap_or(f64::MIN);
        viewers.extend(ctx.body(member.who).home_side().map(|side| Viewer {
            side,
            spot,
            place: from_fixed(spot),
            range,
        }));
    }
    // The order within a side must be total too, since it decides how many lines are traced.
    viewers.sort_unstable_by(|a, b| (a.side, a.spot).cmp(&(b.side, b.spot)).then(a.range.total_cmp(&b.range)));
}

/// Whether any of a side's members sees the entity at this position among those present.
fn is_seen(ctx: &mut SimContext, at: usize, members: &[Viewer]) -> bool {
    let member = ctx.index.present[at];
    let (body, spot, radius) = (ctx.body(member.who), ctx.spot(member.who), ctx.radius(member.who));
    let stands_for_side = !member.holds_damage_pool && body.home_side() == Some(body.id);
    if stands_for_side || body.is_revealed() {
        return true;
    }
    let (place, beyond) = (from_fixed(spot), body.hidden_beyond().unwrap_or(f64::MAX));
    members.iter().any(|viewer| {
        ctx.scratch.work += 1;
        // Half a millionth is what rounding as stored values do would allow.
        let reach = (viewer.range + radius).min(beyond) + 5e-7;
        reach > 0.0
            && squared_distance(viewer.place, place) < reach * reach
            && terrain::is_clear(ctx, viewer.spot, spot)
    })
}
