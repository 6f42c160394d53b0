// The names of the protocol's codes, and refusals in words.

import {
  AreaShape,
  CloseCode,
  Outcome,
  RefusalCode,
  Removal,
  SeenBy,
  Standing,
  StopReason,
  Targeting,
} from "./constants.js";

/** @import { Summary } from "./summary.js" */

/**
 * @typedef {object} Refusal
 * @property {string} code Such as "OutOfRange".
 * @property {string} text For a player: "Out of range", or the message of the requirement that failed.
 */

/**
 * Makes a function that gives the name of a code.
 * @param {Record<string, number>} codes
 */
function naming(codes) {
  const names = new Map(Object.entries(codes).map(([name, code]) => [code, name]));
  return (/** @type {number} */ code) => names.get(code) ?? `Unknown${code}`;
}

export const closeName = naming(CloseCode);
export const outcomeName = naming(Outcome);
export const stopName = naming(StopReason);
export const removalName = naming(Removal);
export const standingName = naming(Standing);
export const targetingName = naming(Targeting);
export const seenByName = naming(SeenBy);
export const areaShapeName = naming(AreaShape);
const refusalName = naming(RefusalCode);

/** @type {Record<keyof typeof RefusalCode, string>} */
const REFUSALS = {
  Dead: "You are dead",
  NotGranted: "You do not have that ability",
  NotInHand: "That card is not in your hand",
  Blocked: "An effect prevents that",
  Busy: "You are busy",
  Cooldown: "Not ready yet",
  Moving: "Not while moving",
  BadTarget: "Not a valid target",
  BadChoice: "Not a valid choice",
  OutOfRange: "Out of range",
  Unaffordable: "You cannot afford that",
  Requires: "A requirement is not met",
  Fault: "The rules have a fault",
  BadSpot: "That is not a spot on the timeline",
  Idle: "Nothing is being cast",
  NotReleasable: "That cannot be released",
  NotAsked: "Nothing was asked",
  Immobile: "You cannot walk",
  TimelineFull: "The timeline is full",
  Replaced: "Another order took its place",
  Over: "The fight is over",
  NotSeated: "You have no seat",
  TooFast: "Too many commands",
  NoSight: "Not in sight",
};

/**
 * @param {keyof typeof REFUSALS} code
 * @returns {Refusal}
 */
export const refusal = (code) => ({ code, text: REFUSALS[code] });

/**
 * @param {number[]} fields The code, the ability + 1, and the position in its `requires`.
 * @param {Summary | null} summary
 * @returns {Refusal | null}
 */
export function readRefusal([number, ability, position], summary) {
  if (number === 0) return null;
  const code = /** @type {keyof typeof REFUSALS} */ (refusalName(number));
  if (!(code in REFUSALS)) return { code, text: "Refused" };
  return { code, text: summary?.abilities[ability - 1]?.requires[position] || REFUSALS[code] };
}
