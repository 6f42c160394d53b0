// Says why a stat or a line of the log is what it is. Only a designer's server answers.

import { fetchWhy, messageOf } from "../api.js";
import { button, make, part, setAttribute, setShown, setText } from "../dom.js";
import { amount } from "../numbers.js";
import { byPosition, List } from "../parts/list.js";
import { nameIn } from "../text.js";
import { titleOf } from "./session.js";

/** @import { Renderer, Session } from "./session.js" */
/** @typedef {{ text: string, question: object }} Figure */

/**
 * Any element with a question in `data-why` asks it when it is clicked.
 * @param {string} room
 * @param {Session} session
 * @returns {Renderer}
 */
export function mountWhy(room, session) {
  const [panel, opener, answer, subject] = ["why", "why-open", "why-answer", "why-subject"].map(part);
  const figures = new List(part("why-figures"), byPosition, figureRow);
  let asked = 0;
  opener.addEventListener("click", () => setShown(panel, Boolean(panel.hidden)));
  part("why-close").addEventListener("click", () => setShown(panel, false));
  addEventListener("click", async ({ target }) => {
    const question = target instanceof Element && target.closest("[data-why]")?.getAttribute("data-why");
    if (!question || opener.hidden) return;
    const number = ++asked;
    const lines = await fetchWhy(room, question).catch((error) => [messageOf(error)]);
    if (number !== asked) return;
    setText(answer, lines.join("\n"));
    setShown(panel, true);
  }, { signal: session.signal });

  return (view) => {
    const entity = view.entities.find(({ id }) => id === session.target) ?? view.me;
    if (panel.hidden || !entity) return;
    const { stats, pools } = view.summary;
    setText(subject, titleOf(view, entity));
    figures.show([
      ...entity.pools.map(({ pool, value }) => ({
        text: `${nameIn(pools, pool)} ${amount(value)}`,
        question: { entity: entity.id, pool },
      })),
      ...stats.map((_, stat) => ({
        text: `${nameIn(stats, stat)} ${amount(entity.stat(stat) ?? 0)}`,
        question: { entity: entity.id, stat },
      })),
    ]);
  };
}

function figureRow() {
  const label = make("span");
  const element = button("", () => {}, label);
  /** @param {Figure} figure */
  function show({ text, question }) {
    setText(label, text);
    setAttribute(element, "data-why", JSON.stringify(question));
  }
  return { element, show };
}
