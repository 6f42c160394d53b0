//! The charts that have time along the bottom, as SVG.

use std::fmt::{self, Formatter};
use std::ops::Range;

use ledger_plot::{Axis, Bounds, Plot, Point, round_step};

use super::markup::{card, key};
use crate::format::clock;
use crate::report::{Outcome, Report, TimelinePoint};

pub const BOUNDS: Bounds = Bounds { left: 38.0, right: 344.0, top: 8.0, bottom: 186.0 };
const MAX_BINS: f64 = 24.0;
const MAX_POINTS: usize = 600;
const OUTCOMES: [(Outcome, &str); 4] =
    [(Outcome::Won, "won"), (Outcome::Lost, "lost"), (Outcome::Drawn, "drawn"), (Outcome::Undecided, "undecided")];

/// Makes a plot with time along the bottom, in about `labels` steps, and values from 0 to `top` up the side.
fn time_plot(seconds: Range<f64>, labels: f64, top: f64, unit: &str) -> Plot {
    let step = time_step((seconds.end - seconds.start) / labels);
    let y = Axis::linear(0.0..top, round_step(top / 5.0), |value| format!("{value}{unit}"));
    Plot { bounds: BOUNDS, x: Axis::linear(seconds, step, clock), y }
}

pub fn chart(
    f: &mut Formatter,
    title: &str,
    note: &str,
    plot: &Plot,
    draw: impl FnOnce(&mut Formatter) -> fmt::Result,
) -> fmt::Result {
    card(f, title, note, |f| {
        writeln!(f, "<svg viewBox='0 0 360 208' role='img' aria-label='{title}'>")?;
        plot.axes(f)?;
        draw(f)?;
        writeln!(f, "</svg>")
    })
}

/// Returns a step that reads well on a clock.
pub fn time_step(least: f64) -> f64 {
    let short = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0].into_iter().find(|&step| step >= least);
    short.unwrap_or_else(|| 60.0 * round_step(least / 60.0))
}

pub fn lengths(f: &mut Formatter, report: &Report) -> fmt::Result {
    let Some(all) = report.length.all else { return Ok(()) };
    let width = time_step((all.max - all.min) / MAX_BINS);
    // Empty bins at each side keep a lone bar from filling the chart.
    let first = ((all.min / width) as usize).saturating_sub(2);
    let mut bins = vec![[0_u32; OUTCOMES.len()]; (all.max / width) as usize + 3 - first];
    for run in &report.results {
        bins[(run.seconds / width) as usize - first][run.outcome as usize] += 1;
    }
    let tallest = f64::from(bins.iter().map(|bin| bin.iter().sum()).max().unwrap_or(1_u32));
    let (from, to, rise) = (first as f64 * width, (first + bins.len()) as f64 * width, round_step(tallest / 5.0));
    let plot = time_plot(from..to, 6.0, (tallest / rise).ceil() * rise, "");
    let seen = OUTCOMES.iter().filter(|(outcome, _)| report.results.iter().any(|run| run.outcome == *outcome));
    let legend: String = seen.map(|(_, name)| key(name, name)).collect();
    chart(f, "Fight length", &format!("Runs, in steps of {width}s.{legend}"), &plot, |f| {
        for (nth, bin) in bins.iter().enumerate() {
            let (start, mut below) = (from + nth as f64 * width, 0.0);
            for (outcome, name) in OUTCOMES.into_iter().filter(|&(outcome, _)| bin[outcome as usize] > 0) {
                let runs = f64::from(bin[outcome as usize]);
                let tooltip = format!("{runs} {name}, {} to {}", clock(start), clock(start + width));
                plot.bar(f, name, start..start + width, below..below + runs, &tooltip)?;
                below += runs;
            }
        }
        Ok(())
    })
}

pub fn over_time(f: &mut Formatter, report: &Report) -> fmt::Result {
    if report.timeline.len() < 2 {
        return Ok(());
    }
    if report.timeline.iter().any(|point| point.focus_health.is_some()) {
        let health = |point: &TimelinePoint| point.focus_health.unwrap_or(0.0) * 100.0;
        curve(f, report, ("Health of the focus", "lost"), (100.0, "%"), health)?;
    }
    if report.seats > 0 {
        curve(f, report, ("Living seats", "won"), (report.seats.into(), ""), |point| point.living_seats)?;
    }
    Ok(())
}

fn curve(
    f: &mut Formatter,
    report: &Report,
    (title, colour): (&str, &str),
    (top, unit): (f64, &'static str),
    value: impl Fn(&TimelinePoint) -> f64,
) -> fmt::Result {
    let to = report.timeline.last().map_or(1.0, |point| point.second as f64);
    let plot = time_plot(0.0..to, 7.0, top, unit);
    let stride = report.timeline.len().div_ceil(MAX_POINTS);
    let sampled = |points: &[TimelinePoint]| -> Vec<Point> {
        let points = points.iter().step_by(stride).chain(points.last());
        points.map(|point| [point.second as f64, value(point)]).collect()
    };
    // The longest fights are not typical ones, so their part of the curve is set apart.
    let typical = report.timeline.partition_point(|point| point.runs * 2 >= report.runs.into()).max(1);
    let (most, few) = (&report.timeline[..typical], &report.timeline[typical - 1..]);
    let dotted = if few.len() > 1 { "; dotted once most are over" } else { "" };
    chart(f, title, &format!("Mean of the runs still going{dotted}."), &plot, |f| {
        plot.area(f, colour, &sampled(most))?;
        plot.line(f, colour, &sampled(most))?;
        plot.line(f, &format!("{colour} few"), &sampled(few))
    })
}
