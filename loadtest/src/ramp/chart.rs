//! A ramp's latency against its clients, as SVG. Shapes and dashes say all that colours do.

use std::fmt::{self, Formatter};

use super::report::RampReport;
use super::stage::Stage;

const LEFT: f64 = 64.0;
const RIGHT: f64 = 776.0;
const TOP: f64 = 104.0;
const BOTTOM: f64 = 400.0;
const LEGEND: f64 = 78.0;
const MOST_CLIENT_TICKS: f64 = 10.0;
/// The foot of the scale, which is logarithmic.
const LEAST_MS: f64 = 0.1;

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

#[derive(Clone, Copy)]
enum Series {
    P99,
    P50,
}

impl Series {
    fn name(self) -> &'static str {
        match self {
            Self::P99 => "p99",
            Self::P50 => "p50",
        }
    }

    fn of(self, stage: &Stage) -> f64 {
        match self {
            Self::P99 => stage.latency_ms.p99,
            Self::P50 => stage.latency_ms.p50,
        }
    }

    fn mark(self, f: &mut Formatter, x: f64, y: f64, is_hollow: bool) -> fmt::Result {
        let class = if is_hollow { "mark hollow" } else { "mark" };
        match self {
            Self::P99 => writeln!(f, r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="3.5"/>"#),
            Self::P50 => writeln!(f, r#"<path class="{class}" d="M{x:.1} {y:.1}m-3-3h6v6h-6z"/>"#),
        }
    }
}

pub(super) struct Chart<'a> {
    report: &'a RampReport,
    /// Each stage's last measurement, and those that it replaced.
    last: Vec<&'a Stage>,
    earlier: Vec<&'a Stage>,
    client_tick: f64,
    most_clients: f64,
    ms_ticks: Vec<f64>,
}

/// 1, 2, 5, 10, 20 and so on, times a power of ten.
fn round_numbers(from_power: i32) -> impl Iterator<Item = f64> {
    (from_power..).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
}

impl<'a> Chart<'a> {
    pub fn of(report: &'a RampReport) -> Self {
        let measured: Vec<_> = report.stages.iter().filter(|stage| stage.verdicts > 0).collect();
        let (mut last, mut earlier) = (Vec::new(), Vec::new());
        for (stage, before) in measured.chunk_by(|a, b| a.raids == b.raids).filter_map(<[_]>::split_last) {
            last.push(*stage);
            earlier.extend(before);
        }
        let most_clients = last.last().map_or(1.0, |stage| stage.clients as f64) * 1.05;
        let client_tick = round_numbers(0).find(|tick| tick * MOST_CLIENT_TICKS >= most_clients).unwrap_or(1.0);
        let low = measured.iter().map(|stage| stage.latency_ms.p50).fold(report.bound_ms, f64::min).max(LEAST_MS);
        let high = measured.iter().map(|stage| stage.latency_ms.p99).fold(report.bound_ms, f64::max).max(low);
        let foot = round_numbers(-1).take_while(|&tick| tick <= low).last().unwrap_or(LEAST_MS);
        let head = round_numbers(-1).find(|&tick| tick > high * 1.1).unwrap_or(high);
        let ms_ticks = round_numbers(-1).skip_while(|&tick| tick < foot).take_while(|&tick| tick <= head).collect();
        Self { report, last, earlier, client_tick, most_clients, ms_ticks }
    }

    fn x(&self, clients: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * clients / self.most_clients
    }

    fn y(&self, ms: f64) -> f64 {
        let (foot, head) = (self.ms_ticks[0], self.ms_ticks[self.ms_ticks.len() - 1]);
        BOTTOM - (BOTTOM - TOP) * (ms.max(foot) / foot).log(head / foot)
    }

