// What a live client and a recording have in common.

/** @import { GameEvent } from "./events.js" */
/** @import { News } from "./replica.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {object} Notices
 * @property {GameEvent} event Something happened. The view already holds the state after its whole frame.
 * @property {undefined} snapshot All state was replaced, perhaps the summary too: rebuild what you derived from it.
 * @property {import("./client.js").Status} status A client's status changed.
 */

/**
 * What only a Client and a Recording may call.
 * @type {<Name extends keyof Notices>(source: Source, name: Name, notice: Notices[Name]) => void}
 */
export let emit;

/** @abstract */
export class Source {
  /** @type {Map<string, Set<(notice: never) => void>>} */
  #listeners = new Map();

  /** `latency` is a smoothed round trip in milliseconds, from a command or a hello to its answer. */
  stats = { bytes: 0, frames: 0, hashChecks: 0, desyncs: 0, reconnects: 0, latency: 0 };

  static {
    emit = (source, name, notice) => {
      for (const listener of [...source.#listeners.get(name) ?? []]) {
        try {
          listener(/** @type {never} */ (notice));
        } catch (error) {
          // A fault in the game must not cost it the connection.
          reportError(error);
        }
      }
    };
  }

  /**
   * The room at this instant, or null if it has not come yet.
   * @returns {View | null}
   */
  view() {
    return null;
  }

  /**
   * @template {keyof Notices} Name
   * @param {Name} name
   * @param {(notice: Notices[Name]) => void} listener
   * @returns {() => void} Stops listening.
   */
  on(name, listener) {
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }
}

/**
 * Counts a message, and tells the listeners of it.
 * @param {Source} source
 * @param {Uint8Array} message
 * @param {News} news
 */
export function announce(source, message, news) {
  source.stats.bytes += message.length;
  source.stats.frames++;
  if (news.hashMatched !== null) source.stats.hashChecks++;
  if (news.hashMatched === false) source.stats.desyncs++;
  if (news.snapshot) emit(source, "snapshot", undefined);
  for (const event of news.events) emit(source, "event", event);
}
