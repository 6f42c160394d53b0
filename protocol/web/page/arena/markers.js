// Draws a marker for each fighter. Allies are round, enemies are diamonds, and the dead are crosses.

import { hueOf } from "../numbers.js";
import { titleOf } from "../room/session.js";
import { isHostile } from "../room/sides.js";
import { nameIn } from "../text.js";
import { COLOURS } from "./graphics.js";

/** @import { Entity, View } from "../../lib/ledger.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Graphics } from "./graphics.js" */

/** An ally with more than this share of its health needs no bar. */
const HURT = 0.85;

/** Its true radius, but never too small to see or to click. @param {Graphics} graphics @param {Camera} camera @param {Entity} entity */
export function radiusOf(graphics, camera, entity) {
  const summoned = entity.owner !== null && !entity.seat;
  return Math.max(entity.radius * camera.scale, graphics.rem * (summoned ? 0.32 : 0.55));
}

/** @param {Graphics} graphics @param {Camera} camera @param {View} view @param {Entity} entity */
export function drawMarker(graphics, camera, view, entity) {
  const [x, y] = camera.toScreen(entity.position);
  const radius = radiusOf(graphics, camera, entity);
  if (entity.dead) {
    const arm = Math.min(radius, graphics.rem) * 0.6;
    graphics.path([[x - arm, y - arm], [x + arm, y + arm]], [[x + arm, y - arm], [x - arm, y + arm]]).stroke(
      COLOURS.dim,
      2,
    );
    return;
  }
  const hostile = isHostile(view, entity);
  const colour = hostile ? COLOURS.bad : `hsl(${hueOf(entity.archetype ?? 0)} 62% 68%)`;
  const [ahead, aside] = [entity.facing[0], -entity.facing[1] * camera.up];
  /** Returns the point at these offsets in front and to the side. @param {number} front @param {number} side */
  const at = (front, side) => [x + ahead * front - aside * side, y + aside * front + ahead * side];
  const nose = Math.max(graphics.rem * 0.35, radius * 0.3);
  graphics.path([at(radius + nose, 0), at(radius * 0.85, nose), at(radius * 0.85, -nose)]).fill(
    hostile ? "#ffc4bc" : COLOURS.text,
  );
  if (hostile) {
    graphics.circle([x, y], radius).fill("#4a1714").stroke(colour, 1);
    const tip = radius * 0.95;
    graphics.path([[x, y - tip], [x + tip, y], [x, y + tip], [x - tip, y]]).close().fill(colour);
  } else graphics.circle([x, y], radius).fill(colour).stroke(COLOURS.dark, 1.5);
  if (radius >= graphics.rem * 0.5) {
    const initial = [...nameIn(view.summary.archetypes, entity.archetype)][0] ?? "";
    graphics.write(initial, [x, y + 0.5], COLOURS.dark, Math.min(radius / graphics.rem * 1.3, 1.5), false);
  }

  const { health, cast } = entity;
  if (cast) graphics.circle([x, y], radius + 2.5, cast.progress).stroke(COLOURS.gold, hostile ? 3 : 1.5);
  if (health && health.value < health.max * (hostile ? 1 : HURT)) {
    const [left, top] = [x - radius, y - radius - 6];
    graphics.path([[left, top], [x + radius, top]]).stroke("#000", 4);
    graphics.path([[left, top], [left + 2 * radius * health.value / health.max, top]]).stroke(
      hostile ? COLOURS.bad : COLOURS.good,
      2,
    );
  }
}

/** The name above a marker, and an enemy's cast below it. @param {Graphics} graphics @param {Camera} camera @param {View} view @param {Entity} entity */
export function drawLabel(graphics, camera, view, entity) {
  const [x, y] = camera.toScreen(entity.position);
  const reach = radiusOf(graphics, camera, entity) + graphics.rem * 1.15;
  const own = entity === view.me;
  if (own) graphics.circle([x, y], reach - graphics.rem * 0.8).stroke(COLOURS.gold, 2.5);
  graphics.write(titleOf(view, entity), [x, y - reach], own ? COLOURS.gold : COLOURS.text, 0.92);
  if (entity.cast && isHostile(view, entity)) {
    graphics.write(nameIn(view.summary.abilities, entity.cast.ability), [x, y + reach], COLOURS.gold, 0.92);
  }
}

/** Four corners round the target. @param {Graphics} graphics @param {Camera} camera @param {Entity} entity */
export function drawReticle(graphics, camera, entity) {
  const [x, y] = camera.toScreen(entity.position);
  const [far, arm] = [radiusOf(graphics, camera, entity) + graphics.rem * 0.45, graphics.rem * 0.45];
  const corners = [[1, 1], [1, -1], [-1, 1], [-1, -1]].map((
    [h, v],
  ) => [[x + h * (far - arm), y + v * far], [x + h * far, y + v * far], [x + h * far, y + v * (far - arm)]]);
  graphics.path(...corners).stroke("#fff", 2);
}
