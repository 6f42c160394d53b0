// The commands that await their verdicts.

import { encodeCommand } from "./requests.js";

/** @import { Refusal } from "./codes.js" */
/** @import { Intent } from "./requests.js" */

/**
 * @typedef {object} Verdict
 * @property {number} number The command's, which the Fate event of a queued act bears. 0 if it was not sent.
 * @property {string} outcome "Done", "Queued" or "Refused"; or "Forgotten" if nobody can say whether it ran.
 * @property {Refusal | null} refusal Beside the server's codes there are "Offline" and "Backlog": it was not sent.
 */

/**
 * @typedef {object} Pending
 * @property {Uint8Array} bytes
 * @property {number | null} sent In milliseconds. Null once it has been sent twice, when its answer times nothing.
 * @property {(verdict: Verdict) => void} resolve
 */

/** A seat remembers this many verdicts, so this many commands can safely be sent again. */
const MAX_PENDING = 64;

/**
 * @param {string} code
 * @param {string} text
 * @returns {Promise<Verdict>}
 */
export const unsent = (code, text) => Promise.resolve({ number: 0, outcome: "Refused", refusal: { code, text } });

export class Commands {
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #last = 0;

  /**
   * @param {Intent} intent
   * @param {(bytes: Uint8Array, number: number) => void} write
   * @returns {Promise<Verdict>}
   */
  send(intent, write) {
    if (this.#pending.size >= MAX_PENDING) return unsent("Backlog", "The server has not answered yet");
    const bytes = encodeCommand(this.#last + 1, intent);
    return new Promise((resolve) => {
      this.#pending.set(++this.#last, { bytes, sent: performance.now(), resolve });
      write(bytes, this.#last);
    });
  }

  /**
   * @param {Verdict} verdict
   * @returns {number | null} When its command was sent.
   */
  settle(verdict) {
    const pending = this.#pending.get(verdict.number);
    this.#pending.delete(verdict.number);
    pending?.resolve(verdict);
    return pending?.sent ?? null;
  }

  /**
   * Call this after each welcome.
   * @param {number} lastNumber
   * @param {(bytes: Uint8Array) => void} write
   */
  resend(lastNumber, write) {
    this.#last = Math.max(this.#last, lastNumber);
    for (const pending of this.#pending.values()) write(Object.assign(pending, { sent: null }).bytes);
  }

  forget() {
    for (const number of this.#pending.keys()) this.settle({ number, outcome: "Forgotten", refusal: null });
  }
}
