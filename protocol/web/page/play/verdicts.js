import { part, setAttribute, setText } from "../dom.js";
import { capital } from "../text.js";

/** @import { Refusal, Verdict } from "../../lib/ledger.js" */

const SHOWN_MS = 2500;

/** Says why the server refused a command. */
export class Verdicts {
  #element = part("verdict");
  #count = 0;
  #timer = 0;

  /** @param {import("../room/session.js").Session} session */
  constructor(session) {
    session.onEvent((event) => {
      // A queued act that gave way to the player's next one needs no remark.
      if (event.type === "Fate" && event.refusal && event.refusal.code !== "Replaced") this.#say(event.refusal);
    });
  }

  /** @param {Promise<Verdict>} awaited */
  async report(awaited) {
    const { outcome, refusal } = await awaited;
    setAttribute(this.#element, "data-outcome", outcome);
    setAttribute(this.#element, "data-code", refusal?.code);
    setAttribute(this.#element, "data-count", ++this.#count);
    this.#say(refusal);
  }

  /** Use this for commands that are sent all the time, such as walks. @param {Promise<Verdict>} awaited */
  async reportIfRefused(awaited) {
    if ((await awaited).refusal) this.report(awaited);
  }

  /** @param {Refusal | null} refusal */
  #say(refusal) {
    setText(this.#element, refusal ? `✕ ${capital(refusal.text)}` : "");
    clearTimeout(this.#timer);
    this.#timer = Number(setTimeout(() => setText(this.#element, ""), SHOWN_MS));
  }
}
