import { make, setAttribute, setText } from "../dom.js";
import { byPosition, List } from "../parts/list.js";
import { nameIn, span } from "../text.js";

/** @import { Entity, View } from "../../lib/ledger.js" */
/** @typedef {{ effect: number, stacks: number, remaining: number | null, harmful: boolean }} Held */
/** @typedef {{ text: string, title: string, harmful: boolean, lasting: boolean }} Chip */

/** An entity's effects, with like ones counted together. What an enemy put there comes first, square and marked. */
export class EffectChips {
  element = make("span", "effects");
  #list = new List(this.element, byPosition, chipRow);
  #brief;

  /** @param {boolean} brief Two letters each, and none of what the entity always has. */
  constructor(brief) {
    this.#brief = brief;
  }

  /** @param {View} view @param {Entity} entity */
  show(view, entity) {
    /** @type {Map<number, Held>} */
    const kinds = new Map();
    for (const { effect, source, stacks, remaining } of entity.effects) {
      const harmful = view.entity(source)?.isEnemyOf(entity) ?? false;
      if (this.#brief && remaining === null && !harmful) continue;
      kinds.set(effect, { effect, remaining, harmful, stacks: stacks + (kinds.get(effect)?.stacks ?? 0) });
    }
    const rank = (/** @type {Held} */ held) => held.harmful ? 0 : held.remaining === null ? 2 : 1;
    // Newest first, so that a phase shows before what the entity was born with.
    const foremost = [...kinds.values()].reverse().sort((a, b) => rank(a) - rank(b)).slice(0, this.#brief ? 3 : 16);
    this.#list.show(foremost.map(({ effect, stacks, remaining, harmful }) => {
      const name = nameIn(view.summary.effects, effect);
      const [mark, many] = [harmful ? "▾" : "", stacks > 1 ? stacks : ""];
      const time = remaining === null || this.#brief ? "" : ` ${span(view.summary, remaining)}`;
      const text = this.#brief ? `${mark}${name.slice(0, 2)}${many}` : `${mark}${name}${many && ` ×${many}`}${time}`;
      const title = [name, view.summary.effects[effect]?.text].filter(Boolean).join(": ");
      return { text, title, harmful, lasting: remaining === null };
    }));
  }
}

function chipRow() {
  const element = make("span", "effect");
  return {
    element,
    /** @param {Chip} chip */
    show({ text, title, harmful, lasting }) {
      setText(element, text);
      setAttribute(element, "title", title);
      setAttribute(element, "data-harmful", harmful);
      setAttribute(element, "data-lasting", lasting);
    },
  };
}
