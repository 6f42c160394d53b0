// An ability's icon and description, from what the summary says of it.

import { amount } from "../numbers.js";
import { isIcon } from "../parts/icons.js";
import { capital, count, nameIn, spaced, span } from "../text.js";

/** @import { Entity, Summary } from "../../lib/ledger.js" */

/** An attack with a longer range than this gets the icon of a shot. */
const ARMS_LENGTH = 8;

/** @type {Record<string, string>} */
const TARGETS = { Enemy: "An enemy", Ally: "An ally", Any: "Anyone", DeadAlly: "A dead ally", Point: "A point" };

/** @param {Summary} summary @param {number} ability @returns {import("../parts/icons.js").IconName} */
export function iconOf(summary, ability) {
  const info = summary.abilities[ability];
  if (!info) return "spark";
  if (isIcon(info.icon)) return info.icon;
  const { hints, targeting } = info;
  const lingers = hints.applies.map((effect) => summary.effects[effect]?.hints);
  if (hints.revives) return "rise";
  if (hints.summons) return "summon";
  if (hints.interrupts) return "bolt";
  if (hints.heals && targeting !== "Enemy") {
    return lingers.some((it) => it?.heals) ? "leaf" : hints.area ? "crosses" : "cross";
  }
  if (hints.damages) {
    if (hints.area) return "burst";
    if (lingers.some((it) => it?.damages)) return "flame";
    return info.flies || (info.range ?? 0) > ARMS_LENGTH ? "missile" : "sword";
  }
  if (hints.removesTagged.length > 0) return "drop";
  if (targeting === "Point") return "place";
  if (info.takes.length > 0) return info.takes.some(({ pile }) => pile !== null) ? "cards" : "dial";
  if (info.cancellable || info.open) return "hourglass";
  if (hints.applies.length > 0) return targeting === "Enemy" ? "hex" : info.offCast ? "onward" : "shield";
  return "spark";
}

/** @param {Summary} summary @param {Entity} me @param {number} ability @returns {string[]} A heading, and then lines. */
export function describe(summary, me, ability) {
  const info = me.ability(ability);
  if (!info) return [];
  const { hints } = info;
  const time = (/** @type {number | null} */ ticks) => ticks === null ? "varying" : span(summary, ticks);
  const effects = (/** @type {number[]} */ ids) => ids.map((id) => nameIn(summary.effects, id)).filter(Boolean);
  const tags = (/** @type {number[]} */ ids) => ids.map((id) => spaced(summary.tags[id]));
  /** @param {string} lead @param {unknown[]} parts */
  const line = (lead, parts) => parts.some(Boolean) ? capital(lead + parts.filter(Boolean).join(", ")) : "";
  const timing = [
    info.windup && `${time(info.windup)} wind-up`,
    info.channel && `${time(info.channel)} channel`,
    info.open && "channels until it is ended",
  ];
  return [
    nameIn(summary.abilities, ability) + (info.rank > 1 ? `, rank ${info.rank}` : ""),
    info.text,
    line("", [TARGETS[info.targeting], info.range !== null && `within ${amount(info.range)}`]),
    info.instant ? "Instant" : line("", timing) || "Takes a varying time",
    line(
      "Costs ",
      info.costs.map((it) => `${it.amount === null ? "some" : amount(it.amount)} ${nameIn(summary.pools, it.pool)}`),
    ),
    line("", [
      info.charges > 0 && `${time(info.cooldown)} cooldown`,
      info.charges > 1 && count(info.charges, "charge"),
    ]),
    line("", [
      hints.damages && "damages",
      hints.heals && "heals",
      hints.interrupts && "interrupts",
      hints.revives && "revives",
      hints.summons && "summons",
      hints.area && "affects several",
    ]),
    line("Applies ", effects(hints.applies)),
    line("Removes ", [...effects(hints.removes), ...tags(hints.removesTagged)]),
    line("Asks for ", info.takes.map(({ name }) => spaced(name))),
    line("", [
      info.interruptedByMoving && "broken by moving",
      info.uninterruptible && "cannot be interrupted",
      info.offCast && "usable during a cast",
      info.releasable && "can be released early",
      info.cancellable && "can be cut short by the next plan",
    ]),
    line("Tagged ", tags(info.tags)),
  ].filter(Boolean);
}
