// The room's name, the fight's standing and clock, and the hash checks.

import { part, setAttribute, setText } from "../dom.js";
import { amount, clock } from "../numbers.js";
import { count, spaced, standingLabel } from "../text.js";

/** @import { View } from "../../lib/ledger.js" */
/** @import { Renderer, Session } from "./session.js" */

/** The ticks that the fight has run, or that an open arena has. @param {View} view */
export function ticksFought({ fight, tick }) {
  if (!fight) return tick;
  return fight.started === null ? 0 : (fight.standing === "Running" ? tick : fight.since) - fight.started;
}

/** @param {Session} session @returns {Renderer} */
export function mountHeader({ source }) {
  const [name, standing, time, pace, hashes] = ["room-name", "standing", "fight-clock", "pace", "hashes"].map(part);
  return (view) => {
    const { fight, summary } = view;
    const title = `${summary.encounter ? spaced(summary.encounter) : "Open arena"} · ${view.room}`;
    setText(name, title);
    if (document.title !== title) document.title = title;
    const attempt = fight && fight.attempt > 1 ? `, try ${fight.attempt}` : "";
    setText(standing, fight ? standingLabel(fight.standing) + attempt : "");
    setAttribute(standing, "data-standing", fight?.standing);
    setAttribute(standing, "data-attempt", fight?.attempt);
    setAttribute(standing, "data-tick", Math.floor(view.tick));
    const ticks = ticksFought(view);
    setText(time, summary.plans ? `Tick ${Math.floor(ticks)}` : clock(ticks / summary.rate));
    setText(pace, view.pace === 0 ? "Time holds" : view.pace === 1 ? "" : `Pace ${amount(view.pace)}×`);

    const { hashChecks, desyncs } = source.stats;
    setText(hashes, desyncs ? `✕ ${count(desyncs, "desync")} in ${hashChecks}` : `✓ ${count(hashChecks, "check")}`);
    setAttribute(hashes, "data-checks", hashChecks);
    setAttribute(hashes, "data-desyncs", desyncs);
  };
}
