// A player's or a spectator's place in a room, kept through lost connections and restarts.

import { ProtocolError } from "./bytes.js";
import { FrameClock } from "./clock.js";
import { Commands, unsent } from "./commands.js";
import { Connection } from "./connection.js";
import { Predictor } from "./prediction/predictor.js";
import { Rejoin } from "./rejoin.js";
import { Replica } from "./replica.js";
import { encodeHello, RESYNC } from "./requests.js";
import { dispatch, emit, Source } from "./source.js";
import { dial } from "./transport.js";

/** @import { Verdict } from "./commands.js" */
/** @import { Aim } from "./fields.js" */
/** @import { Hello, Intent } from "./requests.js" */
/** @import { Address, Link } from "./transport.js" */

/**
 * @typedef {object} Habits
 * @property {string | null | (() => string | Promise<string>)} [token] A function is asked at every connect.
 * @property {number} [reconnectFor] How many milliseconds to keep trying for: 60,000 unless given.
 * @property {() => Promise<Location | null>} [locate] Asks the game's matchmaker where the room is, before each attempt
 *   to reconnect. If it gives null, fails or takes ten seconds, the last server is tried.
 * @property {(signal: AbortSignal, address: Address) => Promise<Link>} [dial] In place of WebTransport.
 */
/** @typedef {Address & {token?: string}} Location */
/** @typedef {Omit<Hello, "token" | "canMove"> & Address & Habits} ClientOptions */
/** @typedef {"connecting" | "live" | "reconnecting" | "closed"} Status */
/**
 * @typedef {object} Ending
 * @property {string} code The server's, such as "RoomFull"; or "Lost", "Protocol" or "Unsupported".
 * @property {string} text For a person.
 */

const WORTH_RETRYING = [
  "Lost",
  "ShuttingDown",
  "TooSlow",
  "Internal",
  "ServerFull",
  "HelloTimeout",
  "Restarted",
  "Moved",
];
const LOCATE_MS = 10_000;
const FIRST_CONNECT_MS = 10_000;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [50, 1000];

export class Client extends Source {
  #options;
  /** @type {Status} */
  #status = "connecting";
  /** @type {Ending | null} */
  #ending = null;
  #replica = new Replica();
  #clock = new FrameClock();
  #commands = new Commands();
  #predictor = new Predictor(this.#replica);
  /** @type {Connection | null} */
  #connection = null;
  #resume;
  /** @type {Rejoin | null} Since the room was last restarted. */
  #rejoin = null;
  #helloSent = 0;
  /** A hello may have waited for its room to be made, so its round trip is used only until a command's is known. */
  #timedCommand = false;
  #awaitsSnapshot = false;
  #endPause = () => {};

  /**
   * Starts to connect, and returns at once.
   * @param {ClientOptions} options
   */
  constructor(options) {
    super();
    // This makes options that cannot be sent throw here, where they cannot be mistaken for a lost connection.
    encodeHello({ ...options, token: typeof options.token === "function" ? null : options.token });
    this.#options = { ...options, canMove: Boolean(options.locate) };
    this.#resume = options.resume ?? null;
    this.#stayConnected();
  }

  get status() {
    return this.#status;
  }

  /** Why it is closed, or why it is reconnecting. */
  get ending() {
    return this.#ending;
  }

  /** What another client needs in order to take this seat back, as after a page is reloaded. */
  get resume() {
    return this.#resume;
  }

