// The legal spots on the player's timeline, shown while a card is held, with its outline on the chosen one.

import { button, make, setAttribute, setShown, setStyle, setText } from "../dom.js";
import { along } from "../numbers.js";
import { List } from "../parts/list.js";
import { nameIn } from "../text.js";

/** @import { View } from "../../lib/ledger.js" */
/** @typedef {{ spot: number, chosen: boolean }} Marker */

/** Where there are more, the chosen one and its neighbours get a button. The pointer and the keys reach them all. */
const MOST_MARKERS = 40;

/** @param {HTMLElement} track @param {import("./orders.js").Orders} orders */
export function mountSpots(track, orders) {
  const [ghost, markers] = [make("div", "entry ghost"), make("div")];
  track.append(ghost, markers);
  /** @type {number[]} */
  let spots = [];
  let length = 1;
  const list = new List(markers, (/** @type {Marker} */ { spot }) => spot, ({ spot }) => {
    const element = button("spot", () => orders.supply({ spot }), "▴");
    element.dataset.spot = String(spot);
    element.ariaLabel = `Place at tick ${spot}`;
    return {
      element,
      show({ chosen }) {
        setStyle(element, "left", along(spot, length));
        setAttribute(element, "aria-current", String(chosen));
      },
    };
  });

  /** @param {MouseEvent} event */
  function nearest(event) {
    const ticks = (event.clientX - track.getBoundingClientRect().left) / track.clientWidth * length;
    return spots.reduce((best, spot) => Math.abs(spot - ticks) < Math.abs(best - ticks) ? spot : best);
  }
  track.addEventListener("pointermove", (event) => spots.length > 0 && orders.prefer(nearest(event)));
  track.addEventListener(
    "click",
    (event) => orders.wants === "spot" && spots.length > 0 && orders.supply({ spot: nearest(event) }),
  );

  /** @param {View} view @param {number} reach */
  return ({ me, summary }, reach) => {
    const held = orders.wants === "spot" ? orders.draft : null;
    [spots, length] = [held && me ? me.spots : [], reach];
    const chosen = orders.preferredAmong(spots);
    const first = Math.max(0, spots.indexOf(chosen) - MOST_MARKERS / 2);
    list.show(spots.slice(first, first + MOST_MARKERS).map((spot) => ({ spot, chosen: spot === chosen })));
    setShown(ghost, held !== null);
    if (!held) return;
    const info = me?.ability(held.ability);
    setText(ghost, nameIn(summary.abilities, held.ability));
    setStyle(ghost, "left", along(chosen, reach));
    setStyle(ghost, "width", along(Math.min((info?.windup ?? 0) + (info?.channel ?? 0) || 1, reach - chosen), reach));
  };
}
