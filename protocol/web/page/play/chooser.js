// Asks for what a draft lacks: a form for its numbers and cards, and a hint for a point or a spot.

import { button, find, make, part, setNotice, setShown } from "../dom.js";
import { hasGround } from "../room/sides.js";
import { capital, nameIn, spaced } from "../text.js";
import { numberField } from "./fields.js";

/** @import { View } from "../../lib/ledger.js" */
/** @import { Draft, Orders } from "./orders.js" */

const HINTS = {
  point: "click the ground, or Enter for your target. Esc cancels",
  spot: "click a spot, or ← → and Enter. Esc cancels",
};

/** @param {Orders} orders @returns {import("../room/session.js").Renderer} */
export function mountChooser(orders) {
  const [form, hint] = [find("chooser", HTMLFormElement), part("aim-hint")];
  form.addEventListener("keydown", (event) => event.key === "Escape" && orders.drop());
  /** @type {Draft | null} */
  let shown = null;
  return (view) => {
    const { draft, wants } = orders;
    const name = nameIn(view.summary.abilities, draft?.ability ?? null);
    setNotice(hint, wants === "point" || wants === "spot" ? `${name}: ${HINTS[wants]}` : "");
    const asking = wants === "choices" ? draft : null;
    if (asking === shown) return;
    shown = asking;
    setShown(form, asking !== null);
    form.replaceChildren();
    if (asking) fill(form, view, asking.ability, orders);
  };
}

/** @param {HTMLFormElement} form @param {View} view @param {number} ability @param {Orders} orders */
function fill(form, view, ability, orders) {
  const { takes, targeting, name } = view.summary.abilities[ability];
  const choices = takes.map(({ pile, low, high }) => pile === null ? numberField(low, high) : cardField(view, pile));
  // With no ground to click on, a point is typed.
  const axes = targeting === "Point" && !hasGround(view.summary) ? ["x", "y"] : [];
  const place = axes.map(() => Object.assign(numberField(-1e9, 1e9), { step: "any", value: "0" }));
  const labels = [...takes.map((take) => capital(spaced(take.name))), ...axes];
  const fields = [...choices, ...place];
  form.append(
    make("h3", "", spaced(name)),
    ...fields.map((field, at) => make("label", "", labels[at], field)),
    make("div", "row", make("button", "primary", "Use"), button("", () => orders.drop(), "Cancel")),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const [x, y] = place.map((field) => field.valueAsNumber);
    orders.supply({ choices: choices.map((field) => Number(field.value)), point: axes.length ? [x, y, 0] : undefined });
  };
  fields[0]?.focus();
  if (fields[0] instanceof HTMLInputElement) fields[0].select();
}

/** @param {View} view @param {number} pile */
function cardField({ me, summary }, pile) {
  const options = (me?.cards ?? []).filter((cards) => cards.pile === pile).map(({ ability, count }) =>
    new Option(nameIn(summary.abilities, ability) + (count > 1 ? ` ×${count}` : ""), String(ability))
  );
  const field = make("select", "", ...options.length > 0 ? options : [new Option("No card to choose", "")]);
  field.required = true;
  return field;
}
