// The names of the protocol's codes, and refusals in words.

/** @import { Summary } from "./summary.js" */

/**
 * @typedef {object} Refusal
 * @property {string} code Such as "OutOfRange".
 * @property {string} text For a player: "Out of range", or the message of the requirement that failed.
 */

/** @param {string} names */
function naming(names) {
  const list = names.split(/\s+/);
  return (/** @type {number} */ code) => list[code] ?? `Unknown${code}`;
}

export const closeName = naming(`Left Malformed TooLarge Version Unexpected HelloTimeout BadName Unauthorized NoSuchRoom
  NoSuchEncounter NoSuchSeat RoomFull ServerFull TooFast TooSlow Replaced CannotResume RoomClosed ShuttingDown Internal
  Kicked BadCharacter Away Displaced Restarted`);
export const outcomeName = naming("Done Queued Refused Forgotten");
export const stopName = naming("Interrupted Cancelled Moved Died TargetLost OutOfRange Unaffordable Requires Failed");
export const removalName = naming("Expired Removed Died");
export const standingName = naming("Waiting Running Won Lost");
export const targetingName = naming("Own Enemy Ally Any DeadAlly Point");
export const seenByName = naming("None Owner Allies All");

/** In the order of their codes, from 1. */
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
};
const REFUSAL_NAMES = /** @type {(keyof typeof REFUSALS)[]} */ (Object.keys(REFUSALS));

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
  const code = REFUSAL_NAMES[number - 1];
  if (!code) return { code: `Unknown${number}`, text: "Refused" };
  return { code, text: summary?.abilities[ability - 1]?.requires[position] || REFUSALS[code] };
}
