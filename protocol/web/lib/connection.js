// One connection to a server, from opening it to the end of its stream.

import { ProtocolError } from "./bytes.js";
import { closeName } from "./codes.js";
import { datagramOf, Reassembler, Splitter } from "./framing.js";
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
/** A client that can go elsewhere gives up sooner, since its room may be there within seconds. */
const POLLS_TO_MOVE = 16;
/** A server sends datagrams only while the link loses packets. For this long after one, writes are repeated too. */
const POLLS_TO_REPEAT = 120;
/** The first copy gets past a gap that an earlier loss has left in the stream. */
const REPEAT_DELAYS_MS = [0, 12, 24];
const MAX_REPEATED_BYTES = 256;

export class Connection {
  /** @type {Link | null} */
  #link = null;
  #abort = new AbortController();
  #quietPolls = 0;
  #heard = false;
  #lossyPolls = 0;
  #written = 0;
  /** @type {Set<ReturnType<typeof setTimeout>>} */
  #repeats = new Set();
  #reassembler = new Reassembler();
  #splitter = new Splitter();
  #receive;
  #probe;
  #flags;
  #watchdog = setInterval(() => this.#poll(), POLL_MS);
  /** @type {PromiseWithResolvers<Ending>} */
  #ending = Promise.withResolvers();
  ended = this.#ending.promise;

  /**
   * @param {(signal: AbortSignal) => Promise<Link>} dial
   * @param {() => Promise<Uint8Array>} hello
   * @param {(message: Uint8Array, isRepair: boolean) => void} receive A repair is one that a datagram completed.
   * @param {() => void} probe Sends something that a live server answers.
   * @param {{watch?: boolean, canMove?: boolean}} flags The hello's.
   */
  constructor(dial, hello, receive, probe, flags) {
    this.#flags = flags;
    this.#probe = probe;
    this.#receive = receive;
    this.#run(dial, hello).catch(this.#fail);
  }

  #fail = (/** @type {unknown} */ error) => {
    const code = error instanceof ProtocolError ? "Protocol" : error instanceof Unsupported ? "Unsupported" : "Lost";
    this.end({ code, text: error instanceof Error ? error.message : String(error) });
  };

  /**
   * @param {(signal: AbortSignal) => Promise<Link>} dial
   * @param {() => Promise<Uint8Array>} hello
   */
  async #run(dial, hello) {
    const { signal } = this.#abort;
    const link = await dial(signal);
    if (signal.aborted) return link.close(AWAY);
    this.#link = link;
    this.write(await hello());
    this.#readDatagrams(link).catch(this.#fail);
    for (let chunk; (chunk = await link.read().catch(() => null));) {
      this.#take(this.#reassembler.fromStream(chunk), false);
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

  /** @param {Link} link */
  async #readDatagrams(link) {
    for (let datagram; (datagram = await link.readDatagram?.().catch(() => null));) {
      this.#lossyPolls = POLLS_TO_REPEAT;
      this.#take(this.#reassembler.fromDatagram(datagram), true);
    }
  }

  /**
   * @param {Uint8Array} bytes
   * @param {boolean} isRepair
   */
  #take(bytes, isRepair) {
    [this.#quietPolls, this.#heard] = [0, true];
    for (const message of this.#splitter.push(bytes)) if (!this.#abort.signal.aborted) this.#receive(message, isRepair);
  }

  #poll() {
    this.#lossyPolls--;
    // A spectator hears nothing until its room opens, however long that takes.
    if (this.#flags.watch && this.#link && !this.#heard) return;
    this.#quietPolls++;
    if (this.#heard && this.#quietPolls === POLLS_TO_PROBE) this.#probe();
    const patience = this.#heard ? POLLS_TO_GIVE_UP : POLLS_TO_CONNECT;
    if (this.#quietPolls >= (this.#flags.canMove && (this.#heard || !this.#link) ? POLLS_TO_MOVE : patience)) {
      this.end({ code: "Lost", text: "The server does not answer" });
    }
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    if (!this.#link) return;
    this.#link.write(bytes);
    if (this.#lossyPolls > 0 && bytes.length <= MAX_REPEATED_BYTES) {
      const datagram = datagramOf(this.#written, bytes);
      for (const delay of REPEAT_DELAYS_MS) {
        const timer = setTimeout(() => this.#repeats.delete(timer) && this.#link?.writeDatagram?.(datagram), delay);
        this.#repeats.add(timer);
      }
    }
    this.#written += bytes.length;
  }

  /** @param {Ending} ending The seat is given up if its code is "Left", and otherwise held. */
  end(ending) {
    if (this.#abort.signal.aborted) return;
    clearInterval(this.#watchdog);
    this.#abort.abort();
    if (ending.code === "Left") this.write(LEAVE);
    this.#link?.close(ending.code === "Left" ? 0 : AWAY);
    this.#link = null;
    this.#repeats.forEach((timer) => clearTimeout(timer));
    this.#ending.resolve(ending);
  }
}
