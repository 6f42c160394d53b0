// Shows a player's commands before the server has answered them. docs/clients/prediction.md has the method.
//
// The forecast is made afresh from each frame and the commands that are still open, so taking one back is only
// forgetting it.

import { holds } from "../readiness.js";
import { STEPS_PER_SECOND } from "../replica.js";
import { View } from "../view.js";
import { forecast } from "./forecast.js";

/** @import { GameEvent } from "../events.js" */
/** @import { Point } from "../fields.js" */
/** @import { Replica, Updates } from "../replica.js" */
/** @import { Intent } from "../requests.js" */
/** @import { Command, Goal } from "./forecast.js" */

/** @typedef {{now: number, tick: number}} Time An instant in milliseconds, and the room's tick then. */

/** Beyond this, a prediction is wrong more than it helps. */
const MAX_LEAD_MS = 300;
/**
 * The lead is whole ticks, and changes only when it is off by more than these, so that it does not flutter. It errs on
 * the short side, since a long one shows a cooldown as over before it is.
 */
const [MAX_SHORTFALL, MAX_EXCESS] = [1.1, 0.3];
/** A correction shrinks to about a third in this time. */
const EASING_MS = 100;
/** A smaller gap is not worth easing. */
const LEAST_GAP = 1e-4;

/** A clock's rounding must not put an instant in the tick before its own. */
const wholeTick = (/** @type {Time} */ { tick }) => Math.floor(tick + 1e-6);

/** @param {Command} command */
const takenBack = ({ number, intent, shown }) =>
  intent.type === "Act" && shown.length > 0 ? [{ number, ability: intent.order.ability }] : [];

export class Predictor {
  #replica;
  /** @type {Command[]} Those that have no verdict, or that the server has queued. */
  #commands = [];
  /** @type {Goal | null} The last walk that the server accepted, which goes on after a dash or a push. */
  #goal = null;
  #latency = 0;
  /** How many ticks ahead of the room the player's own entity is shown. */
  #lead = 0;
  /** @type {ReturnType<typeof forecast>} */
  #forecast = null;
  /** @type {Map<number, number[]>} Between what was shown and what the server then said. */
  #gaps = new Map();
  #gapsSince = 0;
  /** @type {[number, Point][]} Where everyone was shown just before the present change. */
  #shown = [];

  /** @param {Replica} replica */
  constructor(replica) {
    this.#replica = replica;
  }

