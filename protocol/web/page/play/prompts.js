// The questions that the rules have put to the player, with the time left to answer.

import { button, make, part } from "../dom.js";
import { Bar } from "../parts/bar.js";
import { List } from "../parts/list.js";
import { spaced, span } from "../text.js";
import { numberField } from "./fields.js";

/** @import { Client, Prompt, View } from "../../lib/ledger.js" */
/** @typedef {{ view: View, prompt: Prompt }} Asked */

/** A range with no more answers than this gets a button for each. */
const MOST_BUTTONS = 8;

/** @param {Client} client @param {import("./verdicts.js").Verdicts} verdicts @returns {import("../room/session.js").Renderer} */
export function mountPrompts(client, verdicts) {
  const keyOf = (/** @type {Asked} */ { prompt }) => `${prompt.question} ${prompt.low} ${prompt.high}`;
  const list = new List(part("prompts"), keyOf, ({ view, prompt: { question, low, high } }) => {
    const answer = (/** @type {number} */ value) => verdicts.report(client.answer(value, question));
    const asked = view.summary.questions[question];
    const [time, answers] = [new Bar(), make("div", "row")];
    const element = make("form", "ask", make("h3", "", asked?.text || spaced(asked?.name)), answers, time.element);
    element.role = "alertdialog";
    element.ariaLabel = asked?.text || spaced(asked?.name);
    if (low === 0 && high === 1) {
      answers.append(button("primary", () => answer(1), "Yes"), button("", () => answer(0), "No"));
    } else if (high - low < MOST_BUTTONS) {
      for (let step = 0; step <= high - low; step++) {
        answers.append(button("", () => answer(low + step), `${low + step}`));
      }
    } else {
      const field = numberField(low, high);
      answers.append(make("label", "", `From ${low} to ${high}`, field), make("button", "primary", "Answer"));
      element.addEventListener("submit", (event) => {
        event.preventDefault();
        answer(field.valueAsNumber);
      });
    }
    let longest = 0;
    return {
      element,
      show({ view: { summary, pace }, prompt: { remaining } }) {
        longest = Math.max(longest, remaining);
        time.set(remaining / longest, pace === 0 ? "Time holds" : "Time left", span(summary, remaining));
      },
    };
  });
  // An answer goes to the oldest prompt of its question, so of like ones that is the one shown.
  return (view) => {
    const asked = (view.me?.prompts ?? []).map((prompt) => ({ view, prompt }));
    list.show(asked.filter(({ prompt }, at) => asked.findIndex((it) => it.prompt.question === prompt.question) === at));
  };
}
