// Fighters on the arena. Allies are round, enemies are diamonds, and the dead are crosses.

import { hueOf } from "../numbers.js";
import { titleOf } from "../room/session.js";
import { isHostile } from "../room/sides.js";
import { nameIn } from "../words.js";
import { INK } from "./pen.js";

/** @import { Entity, View } from "../../lib/ledger.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Pen } from "./pen.js" */

/** An ally with more than this share of its health needs no bar. */
const HURT = 0.85;

/** Its true radius, but never too small to see or to click. @param {Pen} pen @param {Camera} camera @param {Entity} entity */
export function radiusOf(pen, camera, entity) {
  const summoned = entity.owner !== null && !entity.seat;
  return Math.max(entity.radius * camera.scale, pen.rem * (summoned ? 0.32 : 0.55));
}

/** @param {Pen} pen @param {Camera} camera @param {View} view @param {Entity} entity */
export function drawToken(pen, camera, view, entity) {
  const [x, y] = camera.toScreen(entity.position);
  const radius = radiusOf(pen, camera, entity);
  if (entity.dead) {
    const arm = Math.min(radius, pen.rem) * 0.6;
    pen.path([[x - arm, y - arm], [x + arm, y + arm]], [[x + arm, y - arm], [x - arm, y + arm]]).stroke(INK.dim, 2);
    return;
  }
  const hostile = isHostile(view, entity);
  const colour = hostile ? INK.bad : `hsl(${hueOf(entity.archetype ?? 0)} 62% 68%)`;
  const [ahead, aside] = [entity.facing[0], -entity.facing[1]];
  /** A point so far in front and to the side. @param {number} front @param {number} side */
  const at = (front, side) => [x + ahead * front - aside * side, y + aside * front + ahead * side];
  const nose = Math.max(pen.rem * 0.35, radius * 0.3);
  pen.path([at(radius + nose, 0), at(radius * 0.85, nose), at(radius * 0.85, -nose)]).fill(
    hostile ? "#ffc4bc" : INK.text,
  );
  if (hostile) {
    pen.circle([x, y], radius).fill("#4a1714").stroke(colour, 1);
    const tip = radius * 0.95;
    pen.path([[x, y - tip], [x + tip, y], [x, y + tip], [x - tip, y]]).close().fill(colour);
  } else pen.circle([x, y], radius).fill(colour).stroke(INK.dark, 1.5);
  if (radius >= pen.rem * 0.5) {
    const initial = [...nameIn(view.summary.archetypes, entity.archetype)][0] ?? "";
    pen.write(initial, [x, y + 0.5], INK.dark, Math.min(radius / pen.rem * 1.3, 1.5), false);
  }

  const { health, cast } = entity;
  if (cast) pen.circle([x, y], radius + 2.5, cast.progress).stroke(INK.gold, hostile ? 3 : 1.5);
  if (health && health.value < health.max * (hostile ? 1 : HURT)) {
    const [left, top] = [x - radius, y - radius - 6];
    pen.path([[left, top], [x + radius, top]]).stroke("#000", 4);
    pen.path([[left, top], [left + 2 * radius * health.value / health.max, top]]).stroke(
      hostile ? INK.bad : INK.good,
      2,
    );
  }
}

/** The name above a token, and an enemy's cast below it. @param {Pen} pen @param {Camera} camera @param {View} view @param {Entity} entity */
export function drawLabel(pen, camera, view, entity) {
  const [x, y] = camera.toScreen(entity.position);
  const reach = radiusOf(pen, camera, entity) + pen.rem * 1.15;
  const own = entity === view.me;
  if (own) pen.circle([x, y], reach - pen.rem * 0.8).stroke(INK.gold, 2.5);
  pen.write(titleOf(view, entity), [x, y - reach], own ? INK.gold : INK.text, 0.92);
  if (entity.cast && isHostile(view, entity)) {
    pen.write(nameIn(view.summary.abilities, entity.cast.ability), [x, y + reach], INK.gold, 0.92);
  }
}

/** Four corners round the target. @param {Pen} pen @param {Camera} camera @param {Entity} entity */
export function drawReticle(pen, camera, entity) {
  const [x, y] = camera.toScreen(entity.position);
  const [far, arm] = [radiusOf(pen, camera, entity) + pen.rem * 0.45, pen.rem * 0.45];
  const corners = [[1, 1], [1, -1], [-1, 1], [-1, -1]].map((
    [h, v],
  ) => [[x + h * (far - arm), y + v * far], [x + h * far, y + v * far], [x + h * far, y + v * (far - arm)]]);
  pen.path(...corners).stroke("#fff", 2);
}
