// The ground that each cast will act on. It fills from its start as the cast winds up.

import { isHostile } from "../room/sides.js";
import { sightOutline } from "./map.js";

/** @import { AreaInfo, Entity, View } from "../../lib/ledger.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Graphics } from "./graphics.js" */

const ARC_POINTS = 48;
/** A missile with no width is still drawn this wide. */
const LEAST_WIDTH = 0.15;

/**
 * The outline of an area that points along x from the origin.
 * @param {AreaInfo} area @param {number} length
 */
function outlineOf({ shape, breadth }, length) {
  if (shape === "Line" || shape === "Missile") {
    const half = Math.max(breadth, LEAST_WIDTH) / 2;
    return [[0, -half], [length, -half], [length, half], [0, half]];
  }
  const spread = (shape === "Cone" ? Math.min(breadth, 360) : 360) * Math.PI / 180;
  const angles = Array.from({ length: ARC_POINTS + 1 }, (_, at) => (at / ARC_POINTS - 0.5) * spread);
  return [
    ...(shape === "Cone" ? [[0, 0]] : []),
    ...angles.map((angle) => [Math.cos(angle) * length, Math.sin(angle) * length]),
  ];
}

/** @param {Graphics} graphics @param {Camera} camera @param {View} view @param {Entity} caster */
function drawCast(graphics, camera, view, caster) {
  const { cast, position, facing } = caster;
  if (!cast) return;
  const aim = view.locate(cast.aim);
  for (const area of view.summary.abilities[cast.ability]?.areas ?? []) {
    const origin = area.atAim ? aim : position;
    if (!origin) continue;
    const [dx, dy] = area.shape === "Missile" && aim ? [aim[0] - origin[0], aim[1] - origin[1]] : facing;
    const [cos, sin] = [Math.cos(Math.atan2(dy, dx)), Math.sin(Math.atan2(dy, dx))];
    const place = (/** @type {number[]} */ [x, y]) =>
      camera.toScreen([origin[0] + x * cos - y * sin, origin[1] + x * sin + y * cos]);
    const trace = (/** @type {number} */ share) =>
      graphics.path(outlineOf(area, area.length * share).map(place)).close();
    const colour = isHostile(view, caster) === area.hostile ? "#ff6a3d" : "#63b8d6";
    graphics.context.save();
    if (area.needsSight && view.summary.map) {
      graphics.path(sightOutline(camera, view, origin, area.length + area.breadth * Number(area.shape !== "Cone") + 1));
      graphics.context.clip();
    }
    trace(1).fill(`${colour}22`).stroke(`${colour}aa`, 1.5);
    trace(cast.channelling ? 1 : cast.progress).fill(`${colour}38`);
    graphics.context.restore();
  }
}

/** @param {Graphics} graphics @param {Camera} camera @param {View} view */
export function drawTelegraphs(graphics, camera, view) {
  for (const caster of view.entities) drawCast(graphics, camera, view, caster);
}
