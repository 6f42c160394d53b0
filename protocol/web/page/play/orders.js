// An order on its way to the server. It gathers what it lacks, in turn: its choices, a point, and a spot.

import { onKey } from "../parts/keys.js";
import { foes, hasGround } from "../room/sides.js";

/** @import { Aim, Client, Point, View } from "../../lib/ledger.js" */
/** @import { Session } from "../room/session.js" */
/** @import { Verdicts } from "./verdicts.js" */
/** @typedef {{ choices?: number[], point?: Point, spot?: number }} Parts */
/** @typedef {Parts & { ability: number, origin: string }} Draft Its origin is the button that began it. */

/** Whether an ability goes on the timeline, or is used at once. @param {View} view @param {number} ability */
export function isPlanned({ summary, me }, ability) {
  const info = summary.abilities[ability];
  if (!summary.plans || !info || info.open || info.offCast) return false;
  return !info.instant || !me?.grants.includes(ability);
}

export class Orders {
  /** @type {Draft | null} */
  draft = null;
  /** @type {"choices" | "point" | "spot" | null} What the draft waits for. */
  wants = null;
  /** @type {number | null} */
  #preferredSpot = null;
  #session;
  #client;
  #verdicts;

  /** @param {Session} session @param {Client} client @param {Verdicts} verdicts */
  constructor(session, client, verdicts) {
    this.#session = session;
    this.#client = client;
    this.#verdicts = verdicts;
    session.onSnapshot(() => this.drop());
    onKey(session.signal, (key) => this.#press(key));
  }

  /**
   * The target if it suits the ability; or else the likeliest one, so that a healer need not let go of the boss.
   * @param {View} view
   * @param {number} ability
   * @returns {Aim | undefined} Undefined where the player has to point.
   */
  aimOf(view, ability) {
    const { me } = view;
    const target = view.entity(this.#session.target);
    const friend = target && me?.isAllyOf(target) ? target : null;
    switch (view.summary.abilities[ability]?.targeting) {
      case "Point":
        return undefined;
      case "Enemy":
        return (target && !target.dead && me?.isEnemyOf(target) ? target : foes(view)[0])?.id ?? null;
      case "Ally":
        return (friend ?? me)?.id ?? null;
      case "DeadAlly":
        return (friend?.dead ? friend : view.entities.find((it) => it.dead && it.seat && me?.isAllyOf(it)))?.id ?? null;
      case "Any":
        return (target ?? me)?.id ?? null;
      default:
        return null;
    }
  }

  /** Pressing a held card again places it; any other draft is dropped by that. @param {number} ability @param {string} origin */
  begin(ability, origin) {
    if (this.draft?.origin === origin) return this.wants === "spot" ? this.#place() : this.drop();
    [this.draft, this.#preferredSpot] = [{ ability, origin }, null];
    this.supply({});
  }

  /** @param {Parts} parts */
  supply(parts) {
    const view = this.#client.view();
    const info = view?.summary.abilities[this.draft?.ability ?? -1];
    if (!this.draft || !view || !info) return this.drop();
    const { ability, choices, point, spot } = Object.assign(this.draft, parts);
    const pointless = info.targeting === "Point" && !point;
    const planned = isPlanned(view, ability);
    if ((info.takes.length > 0 && !choices) || (pointless && !hasGround(view.summary))) this.wants = "choices";
    else if (pointless) this.wants = "point";
    else if (planned && spot === undefined) this.wants = "spot";
    else {
      const aim = point ?? this.aimOf(view, ability) ?? null;
      if (typeof aim === "number" && aim !== view.me?.id && view.entity(this.#session.target)?.dead !== false) {
        this.#session.target = aim;
      }
      const client = this.#client;
      this.#verdicts.report(planned ? client.plan(ability, aim, choices, spot) : client.act(ability, aim, choices));
      this.drop();
    }
  }

  drop() {
    this.draft = this.wants = null;
  }

  /** @param {number} spot */
  prefer(spot) {
    this.#preferredSpot = spot;
  }

  /** The last, unless the player has moved to another that is still legal. @param {number[]} spots */
  preferredAmong(spots) {
    return spots.find((spot) => spot === this.#preferredSpot) ?? spots.at(-1) ?? 0;
  }

  /** @param {number} start */
  unplan(start) {
    this.#verdicts.report(this.#client.unplan(start));
  }

  /** @param {Point} point */
  walkTo([x, y]) {
    this.#verdicts.reportIfRefused(this.#client.walkTo(x, y));
  }

  cancel() {
    this.#verdicts.report(this.#client.cancel());
  }

  release() {
    this.#verdicts.report(this.#client.release());
  }

  #place() {
    this.supply({ spot: this.preferredAmong(this.#client.view()?.me?.spots ?? []) });
  }

  /** @param {string} key */
  #press(key) {
    const view = this.#client.view();
    const last = view?.me?.plans.at(-1);
    const aimed = view?.entity(this.#session.target) ?? view?.me;
    if (key === "Escape" && this.draft) this.drop();
    else if (key === "Backspace" && last) this.unplan(last.start);
    else if (key === "Enter" && this.wants === "point" && aimed) this.supply({ point: aimed.position });
    else if (key === "Enter" && this.wants === "spot") this.#place();
    else if ((key === "ArrowLeft" || key === "ArrowRight") && this.wants === "spot") {
      const spots = view?.me?.spots ?? [];
      const now = this.preferredAmong(spots);
      this.prefer(spots[spots.indexOf(now) + (key === "ArrowLeft" ? -1 : 1)] ?? now);
    } else return false;
    return true;
  }
}
