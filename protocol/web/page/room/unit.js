// One entity's frame: health, pools, effects and cast. Pressing it makes the entity the target.

import { button, make, setAttribute, setStyle, setText } from "../dom.js";
import { amount, hueOf, percent } from "../numbers.js";
import { Bar } from "../parts/bar.js";
import { byPosition, List } from "../parts/list.js";
import { nameIn } from "../text.js";
import { CastBar } from "./cast-bar.js";
import { EffectChips } from "./effect-chips.js";
import { titleOf } from "./session.js";
import { isHostile } from "./sides.js";

/** @import { Entity, View } from "../../lib/ledger.js" */
/** @import { Session } from "./session.js" */
/** @typedef {{ view: View, entity: Entity }} Subject */
/** @typedef {"small" | "full" | "sheet"} Size A sheet is a full frame with stats. */

const LOW = 0.35;

/** @param {Session} session @param {Size} size */
export function unitFrame(session, size) {
  const small = size === "small";
  const [health, cast, effects] = [new Bar("health"), new CastBar(), new EffectChips(small)];
  const [poolBars, share, statLine] = [make("span", "pools"), make("span", "share figure"), make("span", "stats")];
  let id = 0;
  const element = button(`unit ${size}`, () => session.target = id, health.element, poolBars, effects.element);
  element.append(...small ? [share] : size === "sheet" ? [statLine] : [], cast.element);
  const pools = new List(poolBars, byPosition, poolRow);
  const stats = new List(statLine, byPosition, textRow);

  /** @param {Subject} subject */
  function show({ view, entity }) {
    const { summary } = view;
    const { health: life, dead, seat } = entity;
    const left = dead ? 0 : life ? life.value / life.max : 1;
    const name = titleOf(view, entity) + (seat?.player?.connected === false ? " (away)" : "");
    const kind = nameIn(summary.archetypes, entity.archetype);
    const label = seat?.player ? `${name} · ${kind}` : name;
    const hostile = isHostile(view, entity);
    id = entity.id;
    if (small) {
      const brain = seat && !seat.player;
      health.set(left, brain ? kind : name, brain ? String(seat.id) : "");
      setText(share, dead ? "Dead" : left < 1 ? percent(left) : "");
      setAttribute(element, "title", label);
    } else {
      const figures = life
        ? `${amount(life.value)} / ${amount(life.max)}${life.max > 1000 ? ` · ${percent(left)}` : ""}`
        : "";
      health.set(left, hostile ? `◆ ${label}` : label, dead ? "Dead" : figures);
    }
    setStyle(element, "--hue", hueOf(entity.archetype ?? 0));
    setAttribute(element, "data-entity", id);
    setAttribute(element, "data-health", life?.value);
    setAttribute(element, "data-hostile", hostile);
    setAttribute(element, "data-own", entity === view.me);
    setAttribute(element, "data-dead", dead);
    setAttribute(element, "data-low", left < LOW);
    setAttribute(element, "aria-pressed", String(session.target === id));
    const others = entity.pools.filter(({ pool }) => pool !== summary.damage);
    pools.show(others.map((pool) => ({ ...pool, name: small ? "" : nameIn(summary.pools, pool.pool) })));
    effects.show(view, entity);
    cast.show(view, entity, session);
    if (size === "sheet") stats.show(statsOf(view, entity));
  }
  return { element, show };
}

function poolRow() {
  const bar = new Bar();
  return {
    element: bar.element,
    /** @param {import("../../lib/ledger.js").Pool & { name: string }} pool */
    show({ pool, name, value, max }) {
      setStyle(bar.element, "--hue", hueOf(pool));
      bar.set(value / max, name, name && `${amount(value)} / ${amount(max)}`);
    },
  };
}

function textRow() {
  const element = make("span");
  /** @param {{ text: string, question: object }} stat */
  function show({ text, question }) {
    setText(element, text);
    setAttribute(element, "data-why", JSON.stringify(question));
  }
  return { element, show };
}

/** @param {View} view @param {Entity} entity */
function statsOf({ summary }, entity) {
  return summary.stats.flatMap((_, stat) => {
    const value = entity.stat(stat);
    return value
      ? { text: `${nameIn(summary.stats, stat)} ${amount(value)}`, question: { entity: entity.id, stat } }
      : [];
  });
}

/**
 * Fills `parent` with a frame for each entity.
 * @param {Element} parent
 * @param {Session} session
 * @param {Size} size
 * @returns {(view: View, entities: Entity[]) => void}
 */
export function unitList(parent, session, size) {
  const list = new List(parent, (/** @type {Subject} */ { entity }) => entity.id, () => unitFrame(session, size));
  return (view, entities) => list.show(entities.map((entity) => ({ view, entity })));
}
