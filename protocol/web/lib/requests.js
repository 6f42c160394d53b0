// What a client sends.

import { Writer } from "./bytes.js";
import { MILLION } from "./fields.js";

/** @import { Aim, Point } from "./fields.js" */

/**
 * @typedef {object} Hello
 * @property {string} room
 * @property {string | null} [player] The name to play under.
 * @property {boolean} [watch] Be a spectator.
 * @property {string | null} [encounter] What the room runs, if it has to be made.
 * @property {number | null} [seat] The seat, role, archetype and side are wishes: a seat must fit all that are given.
 * @property {string | null} [role]
 * @property {string | null} [archetype]
 * @property {number | null} [side]
 * @property {string | null} [token]
 * @property {{seat: number, ticket: string} | null} [resume] An earlier client's `resume`, to take its seat back.
 * @property {boolean} [standIn] Give the seat up to a joiner who finds none free.
 * @property {boolean} [canMove] The client can follow its room to another server.
 */

/** @typedef {{ability: number, aim: Aim, choices: (number | null)[]}} Order */
/**
 * @typedef {{type: "Act", order: Order}
 *   | {type: "Plan", order: Order, spot: number | null}
 *   | {type: "Unplan", start: number}
 *   | {type: "Answer", question: number | null, value: number}
 *   | {type: "WalkTo", point: Point}
 *   | {type: "WalkToward", direction: [number, number]}
 *   | {type: "Cancel" | "Release" | "Halt"}} Intent
 */

const VERSION = 1;
const CAN_MOVE = 1;
const [MAX_HELLO_KIB, MAX_COMMAND_KIB] = [128, 16];
const INTENTS = ["Act", "Cancel", "Release", "Plan", "Unplan", "Answer", "WalkTo", "WalkToward", "Halt"];

export const RESYNC = new Writer().uint(2).framed();
export const LEAVE = new Writer().uint(3).framed();

/** @param {Hello} hello */
export function encodeHello(hello) {
  const out = new Writer();
  const [text, uint] = [out.text.bind(out), out.uint.bind(out)];
  out.uint(0).uint(VERSION).text(hello.room).optional(hello.encounter, text);
  out.text(hello.player ?? "").bool(hello.watch ?? false);
  out.optional(hello.seat, uint).optional(hello.role, text).optional(hello.archetype, text).optional(hello.side, uint);
  out.optional(hello.token, text).optional(hello.resume, ({ seat, ticket }) => out.uint(seat).text(ticket));
  out.bool(hello.standIn ?? false);
  return bounded(hello.canMove ? out.uint(CAN_MOVE) : out, MAX_HELLO_KIB);
}

/**
 * @param {number} number
 * @param {Intent} intent
 */
export function encodeCommand(number, intent) {
  const out = new Writer().uint(1).uint(number).uint(INTENTS.indexOf(intent.type));
  const millionths = (/** @type {number} */ value) => out.int(Math.round(value * MILLION));
  const point = (/** @type {Point} */ [x, y, z]) => [x, y, z].forEach(millionths);
  if ("order" in intent) {
    const { ability, aim, choices } = intent.order;
    out.uint(ability);
    if (aim === null) out.uint(0);
    else if (typeof aim === "number") out.uint(1).uint(aim);
    else {
      out.uint(2);
      point(aim);
    }
    out.uint(choices.length);
    for (const choice of choices) out.optional(choice, (value) => out.int(value));
  }
  if (intent.type === "Plan") out.optional(intent.spot, millionths);
  if (intent.type === "Unplan") millionths(intent.start);
  if (intent.type === "Answer") out.optional(intent.question, (id) => out.uint(id)).int(intent.value);
  if (intent.type === "WalkTo") point(intent.point);
  if (intent.type === "WalkToward") [intent.direction[0], intent.direction[1]].forEach(millionths);
  return bounded(out, MAX_COMMAND_KIB);
}

/**
 * @param {Writer} out
 * @param {number} kib
 */
function bounded(out, kib) {
  const bytes = out.framed();
  if (bytes.length > kib << 10) throw new RangeError(`this message may be at most ${kib} KiB`);
  return bytes;
}
