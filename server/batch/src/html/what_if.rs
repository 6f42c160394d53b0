//! The pages for a sweep and for a comparison.

use std::fmt::{self, Display, Formatter};

use ledger_plot::{Axis, Plot, Point, escape, round_step};

use super::charts::{BOUNDS, chart, time_step};
use super::markup::{card, head, problems};
use crate::format::clock;
use crate::sweep::Series;
use crate::{Comparison, Sweep};

const MAX_LABELS: f64 = 6.0;

impl Sweep {
    pub fn html(&self) -> impl Display {
        fmt::from_fn(|f| sweep(f, self))
    }
}

impl Comparison {
    pub fn html(&self) -> impl Display {
        fmt::from_fn(|f| comparison(f, self))
    }
}

fn sweep(f: &mut Formatter, sweep: &Sweep) -> fmt::Result {
    head(f, &sweep.sweep[0].encounter, &escape(&sweep.conditions()))?;
    problems(f, &sweep.problems())?;
    let labels = sweep.labels();
    let parts =
        |label: &str, part: usize| Vec::from_iter(label.split(' ').filter_map(|it| it.split('=').nth(part))).join(", ");
    let (names, last) = (escape(&parts(&labels[0], 0)), labels.len() as f64 - 1.0);
    let plot = |y: Axis| {
        let x = Axis::linear(0.0..last, round_step(last / MAX_LABELS), |at| parts(&labels[at as usize], 1));
        Plot { bounds: BOUNDS, x, y }
    };
    writeln!(f, "<div class='row'>")?;
    for Series { title, rates } in sweep.series() {
        let plot = plot(Axis::linear(0.0..100.0, 20.0, |share| format!("{share}%")));
        chart(f, &escape(&title), &format!("By {names}, with 95% intervals where runs differ."), &plot, |f| {
            for (at, bounds) in rates.iter().enumerate().filter_map(|(at, (_, bounds))| Some((at, (*bounds)?))) {
                plot.line(f, "undecided", &bounds.map(|share| [at as f64, share * 100.0]))?;
            }
            plot.line(f, "won", &points(rates.iter().map(|(rate, _)| rate * 100.0)))
        })?;
    }
    let top = sweep.seconds().into_iter().fold(1.0, f64::max);
    let plot = plot(Axis::linear(0.0..top, time_step(top / 5.0), clock));
    chart(f, "Mean length", &format!("By {names}."), &plot, |f| {
        plot.line(f, "drawn", &points(sweep.seconds().into_iter()))
    })?;
    writeln!(f, "</div></body></html>")
}

fn points(values: impl Iterator<Item = f64>) -> Vec<Point> {
    values.enumerate().map(|(at, value)| [at as f64, value]).collect()
}

fn comparison(f: &mut Formatter, comparison: &Comparison) -> fmt::Result {
    head(f, &comparison.report.encounter, &escape(&comparison.report.conditions()))?;
    problems(f, &comparison.problems())?;
    card(f, "Differences", comparison.note(), |f| {
        writeln!(f, "<table><tr><td></td><th>{}</th></tr>", Comparison::COLUMNS.join("</th><th>"))?;
        for difference in &comparison.differences {
            writeln!(
                f,
                "<tr><th>{}</th><td>{}</td></tr>",
                escape(&difference.figure),
                difference.cells().join("</td><td>")
            )?;
        }
        writeln!(f, "</table>")
    })?;
    writeln!(f, "</body></html>")
}
