import { duration } from "./numbers.js";

/** @import { Summary } from "../lib/ledger.js" */

/** Shows a catalog's `DarkMending` as "Dark Mending". @param {string | undefined} name */
export const spaced = (name) => (name ?? "").replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replaceAll("_", " ");

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} many @param {string} noun */
export const count = (many, noun) => `${many} ${noun}${many === 1 ? "" : "s"}`;

/**
 * The name to show for a place in one of the summary's lists.
 * @param {{ name: string, displayName?: string }[]} list
 * @param {number | null} id
 */
export const nameIn = (list, id) => list[id ?? -1]?.displayName || spaced(list[id ?? -1]?.name);

/** Shows ticks in a game whose players count in them, and otherwise seconds. @param {Summary} summary @param {number} ticks */
export const span = (summary, ticks) => summary.plans ? `${Math.ceil(ticks - 1e-6)}t` : duration(ticks / summary.rate);

/** @type {Record<string, string>} */
const STANDINGS = { Waiting: "○ Waiting", Running: "▸ Fighting", Won: "✓ Won", Lost: "✕ Lost", Drawn: "= Drawn" };

/** @param {string} standing */
export const standingLabel = (standing) => STANDINGS[standing] ?? standing;

/** @type {Record<string, string>} */
const STOPS = { TargetLost: "target lost", OutOfRange: "out of range", Requires: "requirement unmet" };

/** Why a cast stopped. @param {{ reason: string, message: string | null }} stopped */
export const stopWords = ({ reason, message }) => message || (STOPS[reason] ?? reason.toLowerCase());
