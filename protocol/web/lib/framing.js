// Cuts a server's stream into messages, and fills its gaps from datagrams.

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

/** Puts a stream together from its own chunks and from datagrams that repeat them, whichever brings a byte first. */
export class Reassembler {
  #received = 0;
  #streamed = 0;

  /**
   * Returns what is new in the stream's next chunk.
   * @param {Uint8Array} chunk
   */
  fromStream(chunk) {
    this.#streamed += chunk.length;
    return this.#take(this.#streamed - chunk.length, chunk);
  }

  /**
   * Returns what is new in a datagram. One that leaves a gap is dropped, since the stream brings the same bytes.
   * @param {Uint8Array} datagram
   */
  fromDatagram(datagram) {
    const reader = new Reader(datagram);
    const offset = reader.varint();
    return this.#take(offset, datagram.subarray(datagram.length - reader.left));
  }

  /**
   * @param {number} offset
   * @param {Uint8Array} bytes
   */
  #take(offset, bytes) {
    const fresh = bytes.subarray(offset > this.#received ? bytes.length : this.#received - offset);
    this.#received += fresh.length;
    return fresh;
  }
}

/**
 * Makes a datagram that repeats the stream's bytes from an offset.
 * @param {number} offset
 * @param {Uint8Array} bytes
 */
export function datagramOf(offset, bytes) {
  const prefix = [];
  for (; offset > 127; offset = Math.floor(offset / 128)) prefix.push(offset % 128 + 128);
  return Uint8Array.of(...prefix, offset, ...bytes);
}
