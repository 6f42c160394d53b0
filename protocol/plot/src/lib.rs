//! A small SVG plotter, shared by the reports of `ledger sim` and the load tester.
//!
//! It writes only geometry. The caller opens the `<svg>` element, and styles each shape through its class.

use std::fmt::{Formatter, Result};
use std::ops::Range;

/// An x and a y.
pub type Point = [f64; 2];

/// A range of values, and the labelled ticks along it.
pub struct Axis {
    range: Range<f64>,
    is_logarithmic: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Puts a tick at each multiple of `step`. The range must not be empty or go below 0.
    pub fn linear(range: Range<f64>, step: f64, label: impl Fn(f64) -> String) -> Self {
        let multiples = ((range.start / step).ceil() as u64..=(range.end / step) as u64).map(|nth| nth as f64 * step);
        Self { range, is_logarithmic: false, ticks: multiples.map(|tick| (tick, label(tick))).collect() }
    }

    /// Widens the range to round numbers, and puts a tick at each. Values below 0.1 are drawn at 0.1.
    pub fn logarithmic(range: Range<f64>, label: impl Fn(f64) -> String) -> Self {
        let start = round_numbers(-1).take_while(|&tick| tick <= range.start).last().unwrap_or(0.1);
        let end = round_numbers(-1).find(|&tick| tick > range.end.max(start)).unwrap_or(f64::MAX);
        let ticks = round_numbers(-1).filter(|tick| (start..=end).contains(tick));
        Self { range: start..end, is_logarithmic: true, ticks: ticks.map(|tick| (tick, label(tick))).collect() }
    }

    /// How far along the axis a value lies, from 0 to 1.
    fn fraction(&self, value: f64) -> f64 {
        let Range { start, end } = self.range;
        if self.is_logarithmic { (value.max(start) / start).log(end / start) } else { (value - start) / (end - start) }
    }
}

/// Yields 1, 2, 5, 10, 20 and so on, starting at a power of ten.
fn round_numbers(first_power: i32) -> impl Iterator<Item = f64> {
    (first_power..20).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
}

/// The first of 1, 2, 5, 10, 20 and so on that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    round_numbers(0).find(|&step| step >= least).unwrap_or(least)
}

/// The rectangle of the picture that holds the data, in pixels.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

/// Two axes laid over a part of the picture. Its methods take points in the units of the data.
pub struct Plot {
    pub bounds: Bounds,
    pub x: Axis,
    pub y: Axis,
}

impl Plot {
    pub fn pixel(&self, [x, y]: Point) -> Point {
        let Bounds { left, right, top, bottom } = self.bounds;
        [left + (right - left) * self.x.fraction(x), bottom - (bottom - top) * self.y.fraction(y)]
    }

    /// Draws the grid lines and ticks, with the class `grid`, and their labels.
    pub fn axes(&self, f: &mut Formatter) -> Result {
        let Bounds { left, right, bottom, .. } = self.bounds;
        for (value, label) in &self.y.ticks {
            let [_, y] = self.pixel([0.0, *value]);
            writeln!(f, "<path class='grid' d='M{left} {y:.1}H{right}'/>")?;
            text(f, [left - 6.0, y + 4.0], "end", label)?;
        }
        self.x.ticks.iter().try_for_each(|(value, label)| {
            let [x, _] = self.pixel([*value, 0.0]);
            writeln!(f, "<path class='grid' d='M{x:.1} {bottom}v4'/>")?;
            text(f, [x, bottom + 17.0], "middle", label)
        })
    }

    pub fn line(&self, f: &mut Formatter, class: &str, points: &[Point]) -> Result {
        writeln!(f, "<polyline class='{class}' points='{}'/>", self.pixels(points))
    }

    /// Fills the area between a line and the bottom of the plot.
    pub fn area(&self, f: &mut Formatter, class: &str, points: &[Point]) -> Result {
        let (Some(first), Some(last)) = (points.first(), points.last()) else { return Ok(()) };
        let base = [last, first].map(|[x, _]| [*x, self.y.range.start]);
        writeln!(f, "<polygon class='{class}' points='{}'/>", self.pixels(&[points, &base].concat()))
    }

    /// Draws a bar that is one pixel narrower than its range, so that neighbours stay apart.
    pub fn bar(&self, f: &mut Formatter, class: &str, x: Range<f64>, y: Range<f64>, tooltip: &str) -> Result {
        let ([left, top], [right, bottom]) = (self.pixel([x.start, y.end]), self.pixel([x.end, y.start]));
        let (x, width, height) = (left + 0.5, right - left - 1.0, bottom - top);
        write!(f, "<rect class='{class}' x='{x:.1}' y='{top:.1}' width='{width:.1}' height='{height:.1}'>")?;
        writeln!(f, "<title>{}</title></rect>", escape(tooltip))
    }

    fn pixels(&self, points: &[Point]) -> String {
        let pixels = points.iter().map(|&point| self.pixel(point)).map(|[x, y]| format!("{x:.1},{y:.1}"));
        pixels.collect::<Vec<_>>().join(" ")
    }
}

/// Writes text at a pixel. `anchor` is `start`, `middle` or `end`.
pub fn text(f: &mut Formatter, [x, y]: Point, anchor: &str, words: &str) -> Result {
    writeln!(f, "<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{}</text>", escape(words))
}

/// Makes text safe inside an element or a quoted attribute of SVG or HTML.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

#[cfg(test)]
mod tests {
    use std::fmt::from_fn;

    use super::*;

    fn plot(y: Axis) -> Plot {
        let x = Axis::linear(3.0..13.0, 5.0, |tick| format!("<{tick}"));
        Plot { bounds: Bounds { left: 10.0, right: 110.0, top: 0.0, bottom: 200.0 }, x, y }
    }

    #[test]
    fn a_logarithmic_axis_widens_to_round_numbers_and_clamps_what_is_below_it() {
        let plot = plot(Axis::logarithmic(1.5..70.0, |tick| tick.to_string()));
        let labels: Vec<_> = plot.y.ticks.iter().map(|(_, label)| label.as_str()).collect();
        assert_eq!(labels, ["1", "2", "5", "10", "20", "50", "100"]);
        assert_eq!(plot.pixels(&[[3.0, 0.0], [8.0, 10.0], [13.0, 100.0]]), "10.0,200.0 60.0,100.0 110.0,0.0");
    }

    #[test]
    fn shapes_are_placed_by_their_values_and_labels_are_escaped() {
        let plot = plot(Axis::linear(0.0..4.0, 2.0, |tick| tick.to_string()));
        let axes = from_fn(|f| plot.axes(f)).to_string();
        assert!(axes.contains("<text x='30.0' y='217.0' text-anchor='middle'>&lt;5</text>"), "{axes}");
        assert_eq!(axes.matches("<text").count(), 5);
        assert_eq!(
            from_fn(|f| plot.bar(f, "a", 4.0..6.0, 1.0..3.0, "b & c")).to_string(),
            "<rect class='a' x='20.5' y='50.0' width='19.0' height='100.0'><title>b &amp; c</title></rect>\n"
        );
        assert_eq!(
            from_fn(|f| plot.area(f, "a", &[[3.0, 4.0], [8.0, 2.0]])).to_string(),
            "<polygon class='a' points='10.0,0.0 60.0,100.0 60.0,200.0 10.0,200.0'/>\n"
        );
    }
}
