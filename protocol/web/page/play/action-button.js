// One ability or card: its key, cost, cooldown and charges, and what stands in its way.

import { button, make, setAttribute, setNotice, setStyle, setText } from "../dom.js";
import { amount, hueOf } from "../numbers.js";
import { icon, setIcon } from "../parts/icons.js";
import { keyLabel } from "../parts/keys.js";
import { explainOnHover } from "../parts/tooltip.js";
import { nameIn, span } from "../text.js";
import { describe, iconOf } from "./abilities.js";
import { isPlanned } from "./orders.js";

/** @import { Entity, Refusal, View } from "../../lib/ledger.js" */
/** @typedef {{ view: View, me: Entity, ability: number, origin: string, key: string | undefined }} Slot */

/** @type {Record<string, string>} The sweep and the cast bar tell of the rest. */
const OBSTACLES = {
  OutOfRange: "Too far",
  Unaffordable: "Too costly",
  BadTarget: "No target",
  Moving: "Moving",
  Blocked: "Blocked",
};

/** @param {import("./orders.js").Orders} orders @param {Slot} slot */
export function actionButton(orders, slot) {
  const [drawing, key] = [icon("spark"), make("kbd")];
  const [sweep, name, cost, charges, wait, why] = ["sweep", "name", "cost figure", "charges", "wait figure", "why"]
    .map((className) => make("span", className));
  const press = () => orders.begin(slot.ability, slot.origin);
  const element = button("action", press, drawing, sweep, name, key, cost, charges, wait, why);
  /** @type {Refusal | null} */
  let obstacle = null;
  explainOnHover(
    element,
    () => [...describe(slot.view.summary, slot.me, slot.ability), ...obstacle ? [`✕ ${obstacle.text}`] : []],
  );

  /** @param {Slot} next */
  function show(next) {
    const { view, me, ability, origin } = slot = next;
    const { summary } = view;
    const info = me.ability(ability);
    if (!info) return;
    const cooldown = me.cooldown(ability);
    const planned = isPlanned(view, ability);
    // A plan is judged when its turn comes, and not now.
    obstacle = planned ? null : me.obstacle(ability, orders.aimOf(view, ability));
    const passing = obstacle?.code === "Busy" || (obstacle?.code === "Cooldown" && cooldown.shared);
    const costs = info.costs.map((it) => it.amount === null ? "?" : amount(it.amount));
    const length = (info.windup ?? 0) + (info.channel ?? 0);

    setIcon(drawing, iconOf(summary, ability));
    setText(name, nameIn(summary.abilities, ability));
    setText(key, keyLabel(slot.key));
    setText(cost, [...costs, ...planned && length ? [span(summary, length)] : []].join(" · "));
    setText(charges, info.charges > 1 ? `×${cooldown.charges}` : "");
    setText(wait, cooldown.remaining > 0 && !cooldown.shared ? span(summary, cooldown.remaining) : "");
    setNotice(why, OBSTACLES[obstacle?.code ?? ""] ?? "");
    setStyle(sweep, "--left", cooldown.remaining > 0 ? (cooldown.remaining / cooldown.length).toFixed(2) : 0);
    setStyle(element, "--hue", hueOf(ability));
    setAttribute(element, "data-ability", info.name);
    setAttribute(element, "data-blocked", passing ? null : obstacle?.code);
    setAttribute(element, "data-casting", !planned && me.cast?.ability === ability);
    setAttribute(element, "aria-pressed", orders.draft?.origin === origin ? "true" : null);
  }
  return { element, show };
}
