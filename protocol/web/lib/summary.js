// What a server says of its catalog. A figure that the rules work out at each use is null.

import { ProtocolError, Reader } from "./bytes.js";
import { areaShapeName, seenByName, targetingName } from "./codes.js";
import { AbilityExtra, ArchetypeExtra, EffectExtra, ExtraList, SummaryExtra } from "./constants.js";
import { MILLION } from "./fields.js";

/**
 * @typedef {object} Summary
 * @property {number} rate Ticks in a second of game time.
 * @property {string | null} encounter Null in an open arena.
 * @property {{min: [number, number], max: [number, number]} | null} arena
 * @property {number | null} damage The pool that hits change.
 * @property {number | null} allegiance The link whose value is an entity's side.
 * @property {number | null} movement The stat that is walking speed. Null if nothing walks.
 * @property {boolean} slotAll A running cast holds off instants too.
 * @property {number} queue How many ticks early an act may be sent, and be queued.
 * @property {boolean} plans The game is played on timelines.
 * @property {Guarded[]} stats
 * @property {Guarded[]} pools
 * @property {Guarded[]} tables
 * @property {Guarded[]} piles The hand, the draw pile, the discards, and then the catalog's own.
 * @property {string[]} links
 * @property {string[]} tags
 * @property {string[]} groups Shared cooldowns.
 * @property {string[]} cues
 * @property {string[]} roles
 * @property {{name: string, text: string}[]} questions
 * @property {EffectInfo[]} effects
 * @property {AbilityInfo[]} abilities
 * @property {ArchetypeInfo[]} archetypes
 * @property {string[]} sides The sides of a match. Empty unless the encounter is one.
 * @property {MapInfo | null} map
 * @property {number | null} vision The stat that is how far an entity sees for its side. Null without team vision.
 * @property {number | null} clock The stat that is how fast casts run. Null if they all run at 1.
 */

/** @typedef {[number, number]} Place An x and a y. */

/**
 * @typedef {object} MapInfo
 * @property {string} name
 * @property {{min: Place, max: Place} | null} edge Only a map from a Tiled file has one, and its y runs downward.
 * @property {Place[][]} walls Lines with no thickness.
 * @property {Place[][]} blocks The outlines of what is filled, and of the holes in it.
 * @property {{centre: Place, radius: number}[]} pillars
 * @property {{name: string, ends: [Place, Place]}[]} doors `View.isOpen` tells which are open.
 */

/**
 * @typedef {object} AreaInfo Ground that an ability acts on.
 * @property {string} shape "Circle", "Cone", "Line" or "Missile".
 * @property {number} length Or radius.
 * @property {number} breadth The width of a line or a missile, or the degrees of a cone.
 * @property {boolean} atAim A circle lies round the aim, and not round the caster.
 * @property {boolean} hostile It acts on its caster's enemies.
 * @property {boolean} needsSight It spares those whom an obstacle hides from where it starts.
 */

/**
 * @typedef {object} DashInfo
 * @property {number} speed In units a second.
 * @property {number | null} distance With null, it goes to the aim.
 * @property {boolean} alongFacing It goes the way that its caster faces, and not toward the aim.
 * @property {boolean} follows It ends where it touches the entity that it is aimed at.
 * @property {boolean} passesObstacles
 * @property {boolean} unstoppable Its caster makes it even while held still.
 */

/** @typedef {{name: string, seenBy: string}} Guarded Seen by "None", "Owner", "Allies" or "All". */

/** @typedef {{displayName: string, text: string, icon: string}} Presentation Each is "" if the catalog gives none. */
/** @typedef {EffectRules & Presentation} EffectInfo */
/** @typedef {AbilityRules & Presentation} AbilityInfo `Entity.ability` has its figures as they are for one entity. */
/** @typedef {ArchetypeRules & Presentation} ArchetypeInfo */

/**
 * @typedef {object} EffectRules
 * @property {string} name
 * @property {string} seenBy
 * @property {number[]} tags
 * @property {number[]} blocks It refuses abilities with these tags.
 * @property {number[] | null} stunsExcept It stops walking, and all abilities but those with these tags.
 * @property {boolean} roots
 * @property {boolean} persists It outlives its holder's death.
 * @property {boolean} drives It takes its holder out of its player's control.
 * @property {boolean} untargetable Enemies cannot aim at its holder.
 * @property {Hints} hints
 */

