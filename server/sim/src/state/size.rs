//! How large state is, in bytes by a fixed tariff, so that every machine and every replay counts alike.

use super::{
    Actor, Brain, Cast, Casting, Cooldowns, EffectInstance, Effects, Links, Missile, Piles, Pools, Position, Prompts,
    Room, Stats, Tables, Timeline,
};

pub const ENTITY: u64 = 1_024;
/// A stat, a link, a pool, a `keep` or a timer.
pub const VALUE: u64 = 32;
pub const INSTANCE: u64 = 192;
pub const CASTING: u64 = 384;
/// A table's row, a cooldown, a question or a planned entry.
pub const ROW: u64 = 64;
pub const CARD: u64 = 16;
pub const PLAYER: u64 = 256;

/// Every component must say, or the list of components does not compile.
pub trait Size {
    fn size(&self) -> u64;
}

macro_rules! sizes {
    ($($type:ty: |$it:pat_param| $size:expr;)*) => {$(
        impl Size for $type {
            fn size(&self) -> u64 {
                let $it = self;
                $size
            }
        }
    )*};
}

fn each(size: u64, count: usize) -> u64 {
    size * count as u64
}

sizes! {
    Room: |room| room.missiles.iter().map(Size::size).sum::<u64>()
        + each(ROW, room.orphaned_prompts.len())
        + each(PLAYER, room.fight.as_ref().map_or(0, |fight| fight.departed.len()));
    Missile: |missile| missile.cast.size() + missile.sweep.as_ref().map_or(0, |it| ROW + each(CARD, it.meeting.passed.len()));
    Actor: |actor| ENTITY + each(CARD, actor.grants.len() + actor.awards.0.len());
    Stats: |stats| each(VALUE, stats.each.len() + stats.talents.ranks.len() + stats.talents.modifiers.len());
    Pools: |pools| each(VALUE, pools.0.len());
    Links: |links| each(VALUE, links.0.len());
    Effects: |effects| effects.iter().map(Size::size).sum();
    EffectInstance: |instance| INSTANCE + each(VALUE, instance.keeps.len() + instance.timers.len());
    Cast: |cast| cast.running.as_deref().map_or(0, Size::size);
    Casting: |cast| CASTING + each(VALUE, cast.keeps.len()) + each(CARD, cast.notes.as_ref().map_or(0, |it| it.struck.len()));
    Cooldowns: |cooldowns| cooldowns.0.iter().map(|charges| ROW + each(CARD, charges.returns.len())).sum();
    Timeline: |timeline| each(ROW, timeline.0.len());
    Piles: |piles| each(CARD, piles.total());
    Position: |position| each(CARD, position.route.points.len()) + position.dash.as_ref().map_or(0, |_| 2 * CASTING);
    Tables: |tables| each(ROW, tables.0.len());
    Prompts: |prompts| each(ROW, prompts.0.len());
    Brain: |brain| each(VALUE, brain.0.len());
}
