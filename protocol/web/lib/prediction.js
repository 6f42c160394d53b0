// Shows a player's own entity where it will be when a command that is sent now arrives, so that walking answers at once.

import { Kind } from "./constants.js";
import { poseAt } from "./motion.js";
import { holds } from "./readiness.js";
import { View } from "./view.js";

/** @import { Pose } from "./motion.js" */
/** @import { Replica } from "./replica.js" */
/** @import { Intent } from "./requests.js" */

/** @typedef {{intent: Intent, tick: number}} Walk A command with no verdict, and the tick on which it should arrive. */

/** A correction shrinks to about a third in this time. */
const EASING_MS = 100;
/** This stands in for the edge of a room that has no arena. */
const FAR = 1e9;

/** @param {Intent} intent */
export const isWalk = ({ type }) => type === "WalkTo" || type === "WalkToward" || type === "Halt";

/**
 * @param {Replica} replica
 * @param {number} tick
 * @param {Walk[]} walks
 * @returns {(Pose & {entity: number, leap: number}) | null} A correction longer than `leap` is not worth easing.
 */
export function predict(replica, tick, walks) {
  const view = new View(replica, tick);
  const { me, summary } = view;
  if (!me) return null;
  const motion = replica.facts.values(Kind.Motion, me.id);
  const speed = me.stat(summary.movement);
  const known = { entity: me.id, leap: Math.max(1, speed ?? 0) };
  const isRefused = me.dead || view.fight?.over || holds(view, me, "drives");
  if (walks.length === 0 || speed === null || isRefused) return { ...poseAt(motion, tick), ...known };
  const held = holds(view, me, "roots") || holds(view, me, "stunsExcept");
  const stride = held ? 0 : Math.max(0, speed) / summary.rate;
  let pose = poseAt(motion, Math.min(walks[0].tick, tick));
  walks.forEach((walk, at) => {
    const ticks = Math.min(walks[at + 1]?.tick ?? tick, tick) - walk.tick;
    pose = stride > 0 ? walked(pose, walk.intent, Math.max(0, ticks) * stride, view) : { ...pose, moving: false };
  });
  return { ...pose, ...known };
}

/**
 * @param {Pose} pose
 * @param {Intent} intent
 * @param {number} distance
 * @param {View} view
 * @returns {Pose}
 */
function walked({ position: [x, y, z], facing }, intent, distance, view) {
  const radius = view.me?.radius ?? 0;
  const obstacles = view.obstacles([x, y], distance + radius);
  const { min, max } = view.summary.arena ?? { min: [-FAR, -FAR], max: [FAR, FAR] };
  const here = [x, y];
  // A direction meets an edge and slides along it to a corner, so there are at most two legs.
  for (let leg = 0; leg < 2; leg++) {
    let way = [0, 0];
    if (intent.type === "WalkTo") {
      way = here.map((from, axis) => Math.max(min[axis], Math.min(intent.point[axis], max[axis])) - from);
    } else if (intent.type === "WalkToward") {
      const room = here.map((from, axis) => (intent.direction[axis] < 0 ? min : max)[axis] - from);
      const free = room.map((gap, axis) => Math.abs(gap) > 1e-6 ? intent.direction[axis] : 0);
      const reach = Math.min(...free.map((part, axis) => part === 0 ? Infinity : room[axis] / part));
      if (reach < Infinity) way = free.map((part) => part * reach);
    }
    const length = Math.hypot(way[0], way[1]);
    if (length < 1e-6) break;
    facing = [way[0] / length, way[1] / length];
    const step = Math.min(distance, length);
    const free = obstacles.reach(here, here.map((from, axis) => from + facing[axis] * step), radius);
    for (const axis of [0, 1]) here[axis] += facing[axis] * free;
    if (free < step - 1e-6) break;
    if (distance < length) return { position: [here[0], here[1], z], facing, moving: true };
    distance -= length;
  }
  return { position: [here[0], here[1], z], facing, moving: false };
}

/** The gap between what was shown and what the server then said, which closes over a few frames. */
export class Correction {
  #gap = [0, 0];
  #since = 0;

  /** @param {number} now */
  #left(now) {
    const share = Math.exp(Math.min(0, this.#since - now) / EASING_MS);
    return this.#gap.map((part) => Math.abs(part * share) < 1e-4 ? 0 : part * share);
  }

  /**
   * @param {ReturnType<typeof predict>} before
   * @param {ReturnType<typeof predict>} after
   * @param {number} now
   */
  absorb(before, after, now) {
    let gap = [0, 0];
    if (before && after && before.entity === after.entity) {
      gap = this.#left(now).map((part, axis) => part + before.position[axis] - after.position[axis]);
      if (Math.hypot(gap[0], gap[1]) > after.leap) gap = [0, 0];
    }
    [this.#gap, this.#since] = [gap, now];
  }

  /**
   * @param {Pose} pose
   * @param {number} now
   * @returns {Pose}
   */
  applyTo({ position: [x, y, z], facing, moving }, now) {
    const [dx, dy] = this.#left(now);
    return { position: [x + dx, y + dy, z], facing, moving };
  }
}
