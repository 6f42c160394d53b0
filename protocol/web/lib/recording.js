// Plays a spectator's recorded stream, with pause, speed and seek.

import { ProtocolError, Reader } from "./bytes.js";
import { Tag } from "./constants.js";
import { readClock, records, Replica, STEPS_PER_SECOND } from "./replica.js";
import { dispatch, emit, Source } from "./source.js";
import { View } from "./view.js";

/** A copy of the room is kept at this interval of messages, so that seeking back need not start from the beginning. */
const MESSAGES_BETWEEN_MARKS = 600;

export class Recording extends Source {
  /** @type {{bytes: Uint8Array, time: number}[]} */
  #messages = [];
  #replica = new Replica();
  /** @type {Replica[]} */
  #marks = [];
  #applied = 0;
  #position = 0;
  #positionedAt = performance.now();
  #speed = 1;
  #paused = false;
  #telling = false;

  /**
   * Starts to play at once. It moves on, and tells its listeners of events, when `view` is called.
   * @param {Uint8Array | ArrayBuffer} stream The bytes of `/api/replay`.
   * @throws {ProtocolError} Here, or from `view` or `seek` when they come to a damaged frame.
   */
  constructor(stream) {
    super();
    let [first, step] = [NaN, NaN];
    for (const reader = new Reader(new Uint8Array(stream)); reader.left > 0;) {
      const bytes = reader.sized();
      for (const { tag, body } of records(bytes)) {
        if (tag === Tag.Snapshot) step = body.varint();
        if (tag === Tag.Clock) step += Number(readClock(body)[0]);
      }
      if (this.#messages.length === 0) first = step;
      this.#messages.push({ bytes, time: (step - first) / STEPS_PER_SECOND });
    }
    if (this.#messages.length === 0 || !this.#applyNext().welcome) throw new ProtocolError("this is not a recording");
  }

  /** In seconds at a speed of 1, as is `position`. */
  get duration() {
    return this.#messages[this.#messages.length - 1].time;
  }

  /** It stays at `duration` once it gets there. */
  get position() {
    const played = this.#paused ? 0 : (performance.now() - this.#positionedAt) / 1000 * this.#speed;
    return Math.min(this.#position + played, this.duration);
  }

  get paused() {
    return this.#paused;
  }

  set paused(paused) {
    this.#playFrom(this.position);
    this.#paused = paused;
  }

  get speed() {
    return this.#speed;
  }

  set speed(speed) {
    if (!(speed > 0 && speed < Infinity)) throw new RangeError(`a speed of ${speed} cannot be played`);
    this.#playFrom(this.position);
    this.#speed = speed;
  }

  /**
   * Listeners get a snapshot, and none of the events between.
   * @param {number} seconds
   */
  seek(seconds) {
    if (Number.isNaN(seconds)) throw new RangeError("a position must be a number");
    const position = Math.max(0, Math.min(seconds, this.duration));
    const mark = this.#marks.findLastIndex((_, at) => this.#messages[at * MESSAGES_BETWEEN_MARKS].time <= position);
    const applied = mark * MESSAGES_BETWEEN_MARKS + 1;
    if (position < this.#time || applied > this.#applied) {
      [this.#replica, this.#applied] = [this.#marks[mark].copy(), applied];
    }
    while (this.#messages[this.#applied]?.time <= position) this.#applyNext();
    this.#playFrom(position);
    emit(this, "snapshot", undefined);
  }

  /** @override */
  view() {
    // A listener that asks for a view gets its own event's frame.
    if (this.#telling) return new View(this.#replica, this.#replica.tickAfter(0));
    this.#telling = true;
    try {
      const until = this.position;
      while (this.#messages[this.#applied]?.time <= Math.min(until, this.position)) {
        dispatch(this, this.#messages[this.#applied].bytes, this.#applyNext());
      }
    } finally {
      this.#telling = false;
    }
    return new View(this.#replica, this.#replica.tickAfter(Math.max(0, this.position - this.#time)));
  }

  /** This belongs to the last message that was applied. */
  get #time() {
    return this.#messages[this.#applied - 1].time;
  }

  /** @param {number} position */
  #playFrom(position) {
    [this.#position, this.#positionedAt] = [position, performance.now()];
  }

  #applyNext() {
    const updates = this.#replica.apply(this.#messages[this.#applied].bytes);
    if (this.#applied++ === this.#marks.length * MESSAGES_BETWEEN_MARKS) this.#marks.push(this.#replica.copy());
    return updates;
  }
}
