// The signed integers that carry facts, events and verdicts, and the values that are made of them.

import { ProtocolError } from "./bytes.js";

/** @import { Reader } from "./bytes.js" */
/** @typedef {[x: number, y: number, z: number]} Point */
/** @typedef {number | Point | null} Aim An entity's id, a point, or nothing. */

export const MILLION = 1e6;

const MAX_FIELDS = 32;
/** This many fields start as 0, which covers every known fact and event. */
const KNOWN_FIELDS = 13;
const SCALES = [1n, 100n, 10_000n, 1_000_000n];

/**
 * @param {Reader} reader
 * @param {bigint} tick The frame's tick.
 * @param {readonly bigint[]} [old]
 * @param {number} [mask] The mask, if it has been read already.
 */
export function readFields(reader, tick, old, mask = reader.varint()) {
  if (mask >= 2 ** MAX_FIELDS) throw new ProtocolError(`there are more than ${MAX_FIELDS} fields`);
  /** @type {bigint[]} */
  const fields = old ? old.slice() : new Array(KNOWN_FIELDS).fill(0n);
  for (let at = 0; mask !== 0; at++, mask >>>= 1) {
    fields[at] ??= 0n;
    if (mask & 1) fields[at] = readNumber(reader, tick, fields[at]);
  }
  return fields;
}

/**
 * @param {Reader} reader
 * @param {bigint} tick
 * @param {bigint} old
 */
export function readNumber(reader, tick, old) {
  const head = reader.byte();
  if (head < 128) return BigInt(head);
  const base = [0n, old, tick, tick * 1_000_000n][head >> 5 & 3];
  const length = (head & 7) === 7 ? 8 : head & 7;
  const mantissa = BigInt.asIntN(length * 8, reader.littleEndian(length));
  return BigInt.asIntN(64, base + mantissa * SCALES[head >> 3 & 3]);
}

/**
 * @param {number[]} values
 * @param {number} at Where x is, with y and z after it.
 * @returns {Point}
 */
export const pointAt = (values, at) => [values[at] / MILLION, values[at + 1] / MILLION, values[at + 2] / MILLION];

/**
 * @param {number[]} values
 * @param {number} target Where the target is.
 * @param {number} point Where its point is.
 * @returns {Aim}
 */
export const aimAt = (values, target, point) => values[target] === -1 ? pointAt(values, point) : values[target] || null;

/** @param {number} value An id + 1, or 0 for none. */
export const lessOne = (value) => value === 0 ? null : value - 1;

/** @param {number} time In millionths of a tick. */
export const dueTick = (time) => Math.ceil((time - 1000) / MILLION);

/** @param {number} value */
export const toMicros = (value) => Math.round(value * MILLION);

/**
 * An aim as a target field, and then a point's three.
 * @param {Aim} aim
 */
export const aimFields = (aim) => Array.isArray(aim) ? [-1, ...aim.map(toMicros)] : [aim ?? 0, 0, 0, 0];
