// Varints, and the parts of which structures are made.

/** Bytes that do not follow the protocol. */
export class ProtocolError extends Error {
  /** @override */
  name = "ProtocolError";
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const strictDecoder = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true });
const encoder = new TextEncoder();

/** @param {Uint8Array} bytes */
export const utf8 = (bytes) => decoder.decode(bytes);

export class Reader {
  #bytes;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get left() {
    return this.#bytes.length - this.#at;
  }

  byte() {
    if (this.left < 1) throw new ProtocolError("the bytes end too soon");
    return this.#bytes[this.#at++];
  }

  /** @param {number} length */
  take(length) {
    if (this.left < length) throw new ProtocolError("the bytes end too soon");
    return this.#bytes.subarray(this.#at, this.#at += length);
  }

  /** Reads a varint length, and that many bytes. */
  sized() {
    return this.take(this.varint());
  }

  /** @param {number} length */
  littleEndian(length) {
    let value = 0n;
    for (let shift = 0; shift < length * 8; shift += 8) value |= BigInt(this.byte()) << BigInt(shift);
    return value;
  }

  bigVarint() {
    let value = 0n;
    for (let shift = 0n;; shift += 7n) {
      const byte = this.byte();
      if (shift === 63n && byte > 1) throw new ProtocolError("a varint is over 64 bits");
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return value;
    }
  }

  varint() {
    return this.#bytes[this.#at] < 128 ? this.byte() : Number(this.bigVarint());
  }

  #bigUint() {
    const first = this.byte();
    if (first > 253) throw new ProtocolError(`no integer starts with ${first}`);
    return first < 251 ? BigInt(first) : this.littleEndian(2 << (first - 251));
  }

  uint() {
    return Number(this.#bigUint());
  }

  int() {
    const folded = this.#bigUint();
    return Number((folded >> 1n) ^ -(folded & 1n));
  }

  bool() {
    const byte = this.byte();
    if (byte > 1) throw new ProtocolError(`${byte} is neither true nor false`);
    return byte === 1;
  }

  text() {
    const bytes = this.take(this.uint());
    try {
      return strictDecoder.decode(bytes);
    } catch {
      throw new ProtocolError("a text is not UTF-8");
    }
  }

  /**
   * @template T
   * @param {() => T} read
   */
  optional(read) {
    return this.bool() ? read() : null;
  }

  /**
   * @template T
   * @param {(index: number) => T} read
   */
  list(read) {
    const length = this.uint();
    if (length > this.left) throw new ProtocolError("a list is longer than its bytes");
    return Array.from({ length }, (_, index) => read(index));
  }

  /**
   * Returns the structure, and throws if any bytes are left over.
   * @template T
   * @param {T} structure
   */
  whole(structure) {
    if (this.left > 0) throw new ProtocolError("bytes are left over after a structure");
    return structure;
  }
}

export class Writer {
  /** @type {number[]} */
  #bytes = [];

  /** @param {number | bigint} whole */
  uint(whole) {
    let value = BigInt(whole);
    if (value < 0n || value >> 64n) throw new RangeError(`${whole} is out of range`);
    const length = value < 251n ? 1 : value < 1n << 16n ? 2 : value < 1n << 32n ? 4 : 8;
    if (length > 1) this.#bytes.push(250 + Math.log2(length));
    for (let at = 0; at < length; at++, value >>= 8n) this.#bytes.push(Number(value & 255n));
    return this;
  }

  /** @param {number | bigint} whole */
  int(whole) {
    return this.uint(whole < 0 ? -2n * BigInt(whole) - 1n : 2n * BigInt(whole));
  }

  /** @param {boolean} value */
  bool(value) {
    return this.uint(value ? 1 : 0);
  }

  /** @param {string} text */
  text(text) {
    const bytes = encoder.encode(text);
    this.uint(bytes.length);
    for (const byte of bytes) this.#bytes.push(byte);
    return this;
  }

  /**
   * @template T
   * @param {T | null | undefined} value
   * @param {(value: T) => unknown} write
   */
  optional(value, write) {
    this.bool(value != null);
    if (value != null) write(value);
    return this;
  }

  /** Returns all that was written, with its length in front as a varint. */
  framed() {
    const prefix = [];
    let length = this.#bytes.length;
    for (; length > 127; length >>>= 7) prefix.push(length & 127 | 128);
    return Uint8Array.from([...prefix, length, ...this.#bytes]);
  }
}
