// Tells how far a straight line is free of a map's obstacles. Only the server finds ways round them.

/** @import { MapInfo, Place } from "./summary.js" */
/** @typedef {readonly number[]} At It starts with an x and a y. */

/** What comes no nearer to an obstacle than this only grazes it. */
const GRAZE = 1e-4;

/** @type {WeakMap<MapInfo, Place[][]>} */
const fixedSegments = new WeakMap();

/** @param {MapInfo} map */
function segmentsOf(map) {
  let segments = fixedSegments.get(map);
  if (!segments) {
    const { edge, walls, blocks } = map;
    /** @type {Place[][]} */
    const outlines = edge
      ? [...blocks, [edge.min, [edge.max[0], edge.min[1]], edge.max, [edge.min[0], edge.max[1]]]]
      : blocks;
    const lines = [...walls, ...outlines.map((outline) => [...outline, ...outline.slice(0, 1)])];
    segments = lines.flatMap((line) => line.slice(1).map((end, at) => [line[at], end]));
    fixedSegments.set(map, segments);
  }
  return segments;
}

/** The walls, blocks, pillars and closed doors near a place. */
export class Obstacles {
  /**
   * @param {MapInfo | null} map
   * @param {(door: number) => boolean} isOpen
   * @param {At} around
   * @param {number} within
   */
  constructor(map, isOpen, [x, y], within) {
    const isNear = (/** @type {Place} */ a, /** @type {Place} */ b, /** @type {number} */ margin) =>
      x >= Math.min(a[0], b[0]) - margin && x <= Math.max(a[0], b[0]) + margin &&
      y >= Math.min(a[1], b[1]) - margin && y <= Math.max(a[1], b[1]) + margin;
    const doors = map?.doors.filter((_, door) => !isOpen(door)).map(({ ends }) => ends) ?? [];
    /** @readonly Each is two ends. */
    this.segments = [map ? segmentsOf(map) : [], doors].flatMap((all) => all.filter(([a, b]) => isNear(a, b, within)));
    /** @readonly */
    this.pillars = map?.pillars.filter(({ centre, radius }) => isNear(centre, centre, within + radius)) ?? [];
  }

  /**
   * How far a body of this radius gets on a straight line, which is the line's length if nothing is in its way.
   * @param {At} from
   * @param {At} to
   */
  reach([x, y], [toX, toY], radius = 0) {
    let reach = Math.hypot(toX - x, toY - y);
    const [east, north] = [(toX - x) / reach, (toY - y) / reach];
    const along = (/** @type {Place} */ place) => (place[0] - x) * east + (place[1] - y) * north;
    const aside = (/** @type {Place} */ place) => (place[1] - y) * east - (place[0] - x) * north;
    const meetCircle = (/** @type {Place} */ centre, /** @type {number} */ size) => {
      if (!(along(centre) > 0 && Math.abs(aside(centre)) < size - GRAZE)) return;
      reach = Math.min(reach, along(centre) - Math.sqrt(size ** 2 - aside(centre) ** 2));
    };
    for (const pillar of this.pillars) meetCircle(pillar.centre, pillar.radius + radius);
    for (const ends of this.segments) {
      const first = aside(ends[0]) < aside(ends[1]) ? 0 : 1;
      const a = ends[first], b = ends[1 - first];
      if (aside(a) > radius || aside(b) < -radius) continue;
      const run = along(b) - along(a), rise = aside(b) - aside(a);
      const span = Math.hypot(run, rise), crossing = along(a) - aside(a) * run / rise;
      // The body first touches the segment's line this far to the left of its own.
      const touch = -radius * run / span;
      if (rise > GRAZE && crossing > 0 && touch >= aside(a) && touch <= aside(b)) {
        reach = Math.min(reach, crossing - radius * span / rise);
      }
      meetCircle(a, radius);
      meetCircle(b, radius);
    }
    return Math.max(0, reach);
  }
}