/**
 * @typedef {object} AbilityRules
 * @property {string} name
 * @property {number[]} tags
 * @property {string} targeting "Own", "Enemy", "Ally", "Any", "DeadAlly" or "Point".
 * @property {number | null} range
 * @property {{name: string, pile: number | null, low: number | null, high: number | null}[]} takes
 *   The choices that an order makes: a card from a pile, or else a whole number.
 * @property {{pool: number, amount: number | null}[]} costs
 * @property {string[]} requires
 * @property {number | null} cooldown
 * @property {number} charges 0 if it has no cooldown of its own.
 * @property {number[]} shares Groups.
 * @property {number | null} windup
 * @property {number | null} channel
 * @property {boolean} instant
 * @property {boolean} open It channels until it is released or stopped.
 * @property {boolean} offCast It may be used during a cast.
 * @property {boolean} interruptedByMoving
 * @property {boolean} uninterruptible
 * @property {boolean} releasable
 * @property {boolean} cancellable
 * @property {boolean} flies
 * @property {boolean} needsSight
 * @property {AreaInfo[]} areas
 * @property {boolean} holdsFacing Nothing turns its caster while it is cast.
 * @property {boolean} cooldownFromStart Its cooldown begins when it starts, and not when it goes off.
 * @property {(number | null)[]} shareLengths One for each of `shares`.
 * @property {number[]} paidAtStart The pools that pay when it starts, and not when it goes off.
 * @property {boolean} computesWindup `windup` is null because the rules work it out.
 * @property {boolean} computesChannel
 * @property {DashInfo | null} dash The one that its caster always makes when it goes off.
 * @property {number | null} missileSpeed In units a second, of the missile that it always launches.
 * @property {boolean} mayFail Its own rules may stop it when it starts or goes off.
 * @property {Hints} hints
 */

/**
 * @typedef {object} Hints What the rules of an ability or an effect may do.
 * @property {boolean} damages
 * @property {boolean} heals
 * @property {boolean} interrupts
 * @property {boolean} revives
 * @property {boolean} summons
 * @property {boolean} area
 * @property {number[]} applies
 * @property {number[]} removes
 * @property {number[]} removesTagged
 */

/** @typedef {{name: string, parent: number | null, radius: number, grants: number[], playable: boolean}} ArchetypeRules */

/**
 * How to read each field of the Extras record. The types make `deno check` name one that is missing.
 * @template Numbers
 * @typedef {Record<keyof Numbers, (reader: Reader) => unknown>} ExtraReaders
 */

const readText = (/** @type {Reader} */ reader) => reader.text();
const readFlag = (/** @type {Reader} */ reader) => reader.bool();
const readAmount = (/** @type {Reader} */ reader) => reader.int() / MILLION;
/** @returns {Place} */
const readPlace = (/** @type {Reader} */ reader) => [readAmount(reader), readAmount(reader)];
const readBounds = (/** @type {Reader} */ reader) =>
  reader.optional(() => ({ min: readPlace(reader), max: readPlace(reader) }));

/**
 * @param {Reader} reader
 * @returns {MapInfo}
 */
function readMap(reader) {
  const place = () => readPlace(reader);
  const lines = () => reader.list(() => reader.list(place));
  return {
    name: reader.text(),
    edge: readBounds(reader),
    walls: lines(),
    blocks: lines(),
    pillars: reader.list(() => ({ centre: place(), radius: readAmount(reader) })),
    doors: reader.list(() => ({ name: reader.text(), ends: [place(), place()] })),
  };
}

/**
 * @param {Reader} reader
 * @returns {AreaInfo[]}
 */
const readAreas = (reader) =>
  reader.list(() => ({
    shape: areaShapeName(reader.uint()),
    length: readAmount(reader),
    breadth: readAmount(reader),
    atAim: reader.bool(),
    hostile: reader.bool(),
    needsSight: reader.bool(),
  }));

const readOptionalId = (/** @type {Reader} */ reader) => reader.optional(() => reader.uint());
const readOptionalAmount = (/** @type {Reader} */ reader) => reader.optional(() => readAmount(reader));

/**
 * @param {Reader} reader
 * @returns {DashInfo | null}
 */
const readDash = (reader) =>
  reader.optional(() => ({
    speed: readAmount(reader),
    distance: readOptionalAmount(reader),
    alongFacing: reader.bool(),
    follows: reader.bool(),
    passesObstacles: reader.bool(),
    unstoppable: reader.bool(),
  }));

const PRESENTATION = Object.freeze({ displayName: readText, text: readText, icon: readText });

/** @satisfies {ExtraReaders<typeof SummaryExtra>} */
const SUMMARY_EXTRAS = Object.freeze({
  sides: (/** @type {Reader} */ reader) => reader.list(() => reader.text()),
  map: (/** @type {Reader} */ reader) => reader.optional(() => readMap(reader)),
  vision: readOptionalId,
  clock: readOptionalId,
});
/** @satisfies {ExtraReaders<typeof EffectExtra>} */
const EFFECT_EXTRAS = Object.freeze({ persists: readFlag, ...PRESENTATION, drives: readFlag, untargetable: readFlag });
/** @satisfies {ExtraReaders<typeof AbilityExtra>} */
const ABILITY_EXTRAS = Object.freeze({
  ...PRESENTATION,
  needsSight: readFlag,
  areas: readAreas,
  holdsFacing: readFlag,
  cooldownFromStart: readFlag,
  shareLengths: (/** @type {Reader} */ reader) => reader.list(() => readOptionalAmount(reader)),
  paidAtStart: (/** @type {Reader} */ reader) => reader.list(() => reader.uint()),
  computesWindup: readFlag,
  computesChannel: readFlag,
  dash: readDash,
  missileSpeed: readOptionalAmount,
  mayFail: readFlag,
});
/** @satisfies {ExtraReaders<typeof ArchetypeExtra>} */
const ARCHETYPE_EXTRAS = PRESENTATION;

