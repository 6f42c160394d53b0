// Every pile but the hand: its size, and under the pointer its cards.

import { button, make, part, setAttribute, setText } from "../dom.js";
import { List } from "../parts/list.js";
import { explainOnHover } from "../parts/tooltip.js";
import { capital, nameIn } from "../text.js";

/** @typedef {{ pile: number, name: string, size: number, contents: string[] }} Pile */

const BUILT_IN = ["Hand", "Draw pile", "Discards"];

/** @returns {import("../room/session.js").Renderer} */
export function mountPiles() {
  const list = new List(part("piles"), (/** @type {Pile} */ { pile }) => pile, (shown) => {
    const [name, size] = [make("span", "name quiet"), make("b", "figure")];
    const element = button("pile", () => {}, size, name);
    explainOnHover(element, () => [shown.name, ...shown.size > 0 ? shown.contents : ["Empty"]]);
    return {
      element,
      show(pile) {
        shown = pile;
        setText(name, pile.name);
        setText(size, String(pile.size));
        setAttribute(element, "data-pile", pile.pile);
        setAttribute(element, "data-count", pile.size);
      },
    };
  });
  return ({ me, summary }) => {
    const cards = me?.cards ?? [];
    list.show(summary.piles.flatMap(({ seenBy }, pile) => {
      if (pile === 0 || seenBy === "None") return [];
      const held = cards.filter((it) => it.pile === pile);
      return {
        pile,
        name: BUILT_IN[pile] ?? capital(nameIn(summary.piles, pile)),
        size: held.reduce((sum, { count }) => sum + count, 0),
        contents: held.map(({ ability, count }) => `${count} × ${nameIn(summary.abilities, ability)}`),
      };
    }));
  };
}
