// The combat log, newest first. It stands still under the pointer or the focus, so that it can be read.

import { find, make, part } from "../dom.js";
import { clock } from "../numbers.js";
import { icon } from "../parts/icons.js";
import { List } from "../parts/list.js";
import { tabs } from "../parts/tabs.js";
import { describeEvent, entitiesIn } from "./log-text.js";

/** @import { GameEvent, View } from "../../lib/ledger.js" */
/** @import { Line } from "./log-text.js" */
/** @import { Renderer, Session } from "./session.js" */
/** @typedef {Line & { time: string, question: object }} Entry */
/** @typedef {"Key" | "Mine" | "All"} Scope A spectator's "Mine" is its target's. */

const KEPT = 500;
const SHOWN = 60;
const REPAINT_MS = 250;
/** In a room with more seats than this, all of the log goes by too fast to read. */
const FEW_SEATS = 3;
const ICONS = /** @type {const} */ (
  { damage: "sword", heal: "cross", effect: "spark", cast: "hourglass", stop: "stop", death: "skull", cue: "flag" }
);

/** @param {Session} session @returns {Renderer} */
export function mountLog(session) {
  const [lines, filter] = [part("log-lines"), find("log-filter", HTMLInputElement)];
  const list = new List(lines, (/** @type {Entry} */ entry) => entry, entryRow);
  /** @type {Record<Scope, Entry[]>} Each is kept apart, so that a flood of hits does not push out a death. */
  const kept = { Key: [], Mine: [], All: [] };
  /** @type {Scope | undefined} */
  let scope;
  /** @type {GameEvent[]} */
  let unread = [];
  let [repaintAt, lastTick] = [0, 0];
  session.onEvent((event) => {
    if (unread.push(event) > 8 * KEPT) unread = unread.slice(-4 * KEPT);
  });
  session.onSnapshot(() => unread = []);

  /** @param {View} view */
  function read(view) {
    const { summary, focus, fight } = view;
    // Time has gone back: a seek, or a restart.
    if (view.tick < lastTick - summary.rate) Object.values(kept).forEach((entries) => entries.length = 0);
    lastTick = view.tick;
    const subject = view.me?.id ?? session.target;
    for (const event of unread.splice(0)) {
      const line = describeEvent(event, summary, (entity) => session.nameOf(entity));
      if (!line) continue;
      const ticks = Math.max(0, event.tick - (fight?.started ?? 0));
      const question = { tick: event.tick, entities: entitiesIn(event).filter((id) => typeof id === "number") };
      const entry = { ...line, question, time: summary.plans ? `${ticks}t` : clock(ticks / summary.rate) };
      const key = ["Died", "Revived", "Cue", "Standing"].includes(event.type) ||
        (event.type === "Stopped" && event.reason === "Interrupted") ||
        (event.type === "Started" && focus.some(({ id }) => id === event.caster));
      kept.All.push(entry);
      if (key) kept.Key.push(entry);
      if (subject && entitiesIn(event).includes(subject)) kept.Mine.push(entry);
    }
    for (const entries of Object.values(kept)) entries.splice(0, entries.length - KEPT);
  }

  return (view) => {
    if (!scope) {
      scope = view.seats.length <= FEW_SEATS ? "All" : view.mySeat ? "Mine" : "Key";
      tabs(part("log-kinds"), /** @type {Scope[]} */ (["Key", "Mine", "All"]), scope, (to) => scope = to);
    }
    read(view);
    if (performance.now() < repaintAt || lines.matches(":hover, :focus-visible")) return;
    repaintAt = performance.now() + REPAINT_MS;
    const wanted = filter.value.trim().toLowerCase();
    list.show(kept[scope].filter(({ text }) => text.toLowerCase().includes(wanted)).slice(-SHOWN).reverse());
  };
}

/** @param {Entry} entry */
function entryRow({ kind, time, text, question }) {
  const element = make("li", "", make("span", "quiet figure", time), icon(ICONS[kind]), make("span", "", text));
  element.dataset.kind = kind;
  element.dataset.why = JSON.stringify(question);
  return { element, show() {} };
}