    fn axes(&self, f: &mut Formatter) -> fmt::Result {
        for &ms in &self.ms_ticks {
            let y = self.y(ms);
            writeln!(f, r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
            text(f, LEFT - 8.0, y + 4.0, "end", &format!("{ms:.*}", usize::from(ms < 1.0)))?;
        }
        let ticks = (0..).map(|tick| f64::from(tick) * self.client_tick);
        for clients in ticks.take_while(|&clients| clients <= self.most_clients) {
            writeln!(f, r#"<path class="band" d="M{:.1} {BOTTOM}v5"/>"#, self.x(clients))?;
            text(f, self.x(clients), BOTTOM + 20.0, "middle", &clients.to_string())?;
        }
        writeln!(f, r#"<path class="band" d="M{LEFT} {BOTTOM}H{RIGHT}"/>"#)?;
        text(f, (LEFT + RIGHT) / 2.0, BOTTOM + 42.0, "middle", "Clients")?;
        writeln!(f, r#"<g transform="rotate(-90)">"#)?;
        text(f, -(TOP + BOTTOM) / 2.0, 22.0, "middle", "Command to verdict, ms (log scale)")?;
        writeln!(f, "</g>")
    }

    fn series(&self, f: &mut Formatter, series: Series, legend_x: f64) -> fmt::Result {
        let place = |stage: &Stage| (self.x(stage.clients as f64), self.y(series.of(stage)));
        let points: Vec<_> =
            self.last.iter().map(|stage| place(stage)).map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        writeln!(f, r#"<g class="{}"><polyline class="line" points="{}"/>"#, series.name(), points.join(" "))?;
        for stage in &self.last {
            let (x, y) = place(stage);
            series.mark(f, x, y, stage.generator_limit.is_some())?;
        }
        writeln!(f, r#"<path class="line" d="M{legend_x} {LEGEND}h36"/>"#)?;
        series.mark(f, legend_x + 18.0, LEGEND, false)?;
        text(f, legend_x + 42.0, LEGEND + 4.0, "start", series.name())?;
        writeln!(f, "</g>")
    }

    fn bound(&self, f: &mut Formatter, legend_x: f64) -> fmt::Result {
        let (ms, y) = (self.report.bound_ms, self.y(self.report.bound_ms));
        writeln!(f, r#"<g class="bound"><path class="line" d="M{LEFT} {y:.1}H{RIGHT}M{legend_x} {LEGEND}h28"/></g>"#)?;
        text(f, legend_x + 34.0, LEGEND + 4.0, "start", &format!("bound, {ms:.1} ms"))
    }

    fn generator_limits(&self, f: &mut Formatter, legend_x: f64) -> fmt::Result {
        let band = |f: &mut Formatter, x: f64, y: f64, height: f64| {
            writeln!(f, r#"<rect x="{:.1}" y="{y}" width="18" height="{height}" fill="url(#hatch)"/>"#, x - 9.0)
        };
        let limited: Vec<_> = self.last.iter().filter(|stage| stage.generator_limit.is_some()).collect();
        if limited.is_empty() {
            return Ok(());
        }
        limited.iter().try_for_each(|stage| band(f, self.x(stage.clients as f64), TOP, BOTTOM - TOP))?;
        band(f, legend_x + 9.0, LEGEND - 9.0, 18.0)?;
        text(f, legend_x + 24.0, LEGEND + 4.0, "start", "load generator was the limit")
    }

    fn earlier_measurements(&self, f: &mut Formatter, legend_x: f64) -> fmt::Result {
        let cross = |f: &mut Formatter, x: f64, y: f64| {
            writeln!(f, r#"<g class="p99"><path class="line" d="M{x:.1} {y:.1}m-4-4l8 8m0-8l-8 8"/></g>"#)
        };
        if self.earlier.is_empty() {
            return Ok(());
        }
        self.earlier.iter().try_for_each(|it| cross(f, self.x(it.clients as f64), self.y(it.latency_ms.p99)))?;
        cross(f, legend_x + 4.0, LEGEND)?;
        text(f, legend_x + 16.0, LEGEND + 4.0, "start", "p99 of an earlier try")
    }
}

/// No words here come from the server, so none needs escaping.
fn text(f: &mut Formatter, x: f64, y: f64, anchor: &str, words: &str) -> fmt::Result {
    writeln!(f, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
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
        self.axes(f)?;
        self.generator_limits(f, if self.earlier.is_empty() { 384.0 } else { 560.0 })?;
        self.bound(f, 200.0)?;
        self.series(f, Series::P50, 108.0)?;
        self.series(f, Series::P99, 16.0)?;
        self.earlier_measurements(f, 384.0)?;
        writeln!(f, "</svg>")
    }
}
