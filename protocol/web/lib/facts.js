// Stores every fact twice: exactly, for the hash, and by subject as ordinary numbers, for reading.

import { ProtocolError } from "./bytes.js";
import { readFields } from "./fields.js";
import { share } from "./hash.js";

/** @import { Reader } from "./bytes.js" */

/**
 * A fact is never changed in place, so that copies of the store can share them.
 * @typedef {object} Fact
 * @property {bigint[]} key Scope, kind, subject, item and slot.
 * @property {bigint[]} fields
 * @property {number} item
 * @property {number} slot
 * @property {number[]} values The fields, as the nearest numbers.
 * @property {bigint | null} share Its share of the hash, which is computed at the next hash check.
 */

/** @typedef {{key: bigint[], mask: number | null}} Header A fact that is gone has no mask. */

const MAX_KIND = 255n;
const [FIRST_REPEAT, LAST_REPEAT] = [96n, 127n];
const MAX_FACTS = 1 << 22;
/** @type {readonly Fact[]} */
const NONE = [];

export class Facts {
  /** @type {Map<string, Fact>} */
  #byKey = new Map();
  /** @type {Map<number, Map<number, Fact[]>>} */
  #byKindAndSubject = new Map();

  /** @param {Iterable<Fact>} facts */
  constructor(facts = []) {
    for (const fact of facts) this.#replace(fact.key.join(), fact.key, fact);
  }

  all() {
    return this.#byKey.values();
  }

  /**
   * Returns a subject's facts of one kind from every scope, sorted by item and then by slot.
   * @param {number} kind
   * @param {number} subject
   */
  list(kind, subject) {
    return this.#byKindAndSubject.get(kind)?.get(subject) ?? NONE;
  }

  /**
   * @param {number} kind
   * @param {number} subject
   */
  values(kind, subject, item = 0) {
    return this.list(kind, subject).find((fact) => fact.item === item)?.values;
  }

  /** @param {number} kind */
  subjects(kind) {
    return [...this.#byKindAndSubject.get(kind)?.keys() ?? []].sort((a, b) => a - b);
  }

  sumOfShares() {
    let sum = 0n;
    for (const fact of this.all()) sum += fact.share ??= share(fact.key, fact.fields);
    return sum;
  }

  /**
   * Applies a record of facts from the wire.
   * @param {Reader} reader
   * @param {bigint} scope
   * @param {bigint} tick
   */
  read(reader, scope, tick) {
    /** @type {Header | null} */
    let header = null;
    while (reader.left > 0) {
      header = readHeader(reader, scope, header);
      this.#apply(header, reader, tick);
    }
  }

  /**
   * @param {Header} header
   * @param {Reader} reader
   * @param {bigint} tick
   */
  #apply({ key, mask }, reader, tick) {
    const name = key.join();
    if (mask === null) return this.#replace(name, key, null);
    const fields = readFields(reader, tick, this.#byKey.get(name)?.fields, mask);
    const [item, slot] = [Number(key[3]), Number(key[4])];
    this.#replace(name, key, { key, fields, item, slot, values: fields.map(Number), share: null });
    if (this.#byKey.size > MAX_FACTS) throw new ProtocolError("there are too many facts");
  }

  /** @param {bigint} scope */
  forget(scope) {
    for (const [name, { key }] of this.#byKey) if (key[0] === scope) this.#replace(name, key, null);
  }

  /**
   * @param {string} name
   * @param {bigint[]} key
   * @param {Fact | null} fact
   */
  #replace(name, key, fact) {
    const [kind, subject] = [Number(key[1]), Number(key[2])];
    const old = this.#byKey.get(name);
    if (!old && !fact) return;
    /** @type {Map<number, Fact[]>} */
    const subjects = this.#byKindAndSubject.get(kind) ?? new Map();
    const list = subjects.get(subject) ?? [];
    if (old) list.splice(list.indexOf(old), 1);
    if (fact) {
      list.splice(list.findLastIndex((other) => (other.item - fact.item || other.slot - fact.slot) < 0) + 1, 0, fact);
      this.#byKey.set(name, fact);
    } else {
      this.#byKey.delete(name);
    }
    if (list.length > 0) subjects.set(subject, list);
    else subjects.delete(subject);
    this.#byKindAndSubject.set(kind, subjects);
  }
}

/**
 * @param {Reader} reader
 * @param {bigint} scope
 * @param {Header | null} last The previous header of the same record.
 * @returns {Header}
 */
function readHeader(reader, scope, last) {
  const head = reader.bigVarint();
  if (head >= FIRST_REPEAT && head <= LAST_REPEAT) {
    if (!last) throw new ProtocolError("a record's first fact is a repeat");
    return { key: last.key.with(2, BigInt.asUintN(64, last.key[2] + head - FIRST_REPEAT + 1n)), mask: last.mask };
  }
  if (head >> 2n > MAX_KIND) throw new ProtocolError(`a fact's kind is over ${MAX_KIND}`);
  const key = [scope, head >> 2n, reader.bigVarint(), reader.bigVarint(), head & 2n ? reader.bigVarint() : 0n];
  return { key, mask: head & 1n ? null : reader.varint() };
}
