//! Where a plan may go on a timeline. The server decides; this lets a client offer only what it will accept.

use crate::limits::MAX_LISTED_SPOTS;
use crate::{Cast, MILLION, Micros, Plan, Tick};

/// The running cast or a planned entry, in time from now. Wide, so that no sum overflows.
struct Stretch {
    start: i128,
    end: i128,
    /// The earliest and the latest that it may be made to end.
    leeway: Option<(i128, i128)>,
}

fn lay_out(cast: Option<&Cast>, plans: impl Iterator<Item = Plan>, now: Tick) -> Vec<Stretch> {
    let from = |origin: i128, (least, most): (Micros, Micros)| (origin + i128::from(least), origin + i128::from(most));
    let mut stretches = Vec::from_iter(cast.map(|cast| Stretch {
        start: 0,
        end: cast.total_remaining_at(now).into(),
        leeway: cast.leeway.map(|leeway| from(-i128::from(cast.elapsed_at(now)), leeway)),
    }));
    for plan in plans {
        let start = stretches.last().map_or(0, |last| last.end);
        let leeway = plan.leeway.map(|leeway| from(start, leeway));
        stretches.push(Stretch { start, end: start + i128::from(plan.length), leeway });
    }
    stretches
}

/// The whole ticks strictly inside a stretch and within a leeway.
fn ticks_inside(stretch: &Stretch, (earliest, latest): (i128, i128)) -> impl Iterator<Item = i128> {
    let tick = i128::from(MILLION);
    let first = ((stretch.start + 1).max(earliest).max(1) + tick - 1) / tick;
    let last = (stretch.end - 1).min(latest).div_euclid(tick);
    (first..=last).take(MAX_LISTED_SPOTS).map(move |whole| whole * tick)
}

pub(crate) fn spots(cast: Option<&Cast>, plans: impl Iterator<Item = Plan>, now: Tick) -> Vec<Micros> {
    let stretches = lay_out(cast, plans, now);
    let mut spots = Vec::from_iter(cast.is_none().then_some(0));
    for (at, stretch) in stretches.iter().enumerate() {
        spots.push(stretch.end);
        let Some(leeway) = stretch.leeway else { continue };
        spots.extend(ticks_inside(stretch, leeway));
        if let Some(next) = stretches.get(at + 1).filter(|next| next.leeway.is_none()) {
            spots.extend(ticks_inside(next, leeway));
        }
    }
    spots.sort_unstable();
    spots.dedup();
    spots.into_iter().filter_map(|spot| spot.try_into().ok()).collect()
}
