// One entity at one tick. What the client may not see reads as absent.

import { Kind } from "./constants.js";
import { dueTick, lessOne, MILLION } from "./fields.js";
import { withFigures } from "./figures.js";
import { poseAt } from "./motion.js";
import { obstacle } from "./readiness.js";
import { readCast, readPlans, spots } from "./timeline.js";

/** @import { Aim } from "./fields.js" */
/** @import { Pose } from "./motion.js" */
/** @import { Overlay } from "./prediction/forecast.js" */
/** @import { Replica } from "./replica.js" */
/** @import { View } from "./view.js" */

/** @typedef {{pool: number, value: number, max: number, regen: number}} Pool Its regen is for a second. */
/**
 * @typedef {object} Effect
 * @property {string} key Tells this instance from the holder's others, for as long as it lasts.
 * @property {number} effect
 * @property {number | null} source
 * @property {number} stacks
 * @property {number | null} remaining Null if it is untimed.
 * @property {number | null} length From when it was last applied.
 */
/**
 * @typedef {object} Cooldown
 * @property {number} remaining Until it has a charge and its shared cooldowns are over: 0 if it is ready.
 * @property {number} length The whole of that wait.
 * @property {boolean} shared The wait is a group's, and not its own.
 * @property {number} charges In hand. An ability with no cooldown has 1.
 */
/** @typedef {{pile: number, ability: number, count: number}} Cards */
/** @typedef {{question: number, low: number, high: number, remaining: number}} Prompt */

export class Entity {
  #view;
  #replica;
  #overlay;
  /** The forecast, if this is the client's own entity. */
  #own;
  /** The tick on which its motion, cast, pools and cooldowns are read. */
  #tick;
  /** @type {Pose | undefined} */
  #pose;

  /**
   * @param {View} view
   * @param {Replica} replica
   * @param {number} id
   * @param {number[]} identity
   * @param {Overlay | null} overlay
   */
  constructor(view, replica, id, identity, overlay) {
    this.#view = view;
    this.#replica = replica;
    this.#overlay = overlay;
    const own = overlay?.own?.entity === id ? overlay.own : null;
    this.#own = own?.state;
    this.#tick = view.tick + (own?.lead ?? 0);
    /** @readonly */
    this.id = id;
    /** @readonly Null for an entity that only stands for a side. */
    this.archetype = lessOne(identity[0]);
    /** @readonly The seat that it stands in, or that its summoner does. */
    this.owner = lessOne(identity[1]);
    /** @readonly */
    this.dead = identity[2] !== 0;
    /** @readonly Whether a player has it. */
    this.controlled = identity[3] !== 0;
  }

