// Estimates when the last frame was due. Extrapolating from then, and not from its arrival, hides network jitter.

import { STEPS_PER_SECOND } from "./replica.js";

/** A frame later than this resets the clock, because the server has stalled, or the route has changed. */
const MAX_LATENESS_MS = 200;
/** While frames are late the clock runs this much slower, so that it follows drift from the server's. */
const DRIFT_ALLOWANCE = 1.02;
/** Frames come every second, so past this the server is gone, and the room stands still. */
const MAX_AHEAD_MS = 1500;

export class FrameClock {
  #step = 0;
  #due = -Infinity;
  /** How far past the frame time had already been shown. Time waits there until the clock catches up. */
  #shownMs = 0;

  /**
   * @param {number} step
   * @param {number} arrived In milliseconds.
   */
  observe(step, arrived) {
    const gap = (step - this.#step) * 1000 / STEPS_PER_SECOND;
    const expected = this.#due + gap * DRIFT_ALLOWANCE;
    const resets = arrived - expected > MAX_LATENESS_MS;
    this.#shownMs = resets ? 0 : Math.max(0, this.secondsSinceFrame(arrived) * 1000 - gap);
    this.#due = resets ? arrived : Math.min(expected, arrived);
    this.#step = step;
  }

  /** @param {number} now In milliseconds. */
  secondsSinceFrame(now) {
    return Math.min(Math.max(now - this.#due, this.#shownMs), MAX_AHEAD_MS) / 1000;
  }
}
