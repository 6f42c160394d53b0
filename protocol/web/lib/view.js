// A room at one instant, in ordinary numbers. Take a new view for each animation frame, and do not keep it.

import { utf8 } from "./bytes.js";
import { standingName } from "./codes.js";
import { Kind } from "./constants.js";
import { Entity } from "./entity.js";
import { aimAt, lessOne, MILLION, pointAt } from "./fields.js";
import { Obstacles } from "./obstacles.js";

/** @import { Fact } from "./facts.js" */
/** @import { Aim, Point } from "./fields.js" */
/** @import { Overlay } from "./prediction/forecast.js" */
/** @import { Replica } from "./replica.js" */
/** @import { Summary } from "./summary.js" */

/**
 * @typedef {object} Fight
 * @property {number} attempt From 1.
 * @property {string} standing "Waiting", "Running", "Won", "Lost" or "Drawn".
 * @property {number} since The tick on which it came to stand so.
 * @property {number | null} started
 * @property {number | null} winner The side that has won a match, as a position in `summary.sides`.
 * @property {number | null} lootingUntil It has been won, and players may still walk and act until this tick.
 * @property {boolean} over Its result is fixed, so nobody can act until the next attempt.
 */
/**
 * @typedef {object} Seat
 * @property {number} id
 * @property {number | null} role
 * @property {number} archetype
 * @property {number} side In an open arena. In a match, a position in `summary.sides`.
 * @property {number | null} entity
 * @property {Player | null} player Null if a brain has the seat, or nobody.
 * @property {{damage: number, healing: number, taken: number, deaths: number}} meter Brought up to date each second.
 */
/** @typedef {{name: string, connected: boolean, standIn: boolean}} Player */
/**
 * @typedef {object} Missile
 * @property {number} caster
 * @property {number} ability
 * @property {Aim} aim
 * @property {Point} from
 * @property {Point} position
 * @property {number} progress From 0 to 1.
 */

/** @type {WeakMap<Fact, Player>} */
const players = new WeakMap();

/** @param {Fact} fact */
function readPlayer(fact) {
  let player = players.get(fact);
  if (!player) {
    const bytes = Uint8Array.from(
      { length: 64 },
      (_, at) => Number(fact.fields[1 + (at >> 3)] >> BigInt(at % 8 * 8) & 255n),
    );
    player = { name: utf8(bytes).split("\0")[0], connected: fact.values[0] !== 0, standIn: fact.values[9] !== 0 };
    players.set(fact, player);
  }
  return player;
}

export class View {
  #replica;
  #overlay;
  /** @type {Map<number, Entity>} */
  #entities = new Map();

  /**
   * @param {Replica} replica One that has been welcomed.
   * @param {number} tick
   * @param {Overlay | null} [overlay] What a client shows in place of the server's facts.
   */
  constructor(replica, tick, overlay = null) {
    this.#replica = replica;
    this.#overlay = overlay;
    /** @readonly With a fraction, between ticks. */
    this.tick = tick;
    /** @readonly */
    this.summary = /** @type {Summary} */ (replica.summary);
    /** @readonly The room's name. */
    this.room = replica.welcome?.room ?? "";
    /** @readonly Game time to real time: 0 while time holds. */
    this.pace = replica.pace;
  }

  /**
   * Null in an open arena.
   * @returns {Fight | null}
   */
  get fight() {
    const f = this.#replica.facts.values(Kind.Room, 0);
    if (!f?.[1]) return null;
    const [standing, started, winner, lootingUntil] = [standingName(f[2]), lessOne(f[4]), lessOne(f[5]), f[6] || null];
    const over = ["Won", "Lost", "Drawn"].includes(standing) && lootingUntil === null;
    return { attempt: f[1], standing, since: f[3], started, winner, lootingUntil, over };
  }

  /**
   * @param {number | null | undefined} id
   * @returns {Entity | null}
   */
  entity(id) {
    if (!id) return null;
    let entity = this.#entities.get(id);
    if (!entity) {
      const identity = this.#replica.facts.values(Kind.Entity, id);
      if (!identity) return null;
      entity = new Entity(this, this.#replica, id, identity, this.#overlay);
      this.#entities.set(id, entity);
    }
    return entity;
  }

  /** In the order of making. Those that only stand for a side are left out. */
  get entities() {
    const all = this.#replica.facts.subjects(Kind.Entity).flatMap((id) => this.entity(id) ?? []);
    return all.filter((entity) => entity.archetype !== null);
  }

  get #myId() {
    return this.#replica.facts.values(Kind.Seat, this.#replica.welcome?.seat ?? -1)?.[3];
  }

  /** Who stands in this client's seat. */
  get me() {
    return this.entity(this.#myId);
  }

  /** Null for a spectator. */
  get mySeat() {
    return this.seat(this.#replica.welcome?.seat);
  }

  /** Whom the encounter shows foremost, in order: its bosses. */
  get focus() {
    const named = this.#replica.facts.list(Kind.Named, 0).map((fact) => fact.values).filter(([, place]) => place > 0);
    return named.sort((a, b) => a[1] - b[1]).flatMap(([id]) => this.entity(id) ?? []);
  }

  /**
   * @param {number | null | undefined} id
   * @returns {Seat | null}
   */
  seat(id) {
    const { facts } = this.#replica;
    const f = facts.values(Kind.Seat, id ?? -1);
    if (!f || id == null) return null;
    const [player] = facts.list(Kind.Player, id);
    const [damage, healing, taken, deaths] = facts.values(Kind.Meter, id) ?? [0, 0, 0, 0];
    return {
      id,
      role: lessOne(f[0]),
      archetype: f[1],
      side: f[2],
      entity: f[3] || null,
      player: player ? readPlayer(player) : null,
      meter: { damage: damage / MILLION, healing: healing / MILLION, taken: taken / MILLION, deaths },
    };
  }

  get seats() {
    return this.#replica.facts.subjects(Kind.Seat).flatMap((id) => this.seat(id) ?? []);
  }

  /**
   * The player's own leave early, as its entity is shown ahead, and land on time.
   * @returns {Missile[]}
   */
  get missiles() {
    const own = this.#overlay?.own;
    const predicted = own?.state.missiles.filter(({ values }) => this.tick < values[3]) ?? [];
    return [...this.#replica.facts.list(Kind.Missile, 0), ...predicted].map(({ item: caster, values: f }) => {
      const launched = f[2] - (caster === own?.entity ? own.lead : 0);
      const [aim, from] = [aimAt(f, 1, 7), pointAt(f, 4)];
      const to = this.locate(aim) ?? from;
      const progress = Math.max(0, Math.min(1, (this.tick - launched) / Math.max(1, f[3] - launched)));
      const position = /** @type {Point} */ (from.map((start, axis) => start + (to[axis] - start) * progress));
      return { caster, ability: f[0], aim, from, position, progress };
    });
  }

  /** @param {number} door A position in `summary.map.doors`. */
  isOpen(door) {
    return this.#replica.facts.values(Kind.Door, 0, door) !== undefined;
  }

  /**
   * The obstacles that come within a distance of a place. This looks over the whole map, so keep it for a frame.
   * @param {readonly number[]} around
   * @param {number} within
   */
  obstacles(around, within) {
    return new Obstacles(this.summary.map, (door) => this.isOpen(door), around, within);
  }

  /**
   * Where an aim is now.
   * @param {Aim} aim
   * @returns {Point | null}
   */
  locate(aim) {
    return typeof aim === "number" ? this.entity(aim)?.position ?? null : aim;
  }
}
