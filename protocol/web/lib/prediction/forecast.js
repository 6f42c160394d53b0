// Runs the player's own entity forward from the last frame, through its open commands.

import { Kind } from "../constants.js";
import { MILLION } from "../fields.js";
import { holds } from "../readiness.js";
import { View } from "../view.js";
import { actOrQueue, endOfPhase, endPhase, startQueued, turnOfQueued } from "./acts.js";
import { layWalk, noticeDisplacement, walk } from "./movement.js";

/** @import { Entity } from "../entity.js" */
/** @import { GameEvent } from "../events.js" */
/** @import { Replica } from "../replica.js" */
/** @import { Intent, Order } from "../requests.js" */
/** @import { AbilityInfo, Summary } from "../summary.js" */

/**
 * @typedef {object} Command
 * @property {number} number
 * @property {Intent} intent
 * @property {number} tick On which it should reach the server.
 * @property {number} queuedUntil The last tick on which it can start. It is infinite unless the server has queued it.
 * @property {boolean} mayHaveRun A snapshot may hold its effects already, so it only waits for its answer.
 * @property {string[]} shown The types of its events that have come due.
 */
/** @typedef {{item: number, values: number[]}} Fields A fact, or a forecast of one. */
/**
 * The facts about the player's own entity that its commands change. A change replaces a list, and never edits one.
 * @typedef {object} OwnState
 * @property {number} from The tick from which it holds.
 * @property {number[]} motion
 * @property {number[] | undefined} cast
 * @property {readonly Fields[]} pools
 * @property {readonly Fields[]} charges
 * @property {readonly Fields[]} missiles Those that the server has yet to tell of.
 */
/**
 * @typedef {object} Overlay
 * @property {{entity: number, lead: number, state: OwnState} | null} own It is read `lead` ticks ahead of the room.
 * @property {(entity: number) => number[] | undefined} gap What is left of a correction to a position.
 */
/** @typedef {{to: readonly number[]} | {toward: readonly number[]}} Goal */

/** No true state changes more often than this between two commands. */
const MAX_CHANGES = 16;
const AT_ORIGIN = [MILLION, ...new Array(11).fill(0)];

export class Forecast {
  #replica;
  /** @type {OwnState[]} */
  states;
  /** @type {(GameEvent & {number: number})[]} */
  events = [];
  /** @type {Goal | null} Where it is walking, if that is known. */
  goal = null;
  /** When its walk is laid out again. */
  arrival = Infinity;
  /** A dash or a push has hold of it until this tick. */
  displacedUntil = 0;
  /** @type {{command: Command, order: Order, until: number} | null} An act that waits, until a tick at the latest. */
  queued = null;

  /**
   * @param {Replica} replica
   * @param {number} entity
   */
  constructor(replica, entity) {
    const { facts } = this.#replica = replica;
    this.entity = entity;
    this.summary = /** @type {Summary} */ (replica.summary);
    this.now = Number(replica.tick);
    const [motion, cast] = [facts.values(Kind.Motion, entity) ?? AT_ORIGIN, facts.values(Kind.Cast, entity)];
    const [pools, charges] = [Kind.Pool, Kind.Cooldown].map((kind) => [...facts.list(kind, entity)]);
    this.states = [{ from: this.now, motion, cast, pools, charges, missiles: [] }];
  }

  get state() {
    return this.states[this.states.length - 1];
  }

  /** @returns {View} */
  get view() {
    const own = { entity: this.entity, lead: 0, state: this.state };
    return new View(this.#replica, this.now, { own, gap: () => undefined });
  }

  get me() {
    return /** @type {Entity} */ (this.view.entity(this.entity));
  }

  /**
   * Changes the state from now on.
   * @param {Partial<OwnState>} changes
   */
  change(changes) {
    this.states.push({ ...this.state, ...changes, from: this.now });
  }

  /**
   * Stopping a wind-up gives back the shared cooldowns.
   * @param {(info: AbilityInfo) => boolean} isOfKind
   */
  stopCastIf(isOfKind) {
    const { cast } = this.me;
    const info = cast && this.summary.abilities[cast.ability];
    if (!info || !isOfKind(info)) return;
    const freed = cast.channelling ? [] : info.shares.map((group) => group * 2 + 1);
    this.change({ cast: undefined, charges: this.state.charges.filter(({ item }) => !freed.includes(item)) });
  }

  /** @param {Command} command */
  take(command) {
    const { intent } = command;
    if (intent.type === "Act") actOrQueue(this, command, intent.order);
    if (intent.type === "Cancel") {
      this.queued = null;
      this.stopCastIf(() => true);
    }
    if (intent.type === "Release" && this.me.cast?.channelling) this.stopCastIf((info) => info.releasable);
    if (intent.type === "WalkTo") walk(this, { to: intent.point });
    if (intent.type === "WalkToward") walk(this, { toward: intent.direction });
    if (intent.type === "Halt") walk(this, null);
  }

  /**
   * Makes the changes that time alone brings, up to and including a tick.
   * @param {number} end
   */
  runUntil(end) {
    for (let count = 0; count < MAX_CHANGES; count++) {
      const ticks = [this.arrival, endOfPhase(this), turnOfQueued(this)];
      const tick = Math.min(...ticks);
      if (!Number.isFinite(tick) || tick > end) return;
      this.now = Math.max(this.now, tick);
      [layWalk, endPhase, startQueued][ticks.indexOf(tick)](this);
    }
  }
}

/**
 * @param {Replica} replica
 * @param {Command[]} commands
 * @param {Goal | null} goal The walk that the server holds.
 * @returns {Pick<Forecast, "entity" | "states" | "events"> | null}
 */
export function forecast(replica, commands, goal) {
  const view = new View(replica, Number(replica.tick));
  if (!view.me) return null;
  const forecast = new Forecast(replica, view.me.id);
  if (view.me.dead || view.fight?.over) return forecast;
  forecast.goal = goal;
  noticeDisplacement(forecast);
  for (const command of holds(view, view.me, "drives") ? [] : commands.filter(({ mayHaveRun }) => !mayHaveRun)) {
    forecast.runUntil(command.tick);
    forecast.now = Math.max(forecast.now, command.tick);
    forecast.take(command);
  }
  forecast.runUntil(Infinity);
  return forecast;
}
