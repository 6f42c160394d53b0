// Cuts a server's stream into messages.

import { ProtocolError, Reader } from "./bytes.js";

const MAX_MESSAGE_BYTES = 64 << 20;
const MAX_PREFIX_BYTES = 4;

export class Splitter {
  /** @type {number[]} */
  #prefix = [];
  /** @type {Uint8Array | null} */
  #message = null;
  #filled = 0;

  /**
   * The messages that a chunk completes.
   * @param {Uint8Array} chunk
   */
  *push(chunk) {
    for (let at = 0; at < chunk.length;) {
      if (this.#message) {
        const part = chunk.subarray(at, at + this.#message.length - this.#filled);
        this.#message.set(part, this.#filled);
        this.#filled += part.length;
        at += part.length;
      } else {
        this.#readPrefix(chunk[at++]);
      }
      const message = this.#message;
      if (message?.length === this.#filled) {
        this.#message = null;
        yield message;
      }
    }
  }

  /** @param {number} byte */
  #readPrefix(byte) {
    this.#prefix.push(byte);
    if (byte > 127 && this.#prefix.length === MAX_PREFIX_BYTES) throw new ProtocolError("a message is too long");
    if (byte > 127) return;
    const length = new Reader(Uint8Array.from(this.#prefix.splice(0))).varint();
    if (length > MAX_MESSAGE_BYTES) throw new ProtocolError(`a message of ${length} bytes is too long`);
    this.#message = new Uint8Array(length);
    this.#filled = 0;
  }
}
