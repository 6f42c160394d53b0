// Numbers that rise from hits, and rings that spread from cues. Only the hits that the viewer has a part in are shown.

import { reducedMotion } from "../dom.js";
import { amount } from "../numbers.js";
import { COLOURS } from "./graphics.js";

/** @import { Point, View } from "../../lib/ledger.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Graphics } from "./graphics.js" */
/** @typedef {{ born: number, target: number, heal: boolean, landed: number }} Floater */

const LIFE_MS = 1100;
/** Hits on one entity within this time add up to one number. */
const MERGE_MS = 400;
const MOST = 12;

/** @param {import("../room/session.js").Session} session */
export function combatText(session) {
  /** @type {Floater[]} */
  let hits = [];
  /** @type {{ born: number, at: Point }[]} */
  let rings = [];
  /** @type {number | null} */
  let subject = null;

  session.onSnapshot(() => [hits, rings] = [[], []]);
  session.onEvent((event) => {
    const born = performance.now();
    if (event.type === "Cue" && event.at) rings = [...rings.slice(1 - MOST), { born, at: event.at }];
    if (event.type !== "Damage" && event.type !== "Heal") return;
    const { source, target, landed } = event;
    if (subject === null || landed <= 0 || (source !== subject && target !== subject)) return;
    const heal = event.type === "Heal";
    const recent = hits.find((it) => it.target === target && it.heal === heal && born - it.born < MERGE_MS);
    if (recent) recent.landed += landed;
    else hits = [...hits.slice(1 - MOST), { born, target, heal, landed }];
  });

  /** @param {Graphics} graphics @param {Camera} camera @param {View} view */
  return (graphics, camera, view) => {
    subject = view.me?.id ?? session.target ?? view.focus[0]?.id ?? null;
    /** Sets the opacity for an item's age, and returns how far it has travelled. @param {number} born */
    const travel = (born) => {
      const age = Math.min(1, (performance.now() - born) / LIFE_MS);
      graphics.context.globalAlpha = 1 - age ** 3;
      return reducedMotion.matches ? 0.5 : age;
    };
    for (const { born, at } of rings) {
      graphics.circle(camera.toScreen(at), graphics.rem * (1 + 4 * travel(born))).stroke(COLOURS.gold, 3);
    }
    for (const { born, target, heal, landed } of hits) {
      const entity = view.entity(target);
      if (!entity) continue;
      const [x, y] = camera.toScreen(entity.position);
      const aside = (entity.radius * camera.scale + graphics.rem * 2.4) * (heal ? -1 : 1);
      const colour = heal ? COLOURS.good : entity === view.me ? COLOURS.bad : COLOURS.text;
      graphics.write(
        `${heal ? "+" : "−"}${amount(landed)}`,
        [x + aside, y - graphics.rem * 3 * travel(born)],
        colour,
        1,
      );
    }
    graphics.context.globalAlpha = 1;
  };
}
