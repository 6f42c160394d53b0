// A room as of the server's last message.

import { ProtocolError, Reader } from "./bytes.js";
import { closeName, outcomeName, readRefusal } from "./codes.js";
import { Kind, Tag } from "./constants.js";
import { readEvent } from "./events.js";
import { Facts } from "./facts.js";
import { MILLION, readFields } from "./fields.js";
import { hashOf } from "./hash.js";
import { readExtras, readSummary } from "./summary.js";

/** @import { Refusal } from "./codes.js" */
/** @import { GameEvent } from "./events.js" */
/** @import { Summary } from "./summary.js" */

/** @typedef {{room: string, seat: number | null, lastNumber: number, ticket: string}} Welcome */
/**
 * What a message held, beside facts.
 * @typedef {object} Updates
 * @property {Welcome | null} welcome
 * @property {{code: string, text: string} | null} close
 * @property {boolean} snapshot
 * @property {boolean | null} hashMatched Null if there was none.
 * @property {{number: number, outcome: string, refusal: Refusal | null}[]} verdicts
 * @property {GameEvent[]} events
 */

export const STEPS_PER_SECOND = 60;

const MAX_UPDATES = 1 << 18;

/** @param {Uint8Array} message */
export function* records(message) {
  for (const reader = new Reader(message); reader.left > 0;) {
    yield { tag: reader.varint(), body: new Reader(reader.sized()) };
  }
}

/**
 * The steps and the ticks that have passed.
 * @param {Reader} body
 */
export const readClock = (body) => body.left === 0 ? [1n, 1n] : [body.bigVarint(), body.bigVarint()];

export class Replica {
  /** @type {Welcome | null} */
  welcome = null;
  /** @type {Summary | null} */
  summary = null;
  facts = new Facts();
  step = 0n;
  tick = 0n;
  /** @type {Map<number, number>} The ticks by which each running cast was pushed back, which only events tell. */
  pushes = new Map();
  /** How much of `tick` had passed at `step`, where a tick is longer than a step. */
  #phase = 0;

  get pace() {
    return (this.facts.values(Kind.Room, 0)?.[0] ?? 0) / MILLION;
  }

  /** Ticks in a second of real time. */
  get speed() {
    return (this.summary?.rate ?? 0) * this.pace;
  }

  /** @param {number} seconds The time since the last message's step. */
  tickAfter(seconds) {
    return Number(this.tick) + this.#phase + seconds * this.speed;
  }

  hash() {
    return hashOf(this.step, this.tick, this.facts.sumOfShares());
  }

  copy() {
    const copy = Object.assign(new Replica(), this, { facts: new Facts(this.facts.all()) });
    copy.pushes = new Map(this.pushes);
    copy.#phase = this.#phase;
    return copy;
  }

  /** @param {Uint8Array} message */
  apply(message) {
    /** @type {Updates} */
    const updates = { welcome: null, close: null, snapshot: false, hashMatched: null, verdicts: [], events: [] };
    /** @type {(GameEvent | null)[]} */
    const events = [];
    let hash = null;
    const [step, foreseen, speed] = [this.step, this.tickAfter(0), this.speed];
    for (const { tag, body } of records(message)) {
      if (tag === Tag.Hash) hash = body.whole(body.littleEndian(8));
      else this.#applyRecord(tag, body, updates, events);
    }
    if (updates.welcome && !this.summary) throw new ProtocolError("a welcome came with no summary");
    if (hash !== null) updates.hashMatched = hash === this.hash();
    const phase = foreseen + Number(this.step - step) / STEPS_PER_SECOND * speed - Number(this.tick);
    this.#phase = this.pace > 0 && phase > 0 && phase < 1 ? phase : 0;
    updates.events = events.filter((event) => event !== null);
    for (const event of updates.events) this.#notePush(event);
    return updates;
  }

  /**
   * @param {number} tag
   * @param {Reader} body
   * @param {Updates} updates
   * @param {(GameEvent | null)[]} events An unknown event is kept as null, because amendments count it.
   */
  #applyRecord(tag, body, updates, events) {
    const repeat = (/** @type {() => unknown} */ read) => {
      while (body.left > 0) {
        read();
        if (events.length + updates.verdicts.length > MAX_UPDATES) throw new ProtocolError("a message holds too much");
      }
    };
    switch (tag) {
      case Tag.Welcome:
        this.welcome = updates.welcome = readWelcome(body);
        break;
      case Tag.Summary:
        this.summary = readSummary(body);
        break;
      case Tag.Extras:
        return readExtras(body, this.summary);
      case Tag.Close:
        updates.close = body.whole({ code: closeName(body.uint()), text: body.text() });
        break;
      case Tag.Snapshot:
        [this.step, this.tick] = [body.bigVarint(), body.bigVarint()];
        this.facts = new Facts();
        this.pushes.clear();
        updates.snapshot = true;
        break;
      case Tag.Clock: {
        const [steps, ticks] = readClock(body);
        [this.step, this.tick] = [this.step + steps, this.tick + ticks];
        break;
      }
      case Tag.ForgetSide:
        return this.facts.forget(1n);
      case Tag.Verdicts:
        return repeat(() => {
          const number = body.varint();
          const [outcome, ...refusal] = readFields(body, 0n).map(Number);
          updates.verdicts.push({ number, outcome: outcomeName(outcome), refusal: readRefusal(refusal, this.summary) });
        });
      case Tag.PublicFacts:
      case Tag.SideFacts:
      case Tag.SeatFacts:
        return this.facts.read(body, BigInt(tag - Tag.PublicFacts), this.tick);
      case Tag.Events:
        return repeat(() => events.push(readEvent(body, this.tick, this.summary)));
      case Tag.Amends:
        return repeat(() => {
          const at = body.varint();
          const amended = readEvent(body, this.tick, this.summary);
          if (at < events.length) events[at] = amended;
        });
    }
  }

  /** @param {GameEvent} event */
  #notePush(event) {
    if (event.type === "Pushed") this.pushes.set(event.caster, (this.pushes.get(event.caster) ?? 0) + event.ticks);
    if (!("caster" in event) || event.type === "Pushed") return;
    // An instant that is used during a cast starts and finishes too, and leaves the cast as it was.
    const running = this.facts.values(Kind.Cast, event.caster)?.[0];
    if (running === undefined || !this.summary?.abilities[event.ability]?.instant) this.pushes.delete(event.caster);
  }
}

/** @param {Reader} body */
function readWelcome(body) {
  const version = body.uint();
  if (version !== 1) throw new ProtocolError(`the server speaks version ${version}`);
  const [room, seat] = [body.text(), body.optional(() => body.uint())];
  return body.whole({ room, seat, lastNumber: body.uint(), ticket: body.text() });
}
