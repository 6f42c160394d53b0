//! Where a plan may go on a timeline. The server decides; this lets a client offer only what it will accept.

use crate::limits::MAX_LISTED_SPOTS;
use crate::{Cast, MILLION, Micros, Plan, Tick};

/// The running cast or a planned entry, in time from now. It uses 128 bits so that no sum overflows.
struct Span {
    start: i128,
    end: i128,
    /// The earliest and the latest that it may be made to end.
    leeway: Option<(i128, i128)>,
}

fn lay_out(cast: Option<&Cast>, plans: impl Iterator<Item = Plan>, now: Tick) -> Vec<Span> {
    let from = |origin: i128, (least, most): (Micros, Micros)| (origin + i128::from(least), origin + i128::from(most));
    let mut spans = Vec::from_iter(cast.map(|cast| Span {
        start: 0,
        end: cast.total_remaining_at(now).into(),
        leeway: cast.leeway.map(|leeway| from(-i128::from(cast.elapsed_at(now)), leeway)),
    }));
    for plan in plans {
        let start = spans.last().map_or(0, |last| last.end);
        let leeway = plan.leeway.map(|leeway| from(start, leeway));
        spans.push(Span { start, end: start + i128::from(plan.length), leeway });
    }
    spans
}

/// The whole ticks strictly inside a span and within a leeway.
fn ticks_inside(span: &Span, (earliest, latest): (i128, i128)) -> impl Iterator<Item = i128> {
    let tick = i128::from(MILLION);
    let first = ((span.start + 1).max(earliest).max(1) + tick - 1) / tick;
    let last = (span.end - 1).min(latest).div_euclid(tick);
    (first..=last).take(MAX_LISTED_SPOTS).map(move |whole| whole * tick)
}

pub(crate) fn spots(cast: Option<&Cast>, plans: impl Iterator<Item = Plan>, now: Tick) -> Vec<Micros> {
    let spans = lay_out(cast, plans, now);
    let mut spots = Vec::from_iter(cast.is_none().then_some(0));
    for (at, span) in spans.iter().enumerate() {
        spots.push(span.end);
        let Some(leeway) = span.leeway else { continue };
        spots.extend(ticks_inside(span, leeway));
        if let Some(next) = spans.get(at + 1).filter(|next| next.leeway.is_none()) {
            spots.extend(ticks_inside(next, leeway));
        }
    }
    spots.sort_unstable();
    spots.dedup();
    spots.into_iter().filter_map(|spot| spot.try_into().ok()).collect()
}
