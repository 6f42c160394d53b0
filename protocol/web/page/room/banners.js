// Cues and the fight's outcome, over the viewport.

import { make, part, setAttribute, setNotice } from "../dom.js";
import { spaced } from "../text.js";

/** @import { Renderer, Session } from "./session.js" */

const MOST_CUES = 3;
const CUE_SHOWN_MS = 2500;

/** @param {Session} session @returns {Renderer} */
export function mountBanners(session) {
  const [cues, outcome] = [part("cues"), part("outcome")];
  /** @type {Set<number>} */
  const heard = new Set();
  session.onEvent((event) => event.type === "Cue" && heard.add(event.cue));
  return ({ summary, fight }) => {
    for (const cue of heard) {
      const banner = make("p", "", spaced(summary.cues[cue]));
      [...cues.children].find((shown) => shown.textContent === banner.textContent)?.remove();
      cues.append(banner);
      if (cues.children.length > MOST_CUES) cues.firstElementChild?.remove();
      setTimeout(() => banner.remove(), CUE_SHOWN_MS);
    }
    heard.clear();
    setAttribute(outcome, "data-standing", fight?.standing);
    setNotice(outcome, fight?.standing === "Won" ? "Victory" : fight?.standing === "Lost" ? "Defeat" : "");
  };
}
