// Turns events into lines of the combat log.

import { amount } from "../numbers.js";
import { nameIn, spaced, span, stopWords } from "../text.js";

/** @import { Cause, GameEvent, Summary } from "../../lib/ledger.js" */
/** @typedef {"damage" | "heal" | "effect" | "cast" | "stop" | "death" | "cue"} Kind */
/** @typedef {{ kind: Kind, text: string }} Line */

/** The entities that an event is about. @param {GameEvent} event */
export function entitiesIn(event) {
  const { source, target, holder, caster, entity, by, aim } = /** @type {Record<string, unknown>} */ (event);
  return [source, target, holder, caster, entity, by, aim];
}

/**
 * @param {GameEvent} event
 * @param {Summary} summary
 * @param {(entity: number | null) => string} who
 * @returns {Line | null} Null for what is not worth a line.
 */
export function describeEvent(event, summary, who) {
  const ability = "ability" in event ? nameIn(summary.abilities, event.ability) : "";
  const effect = "effect" in event ? nameIn(summary.effects, event.effect) : "";
  const by = "by" in event && event.by ? ` by ${who(event.by)}` : "";
  /** @param {Cause} cause */
  const through = (cause) => {
    const name = nameIn(summary.abilities, cause.ability) || nameIn(summary.effects, cause.effect);
    return name && ` (${name})`;
  };
  switch (event.type) {
    case "Damage":
    case "Heal": {
      if (event.type === "Heal" && !event.hidden && event.landed === 0) return null;
      const [kind, verb] =
        /** @type {[Kind, string]} */ (event.type === "Heal" ? ["heal", "heals"] : ["damage", "hits"]);
      const size = event.hidden ? "" : ` for ${amount(event.landed)}`;
      const absorbed = event.absorbed ? `, ${amount(event.absorbed)} absorbed` : "";
      return {
        kind,
        text: `${who(event.source)} ${verb} ${who(event.target)}${size}${absorbed}${through(event.cause)}`,
      };
    }
    case "Applied":
      if (event.again && event.stacks <= 1) return null;
      return {
        kind: "effect",
        text: `${who(event.holder)} gains ${effect}${event.stacks > 1 ? ` ×${event.stacks}` : ""}`,
      };
    case "Removed":
      return { kind: "effect", text: `${who(event.holder)} loses ${effect}` };
    case "Started": {
      const at = typeof event.aim === "number" && event.aim !== event.caster ? ` on ${who(event.aim)}` : "";
      const verb = summary.abilities[event.ability]?.instant ? "uses" : "begins";
      return { kind: "cast", text: `${who(event.caster)} ${verb} ${ability}${at}` };
    }
    case "Pushed": {
      const how = `${event.ticks > 0 ? "pushed back" : "hastened"} ${span(summary, Math.abs(event.ticks))}`;
      return { kind: "cast", text: `${who(event.caster)}'s ${ability} is ${how}` };
    }
    case "Stopped":
      if (event.reason === "Died") return null;
      return {
        kind: "stop",
        text: `${who(event.caster)}'s ${ability}: ${stopWords(event)}${event.reason === "Interrupted" ? by : ""}`,
      };
    case "Died":
      return { kind: "death", text: `${who(event.entity)} ${by ? `is killed${by}` : "dies"}${through(event.cause)}` };
    case "Revived":
      return { kind: "heal", text: `${who(event.entity)} is revived${by}` };
    case "Cue":
      return { kind: "cue", text: spaced(summary.cues[event.cue]) };
    case "Standing":
      return { kind: "cue", text: `The fight is ${event.standing.toLowerCase()}` };
    default:
      return null;
  }
}
