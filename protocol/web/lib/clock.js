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
  /** How far past the frame time had already been shown. Time waits there while the beat yields. */
  #shownMs = 0;

  /**
   * @param {number} step
   * @param {number} arrived In milliseconds.
   */
  observe(step, arrived) {
    const gap = (step - this.#step) * 1000 / STEPS_PER_SECOND;
    const expected = this.#due + gap * YIELD;
    const newBeat = arrived - expected > MAX_LATENESS_MS;
    this.#shownMs = newBeat ? 0 : Math.max(0, this.secondsSinceFrame(arrived) * 1000 - gap);
    this.#due = newBeat ? arrived : Math.min(expected, arrived);
    this.#step = step;
  }

  /** @param {number} now In milliseconds. */
  secondsSinceFrame(now) {
    return Math.min(Math.max(now - this.#due, this.#shownMs), MAX_AHEAD_MS) / 1000;
  }
}
