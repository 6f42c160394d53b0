import { onKey } from "../parts/keys.js";
import { foes } from "./sides.js";

/** The keys that choose a target. Tab is left to the browser, for focus. @param {import("./session.js").Session} session */
export function mountTargeting(session) {
  onKey(session.signal, (key) => {
    const view = session.source.view();
    if (!view) return false;
    if (key === "KeyT") {
      const ids = foes(view).map(({ id }) => id);
      session.target = ids[(ids.indexOf(session.target ?? 0) + 1) % ids.length] ?? null;
    } else if (key === "KeyY") {
      const hurt = view.entities.filter((it) => it.seat && !it.dead && it.health && (view.me?.isAllyOf(it) ?? true));
      const share = (/** @type {typeof hurt[0]} */ { health }) => health ? health.value / health.max : 1;
      session.target = hurt.sort((a, b) => share(a) - share(b))[0]?.id ?? null;
    } else if (key === "Escape") session.target = null;
    else return false;
    return true;
  });
}
