// The seats' totals, as the server counts them.

import { make, part, setAttribute, setStyle } from "../dom.js";
import { amount, hueOf } from "../numbers.js";
import { Bar } from "../parts/bar.js";
import { byPosition, List } from "../parts/list.js";
import { tabs } from "../parts/tabs.js";
import { ticksFought } from "./header.js";
import { titleOf } from "./session.js";

/** @typedef {{ label: string, figure: string, share: number, hue: number, own: boolean }} Row */

const KINDS = /** @type {const} */ ({ Damage: "damage", Healing: "healing", Taken: "taken", Deaths: "deaths" });
const ROWS = 7;

/** @returns {import("./session.js").Renderer} */
export function mountMeter() {
  /** @type {keyof typeof KINDS} */
  let kind = "Damage";
  tabs(part("meter-kinds"), /** @type {(keyof typeof KINDS)[]} */ (Object.keys(KINDS)), kind, (to) => kind = to);
  const list = new List(part("meter-rows"), byPosition, meterRow);
  // Totals come once a second. Dividing by the time at which they came keeps a rate from sagging in between.
  let counted = { sum: 0, seconds: 0 };

  return (view) => {
    const field = KINDS[kind];
    // A seat that is out of view has no meter, and so no rank.
    const counts = view.seats.filter(({ entity, meter }) => view.entity(entity) || meter[field] > 0);
    const seats = counts.sort((a, b) => b.meter[field] - a.meter[field]);
    const sum = seats.reduce((total, { meter }) => total + meter.damage + meter.healing + meter.taken, 0);
    const seconds = ticksFought(view) / view.summary.rate;
    if (sum !== counted.sum || Math.abs(seconds - counted.seconds) > 2) counted = { sum, seconds };
    const rated = field !== "deaths" && !view.summary.plans && counted.seconds >= 1;
    const rows = seats.map(({ id, entity, archetype, meter }, rank) => {
      const fighter = view.entity(entity);
      return {
        label: `${rank + 1}. ${fighter ? titleOf(view, fighter) : `Seat ${id}`}`,
        figure: amount(meter[field]) + (rated ? ` · ${amount(meter[field] / counted.seconds)}/s` : ""),
        share: meter[field] / seats[0].meter[field],
        hue: hueOf(archetype),
        own: id === view.mySeat?.id,
      };
    });
    const ownBelow = rows.slice(ROWS).find(({ own }) => own);
    list.show(ownBelow ? [...rows.slice(0, ROWS - 1), ownBelow] : rows.slice(0, ROWS));
  };
}

function meterRow() {
  const bar = new Bar();
  return {
    element: make("li", "", bar.element),
    /** @param {Row} row */
    show({ label, figure, share, hue, own }) {
      bar.set(share, label, figure);
      setStyle(bar.element, "--hue", hue);
      setAttribute(bar.element, "data-own", own);
    },
  };
}
