// Puts a room's parts together, and repaints them.

import { mountArena } from "../arena/arena.js";
import { unfocusClickedButtons } from "../parts/keys.js";
import { hideOrphanedTooltip } from "../parts/tooltip.js";
import { mountBanners } from "./banners.js";
import { mountFrames, mountRoster } from "./frames.js";
import { mountHeader } from "./header.js";
import { mountLog } from "./log.js";
import { mountMeter } from "./meter.js";
import { mountTargeting } from "./targeting.js";
import { mountTimelines } from "./timelines.js";

/** @import { Orders } from "../play/orders.js" */
/** @import { Renderer, Session } from "./session.js" */

/** Lists and figures change no faster than they can be read. */
const SLOW_MS = 100;

/**
 * @param {Session} session
 * @param {{ orders?: Orders, fast?: Renderer[], slow?: Renderer[], onFault?: (error: unknown) => void }} extras
 */
export function runRoom(session, { orders, fast = [], slow = [], onFault }) {
  mountTargeting(session);
  unfocusClickedButtons(session.signal);
  const everyFrame = [mountArena(session, orders), mountFrames(session), mountTimelines(orders), ...fast];
  /** @type {Renderer[]} */
  const throttled = [
    (view) => session.learnNames(view),
    mountHeader(session),
    mountRoster(session),
    mountBanners(session),
    mountMeter(),
    mountLog(session),
    hideOrphanedTooltip,
    ...slow,
  ];
  let slowAt = 0;

  /** @param {number} now */
  function paint(now) {
    if (session.signal.aborted) return;
    const next = requestAnimationFrame(paint);
    let view;
    try {
      view = session.source.view();
    } catch (error) {
      cancelAnimationFrame(next);
      return (onFault ?? reportError)(error);
    }
    if (!view) return;
    if (now >= slowAt) {
      slowAt = now + SLOW_MS;
      for (const render of throttled) render(view);
    }
    for (const render of everyFrame) render(view);
  }
  requestAnimationFrame(paint);
}
