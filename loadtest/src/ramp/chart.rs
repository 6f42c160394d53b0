//! Draws a ramp's latency against its number of clients. Shapes and dashes repeat all that the colours say.

use std::fmt::{self, Formatter};

use ledger_plot::{Axis, Bounds, Plot, Point, round_step, text};

use super::report::RampReport;
use super::stage::RampStage;

const BOUNDS: Bounds = Bounds { left: 64.0, right: 776.0, top: 104.0, bottom: 400.0 };
const LEGEND_Y: f64 = 78.0;

/// The markers, as SVG paths that start at their centre.
const CIRCLE: &str = "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0";
const SQUARE: &str = "m-3-3h6v6h-6z";
const CROSS: &str = "m-4-4l8 8m0-8l-8 8";

/// It brings its own background, since a page's theme need not be the one that the browser prefers.
const STYLE: &str = "\
text{font:13px system-ui,sans-serif;fill:#1f2328}.title{font-size:17px;font-weight:600}.note{font-size:12px}\
.paper{fill:#fff;stroke:#d1d9e0}.grid{stroke:#e4e8ec}.band{stroke:#b6bec7}\
.p99{color:#b8420f}.p50{color:#0a5cc2}.bound{color:#1f2328}\
.line{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round}\
.p50 .line{stroke-dasharray:7 4}.bound .line{stroke-dasharray:2 4;stroke-width:1.5}\
.mark{fill:currentColor;stroke:currentColor;stroke-width:2}.hollow{fill:#fff}\
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.paper{fill:#0d1117;stroke:#3d444d}.grid{stroke:#262c36}\
.band{stroke:#4d5561}.p99{color:#ffa05c}.p50{color:#6cb6ff}.bound{color:#e6edf3}.hollow{fill:#0d1117}}";

impl RampReport {
    /// Returns the chart as an SVG document.
    pub fn chart(&self) -> String {
        Chart::of(self).to_string()
    }
}

struct Chart<'a> {
    report: &'a RampReport,
    plot: Plot,
    /// The last measurement of each number of raids.
    last: Vec<&'a RampStage>,
    /// The measurements that a later one replaced.
    earlier: Vec<&'a RampStage>,
}

impl<'a> Chart<'a> {
    fn of(report: &'a RampReport) -> Self {
        let measured: Vec<_> = report.stages.iter().filter(|stage| stage.verdicts > 0).collect();
        let (mut last, mut earlier) = (Vec::new(), Vec::new());
        for (stage, before) in measured.chunk_by(|a, b| a.raids == b.raids).filter_map(<[_]>::split_last) {
            last.push(*stage);
            earlier.extend(before);
        }
        let clients = last.last().map_or(1.0, |stage| stage.clients as f64) * 1.05;
        let low = measured.iter().map(|stage| stage.latency_ms.p50).fold(report.bound_ms, f64::min);
        let high = measured.iter().map(|stage| stage.latency_ms.p99).fold(report.bound_ms, f64::max);
        let x = Axis::linear(0.0..clients, round_step(clients / 10.0), |clients| clients.to_string());
        let y = Axis::logarithmic(low..high * 1.1, |ms| format!("{ms:.*}", usize::from(ms < 1.0)));
        Self { report, plot: Plot { bounds: BOUNDS, x, y }, last, earlier }
    }

    fn series(
        &self,
        f: &mut Formatter,
        name: &str,
        shape: &str,
        ms: fn(&RampStage) -> f64,
        legend_x: f64,
    ) -> fmt::Result {
        let points: Vec<_> = self.last.iter().map(|stage| [stage.clients as f64, ms(stage)]).collect();
        writeln!(f, "<g class='{name}'>")?;
        self.plot.line(f, "line", &points)?;
        for (stage, &point) in self.last.iter().zip(&points) {
            let class = if stage.generator_limit.is_some() { "mark hollow" } else { "mark" };
            path(f, class, self.plot.pixel(point), shape)?;
        }
        path(f, "line", [legend_x, LEGEND_Y], "h36")?;
        path(f, "mark", [legend_x + 18.0, LEGEND_Y], shape)?;
        legend(f, legend_x + 42.0, name)?;
        writeln!(f, "</g>")
    }

