import { nameIn } from "../text.js";

/** @import { Entity, GameEvent, Source, View } from "../../lib/ledger.js" */
/** @typedef {(view: View) => void} Renderer Brings one part of the page up to date. */

const NAMES_KEPT = 8192;
const STOP_SHOWN_MS = 1400;

/** What the parts of a room's screen share. */
export class Session {
  /** @type {number | null} */
  target = null;
  /** @type {Map<number, string>} The log names entities that have gone. */
  #names = new Map();
  /** @type {Map<number, GameEvent & { type: "Stopped" }>} */
  #stops = new Map();

  /** @param {Source} source @param {AbortSignal} signal Aborted when the screen is left. */
  constructor(source, signal) {
    this.source = source;
    this.signal = signal;
    this.onEvent((event) => {
      if (event.type !== "Stopped") return;
      this.#stops.set(event.caster, event);
      setTimeout(() => this.#stops.get(event.caster) === event && this.#stops.delete(event.caster), STOP_SHOWN_MS);
    });
    this.onSnapshot(() => this.#stops.clear());
  }

  /** @param {(event: GameEvent) => void} listener */
  onEvent(listener) {
    this.signal.addEventListener("abort", this.source.on("event", listener));
  }

  /** @param {() => void} listener */
  onSnapshot(listener) {
    this.signal.addEventListener("abort", this.source.on("snapshot", listener));
  }

  /** How an entity's cast was stopped a moment ago, if it was. @param {number} entity */
  recentStop(entity) {
    return this.#stops.get(entity);
  }

  /** @param {View} view */
  learnNames(view) {
    for (const entity of view.entities) this.#names.set(entity.id, titleOf(view, entity));
    for (const id of this.#names.keys()) {
      if (this.#names.size <= NAMES_KEPT) break;
      this.#names.delete(id);
    }
  }

  /** @param {number | null} entity */
  nameOf(entity) {
    return this.#names.get(entity ?? 0) ?? "Something";
  }
}

/** A player's name as it is; a brain's is its archetype and its seat. @param {View} view @param {Entity} entity */
export function titleOf(view, entity) {
  const { seat } = entity;
  if (seat?.player) return seat.player.name;
  const kind = nameIn(view.summary.archetypes, entity.archetype);
  if (seat) return `${kind} ${seat.id}`;
  // Timelines are told apart by name alone.
  const twin = view.summary.plans && view.entities.some((it) => it !== entity && it.archetype === entity.archetype);
  return twin ? `${kind} ${entity.id}` : kind;
}
