// Lays out the unit frames. They surround the arena if one is drawn, and otherwise fill the viewport.

import { make, part, setAttribute, setShown, setText } from "../dom.js";
import { List } from "../parts/list.js";
import { spaced } from "../text.js";
import { hasGround, isFighter, isHostile } from "./sides.js";
import { unitList } from "./unit.js";

/** @import { Entity, View } from "../../lib/ledger.js" */
/** @import { Renderer, Session } from "./session.js" */
/** @typedef {{ view: View, title: string, members: Entity[] }} Group */

/** More seats than this are shown in three columns. */
const CROWD = 12;
const MOST_BOSSES = 3;

/** The large frames, whose cast bars move every frame. @param {Session} session @returns {Renderer} */
export function mountFrames(session) {
  const [table, near, own] = ["table", "near-frames", "own-frame"].map(part);
  const [showBosses, showOwn, showTarget] = [part("boss-frames"), own, part("target-frame")]
    .map((parent) => unitList(parent, session, "full"));
  const camps = groupList(table, session, "sheet");
  return (view) => {
    const { me } = view;
    const ground = hasGround(view.summary);
    const target = view.entity(session.target);
    setShown(table, !ground);
    setShown(near, ground);
    setShown(own, me !== null);
    setAttribute(own, "data-x", me?.confirmedPosition[0].toFixed(2));
    setAttribute(own, "data-y", me?.confirmedPosition[1].toFixed(2));
    setAttribute(own, "data-predicted-x", me?.position[0].toFixed(2));
    showBosses(view, ground ? view.focus.slice(0, MOST_BOSSES) : []);
    showOwn(view, ground && me ? [me] : []);
    showTarget(view, ground && target ? [target] : []);
    const fighters = ground ? [] : view.entities.filter((entity) => isFighter(view, entity));
    const standing = fighters.filter((entity) => !entity.dead || entity.seat || view.summary.encounter === null);
    standing.sort((a, b) => Number(b === me) - Number(a === me));
    const { friends = [], enemies = [] } = Object.groupBy(
      standing,
      (it) => isHostile(view, it) ? "enemies" : "friends",
    );
    const groups = [{ view, title: "Allies", members: friends }, { view, title: "Enemies", members: enemies }];
    camps.show(groups.filter(({ members }) => members.length > 0));
  };
}

/** The small frames: the seats by side or role, and those who have no seat. @param {Session} session @returns {Renderer} */
export function mountRoster(session) {
  const [roster, alive, others, othersCount] = ["roster", "roster-count", "foes", "foes-count"].map(part);
  const roles = groupList(part("raid-frames"), session, "small");
  const showOthers = unitList(part("foe-frames"), session, "small");
  return (view) => {
    const ground = hasGround(view.summary);
    setShown(roster, ground);
    setShown(others, ground);
    if (!ground) return;
    const { seats, focus, summary } = view;
    const byRole = Map.groupBy(
      seats,
      ({ side, role }) => spaced(summary.sides[side] ?? summary.roles[role ?? -1]) || `Side ${side}`,
    );
    const groups = [...byRole].map(([title, like]) => (
      { view, title, members: like.flatMap((seat) => view.entity(seat.entity) ?? []) }
    ));
    roles.show(groups);
    setAttribute(roster, "data-crowded", seats.length > CROWD);
    const living = groups.flatMap(({ members }) => members).filter(({ dead }) => !dead).length;
    const unseen = seats.filter(({ entity }) => entity && !view.entity(entity)).length;
    setText(alive, unseen ? `${living} alive, ${unseen} unseen` : `${living} of ${seats.length} alive`);

    const bosses = focus.slice(0, MOST_BOSSES);
    const unseated = view.entities.filter((it) => !it.seat && !it.dead && isFighter(view, it) && !bosses.includes(it));
    unseated.sort((a, b) => Number(isHostile(view, b)) - Number(isHostile(view, a)));
    showOthers(view, unseated);
    const enemies = unseated.filter((it) => isHostile(view, it)).length;
    setText(othersCount, `${enemies} hostile, ${unseated.length - enemies} friendly`);
  };
}

/** @param {Element} parent @param {Session} session @param {import("./unit.js").Size} size */
function groupList(parent, session, size) {
  return new List(parent, (/** @type {Group} */ group) => group.title, ({ title }) => {
    const frames = make("div");
    const showMembers = unitList(frames, session, size);
    return {
      element: make("section", "", make("h3", "", title), frames),
      show: ({ view, members }) => showMembers(view, members),
    };
  });
}