  /** @param {number} kind */
  #list(kind) {
    return this.#replica.facts.list(kind, this.id);
  }

  /** @param {number} kind */
  #values(kind, item = 0) {
    return this.#replica.facts.values(kind, this.id, item);
  }

  get #info() {
    return this.#view.summary.archetypes[this.archetype ?? -1];
  }

  /** The seat whose own entity it is. */
  get seat() {
    const seat = this.#view.seat(this.owner);
    return seat?.entity === this.id ? seat : null;
  }

  /**
   * Its player's name, or else its archetype's.
   * @returns {string}
   */
  get name() {
    return this.seat?.player?.name ?? this.#info?.name ?? "";
  }

  get radius() {
    return this.#info?.radius ?? 0;
  }

  get #posed() {
    if (!this.#pose) {
      this.#pose = poseAt(this.#own?.motion ?? this.#values(Kind.Motion), this.#tick);
      for (const [axis, gap] of this.#overlay?.gap(this.id)?.entries() ?? []) this.#pose.position[axis] += gap;
    }
    return this.#pose;
  }

  /** In a client's view it eases toward what the server last said, and the player's own is predicted. */
  get position() {
    return this.#posed.position;
  }

  /** A direction of length 1. */
  get facing() {
    return this.#posed.facing;
  }

  get moving() {
    return this.#posed.moving;
  }

  /** Where the server has it, with no prediction or easing. */
  get confirmedPosition() {
    return poseAt(this.#values(Kind.Motion), this.#view.tick).position;
  }

  /** @param {number | null} stat */
  stat(stat) {
    const value = this.#values(Kind.Stat, stat ?? -1)?.[0];
    if (value !== undefined) return value / MILLION;
    return this.#view.summary.stats[stat ?? -1]?.seenBy === "All" ? 0 : null;
  }

  get #pools() {
    return this.#own?.pools ?? this.#list(Kind.Pool);
  }

  /** @returns {Pool[]} */
  get pools() {
    return this.#pools.map(({ item, values }) => this.#poolFrom(item, values));
  }

  /** @param {number | null} pool */
  pool(pool) {
    const values = this.#pools.find(({ item }) => item === pool)?.values;
    return values && pool !== null ? this.#poolFrom(pool, values) : null;
  }

  /** The pool that hits change. */
  get health() {
    return this.pool(this.#view.summary.damage);
  }

  /**
   * @param {number} pool
   * @param {number[]} values
   * @returns {Pool}
   */
  #poolFrom(pool, [value, remainder, since, regen, max]) {
    const now = value + (remainder + regen * (this.#tick - since)) / this.#view.summary.rate;
    const clamped = Math.round(Math.max(0, Math.min(now, max)));
    return { pool, value: clamped / MILLION, max: max / MILLION, regen: regen / MILLION };
  }

  /** @param {number | null} link */
  link(link) {
    return this.#values(Kind.Link, link ?? -1)?.[0] || null;
  }

  /** The id of the entity that stands for its side. */
  get side() {
    return this.link(this.#view.summary.allegiance);
  }

  /** @param {Entity} other */
  isAllyOf(other) {
    return this.id === other.id || (this.side !== null && this.side === other.side);
  }

  /** @param {Entity} other */
  isEnemyOf(other) {
    if (this.isAllyOf(other)) return false;
    return this.#view.summary.allegiance === null || (this.side !== null && other.side !== null);
  }

  /**
   * Oldest first.
   * @returns {Effect[]}
   */
  get effects() {
    const held = this.#list(Kind.Effect).toSorted((a, b) => a.values[3] - b.values[3]);
    return held.map(({ key, values: [effect, source, stacks, , applied, ends] }) => ({
      key: key.join(),
      effect,
      source: source || null,
      stacks,
      remaining: ends ? Math.max(0, ends / MILLION - this.#view.tick) : null,
      length: ends ? ends / MILLION - applied : null,
    }));
  }

  /** The abilities that it may use without a card, in the order for an action bar. */
  get grants() {
    return this.#list(Kind.Grant).toSorted((a, b) => a.values[0] - b.values[0]).map((fact) => fact.item);
  }

  /**
   * The summary's entry for an ability, with the rank and the figures that it has for this entity now. Only its owner is
   * told of those, so others get the summary's.
   * @param {number} ability
   */
  ability(ability) {
    const info = this.#view.summary.abilities[ability];
    const figures = this.#list(Kind.Figure).filter((fact) => fact.item === ability);
    return info ? withFigures(info, this.#values(Kind.Grant, ability) !== undefined, figures) : null;
  }

  get cast() {
    const values = this.#own ? this.#own.cast : this.#values(Kind.Cast);
    return values ? readCast(values, this.#tick, this.#replica.pushes.get(this.id) ?? 0) : null;
  }

  /**
   * @param {number} ability
   * @returns {Cooldown}
   */
  cooldown(ability) {
    const [tick, all] = [this.#tick, this.#own?.charges ?? this.#list(Kind.Cooldown)];
    const info = this.ability(ability);
    const spent = (/** @type {number} */ item) =>
      all.filter((fact) => fact.item === item && dueTick(fact.values[1]) > tick);
    const own = spent(ability * 2);
    const charges = Math.max(1, info?.charges ?? 1) - own.length;
    const cooldown = { remaining: 0, length: 0, shared: false, charges: Math.max(0, charges) };
    const shared = info?.shares.flatMap((group) => spent(group * 2 + 1)) ?? [];
    for (const { item, values: [began, returns] } of charges > 0 ? shared : [own[0 - charges], ...shared]) {
      const due = dueTick(returns);
      if (due - tick <= cooldown.remaining) continue;
      Object.assign(cooldown, { remaining: due - tick, length: due - began, shared: item % 2 === 1 });
    }
    return cooldown;
  }

  /**
   * Why the server would refuse an ability now, or null. A client cannot know requirements or computed figures, so
   * null is no promise.
   * @param {number} ability
   * @param {Aim} [aim] If it is left out, any fit target is assumed.
   * @returns {import("./codes.js").Refusal | null}
   */
  obstacle(ability, aim) {
    return obstacle(this.#view, this, ability, aim);
  }

  get #planned() {
    return this.#list(Kind.Plan).map((fact) => fact.values);
  }

  /** The entries that follow its running cast. */
  get plans() {
    return readPlans(this.#values(Kind.Cast), this.#planned, Math.floor(this.#view.tick));
  }

  /** Where a plan may go, ascending, in ticks from `Math.floor(view.tick)`. */
  get spots() {
    return spots(this.#values(Kind.Cast), this.#planned, Math.floor(this.#view.tick));
  }

  /**
   * What its piles hold, by pile and then ability. Piles 0 to 2 are the hand, the draw pile and the discards.
   * @returns {Cards[]}
   */
  get cards() {
    const cards = this.#list(Kind.Cards).map(({ values: [pile, ability, count] }) => ({ pile, ability, count }));
    return cards.sort((a, b) => a.pile - b.pile || a.ability - b.ability);
  }

  /**
   * Oldest first.
   * @returns {Prompt[]}
   */
  get prompts() {
    return this.#list(Kind.Prompt).map(({ values: [question, low, high, due] }) => (
      { question, low, high, remaining: Math.max(0, due - this.#view.tick) }
    ));
  }

  /**
   * Its rows of a table that are not 0.
   * @param {number} table
   */
  rows(table) {
    const tables = this.#view.summary.tables.length;
    const rows = this.#list(Kind.Row).filter(({ item }) => item % tables === table);
    return rows.map(({ item, values }) => ({ entity: Math.floor(item / tables), value: values[0] / MILLION }));
  }
}
