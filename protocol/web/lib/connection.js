// One connection to a server, from opening it to the end of its stream.

import { ProtocolError } from "./bytes.js";
import { closeName } from "./codes.js";
import { Splitter } from "./framing.js";
import { LEAVE } from "./requests.js";
import { AWAY, Unsupported } from "./transport.js";

/** @import { Ending } from "./client.js" */
/** @import { Link } from "./transport.js" */

// Silence is counted by a timer and not read from a clock, so a page that was busy does not blame the server.
const POLL_MS = 250;
/** Frames come every second, except from a room that holds still, which does answer a command. */
const POLLS_TO_PROBE = 7;
/** This is as long as the server waits. A connection that outlasts a cut is current sooner than a new one could be. */
const POLLS_TO_GIVE_UP = 60;
const POLLS_TO_CONNECT = 40;

export class Connection {
  /** @type {Link | null} */
  #link = null;
  #abort = new AbortController();
  #quietPolls = 0;
  #heard = false;
  #probe;
  #waitsForRoom;
  #watchdog = setInterval(() => this.#poll(), POLL_MS);
  /** @type {PromiseWithResolvers<Ending>} */
  #ending = Promise.withResolvers();
  ended = this.#ending.promise;

  /**
   * @param {(signal: AbortSignal) => Promise<Link>} dial
   * @param {() => Promise<Uint8Array>} hello
   * @param {(message: Uint8Array) => void} receive
   * @param {() => void} probe Sends something that a live server answers.
   * @param {boolean} waitsForRoom A spectator hears nothing until its room opens, however long that takes.
   */
  constructor(dial, hello, receive, probe, waitsForRoom) {
    this.#waitsForRoom = waitsForRoom;
    this.#probe = probe;
    this.#run(dial, hello, receive).catch((error) => {
      const code = error instanceof ProtocolError ? "Protocol" : error instanceof Unsupported ? "Unsupported" : "Lost";
      this.end({ code, text: error instanceof Error ? error.message : String(error) });
    });
  }

  /**
   * @param {(signal: AbortSignal) => Promise<Link>} dial
   * @param {() => Promise<Uint8Array>} hello
   * @param {(message: Uint8Array) => void} receive
   */
  async #run(dial, hello, receive) {
    const { signal } = this.#abort;
    const link = await dial(signal);
    if (signal.aborted) return link.close(AWAY);
    this.#link = link;
    this.write(await hello());
    const splitter = new Splitter();
    for (let chunk; (chunk = await link.read().catch(() => null));) {
      [this.#quietPolls, this.#heard] = [0, true];
      for (const message of splitter.push(chunk)) if (!signal.aborted) receive(message);
      if (signal.aborted) return;
    }
    // A browser drops what is unread when a session closes, so the Close record may be known only from here.
    const { closeCode, reason } = await link.closed ?? {};
    this.end(
      closeCode
        ? { code: closeName(closeCode), text: reason ?? "" }
        : { code: "Lost", text: "The connection was lost" },
    );
  }

  #poll() {
    if (this.#waitsForRoom && this.#link && !this.#heard) return;
    this.#quietPolls++;
    if (this.#heard && this.#quietPolls === POLLS_TO_PROBE) this.#probe();
    if (this.#quietPolls >= (this.#heard ? POLLS_TO_GIVE_UP : POLLS_TO_CONNECT)) {
      this.end({ code: "Lost", text: "The server does not answer" });
    }
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    this.#link?.write(bytes);
  }

  /** @param {Ending} ending The seat is given up if its code is "Left", and otherwise held. */
  end(ending) {
    if (this.#abort.signal.aborted) return;
    clearInterval(this.#watchdog);
    this.#abort.abort();
    if (ending.code === "Left") this.write(LEAVE);
    this.#link?.close(ending.code === "Left" ? 0 : AWAY);
    this.#link = null;
    this.#ending.resolve(ending);
  }
}
