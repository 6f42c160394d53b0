// The map's obstacles, and the ground that the viewer's side can see.

import { isFighter, viewpoint } from "../room/sides.js";
import { COLOURS } from "./graphics.js";

/** @import { MapInfo, View } from "../../lib/ledger.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Graphics } from "./graphics.js" */

/** An outline of sight has this many rays, and two more at each corner and each side of a pillar. */
const RAYS = 72;
/** Past this many nearby corners, they get no rays of their own. */
const MOST_CORNERS = 300;

/** A large map has too many corners to trace in each frame. @type {WeakMap<MapInfo, Path2D[]>} */
const traced = new WeakMap();

/** @param {MapInfo} map */
function trace(map) {
  const [blocks, pillars, walls] = [new Path2D(), new Path2D(), new Path2D()];
  const add = (/** @type {Path2D} */ path, /** @type {number[][]} */ line) =>
    line.forEach(([x, y], at) => at ? path.lineTo(x, y) : path.moveTo(x, y));
  for (const block of map.blocks) add(blocks, [...block, ...block.slice(0, 1)]);
  for (const wall of map.walls) add(walls, wall);
  for (const { centre: [x, y], radius } of map.pillars) {
    pillars.moveTo(x + radius, y);
    pillars.arc(x, y, radius, 0, 2 * Math.PI);
  }
  traced.set(map, [blocks, pillars, walls]);
  return [blocks, pillars, walls];
}

/** @param {Graphics} graphics @param {Camera} camera @param {View} view */
export function drawMap(graphics, camera, view) {
  const [{ map }, { context }] = [view.summary, graphics];
  if (!map) return;
  const [blocks, pillars, walls] = traced.get(map) ?? trace(map);
  context.save();
  context.transform(camera.scale, 0, 0, -camera.scale * camera.up, ...camera.toScreen([0, 0]));
  context.setLineDash([]);
  Object.assign(context, { fillStyle: "#2b3446", strokeStyle: "#6b778a", lineWidth: 1.5 / camera.scale });
  for (const path of [blocks, pillars]) {
    context.fill(path);
    context.stroke(path);
  }
  context.lineWidth = 4 / camera.scale;
  context.stroke(walls);
  context.restore();
  map.doors.forEach(({ ends }, door) => {
    graphics.path(ends.map((end) => camera.toScreen(end)));
    if (view.isOpen(door)) graphics.stroke(`${COLOURS.gold}66`, 1.5, [3, 5]);
    else graphics.stroke(COLOURS.gold, 5);
  });
}

/**
 * The outline of what is in sight of a place, on the canvas.
 * @param {Camera} camera @param {View} view @param {readonly number[]} from @param {number} range
 */
export function sightOutline(camera, view, [x, y], range) {
  const obstacles = view.obstacles([x, y], range);
  const bearing = (/** @type {number[]} */ to) => Math.atan2(to[1] - y, to[0] - x);
  const sides = obstacles.pillars.flatMap(({ centre, radius }) => {
    const half = Math.asin(Math.min(1, radius / Math.hypot(centre[0] - x, centre[1] - y)));
    return [bearing(centre) - half, bearing(centre) + half];
  });
  const corners = new Set([...obstacles.segments.flat().map(bearing), ...sides]);
  const angles = Array.from({ length: RAYS }, (_, at) => at / RAYS * 2 * Math.PI);
  if (corners.size <= MOST_CORNERS) { for (const angle of corners) angles.push(angle - 1e-3, angle + 1e-3); }
  return angles.map((angle) => (angle + 4 * Math.PI) % (2 * Math.PI)).sort((a, b) => a - b).map((angle) => {
    const toward = (/** @type {number} */ by) => [x + Math.cos(angle) * by, y + Math.sin(angle) * by];
    return camera.toScreen(toward(obstacles.reach([x, y], toward(range))));
  });
}

/** Darkens the floor, and lights what the side sees. @param {Graphics} graphics @param {Camera} camera @param {View} view */
export function drawFog(graphics, camera, view) {
  const { vision, sides } = view.summary;
  // A match's spectator has no side of its own.
  const own = sides.length > 0 ? view.me : viewpoint(view);
  if (vision === null || !own || view.fight?.over) return;
  const viewers = view.entities.filter((it) => it.isAllyOf(own) && isFighter(view, it) && !it.dead);
  const outlines = viewers.map((it) => sightOutline(camera, view, it.position, Math.max(0, it.stat(vision) ?? 0)));
  graphics.context.fillStyle = "#04050899";
  graphics.context.fillRect(0, 0, camera.width, camera.height);
  graphics.path(...outlines).fill("#9db4e024");
}
