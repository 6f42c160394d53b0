import { make, setAttribute, setStyle } from "../dom.js";
import { Bar } from "../parts/bar.js";
import { nameIn, span, stopWords } from "../text.js";

/** @import { Entity, View } from "../../lib/ledger.js" */

/** A wind-up fills and a channel drains. What push-back took is hatched, and a stopped cast lingers with its reason. */
export class CastBar {
  #bar = new Bar("cast");
  #lost = make("span", "lost");
  element = this.#bar.element;

  constructor() {
    this.#bar.words.before(this.#lost);
  }

  /** @param {View} view @param {Entity} entity @param {import("./session.js").Session} session */
  show({ summary }, { id, cast }, session) {
    const stop = cast ? undefined : session.recentStop(id);
    setAttribute(
      this.element,
      "data-state",
      cast ? cast.channelling ? "channel" : "windup" : stop ? "stopped" : "idle",
    );
    setAttribute(this.#lost, "hidden", !cast?.pushed);
    if (stop) this.#bar.set(1, `✕ ${nameIn(summary.abilities, stop.ability)}`, stopWords(stop));
    if (!cast) return;

    const filled = cast.channelling && !cast.open ? 1 - cast.progress : cast.progress;
    const aimed = typeof cast.aim === "number" && cast.aim !== id ? ` → ${session.nameOf(cast.aim)}` : "";
    const firm = summary.abilities[cast.ability]?.uninterruptible ? " (unstoppable)" : "";
    const pushed = cast.pushed ? `${cast.pushed > 0 ? "+" : "−"}${span(summary, Math.abs(cast.pushed))} pushed · ` : "";
    const time = cast.open ? `${span(summary, cast.elapsed)} so far` : span(summary, cast.length - cast.elapsed);
    this.#bar.set(filled, nameIn(summary.abilities, cast.ability) + aimed + firm, pushed + time);
    if (!cast.pushed) return;
    setStyle(this.#lost, "left", `${(filled * 100).toFixed(1)}%`);
    setStyle(this.#lost, "width", `${(Math.max(0, cast.pushed) / cast.length * 100).toFixed(1)}%`);
  }
}
