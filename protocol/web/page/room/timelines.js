// Everyone's running cast and plans, on one ruler. The player's own lane takes cards, and gives them back.

import { button, make, part, setAttribute, setShown, setStyle, setText } from "../dom.js";
import { along, hueOf } from "../numbers.js";
import { icon, setIcon } from "../parts/icons.js";
import { byPosition, List } from "../parts/list.js";
import { iconOf } from "../play/abilities.js";
import { mountSpots } from "../play/spots.js";
import { nameIn, span } from "../text.js";
import { titleOf } from "./session.js";
import { isFighter } from "./sides.js";

/** @import { Aim, Entity, View } from "../../lib/ledger.js" */
/** @import { Orders } from "../play/orders.js" */
/** @import { Renderer } from "./session.js" */
/** @typedef {{ ability: number, aim: Aim, start: number, length: number, running: boolean, cancellable: boolean }} Entry */
/** @typedef {{ view: View, entity: Entity, entries: Entry[], reach: number }} Lane `reach` is the ruler's length. */

const LEAST_REACH = 24;
const MOST_LANES = 12;

/** @param {Orders} [orders] @returns {Renderer} */
export function mountTimelines(orders) {
  const [panel, ruler, rows] = [part("timelines"), make("div", "track"), make("div")];
  panel.append(make("section", "lane ruler", make("h2", "", "Timelines"), ruler), rows);
  const marks = new List(ruler, byPosition, markRow);
  const lanes = new List(
    rows,
    (/** @type {Lane} */ { view, entity }) => entity === view.me ? "own" : entity.id,
    ({ view, entity }) => laneRow(entity === view.me ? orders : undefined),
  );

  return (view) => {
    setShown(panel, view.summary.plans);
    if (!view.summary.plans) return;
    const others = view.entities.filter((it) => it !== view.me && !it.dead && isFighter(view, it)).slice(0, MOST_LANES);
    const laid = [...others, ...view.me ? [view.me] : []].map((entity) => ({ entity, entries: entriesOf(entity) }));
    const end = Math.max(0, ...laid.flatMap(({ entries }) => entries.map(({ start, length }) => start + length)));
    // It grows by halves, with room for one more card, so that the scale seldom changes under the pointer.
    let reach = LEAST_REACH;
    while (reach < end * 1.25) reach = Math.ceil(reach * 1.5 / 12) * 12;
    setStyle(panel, "--mark", along(reach <= 48 ? 1 : reach / 12, reach));
    marks.show(Array.from({ length: 12 }, (_, at) => ({ ticks: at * reach / 12, reach })));
    lanes.show(laid.map((lane) => ({ ...lane, view, reach })));
  };
}

/** @param {Entity} entity @returns {Entry[]} */
function entriesOf({ cast, plans }) {
  const planned = plans.map((plan) => ({ ...plan, running: false, cancellable: plan.leeway !== null }));
  if (!cast) return planned;
  const length = plans[0]?.start ?? cast.remaining;
  return [{ ...cast, start: 0, length, running: true, cancellable: cast.leeway !== null }, ...planned];
}

function markRow() {
  const element = make("span", "figure");
  return {
    element,
    /** @param {{ ticks: number, reach: number }} mark */
    show({ ticks, reach }) {
      setText(element, ticks ? `+${ticks}` : "now");
      setStyle(element, "left", along(ticks, reach));
    },
  };
}

/** @param {Orders} [orders] Given for the player's own lane. */
function laneRow(orders) {
  const [name, laid] = [make("span", "name"), make("div", "entries")];
  const track = make("div", "track", laid);
  const element = make("div", "lane", name, track);
  const list = new List(laid, byPosition, () => entryRow(orders));
  const showSpots = orders && mountSpots(track, orders);
  setAttribute(element, "data-own", Boolean(orders));
  return {
    element,
    /** @param {Lane} lane */
    show({ view, entity, entries, reach }) {
      setText(name, titleOf(view, entity));
      list.show(entries.map((entry) => ({ entry, view, reach })));
      showSpots?.(view, reach);
    },
  };
}

/** @param {Orders} [orders] */
function entryRow(orders) {
  const [drawing, name, ticks] = [icon("spark"), make("span", "name"), make("span", "figure quiet")];
  /** @type {Entry | undefined} */
  let shown;
  const takeBack = () => shown && !shown.running && !orders?.draft && orders?.unplan(shown.start);
  const element = button("entry", takeBack, drawing, name, ticks);
  return {
    element,
    /** @param {{ entry: Entry, view: View, reach: number }} item */
    show({ entry, view, reach }) {
      const { summary } = view;
      const aimed = typeof entry.aim === "number" ? view.entity(entry.aim) : null;
      shown = entry;
      const removable = Boolean(orders) && !entry.running;
      const title = nameIn(summary.abilities, entry.ability) + (aimed ? ` → ${titleOf(view, aimed)}` : "");
      setIcon(drawing, iconOf(summary, entry.ability));
      setText(name, title);
      setText(ticks, span(summary, entry.length));
      setStyle(element, "left", along(entry.start, reach));
      setStyle(element, "width", along(entry.length, reach));
      setStyle(element, "--hue", hueOf(entry.ability));
      setAttribute(
        element,
        "title",
        `${title}, ends in ${span(summary, entry.start + entry.length)}${removable ? ". Press to take back" : ""}`,
      );
      setAttribute(element, "aria-disabled", String(!removable));
      setAttribute(element, "tabindex", removable ? null : -1);
      setAttribute(element, "data-ability", summary.abilities[entry.ability]?.name);
      setAttribute(element, "data-start", entry.start);
      setAttribute(element, "data-running", entry.running);
      setAttribute(element, "data-cancellable", entry.cancellable);
    },
  };
}
