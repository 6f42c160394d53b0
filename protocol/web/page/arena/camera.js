import { clamp } from "../numbers.js";
import { boundsOf, upOf } from "../room/sides.js";

/** @import { Entity, Point, View } from "../../lib/ledger.js" */

/** How many units are in sight where there is no arena to fit. */
const OPEN_GROUND = 50;
/** The most units that are in sight across the shorter side, however large the arena. */
const WIDEST = 150;
const MARGIN = 1.04;
const PAN_MS = 400;

/** Turns the room's units into the canvas's CSS pixels. */
export class Camera {
  width = 0;
  height = 0;
  /** Pixels in a unit. */
  scale = 1;
  /** Which way y runs: 1 for up, or -1 for down. */
  up = 1;
  #zoom = 1.6;
  #centre = [0, 0];
  /** @type {{ id: number | null, from: number[], since: number }} The move to whoever is now followed. */
  #pan = { id: null, from: [0, 0], since: -Infinity };

  /** @param {number} factor */
  zoomBy(factor) {
    this.#zoom = clamp(this.#zoom * factor, 1, 6);
  }

  /**
   * Follows the player, or else the target, or else the middle of the seats. It shows as little outside the arena as it can.
   * @param {View} view
   * @param {Entity | null} target
   * @param {number} now In milliseconds.
   */
  follow({ summary, me, entities }, target, now) {
    const arena = boundsOf(summary);
    this.up = upOf(summary);
    const size = [0, 1].map((axis) => (arena ? Math.max(1, arena.max[axis] - arena.min[axis]) : OPEN_GROUND) * MARGIN);
    this.scale = Math.min(this.width, this.height) / WIDEST;
    this.scale = Math.max(this.scale, Math.min(this.width / size[0], this.height / size[1])) * this.#zoom;
    const one = me ?? target;
    const followed = one ? [one] : entities.filter(({ seat }) => seat);
    const subject = [0, 1].map((axis) => followed.reduce((sum, it) => sum + it.position[axis] / followed.length, 0));
    const goal = [this.width, this.height].map((pixels, axis) => {
      if (!arena) return subject[axis];
      const middle = (arena.min[axis] + arena.max[axis]) / 2;
      const slack = Math.max(0, size[axis] - pixels / this.scale) / 2;
      return clamp(subject[axis], middle - slack, middle + slack);
    });
    const id = one?.id ?? null;
    if (id !== this.#pan.id) this.#pan = { id, from: this.#centre, since: me ? -Infinity : now };
    const left = Math.max(0, 1 - (now - this.#pan.since) / PAN_MS) ** 2;
    this.#centre = goal.map((to, axis) => to + (this.#pan.from[axis] - to) * left);
  }

  /** @param {readonly number[]} point @returns {[number, number]} */
  toScreen([x, y]) {
    return [
      this.width / 2 + (x - this.#centre[0]) * this.scale,
      this.height / 2 - (y - this.#centre[1]) * this.scale * this.up,
    ];
  }

  /** @param {number} x @param {number} y @returns {Point} */
  toRoom(x, y) {
    return [
      this.#centre[0] + (x - this.width / 2) / this.scale,
      this.#centre[1] - (y - this.height / 2) / this.scale * this.up,
      0,
    ];
  }
}
