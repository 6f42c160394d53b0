// A running cast, the plans after it, and where another may go. Sums are in millionths of a tick, so they are exact.

import { aimAt, MILLION } from "./fields.js";

/** @import { Aim } from "./fields.js" */

/**
 * @typedef {object} Cast
 * @property {number} ability
 * @property {Aim} aim
 * @property {boolean} channelling It is past its wind-up.
 * @property {boolean} open It has no length, and runs until it is released or stopped.
 * @property {number} length Of the wind-up or the channel, whichever is running.
 * @property {number} elapsed Of that length.
 * @property {number} progress From 0 to 1.
 * @property {number} remaining With any channel to come.
 * @property {number} speed How much `elapsed` grows in a tick.
 * @property {number} pushed How far it has been pushed back in all, while this client watched.
 * @property {Leeway | null} leeway
 */

/**
 * @typedef {object} Plan
 * @property {number} ability
 * @property {Aim} aim
 * @property {number} start From `Math.floor(view.tick)`, as spots are. It is what `unplan` takes.
 * @property {number} length
 * @property {boolean} fromHand
 * @property {Leeway | null} leeway
 */

/** @typedef {{least: number, most: number}} Leeway How long after its start a cancellable entry may be made to end. */

export const [CHANNELLING, OPEN] = [1, 2];
const [CANCELLABLE, FROM_HAND] = [4, 8];
const MAX_SPOTS_IN_AN_ENTRY = 100_000;

/**
 * @param {number[]} cast
 * @param {number} tick
 */
function castTimes([, , since, length, before, clock, flags, channel], tick) {
  const elapsed = Math.min(before + clock * (tick - since), flags & OPEN ? Infinity : length);
  return { elapsed, remaining: (flags & OPEN ? 0 : length - elapsed) + channel };
}

/**
 * @param {number} flags
 * @param {number} least
 * @param {number} most
 */
const leeway = (flags, least, most) => flags & CANCELLABLE ? { least: least / MILLION, most: most / MILLION } : null;

/**
 * @param {number[]} f
 * @param {number} tick
 * @param {number} pushed
 * @returns {Cast}
 */
export function readCast(f, tick, pushed) {
  const { elapsed, remaining } = castTimes(f, tick);
  const open = (f[6] & OPEN) !== 0;
  return {
    ability: f[0],
    aim: aimAt(f, 1, 10),
    channelling: (f[6] & CHANNELLING) !== 0,
    open,
    length: f[3] / MILLION,
    elapsed: elapsed / MILLION,
    progress: open || f[3] <= 0 ? 1 : Math.max(0, elapsed / f[3]),
    remaining: remaining / MILLION,
    speed: f[5] / MILLION,
    pushed,
    leeway: leeway(f[6], f[8], f[9]),
  };
}

/**
 * @param {number[] | undefined} cast
 * @param {number[][]} plans
 * @param {number} tick A whole one.
 * @returns {Plan[]}
 */
export function readPlans(cast, plans, tick) {
  const stretches = layOut(cast, plans, tick).slice(cast ? 1 : 0);
  return plans.map((f, at) => ({
    ability: f[0],
    aim: aimAt(f, 1, 6),
    start: stretches[at].start / MILLION,
    length: f[2] / MILLION,
    fromHand: (f[3] & FROM_HAND) !== 0,
    leeway: leeway(f[3], f[4], f[5]),
  }));
}

/**
 * @param {number[] | undefined} cast
 * @param {number[][]} plans
 * @param {number} tick
 */
function layOut(cast, plans, tick) {
  /** @type {{start: number, end: number, mayEnd: number[] | null}[]} */
  const stretches = [];
  if (cast) {
    const { elapsed, remaining } = castTimes(cast, tick);
    const mayEnd = cast[6] & CANCELLABLE ? [cast[8] - elapsed, cast[9] - elapsed] : null;
    stretches.push({ start: 0, end: remaining, mayEnd });
  }
  for (const [, , length, flags, least, most] of plans) {
    const start = stretches.at(-1)?.end ?? 0;
    stretches.push({ start, end: start + length, mayEnd: flags & CANCELLABLE ? [start + least, start + most] : null });
  }
  return stretches;
}

/**
 * @param {number[] | undefined} cast
 * @param {number[][]} plans
 * @param {number} tick A whole one.
 */
export function spots(cast, plans, tick) {
  const stretches = layOut(cast, plans, tick);
  const found = new Set(cast ? [] : [0]);
  stretches.forEach((stretch, at) => {
    found.add(stretch.end / MILLION);
    if (!stretch.mayEnd) return;
    const next = stretches[at + 1];
    for (const { start, end } of next && !next.mayEnd ? [stretch, next] : [stretch]) {
      const first = Math.ceil(Math.max(start + 1, stretch.mayEnd[0], 1) / MILLION);
      const last = Math.min(Math.min(end - 1, stretch.mayEnd[1]) / MILLION, first + MAX_SPOTS_IN_AN_ENTRY - 1);
      for (let whole = first; whole <= last; whole++) found.add(whole);
    }
  });
  return [...found].sort((a, b) => a - b);
}
