// Walking by key. The library shows each step at once, and eases in the server's correction.

import { isForOthers } from "../parts/keys.js";
import { upOf } from "../room/sides.js";

/** @import { Client } from "../../lib/ledger.js" */
/** @import { Renderer, Session } from "../room/session.js" */

/** @type {Record<string, [number, number]>} */
const DIRECTIONS = {
  KeyW: [0, 1],
  KeyA: [-1, 0],
  KeyS: [0, -1],
  KeyD: [1, 0],
  ArrowUp: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, -1],
  ArrowRight: [1, 0],
};

/** @param {Session} session @param {Client} client @param {import("./verdicts.js").Verdicts} verdicts @returns {Renderer} */
export function mountMovement(session, client, verdicts) {
  const { signal } = session;
  /** @type {Set<string>} */
  const held = new Set();
  let [walks, up] = [false, 1];
  /** @type {string | null} The last direction sent. Null when the server may have another. */
  let sent = "0,0";
  let couldWalk = true;

  function steer() {
    const [x, y] = [0, 1].map((axis) => Math.sign([...held].reduce((sum, key) => sum + DIRECTIONS[key][axis], 0)));
    if (!walks || client.status !== "live" || sent === `${x},${y}`) return;
    sent = `${x},${y}`;
    if (x || y) verdicts.reportIfRefused(client.walkToward(x, y * up));
    else client.halt();
  }
  function releaseAll() {
    held.clear();
    steer();
  }

  addEventListener("keydown", (event) => {
    if (!walks || !(event.code in DIRECTIONS) || event.defaultPrevented || isForOthers(event)) return;
    event.preventDefault();
    if (!event.repeat) held.add(event.code);
    steer();
  }, { signal });
  addEventListener("keyup", (event) => held.delete(event.code) && steer(), { signal });
  addEventListener("blur", releaseAll, { signal });
  document.addEventListener("visibilitychange", releaseAll, { signal });
  // The server lets go of a direction when a connection is lost. A walk to a point goes on, so it must not be halted.
  session.onSnapshot(() => {
    if (sent !== "0,0") sent = null;
    steer();
  });

  return ({ summary, me, fight }) => {
    [walks, up] = [summary.movement !== null, upOf(summary)];
    const canWalk = me?.dead === false && !fight?.over &&
      !me.effects.some(({ effect }) => summary.effects[effect]?.drives);
    if (canWalk && !couldWalk) sent = null;
    couldWalk = canWalk;
    steer();
  };
}
