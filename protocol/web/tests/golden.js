// The golden vectors, and their meanings as this library would put them.

import { deepStrictEqual } from "node:assert";
import { closeName, readRefusal, removalName, standingName, stopName } from "../lib/codes.js";

export const golden = JSON.parse(Deno.readTextFileSync(new URL("../../wire/golden/v1.json", import.meta.url)));

/** @param {string} hex */
export const bytesOf = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** @param {number | string | null} millionths */
export const units = (millionths) => millionths === null ? null : Number(millionths) / 1e6;

/** Equal but for the last digits of a double, which is far less than a millionth at any size that a game has. */
export function assertClose(actual, expected, message) {
  const round = (value) =>
    JSON.parse(JSON.stringify(value), (_, part) => typeof part === "number" ? Number(part.toPrecision(13)) : part);
  deepStrictEqual(round(actual), round(expected), message && `${message}: ${JSON.stringify({ actual, expected })}`);
}

export const aimOf = (aim) => aim === "Nothing" ? null : aim.Point?.map(units) ?? Number(aim.Entity);

function refusalOf(refusal, summary) {
  if (!refusal) return null;
  const [ability, position] = refusal.requirement ?? [-1, 0];
  return readRefusal([refusal.reason, ability + 1, position], summary);
}

export function eventOf({ kind, ...given }, tick, summary = null) {
  const event = { type: kind, tick };
  for (const [name, value] of Object.entries(given)) {
    if (["raw", "amount", "landed", "absorbed"].includes(name)) event[name] = units(value);
    else if (name === "by" && kind === "Pushed") event.ticks = units(value);
    else if (name === "cause") event.cause = { ability: null, effect: null, ...value };
    else if (name === "fresh") event.again = !value;
    else if (name === "why") event.reason = removalName(value);
    else if (name === "reason") event.reason = stopName(value);
    else if (name === "standing") event.standing = standingName(value);
    else if (name === "aim") event.aim = aimOf(value);
    else if (name === "at") event.at = value && value.map(units);
    else if (name === "refusal") event.refusal = refusalOf(value, summary);
    else event[name] = name === "entity" && value ? Number(value) : value;
  }
  return event;
}

export function updatesOf(updates, summary) {
  const all = (kind) => updates.filter((update) => update.kind === kind);
  const [[close], [check]] = [all("Closed"), all("HashChecked")];
  return {
    welcome: all("Welcomed").length > 0,
    close: close ? { code: closeName(close.code), text: close.text } : null,
    snapshot: all("Snapshot").length > 0,
    hashMatched: check?.matched ?? null,
    verdicts: all("Verdict").map(({ number, outcome, refusal }) => ({
      number: Number(number),
      outcome,
      refusal: refusalOf(refusal, summary),
    })),
    events: all("Event").map(({ event, tick }) => eventOf(event, tick, summary)),
  };
}