/**
 * Gives each extra the value that it has when it is not sent. Zero bytes decode to that: false, 0, null or empty.
 * @template {Record<string, (reader: Reader) => unknown>} Readers
 * @param {Readers} readers
 */
function defaults(readers) {
  const values = Object.entries(readers).map(([name, read]) => [name, read(new Reader(new Uint8Array(64)))]);
  return /** @type {{[Name in keyof Readers]: ReturnType<Readers[Name]>}} */ (Object.fromEntries(values));
}

/**
 * Adds an Extras record to a summary. It skips the lists, ids and fields that it does not know.
 * @param {Reader} body
 * @param {Summary | null} summary
 */
export function readExtras(body, summary) {
  /** @type {Record<number, [object[] | undefined, Record<string, number>, Record<string, (reader: Reader) => unknown>]>} */
  const lists = {
    [ExtraList.Summary]: [summary ? [summary] : [], SummaryExtra, SUMMARY_EXTRAS],
    [ExtraList.Effect]: [summary?.effects, EffectExtra, EFFECT_EXTRAS],
    [ExtraList.Ability]: [summary?.abilities, AbilityExtra, ABILITY_EXTRAS],
    [ExtraList.Archetype]: [summary?.archetypes, ArchetypeExtra, ARCHETYPE_EXTRAS],
  };
  while (body.left > 0) {
    const [list, id, fields] = [body.varint(), body.varint(), new Reader(body.sized())];
    const [items, numbers, readers] = lists[list] ?? [];
    while (items?.[id] && fields.left > 0) {
      const [number, value] = [fields.varint(), new Reader(fields.sized())];
      const name = Object.keys(numbers).find((name) => numbers[name] === number);
      if (name) Object.assign(items[id], { [name]: value.whole(readers[name](value)) });
    }
  }
}

/**
 * @param {Reader} reader
 * @returns {Summary}
 */
export function readSummary(reader) {
  const text = () => reader.text();
  const id = () => reader.uint();
  const ids = () => reader.list(id);
  const whole = () => reader.int();
  const amount = () => readAmount(reader);
  const guarded = () => ({ name: text(), seenBy: seenByName(id()) });
  /**
   * @template {string} Name
   * @param {Name[]} names
   */
  const flags = (
    ...names
  ) => /** @type {Record<Name, boolean>} */ (Object.fromEntries(names.map((name) => [name, reader.bool()])));
  const hints = () => ({
    ...flags("damages", "heals", "interrupts", "revives", "summons", "area"),
    applies: ids(),
    removes: ids(),
    removesTagged: ids(),
  });
  const effect = () => ({
    ...guarded(),
    tags: ids(),
    blocks: ids(),
    stunsExcept: reader.optional(ids),
    roots: reader.bool(),
    hints: hints(),
    ...defaults(EFFECT_EXTRAS),
  });
  const ability = () => ({
    name: text(),
    tags: ids(),
    targeting: targetingName(id()),
    range: reader.optional(amount),
    takes: reader.list(() => ({
      name: text(),
      pile: reader.optional(id),
      low: reader.optional(whole),
      high: reader.optional(whole),
    })),
    costs: reader.list(() => ({ pool: id(), amount: reader.optional(amount) })),
    requires: reader.list(text),
    cooldown: reader.optional(amount),
    charges: reader.uint(),
    shares: ids(),
    windup: reader.optional(amount),
    channel: reader.optional(amount),
    ...flags("instant", "open", "offCast", "interruptedByMoving"),
    ...flags("uninterruptible", "releasable", "cancellable", "flies"),
    hints: hints(),
    ...defaults(ABILITY_EXTRAS),
  });

  const rate = reader.uint();
  if (rate === 0) throw new ProtocolError("the summary's rate is 0");
  return reader.whole({
    rate,
    encounter: reader.optional(text),
    arena: readBounds(reader),
    damage: reader.optional(id),
    allegiance: reader.optional(id),
    movement: reader.optional(id),
    slotAll: reader.bool(),
    queue: reader.uint(),
    plans: reader.bool(),
    stats: reader.list(guarded),
    pools: reader.list(guarded),
    tables: reader.list(guarded),
    piles: reader.list(guarded),
    links: reader.list(text),
    tags: reader.list(text),
    groups: reader.list(text),
    cues: reader.list(text),
    roles: reader.list(text),
    questions: reader.list(() => ({ name: text(), text: text() })),
    effects: reader.list(effect),
    abilities: reader.list(ability),
    archetypes: reader.list(() => ({
      name: text(),
      parent: reader.optional(id),
      radius: amount(),
      grants: ids(),
      playable: reader.bool(),
      ...defaults(ARCHETYPE_EXTRAS),
    })),
    ...defaults(SUMMARY_EXTRAS),
  });
}
