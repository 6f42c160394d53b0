// Cues and the fight's outcome, over the viewport.

import { make, part, setAttribute, setNotice } from "../dom.js";
import { capital, spaced, span } from "../text.js";

/** @import { View } from "../../lib/ledger.js" */
/** @import { Renderer, Session } from "./session.js" */

const MOST_CUES = 3;
const CUE_SHOWN_MS = 2500;
/** @type {Record<string, string>} */
const OUTCOMES = { Won: "Victory", Lost: "Defeat", Drawn: "Draw" };

/** How the fight stands for this client, for whom another side's win is a loss. @param {View} view */
function standingFor({ fight, mySeat }) {
  return fight && fight.winner !== null && mySeat && mySeat.side !== fight.winner ? "Lost" : fight?.standing;
}

/** @param {View} view */
function outcomeWords(view) {
  const { fight, mySeat, summary, tick } = view;
  if (!fight) return "";
  const winner = summary.sides[fight.winner ?? -1];
  const words = winner && !mySeat ? `${capital(spaced(winner))} won` : OUTCOMES[standingFor(view) ?? ""] ?? "";
  return fight.lootingUntil === null
    ? words
    : `${words} · ${span(summary, Math.max(0, fight.lootingUntil - tick))} left`;
}

/** @param {Session} session @returns {Renderer} */
export function mountBanners(session) {
  const [cues, outcome] = [part("cues"), part("outcome")];
  /** @type {Set<number>} */
  const heard = new Set();
  session.onEvent((event) => event.type === "Cue" && heard.add(event.cue));
  return (view) => {
    for (const cue of heard) {
      const banner = make("p", "", spaced(view.summary.cues[cue]));
      [...cues.children].find((shown) => shown.textContent === banner.textContent)?.remove();
      cues.append(banner);
      if (cues.children.length > MOST_CUES) cues.firstElementChild?.remove();
      setTimeout(() => banner.remove(), CUE_SHOWN_MS);
    }
    heard.clear();
    setAttribute(outcome, "data-standing", standingFor(view));
    setNotice(outcome, outcomeWords(view));
  };
}