    fn bound(&self, f: &mut Formatter, legend_x: f64) -> fmt::Result {
        let ms = self.report.bound_ms;
        writeln!(f, "<g class='bound'>")?;
        path(f, "line", self.plot.pixel([0.0, ms]), &format!("H{}", BOUNDS.right))?;
        path(f, "line", [legend_x, LEGEND_Y], "h28")?;
        legend(f, legend_x + 34.0, &format!("bound, {ms:.1} ms"))?;
        writeln!(f, "</g>")
    }

    fn generator_limits(&self, f: &mut Formatter, legend_x: f64) -> fmt::Result {
        let band = |f: &mut Formatter, x: f64, y: f64, height: f64| {
            writeln!(f, "<rect x='{:.1}' y='{y}' width='18' height='{height}' fill='url(#hatch)'/>", x - 9.0)
        };
        let limited: Vec<_> = self.last.iter().filter(|stage| stage.generator_limit.is_some()).collect();
        if limited.is_empty() {
            return Ok(());
        }
        for stage in limited {
            band(f, self.plot.pixel([stage.clients as f64, 0.0])[0], BOUNDS.top, BOUNDS.bottom - BOUNDS.top)?;
        }
        band(f, legend_x + 9.0, LEGEND_Y - 9.0, 18.0)?;
        legend(f, legend_x + 24.0, "load generator was the limit")
    }

    fn earlier_measurements(&self, f: &mut Formatter, legend_x: f64) -> fmt::Result {
        if self.earlier.is_empty() {
            return Ok(());
        }
        for stage in &self.earlier {
            path(f, "p99 line", self.plot.pixel([stage.clients as f64, stage.latency_ms.p99]), CROSS)?;
        }
        path(f, "p99 line", [legend_x + 4.0, LEGEND_Y], CROSS)?;
        legend(f, legend_x + 16.0, "p99 of an earlier try")
    }
}

fn path(f: &mut Formatter, class: &str, [x, y]: Point, shape: &str) -> fmt::Result {
    writeln!(f, "<path class='{class}' d='M{x:.1} {y:.1}{shape}'/>")
}

fn legend(f: &mut Formatter, x: f64, label: &str) -> fmt::Result {
    text(f, [x, LEGEND_Y + 4.0], "start", label)
}

impl fmt::Display for Chart<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (finding, cause) = (self.report.finding(), self.report.cause());
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="800" height="460" viewBox="0 0 800 460" role="img">
<title>Latency against clients</title>
<desc>{finding}. {cause}.</desc>
<style>{STYLE}</style>
<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path class="band" d="M3 0v6" stroke-width="1.5"/></pattern>
<rect class="paper" x="0.5" y="0.5" width="799" height="459" rx="6"/>
<text class="title" x="16" y="30">{finding}</text>
<text class="note" x="16" y="51">{cause}.</text>"#
        )?;
        let Bounds { left, right, top, bottom } = BOUNDS;
        self.plot.axes(f)?;
        text(f, [left.midpoint(right), bottom + 42.0], "middle", "Clients")?;
        writeln!(f, "<g transform='rotate(-90)'>")?;
        text(f, [-top.midpoint(bottom), 22.0], "middle", "Command to verdict, ms (log scale)")?;
        writeln!(f, "</g>")?;
        self.generator_limits(f, if self.earlier.is_empty() { 384.0 } else { 560.0 })?;
        self.bound(f, 200.0)?;
        self.series(f, "p50", SQUARE, |stage| stage.latency_ms.p50, 108.0)?;
        self.series(f, "p99", CIRCLE, |stage| stage.latency_ms.p99, 16.0)?;
        self.earlier_measurements(f, 384.0)?;
        writeln!(f, "</svg>")
    }
}
