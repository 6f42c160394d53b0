// What a live client and a recording have in common.

/** @import { GameEvent } from "./events.js" */
/** @import { Updates } from "./replica.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {object} Notifications
 * @property {GameEvent} event Something happened. The view already holds the state after its whole frame.
 * @property {GameEvent & {number: number}} predicted The command with this number seems to have started a cast, or
 *   finished an instant. If it has, the same event comes later with `predicted` set.
 * @property {{number: number, ability: number}} takenBack What was predicted of this command did not happen.
 * @property {undefined} snapshot All state was replaced, perhaps the summary too: rebuild what you derived from it.
 * @property {import("./client.js").Status} status A client's status changed.
 */

/**
 * Calls the listeners. Only a Client and a Recording may use it.
 * @type {<Name extends keyof Notifications>(source: Source, name: Name, notification: Notifications[Name]) => void}
 */
export let emit;

/** @abstract */
export class Source {
  /** @type {Map<string, Set<(notification: never) => void>>} */
  #listeners = new Map();

  /**
   * `latency` is a smoothed round trip in milliseconds, from a command or a hello to its answer. `repairs` counts the
   * frames that a datagram brought before the stream did.
   */
  stats = { bytes: 0, frames: 0, repairs: 0, hashChecks: 0, desyncs: 0, reconnects: 0, latency: 0 };

  static {
    emit = (source, name, notification) => {
      for (const listener of [...source.#listeners.get(name) ?? []]) {
        try {
          listener(/** @type {never} */ (notification));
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
   * @template {keyof Notifications} Name
   * @param {Name} name
   * @param {(notification: Notifications[Name]) => void} listener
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
 * @param {Updates} updates
 */
export function dispatch(source, message, updates) {
  source.stats.bytes += message.length;
  source.stats.frames++;
  if (updates.hashMatched !== null) source.stats.hashChecks++;
  if (updates.hashMatched === false) source.stats.desyncs++;
  if (updates.snapshot) emit(source, "snapshot", undefined);
  for (const event of updates.events) emit(source, "event", event);
}
