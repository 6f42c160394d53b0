// The floor, what lies on it, and what flies over it.

import { hueOf } from "../numbers.js";
import { boundsOf, isHostile } from "../room/sides.js";
import { COLOURS } from "./graphics.js";

/** @import { Entity, View } from "../../lib/ledger.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Graphics } from "./graphics.js" */

const LEAST_GRID_PIXELS = 24;

/** @param {Graphics} graphics @param {Camera} camera @param {View} view */
export function drawFloor(graphics, camera, { summary }) {
  const bounds = boundsOf(summary);
  const outside = [[-1, -1], [camera.width + 1, camera.height + 1]];
  const [[left, one], [right, other]] = bounds ? [camera.toScreen(bounds.min), camera.toScreen(bounds.max)] : outside;
  const [top, bottom] = [Math.min(one, other), Math.max(one, other)];
  graphics.path([[left, top], [right, top], [right, bottom], [left, bottom]]).close().fill("#121722").stroke(
    "#46536b",
    2,
  );

  const gap = 5 ** Math.ceil(Math.log(LEAST_GRID_PIXELS / camera.scale) / Math.log(5)) * camera.scale;
  const origin = camera.toScreen([0, 0]);
  /** @param {number} axis @param {number} from @param {number} to */
  const crossings = (axis, from, to) => {
    const first = origin[axis] + Math.ceil((from - origin[axis]) / gap) * gap;
    return Array.from(
      { length: Math.max(0, Math.ceil((to - first) / gap)) },
      (_, at) => Math.round(first + at * gap) + 0.5,
    );
  };
  graphics.path(
    ...crossings(0, Math.max(left, 0), Math.min(right, camera.width)).map((x) => [[x, top], [x, bottom]]),
    ...crossings(1, Math.max(top, 0), Math.min(bottom, camera.height)).map((y) => [[left, y], [right, y]]),
  ).stroke("#1c2433");
}

/** An enemy's area is hatched, with a broken edge. @param {Graphics} graphics @param {Camera} camera @param {View} view @param {Entity} area */
export function drawGroundArea(graphics, camera, view, area) {
  const [x, y] = camera.toScreen(area.position);
  const radius = area.radius * camera.scale;
  const hostile = isHostile(view, area);
  graphics.circle([x, y], radius).fill(hostile ? "#ff6a3d2e" : "#63d69a22");
  graphics.stroke(hostile ? "#ff8a5c" : COLOURS.good, 1.5, hostile ? [5, 3] : []);
  if (hostile) {
    const chords = Array.from({ length: 7 }, (_, at) => {
      const offset = (at - 3) / 3.6 * radius * Math.SQRT1_2;
      const half = Math.sqrt(radius ** 2 / 2 - offset ** 2);
      return [[x + offset - half, y + offset + half], [x + offset + half, y + offset - half]];
    });
    graphics.path(...chords).stroke("#ff8a5c40");
  }
}

/** @param {Graphics} graphics @param {Camera} camera @param {View} view */
export function drawMissiles(graphics, camera, view) {
  for (const { from, position, ability } of view.missiles) {
    const [[fromX, fromY], [x, y]] = [camera.toScreen(from), camera.toScreen(position)];
    const tail = Math.min(1, graphics.rem * 1.3 / (Math.hypot(x - fromX, y - fromY) || 1));
    graphics.path([[x, y], [x + (fromX - x) * tail, y + (fromY - y) * tail]]).stroke(
      `hsl(${hueOf(ability)} 90% 70% / 0.5)`,
      2,
    );
    graphics.circle([x, y], graphics.rem * 0.17).fill(`hsl(${hueOf(ability)} 100% 85%)`);
  }
}