  /**
   * Waits until it is live. If it closes instead, this rejects with an error whose `cause` is the ending.
   * @returns {Promise<void>}
   */
  ready() {
    return new Promise((resolve, reject) => {
      const check = () => {
        if (this.#status === "live") resolve();
        else if (this.#status === "closed") reject(new Error(this.#ending?.text, { cause: this.#ending }));
        else return;
        stop();
      };
      const stop = this.on("status", check);
      check();
    });
  }

  /** @override */
  view() {
    if (!this.#replica.welcome) return null;
    this.#announce();
    return this.#predictor.view(this.#time(performance.now()));
  }

  /**
   * @param {number} ability
   * @param {Aim} [aim]
   * @param {(number | null)[]} [choices] For each of the ability's `takes`, a whole number or a card's ability.
   */
  act(ability, aim = null, choices = []) {
    // The forecast keeps the aim, and a game may go on to change its array.
    return this.#send({ type: "Act", order: { ability, aim: Array.isArray(aim) ? [...aim] : aim, choices } });
  }

  /** Stops the cast, and drops a queued act. */
  cancel() {
    return this.#send({ type: "Cancel" });
  }

  /** Finishes a releasable channel. */
  release() {
    return this.#send({ type: "Release" });
  }

  /**
   * @param {number} ability
   * @param {Aim} [aim]
   * @param {(number | null)[]} [choices]
   * @param {number | null} [spot] One of `view.me.spots`. Without one it goes last.
   */
  plan(ability, aim = null, choices = [], spot = null) {
    return this.#send({ type: "Plan", order: { ability, aim, choices }, spot });
  }

  /** @param {number} start The plan's. */
  unplan(start) {
    return this.#send({ type: "Unplan", start });
  }

  /**
   * @param {number} value
   * @param {number | null} [question] Without one, the oldest prompt.
   */
  answer(value, question = null) {
    return this.#send({ type: "Answer", question, value });
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  walkTo(x, y) {
    return this.#send({ type: "WalkTo", point: [x, y, 0] });
  }

  /**
   * Walks in a direction until told otherwise.
   * @param {number} x
   * @param {number} y
   */
  walkToward(x, y) {
    return this.#send({ type: "WalkToward", direction: [x, y] });
  }

  halt() {
    return this.#send({ type: "Halt" });
  }

  /**
   * Ends the client for good. Its last view can still be read.
   * @param {{keepSeat?: boolean}} [options] With `keepSeat` the server holds the seat a while, for `resume`.
   */
  close({ keepSeat = false } = {}) {
    if (this.#status === "closed") return;
    const ending = { code: keepSeat ? "Away" : "Left", text: "You left" };
    this.#connection?.end(ending);
    this.#endPause();
    this.#setStatus("closed", ending);
  }

  /**
   * @param {Intent} intent
   * @returns {Promise<Verdict>}
   */
  #send(intent) {
    if (this.#status !== "live") return unsent("Offline", "Not connected");
    const verdict = this.#commands.send(intent, (bytes, number) => {
      this.#write(bytes);
      this.#predictor.send(number, intent, this.#time(performance.now()));
    });
    this.#announce();
    return verdict;
  }

  #write = (/** @type {Uint8Array} */ bytes) => this.#connection?.write(bytes);

  /** @param {number} now */
  #time(now) {
    return { now, tick: this.#replica.tickAfter(this.#clock.secondsSinceFrame(now)) };
  }

  #announce() {
    for (const event of this.#predictor.announce(this.#time(performance.now()))) emit(this, "predicted", event);
  }

  #forgetCommands() {
    this.#commands.forget();
    for (const act of this.#predictor.forget(this.#time(performance.now()))) emit(this, "takenBack", act);
  }

  /**
   * @param {Status} status
   * @param {Ending | null} ending
   */
  #setStatus(status, ending) {
    if (this.#closed) return;
    const changed = status !== this.#status;
    [this.#status, this.#ending] = [status, ending];
    if (status === "closed") this.#forgetCommands();
    if (changed) emit(this, "status", status);
  }

  get #closed() {
    return this.#status === "closed";
  }

  async #stayConnected() {
    const patience = this.#options.reconnectFor ?? 60_000;
    let deadline = performance.now() + Math.min(patience, FIRST_CONNECT_MS);
    for (let pause = FIRST_PAUSE_MS; !this.#closed; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      this.#connection = new Connection(
        (signal) => this.#options.dial?.(signal, this.#options) ?? dial(this.#options, signal),
        () => this.#hello(),
        (message, isRepair) => {
          this.stats.repairs += Number(isRepair);
          this.#receive(message);
        },
        // No plan starts in the past, so this is always refused, and changes nothing.
        () => this.unplan(-1),
        this.#options,
      );
      const ending = await this.#connection.ended;
      if (this.#status === "live") [deadline, pause] = [performance.now() + patience, FIRST_PAUSE_MS];
      if (!this.#prepareRetry(ending) || performance.now() >= deadline) return this.#setStatus("closed", ending);
      this.#setStatus(this.#replica.welcome ? "reconnecting" : "connecting", ending);
      if (this.#closed) return;
      await this.#pause(pause * (1 - Math.random() / 2));
      if (this.#options.locate && !this.#closed) await this.#follow(this.#options.locate);
    }
  }

  /**
   * @param {number} milliseconds
   * @returns {Promise<void>}
   */
  #pause(milliseconds) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.#endPause = () => resolve(clearTimeout(timer));
    });
  }

  /** @param {() => Promise<Location | null>} locate */
  async #follow(locate) {
    const answer = Promise.resolve().then(locate).catch(() => null);
    const location = await Promise.race([answer, this.#pause(LOCATE_MS)]);
    this.#endPause();
    if (!location) return;
    const { server, url, certificateHashes, token = this.#options.token } = location;
    Object.assign(this.#options, { server, url, certificateHashes, token });
  }

  /**
   * Returns whether another attempt is worth making.
   * @param {Ending} ending
   */
  #prepareRetry({ code }) {
    if (code === "Restarted") {
      const { summary, welcome } = this.#replica;
      this.#rejoin = new Rejoin(this.#options, summary?.encounter ?? null, welcome?.seat ?? null);
      this.#resume = null;
      this.#forgetCommands();
    }
    return WORTH_RETRYING.includes(code) || (this.#rejoin?.relax(code) ?? false);
  }

  async #hello() {
    const { token } = this.#options;
    const fresh = typeof token === "function" ? await token() : token;
    this.#helloSent = performance.now();
    return encodeHello({ ...this.#options, ...this.#rejoin?.wishes, token: fresh, resume: this.#resume });
  }

  /** @param {Uint8Array} message */
  #receive(message) {
    const now = performance.now();
    this.#predictor.beforeFrame(this.#time(now));
    const updates = this.#replica.apply(message);
    if (updates.welcome) {
      const { seat, ticket, lastNumber } = updates.welcome;
      this.#resume = seat === null ? null : { seat, ticket };
      [this.stats.latency, this.#timedCommand] = [now - this.#helloSent, false];
      this.#predictor.noteLatency(this.stats.latency, false);
      if (this.#status === "reconnecting") this.stats.reconnects++;
      this.#commands.resend(lastNumber, this.#write);
    } else if (this.#status !== "live" && !updates.close) {
      throw new ProtocolError("the server's first message is no welcome");
    }
    if (!updates.close) this.#clock.observe(Number(this.#replica.step), now);
    for (const verdict of updates.verdicts) {
      const sent = this.#commands.settle(verdict);
      if (sent === null) continue;
      this.stats.latency += (now - sent - this.stats.latency) / (this.#timedCommand ? 4 : 1);
      this.#predictor.noteLatency(now - sent, this.#timedCommand);
      this.#timedCommand = true;
    }
    const takenBack = this.#predictor.afterFrame(updates, this.#time(now));
    if (updates.snapshot) this.#awaitsSnapshot = false;
    if (updates.hashMatched === false && !this.#awaitsSnapshot) {
      this.#awaitsSnapshot = true;
      this.#write(RESYNC);
    }
    if (updates.welcome) this.#setStatus("live", null);
    dispatch(this, message, updates);
    for (const act of takenBack) emit(this, "takenBack", act);
    this.#announce();
    if (updates.close) this.#connection?.end(updates.close);
  }
}