  /** @param {Time} time */
  view(time) {
    const [lead, { entity = 0, states = [] }] = [this.#lead, this.#forecast ?? {}];
    const state = states.findLast(({ from }) => from <= wholeTick(time) + lead) ?? states[0];
    const [gaps, share] = [this.#gaps, Math.exp(Math.min(0, this.#gapsSince - time.now) / EASING_MS)];
    const gap = (/** @type {number} */ id) =>
      gaps.get(id)?.map((it) => Math.abs(it * share) < LEAST_GAP ? 0 : it * share);
    return new View(this.#replica, time.tick, { own: state ? { entity, lead, state } : null, gap });
  }

  /**
   * Learns how long an answer took.
   * @param {number} milliseconds
   * @param {boolean} isSmoothed It counts for a quarter, and otherwise for all.
   */
  noteLatency(milliseconds, isSmoothed) {
    this.#latency += (Math.min(milliseconds, MAX_LEAD_MS) - this.#latency) / (isSmoothed ? 4 : 1);
  }

  /**
   * Shows a command that has just been sent.
   * @param {number} number
   * @param {Intent} intent
   * @param {Time} time
   */
  send(number, intent, time) {
    this.beforeFrame(time);
    const tick = wholeTick(time) + this.#lead;
    this.#commands.push({ number, intent, tick, queuedUntil: Infinity, mayHaveRun: false, shown: [] });
    this.#refresh(time);
  }

  /**
   * Drops every command, and returns the acts that are so taken back.
   * @param {Time} time
   */
  forget(time) {
    const dropped = this.#commands.splice(0);
    this.beforeFrame(time);
    this.#refresh(time);
    return dropped.flatMap(takenBack);
  }

  /** @param {Time} time */
  beforeFrame(time) {
    const view = this.#replica.welcome && this.view(time);
    this.#shown = view?.entities.map(({ id, position }) => [id, position]) ?? [];
    if (this.#goal && "to" in this.#goal && !view?.me?.moving) this.#goal = null;
  }

  /**
   * Marks a message's events that were predicted, and returns the acts that it takes back.
   * @param {Updates} updates
   * @param {Time} time
   */
  afterFrame({ welcome, snapshot, verdicts, events }, time) {
    if (!this.#replica.welcome) return [];
    const [view, caster] = [new View(this.#replica, Number(this.#replica.tick)), this.#forecast?.entity];
    for (const command of snapshot ? this.#commands : []) {
      command.mayHaveRun ||= command.number <= (welcome?.lastNumber ?? 0) || command.queuedUntil < Infinity;
    }
    const refused = [];
    const fates = events.flatMap((event) => event.type === "Fate" && event.entity === caster ? event : []);
    for (const answer of [...verdicts, ...fates]) {
      const command = this.#commands.find(({ number }) => number === answer.number);
      if (!command) continue;
      if ("outcome" in answer && answer.outcome === "Queued") {
        command.queuedUntil = view.tick + view.summary.queue;
        continue;
      }
      this.#commands.splice(this.#commands.indexOf(command), 1);
      const { intent, shown, mayHaveRun } = command;
      if (answer.refusal) refused.push(command);
      else if (intent.type === "WalkToward" && !mayHaveRun) this.#goal = { toward: intent.direction };
      else if (intent.type === "WalkTo") this.#goal = { to: intent.point };
      else if (intent.type === "Halt") this.#goal = null;
      else if (intent.type === "Act") { for (const type of shown) confirm(events, type, caster, intent.order.ability); }
    }
    // The fate of these was in a frame that a snapshot replaced.
    this.#commands = this.#commands.filter(({ queuedUntil }) => view.tick <= queuedUntil);
    const { me } = view;
    if (me?.id !== caster) {
      refused.push(...this.#commands.filter(({ queuedUntil }) => queuedUntil < Infinity));
      this.#commands = this.#commands.filter(({ queuedUntil }) => queuedUntil === Infinity);
    }
    if (welcome || !me || me.id !== caster || view.fight?.over || me.dead || holds(view, me, "drives")) {
      this.#goal = null;
    }
    // A verdict also waits half a step for the server's next, on average.
    const lead = Math.max(0, this.#latency / 1000 - 0.5 / STEPS_PER_SECOND) * Math.max(0, this.#replica.speed);
    if (this.#lead < lead - MAX_SHORTFALL || this.#lead > lead + MAX_EXCESS) this.#lead = Math.floor(lead + MAX_EXCESS);
    this.#refresh(time);
    return refused.flatMap(takenBack);
  }

  /**
   * Returns the events that have come due since the last call.
   * @param {Time} time
   */
  announce(time) {
    return (this.#forecast?.events ?? []).filter(({ type, tick, number }) => {
      const shown = this.#commands.find((command) => command.number === number)?.shown;
      return tick <= wholeTick(time) + this.#lead && shown?.includes(type) === false && shown.push(type);
    });
  }

  /**
   * Makes the forecast again, and eases everyone from where they were shown.
   * @param {Time} time
   */
  #refresh(time) {
    if (!this.#replica.welcome) return;
    [this.#forecast, this.#gaps] = [forecast(this.#replica, this.#commands, this.#goal), new Map()];
    const [view, gaps] = [this.view(time), new Map()];
    for (const [id, [x, y]] of this.#shown) {
      const entity = view.entity(id);
      if (!entity) continue;
      const gap = [x - entity.position[0], y - entity.position[1]];
      const length = Math.hypot(gap[0], gap[1]);
      // More than a second's walk is a teleport.
      if (length >= LEAST_GAP && length <= Math.max(1, entity.stat(view.summary.movement) ?? 0)) gaps.set(id, gap);
    }
    [this.#gaps, this.#gapsSince] = [gaps, time.now];
  }
}

/**
 * @param {GameEvent[]} events
 * @param {string} type
 * @param {number | undefined} caster
 * @param {number} ability
 */
function confirm(events, type, caster, ability) {
  const same = events.find((it) =>
    it.type === type && !it.predicted && "caster" in it && it.caster === caster && it.ability === ability
  );
  if (same) same.predicted = true;
}
