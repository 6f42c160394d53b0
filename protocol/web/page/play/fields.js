import { make } from "../dom.js";

/** Where the rules work a bound out at each use, the server judges, and this only keeps the number sendable. */
const LARGEST = 1e12;

/** A field for a whole number. @param {number | null} low @param {number | null} high */
export function numberField(low, high) {
  const [min, max, value] = [low ?? -LARGEST, high ?? LARGEST, low ?? Math.min(1, high ?? 1)].map(String);
  return Object.assign(make("input"), { type: "number", required: true, min, max, value });
}
