//! The charts that have time along the bottom, as SVG.

use std::fmt::{self, Formatter};

use super::{card, key};
use crate::names::clock;
use crate::report::{Moment, Outcome, Report};

const LEFT: f64 = 38.0;
const RIGHT: f64 = 344.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = 186.0;
const MOST_BINS: f64 = 24.0;
const MOST_POINTS: usize = 600;
const OUTCOMES: [(Outcome, &str); 3] =
    [(Outcome::Won, "won"), (Outcome::Lost, "lost"), (Outcome::Undecided, "undecided")];

/// Maps seconds and values to the picture.
struct Axes {
    from: f64,
    to: f64,
    /// Between labels, in seconds.
    step: f64,
    top: f64,
    unit: &'static str,
}

impl Axes {
    fn x(&self, second: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * (second - self.from) / (self.to - self.from)
    }

    fn y(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * value / self.top
    }

    fn open(&self, f: &mut Formatter, title: &str) -> fmt::Result {
        writeln!(f, "<svg viewBox='0 0 360 208' role='img' aria-label='{title}'>")?;
        for value in multiples(round_step(self.top / 5.0), 0.0, self.top) {
            let y = self.y(value);
            writeln!(f, "<path class='grid' d='M{LEFT} {y:.1}H{RIGHT}'/>")?;
            writeln!(f, "<text x='{}' y='{:.1}' text-anchor='end'>{value}{}</text>", LEFT - 6.0, y + 4.0, self.unit)?;
        }
        multiples(self.step, self.from, self.to).try_for_each(|second| {
            let x = self.x(second);
            writeln!(f, "<path class='grid' d='M{x:.1} {BOTTOM}v4'/>")?;
            writeln!(f, "<text x='{x:.1}' y='{}' text-anchor='middle'>{}</text>", BOTTOM + 17.0, clock(second))
        })
    }
}

fn multiples(step: f64, from: f64, to: f64) -> impl Iterator<Item = f64> {
    ((from / step).ceil() as u64..=(to / step) as u64).map(move |nth| nth as f64 * step)
}

/// The first of 1, 2, 5, 10, 20... that is large enough.
fn round_step(least: f64) -> f64 {
    let steps = (0..20).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    steps.into_iter().find(|&step| step >= least).unwrap_or(least)
}

/// A step that reads well on a clock.
fn time_step(least: f64) -> f64 {
    let short = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0].into_iter().find(|&step| step >= least);
    short.unwrap_or_else(|| 60.0 * round_step(least / 60.0))
}

pub fn lengths(f: &mut Formatter, report: &Report) -> fmt::Result {
    let Some(all) = report.length.all else { return Ok(()) };
    let width = time_step((all.max - all.min) / MOST_BINS);
    // Empty bins at each side keep a lone bar from filling the chart.
    let first = ((all.min / width) as usize).saturating_sub(2);
    let mut bins = vec![[0_u32; 3]; (all.max / width) as usize + 3 - first];
    for run in &report.results {
        bins[(run.seconds / width) as usize - first][run.outcome as usize] += 1;
    }
    let tallest = f64::from(bins.iter().map(|bin| bin.iter().sum()).max().unwrap_or(1_u32));
    let (from, to, rise) = (first as f64 * width, (first + bins.len()) as f64 * width, round_step(tallest / 5.0));
    let axes = Axes { from, to, step: time_step((to - from) / 6.0), top: (tallest / rise).ceil() * rise, unit: "" };
    let seen = OUTCOMES.iter().filter(|(outcome, _)| report.results.iter().any(|run| run.outcome == *outcome));
    let legend: String = seen.map(|(_, name)| key(name, name)).collect();
    card(f, "Fight length", &format!("Runs, in steps of {width}s.{legend}"), |f| {
        axes.open(f, "Fight length")?;
        bins.iter().enumerate().try_for_each(|(nth, bin)| column(f, &axes, from + nth as f64 * width, width, bin))?;
        writeln!(f, "</svg>")
    })
}

fn column(f: &mut Formatter, axes: &Axes, second: f64, seconds: f64, bin: &[u32; 3]) -> fmt::Result {
    let (x, width) = (axes.x(second) + 0.5, axes.x(second + seconds) - axes.x(second) - 1.0);
    let mut below = 0.0;
    for (outcome, name) in OUTCOMES {
        let runs = f64::from(bin[outcome as usize]);
        if runs > 0.0 {
            below += runs;
            let (y, height) = (axes.y(below), BOTTOM - axes.y(runs));
            write!(f, "<rect class='{name}' x='{x:.1}' y='{y:.1}' width='{width:.1}' height='{height:.1}'>")?;
            writeln!(f, "<title>{runs} {name}, {} to {}</title></rect>", clock(second), clock(second + seconds))?;
        }
    }
    Ok(())
}

pub fn over_time(f: &mut Formatter, report: &Report) -> fmt::Result {
    if report.timeline.len() < 2 {
        return Ok(());
    }
    if report.timeline.iter().any(|moment| moment.focus_health.is_some()) {
        let health = |moment: &Moment| moment.focus_health.unwrap_or(0.0) * 100.0;
        curve(f, report, ("Health of the focus", "lost"), (100.0, "%"), health)?;
    }
    if report.seats > 0 {
        curve(f, report, ("Living seats", "won"), (report.seats.into(), ""), |moment| moment.living_seats)?;
    }
    Ok(())
}

fn curve(
    f: &mut Formatter,
    report: &Report,
    (title, colour): (&str, &str),
    (top, unit): (f64, &'static str),
    value: impl Fn(&Moment) -> f64,
) -> fmt::Result {
    let to = report.timeline.last().map_or(1.0, |moment| moment.second as f64);
    let axes = Axes { from: 0.0, to, step: time_step(to / 7.0), top, unit };
    let stride = report.timeline.len().div_ceil(MOST_POINTS);
    let points = |moments: &[Moment]| -> String {
        let moments = moments.iter().step_by(stride).chain(moments.last());
        moments.map(|moment| format!("{:.1},{:.1} ", axes.x(moment.second as f64), axes.y(value(moment)))).collect()
    };
    // The longest fights are not typical ones, so their part of the curve is set apart.
    let typical = report.timeline.partition_point(|moment| moment.runs * 2 >= report.runs.into()).max(1);
    let (most, few) = (&report.timeline[..typical], &report.timeline[typical - 1..]);
    let dotted = if few.len() > 1 { "; dotted once most are over" } else { "" };
    card(f, title, &format!("Mean of the runs still going{dotted}."), |f| {
        axes.open(f, title)?;
        let end = axes.x(few[0].second as f64);
        writeln!(f, "<polygon class='{colour}' points='{LEFT},{BOTTOM} {}{end:.1},{BOTTOM}'/>", points(most))?;
        writeln!(f, "<polyline class='{colour}' points='{}'/>", points(most))?;
        writeln!(f, "<polyline class='{colour} few' points='{}'/></svg>", points(few))
    })
}
