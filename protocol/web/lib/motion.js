// Where a Motion fact puts its entity.

import { MILLION } from "./fields.js";

/** @import { Point } from "./fields.js" */
/** @typedef {{position: Point, facing: [number, number], moving: boolean}} Pose */

/**
 * @param {number[] | undefined} motion
 * @param {number} tick
 * @returns {Pose}
 */
export function poseAt(motion, tick) {
  if (!motion) return { position: [0, 0, 0], facing: [1, 0], moving: false };
  const [faceX, faceY, toX, toY, until, since, fromX, fromY, speedX, speedY, toZ, fromZ] = motion;
  const moving = tick < until;
  // The last tick of a walk is a part of a stride, so between ticks a whole one would overshoot.
  const strides = Math.max(0, Math.min(tick, until - 1) - since);
  const last = Math.max(0, tick - (until - 1));
  const along = (/** @type {number} */ stridden, /** @type {number} */ to) =>
    (moving ? stridden + (to - stridden) * last : to) / MILLION;
  return {
    position: [
      along(fromX + speedX * strides, toX),
      along(fromY + speedY * strides, toY),
      (moving ? fromZ : toZ) / MILLION,
    ],
    facing: [faceX / MILLION, faceY / MILLION],
    moving,
  };
}
