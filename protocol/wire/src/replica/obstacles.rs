//! Tells how far a straight line is free of a map's obstacles. Only the server finds ways round them.

use crate::*;

/// An x and a y, in whole units.
type Place = [f64; 2];

/// What comes no nearer to an obstacle than this only grazes it.
const GRAZE: f64 = 1e-4;

/// The walls, blocks, pillars and closed doors near a place. Its figures are in whole units.
#[derive(Clone, Debug, Default)]
pub struct Obstacles {
    segments: Vec<[Place; 2]>,
    circles: Vec<(Place, f64)>,
}

impl MapInfo {
    /// Returns the two ends of each straight piece of its walls, its blocks and its edge.
    pub fn segments(&self) -> impl Iterator<Item = [[Micros; 2]; 2]> {
        let edge = self.edge.into_iter().flat_map(|[[left, top], [right, bottom]]| {
            let corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
            (0..4).map(move |at| [corners[at], corners[(at + 1) % 4]])
        });
        let closing = self.blocks.iter().filter_map(|outline| Some([*outline.last()?, *outline.first()?]));
        let lines = self.blocks.iter().chain(&self.walls);
        lines.flat_map(|line| line.windows(2).map(|pair| [pair[0], pair[1]])).chain(closing).chain(edge)
    }
}

impl View<'_> {
    /// Gathers the obstacles that come within a distance of a place. It looks over the whole map, so keep the result
    /// for all of one frame's questions.
    pub fn obstacles(self, around: Place, within: f64) -> Obstacles {
        let Some(map) = &self.summary().map else { return Obstacles::default() };
        let doors = map.doors.iter().enumerate().filter(|&(door, _)| !self.is_open(door)).map(|(_, door)| door.ends);
        let segments = map.segments().chain(doors);
        let is_near = |[a, b]: [Place; 2], margin: f64| {
            (0..2).all(|axis| (a[axis].min(b[axis]) - margin..=a[axis].max(b[axis]) + margin).contains(&around[axis]))
        };
        let segments = segments.map(|ends| ends.map(|end| end.map(from_micros)));
        let circles = map.pillars.iter().map(|pillar| (pillar.centre.map(from_micros), from_micros(pillar.radius)));
        Obstacles {
            segments: segments.filter(|&ends| is_near(ends, within)).collect(),
            circles: circles.filter(|&(centre, radius)| is_near([centre; 2], within + radius)).collect(),
        }
    }
}

impl Obstacles {
    /// How far a body of this radius gets on a straight line, which is the line's length if nothing is in its way.
    pub fn reach(&self, from: Place, to: Place, radius: f64) -> f64 {
        let length = (to[0] - from[0]).hypot(to[1] - from[1]);
        let way = [0, 1].map(|axis| (to[axis] - from[axis]) / length);
        // How far a place is along the line, and how far to its left.
        let relative = |[x, y]: Place| {
            let (x, y) = (x - from[0], y - from[1]);
            [x * way[0] + y * way[1], y * way[0] - x * way[1]]
        };
        let to_circle = |[along, aside]: Place, size: f64| {
            (along > 0.0 && aside.abs() < size - GRAZE).then(|| along - (size * size - aside * aside).sqrt())
        };
        let to_segment = |&ends: &[Place; 2]| {
            let [a, b] = ends.map(relative);
            let [a, b] = if a[1] < b[1] { [a, b] } else { [b, a] };
            let (run, rise) = (b[0] - a[0], b[1] - a[1]);
            // The body first touches the segment's line this far to the left of its own.
            let (span, crossing) = (run.hypot(rise), a[0] - a[1] * run / rise);
            let meets = rise > GRAZE && crossing > 0.0 && (a[1]..=b[1]).contains(&(-radius * run / span));
            [meets.then(|| crossing - radius * span / rise), to_circle(a, radius), to_circle(b, radius)]
        };
        let circles = self.circles.iter().map(|&(centre, size)| to_circle(relative(centre), size + radius));
        self.segments.iter().flat_map(to_segment).chain(circles).flatten().fold(length, f64::min).max(0.0)
    }

    /// Whether a body of this radius gets all the way. With 0, it is whether one place is in sight of the other.
    pub fn is_clear(&self, from: Place, to: Place, radius: f64) -> bool {
        self.reach(from, to, radius) >= (to[0] - from[0]).hypot(to[1] - from[1]) - GRAZE
    }
}
