// When the last frame was due. Extrapolating from then, and not from when it came, keeps jitter off the screen.

import { STEPS_PER_SECOND } from "./replica.js";

/** A frame later than this sets a new beat: the server has stalled, or the route has changed. */
const MAX_LATENESS_MS = 200;
/** The beat yields this much to late frames, which follows any drift between the two clocks. */
const YIELD = 1.02;
/** Frames come every second, so past this the server is gone, and the room stands still. */
const MAX_AHEAD_MS = 1500;

export class FrameClock {
  #step = 0;
  #due = -Infinity;

  /**
   * @param {number} step
   * @param {number} arrived In milliseconds.
   */
  observe(step, arrived) {
    const expected = this.#due + (step - this.#step) * 1000 / STEPS_PER_SECOND * YIELD;
    this.#due = expected < arrived && arrived - expected <= MAX_LATENESS_MS ? expected : arrived;
    this.#step = step;
  }

  /** @param {number} now In milliseconds. */
  secondsSinceFrame(now) {
    return Math.max(0, Math.min(now - this.#due, MAX_AHEAD_MS)) / 1000;
  }
}
