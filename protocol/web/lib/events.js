// What happened, for a combat log and for effects on screen. Entities are ids, or null for none.

import { Reader, utf8 } from "./bytes.js";
import { readRefusal, removalName, standingName, stopName } from "./codes.js";
import { EventKind } from "./constants.js";
import { aimAt, lessOne, MILLION, pointAt, readFields } from "./fields.js";

/** @import { Refusal } from "./codes.js" */
/** @import { Aim, Point } from "./fields.js" */
/** @import { Summary } from "./summary.js" */

/** @typedef {{ability: number | null, effect: number | null}} Cause Both are null if it is unknown or secret. */
/**
 * A hit's `raw` is before modifiers, its `amount` after them, and `landed` is how far the pool moved. All are 0 if it
 * is `hidden`. A Fate is the end of a queued act: its `refusal` is null if it started.
 * @typedef {{type: "Damage" | "Heal", source: number | null, target: number, cause: Cause, raw: number, amount: number,
 *     landed: number, absorbed: number, triggered: boolean, hidden: boolean, tags: number[]}
 *   | {type: "Applied", holder: number, effect: number, source: number | null, stacks: number, again: boolean}
 *   | {type: "Removed", holder: number, effect: number, reason: string, by: number | null}
 *   | {type: "Started" | "Finished", caster: number, ability: number, aim: Aim}
 *   | {type: "Pushed", caster: number, ability: number, ticks: number}
 *   | {type: "Stopped", caster: number, ability: number, reason: string, by: number | null, message: string | null}
 *   | {type: "Died", entity: number, by: number | null, cause: Cause}
 *   | {type: "Revived", entity: number, by: number | null}
 *   | {type: "Made", entity: number, archetype: number | null, owner: number | null}
 *   | {type: "Despawned", entity: number}
 *   | {type: "Cue", entity: number | null, cue: number, at: Point | null}
 *   | {type: "Fate", entity: number, ability: number, number: number, refusal: Refusal | null}
 *   | {type: "Standing", standing: string}} EventBody
 */
/** @typedef {EventBody & {tick: number, predicted?: boolean}} GameEvent A `predicted` one was announced earlier. */

/**
 * @param {Reader} reader
 * @param {bigint} tick The frame's tick.
 * @param {Summary | null} summary
 * @returns {GameEvent | null} Null for an unknown kind.
 */
export function readEvent(reader, tick, summary) {
  const head = reader.varint();
  const age = head & 2 ? reader.varint() : head & 1;
  const fields = readFields(reader, tick);
  const body = interpret(Math.floor(head / 8), fields, head & 4 ? reader.sized() : null, summary);
  return body && Object.assign(body, { tick: Number(tick) - age });
}

/**
 * @param {number} kind
 * @param {bigint[]} fields
 * @param {Uint8Array | null} blob
 * @param {Summary | null} summary
 * @returns {EventBody | null}
 */
function interpret(kind, fields, blob, summary) {
  const f = fields.map(Number);
  switch (kind) {
    case EventKind.Damage:
    case EventKind.Heal:
      return {
        type: kind === EventKind.Damage ? "Damage" : "Heal",
        source: f[0] || null,
        target: f[1],
        cause: cause(f[2]),
        raw: f[3] / MILLION,
        amount: wrappedAmount(fields[3] + fields[4]),
        landed: wrappedAmount(fields[3] + fields[4] - fields[5]),
        absorbed: f[7] / MILLION,
        triggered: (f[6] & 1) !== 0,
        hidden: (f[6] & 2) !== 0,
        tags: blob ? varints(blob) : [],
      };
    case EventKind.Applied:
      return { type: "Applied", holder: f[0], effect: f[1], source: f[2] || null, stacks: f[3], again: f[4] !== 0 };
    case EventKind.Removed:
      return { type: "Removed", holder: f[0], effect: f[1], reason: removalName(f[2]), by: f[3] || null };
    case EventKind.Started:
    case EventKind.Finished:
      return {
        type: kind === EventKind.Started ? "Started" : "Finished",
        caster: f[0],
        ability: f[1],
        aim: aimAt(f, 2, 3),
      };
    case EventKind.Pushed:
      return { type: "Pushed", caster: f[0], ability: f[1], ticks: f[2] / MILLION };
    case EventKind.Stopped: {
      const message = blob && utf8(blob);
      return { type: "Stopped", caster: f[0], ability: f[1], reason: stopName(f[2]), by: f[3] || null, message };
    }
    case EventKind.Died:
      return { type: "Died", entity: f[0], by: f[1] || null, cause: cause(f[2]) };
    case EventKind.Revived:
      return { type: "Revived", entity: f[0], by: f[1] || null };
    case EventKind.Made:
      return { type: "Made", entity: f[0], archetype: lessOne(f[1]), owner: lessOne(f[2]) };
    case EventKind.Despawned:
      return { type: "Despawned", entity: f[0] };
    case EventKind.Cue:
      return { type: "Cue", entity: f[0] || null, cue: f[1], at: f[2] ? pointAt(f, 3) : null };
    case EventKind.Fate:
      return { type: "Fate", entity: f[0], ability: f[1], number: f[2], refusal: readRefusal(f.slice(3), summary) };
    case EventKind.Standing:
      return { type: "Standing", standing: standingName(f[0]) };
    default:
      return null;
  }
}

/** @param {bigint} millionths */
const wrappedAmount = (millionths) => Number(BigInt.asIntN(64, millionths)) / MILLION;

/** @param {number} code */
function cause(code) {
  return { ability: code % 2 === 1 ? (code - 1) / 2 : null, effect: code > 0 && code % 2 === 0 ? code / 2 - 1 : null };
}

/** @param {Uint8Array} bytes */
function varints(bytes) {
  const values = [];
  for (const reader = new Reader(bytes); reader.left > 0;) values.push(reader.varint());
  return values;
}
